//! Which code holds a cost: all that reaches a `cost!` through the crate's own calls.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::index::{Form, FunctionId, HintKind, Index, Kind, NodeId, Type};
use super::resolve::Callees;
use super::unseen::Known;
use superstep_core::{Code, Diagnostic, Sources};

#[derive(Debug, Default)]
pub struct Reach {
    /// By node.
    pub holds_cost: Vec<bool>,
    /// For each path and method call that may name a function of the crate.
    pub callees: HashMap<NodeId, Callees>,
    /// Whether the program has `mpi;`.
    pub counts_mpi: bool,
    /// The calls of rsmpi's that are costs.
    pub mpi_calls: HashSet<NodeId>,
    /// For each path to a constant, the constant's value.
    constants: HashMap<NodeId, NodeId>,
    /// For a node, what is wrong with a `#[calls]` on it, or why its call cannot be followed.
    pub faults: HashMap<NodeId, Diagnostic>,
    /// The names of the functions that hold a cost, and those of the macros with their `!`.
    costly_words: HashSet<String>,
}

impl Reach {
    pub fn new(index: &Index, sources: &Sources) -> Reach {
        Reach::counting(index, sources, HashSet::new(), HashSet::new())
    }

    /// The same, where these calls of rsmpi's are costs too, and so is any of `words` in a macro.
    pub fn counting(index: &Index, sources: &Sources, mpi_calls: HashSet<NodeId>, words: HashSet<String>) -> Reach {
        let callees = (0..index.nodes.len()).map(|node| (node, index.callees(node)));
        let callees = callees.filter(|(_, callees)| !callees.functions.is_empty()).collect();
        let constants = index.nodes.iter().enumerate().filter_map(|(id, node)| {
            let Kind::Path(path, _) = &node.kind else { return None };
            Some((id, index.constants[index.constant_named(node.module, path)?].value))
        });
        let constants = constants.collect();
        let mut reach = Reach { holds_cost: vec![false; index.nodes.len()], callees, constants, ..Reach::default() };
        reach.callees.retain(|node, _| !mpi_calls.contains(node));
        reach.drop_namesakes(index);
        (reach.counts_mpi, reach.mpi_calls, reach.costly_words) = (!words.is_empty(), mpi_calls, words);
        (0..index.nodes.len()).rev().for_each(|node| reach.follow_hints(index, sources, node));
        reach.costly_words.insert("cost!".to_string());
        let types = OnceCell::new();
        let missing = reach.known(index, sources, &types).missing_calls();
        reach.add_faults(missing);
        loop {
            // Each sweep goes one call further up, at the least.
            while reach.sweep(index) {}
            let mut unseen = reach.known(index, sources, &types).unseen_calls();
            unseen.extend(reach.doubtful_mpi_calls(index));
            if !reach.add_faults(unseen) {
                break;
            }
        }
        reach
    }

    /// Forgets the functions that a path only shares its name with.
    fn drop_namesakes(&mut self, index: &Index) {
        for node in &index.nodes {
            match (&node.kind, &node.children[..]) {
                // A key in a log, as in `info!(step = i, "done")`.
                (_, [key, _]) if node.form == Form::Assignment && index.nodes[*key].children.is_empty() => {
                    _ = self.callees.remove(key)
                }
                // `SystemOperation::sum()` is not the method of a trait that all types have.
                (Kind::Call, [named, arguments @ ..])
                    if let (Kind::Path(..), Some(callees)) =
                        (&index.nodes[*named].kind, self.callees.get_mut(named)) =>
                {
                    callees.functions.retain(|&id| {
                        !index.functions[id].has_self || index.functions[id].parameters.len() == arguments.len()
                    });
                }
                _ => {}
            }
        }
        self.callees.retain(|_, callees| !callees.functions.is_empty());
    }

    /// With `mpi;`, the calls that may be rsmpi's and would otherwise cost nothing.
    fn doubtful_mpi_calls(&self, index: &Index) -> Vec<(NodeId, Diagnostic)> {
        let is_open = |&id: &NodeId| {
            self.counts_mpi
                && matches!(index.nodes[id].kind, Kind::Method(_))
                && [HintKind::Mpi, HintKind::NoCost].iter().all(|&kind| index.nodes[id].hint(kind).is_none())
                && self.callees.get(&id).and_then(Callees::only).is_none()
                && !self.names_a_cost(index, id)
        };
        (0..index.nodes.len()).filter(is_open).filter_map(|id| Some((id, index.doubt_about(id)?))).collect()
    }

    fn known<'r>(&'r self, index: &'r Index, sources: &'r Sources, types: &'r OnceCell<Vec<Type>>) -> Known<'r> {
        let (holds_cost, costly_words) = (&self.holds_cost, &self.costly_words);
        Known { index, sources, holds_cost, costly_words, callees: &self.callees, types }
    }

    /// Says whether any is new.
    fn add_faults(&mut self, faults: Vec<(NodeId, Diagnostic)>) -> bool {
        let known = self.faults.len();
        faults.into_iter().for_each(|(node, fault)| _ = self.faults.entry(node).or_insert(fault));
        self.faults.len() > known
    }

    pub fn is_costly(&self, index: &Index, function: FunctionId) -> bool {
        self.holds_cost[index.functions[function].body]
    }

    /// Whether the node itself names a function or a macro that holds a cost.
    pub fn names_a_cost(&self, index: &Index, node: NodeId) -> bool {
        match &index.nodes[node].kind {
            Kind::Macro(name, words) => words.iter().chain([name]).any(|word| self.costly_words.contains(word)),
            Kind::Path(..) | Kind::Method(_) => self
                .callees
                .get(&node)
                .is_some_and(|callees| callees.functions.iter().any(|&function| self.is_costly(index, function))),
            _ => false,
        }
    }

    /// Whether the node names a constant that holds a function with a cost.
    pub fn stores_a_cost(&self, node: NodeId) -> bool {
        self.constants.get(&node).is_some_and(|&value| self.holds_cost[value])
    }

    /// Says whether it found anything new.
    fn sweep(&mut self, index: &Index) -> bool {
        let mut has_grown = false;
        for (id, node) in index.nodes.iter().enumerate() {
            if !self.holds_cost[id] && node.hint(HintKind::NoCost).is_none() {
                let is_own = matches!(node.kind, Kind::Cost(_))
                    || node.hint(HintKind::Within).or(node.hint(HintKind::Mpi)).is_some()
                    || self.mpi_calls.contains(&id)
                    || self.stores_a_cost(id)
                    || self.faults.contains_key(&id);
                self.holds_cost[id] =
                    is_own || node.children.iter().any(|&child| self.holds_cost[child]) || self.names_a_cost(index, id);
                has_grown |= self.holds_cost[id];
            }
        }
        let functions =
            index.functions.iter().filter(|function| self.holds_cost[function.body]).map(|function| &function.name);
        let macros = index.macros.iter().filter(|(_, words)| words.iter().any(|word| self.costly_words.contains(word)));
        let aliases = index.aliases.iter().flat_map(|(alias, original)| {
            let marks =
                ["", "!"].into_iter().filter(|mark| self.costly_words.contains(&format!("{}{mark}", original.name)));
            marks.map(move |mark| format!("{alias}{mark}"))
        });
        let words: Vec<String> = functions.chain(macros.map(|(name, _)| name)).cloned().chain(aliases).collect();
        words.into_iter().fold(has_grown, |has_grown, word| self.costly_words.insert(word) || has_grown)
    }

    /// `#[calls(Grid::sweep)]` settles each call of a `sweep` in its statement.
    fn follow_hints(&mut self, index: &Index, sources: &Sources, id: NodeId) {
        let node = &index.nodes[id];
        for hint in node.hints.iter().filter(|hint| hint.kind == Some(HintKind::Calls)) {
            let written = hint.arguments.first().map_or("", |&argument| sources.text(argument));
            let path: Vec<String> = written.split("::").map(|name| name.trim().to_string()).collect();
            let is_named = |inner: &NodeId| match &index.nodes[*inner].kind {
                Kind::Method(name) => path.last() == Some(name),
                Kind::Path(names, _) => path.last() == names.last(),
                _ => false,
            };
            let calls: Vec<NodeId> = (node.first..=id).filter(is_named).collect();
            let (message, help) = match index.functions_named(node.module, &path).only() {
                None => (
                    format!("`{written}` does not name one function of this crate"),
                    "write it as a call would, such as `Grid::sweep`",
                ),
                Some(_) if calls.is_empty() => {
                    (format!("this statement has no call that could be `{written}`"), "remove the hint")
                }
                Some(function) => {
                    self.callees.extend(
                        calls.into_iter().map(|call| (call, Callees { functions: vec![function], is_doubtful: false })),
                    );
                    continue;
                }
            };
            self.faults.insert(id, Diagnostic::error(Code::Rust, message).at(hint.span).help(help));
        }
    }
}
