//! How often a closure or a future runs, where the code shows that plainly.

use super::Translator;
use super::expr::Reading;
use super::parts::Step;
use super::value::Value;
use crate::index::{Form, FunctionId, HintKind, Kind, LocalId, NodeId, Origin};

/// Functions of the standard library that call their closure once, by the end of their paths.
const CALLING_ONCE: [&[&str]; 2] = [&["thread", "scope"], &["catch_unwind"]];

/// How a closure is run by the function that it is passed to.
pub struct Runs {
    pub times: Value,
    /// The one call of it, if the function has costs of its own, which come before and after that.
    pub between_costs: Option<NodeId>,
}

/// What becomes of a future.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Awaited,
    Dropped,
    Unknown,
}

impl Translator<'_> {
    /// The call that a node is an operand of, and that operand with its brackets and borrows.
    pub(super) fn call_around(&self, id: NodeId) -> Option<(NodeId, NodeId)> {
        let (operand, call) =
            self.uses().upwards(id).find(|&(_, around)| !matches!(self.index.nodes[around].kind, Kind::Same))?;
        matches!(self.index.nodes[call].kind, Kind::Call | Kind::Method(_)).then_some((operand, call))
    }

    /// How a closure, or a function that is named and not called, is run where it stands.
    pub(super) fn runs_of(&mut self, id: NodeId) -> Option<Runs> {
        let once = Runs { times: Value::whole(1), between_costs: None };
        match self.index.nodes[id].kind {
            Kind::Deferred(_, what) if what.contains("async") => (self.fate(id) == Fate::Awaited).then_some(once),
            _ => {
                self.steps = 0;
                self.runs_in_call(id, &Reading::default())
            }
        }
    }

    /// The argument of the closure in `(start..end).for_each(|i| ...)`, and `start`.
    pub(super) fn counter_of(&mut self, closure: NodeId) -> Option<(LocalId, Value)> {
        let (nodes, (_, call)) = (&self.index.nodes, self.call_around(closure)?);
        let local = nodes[*nodes[closure].children.first()?].scope?;
        let range = *nodes[nodes[call].children[0]].children.first()?;
        let is_counter = self.visits_each(call)
            && matches!((&nodes[nodes[call].children[0]].kind, &nodes[range].kind), (Kind::Same, Kind::Range(_)))
            && self.index.locals[local].previous == nodes[closure].scope
            && !self.index.locals[local].is_mutable;
        Some((local, is_counter.then(|| self.value(nodes[range].children[0]).ok())??))
    }

    /// Whether a call runs its closure for each element: a `for_each`, or a `map` that is used up at once.
    fn visits_each(&self, call: NodeId) -> bool {
        let name = |id: NodeId| if let Kind::Method(name) = &self.index.nodes[id].kind { name.as_str() } else { "" };
        let is_used_up = |(operand, next): (NodeId, NodeId)| {
            self.index.nodes[next].children == [operand]
                && matches!(name(next), "collect" | "sum" | "product" | "unzip")
        };
        name(call) == "for_each" || name(call) == "map" && self.call_around(call).is_some_and(is_used_up)
    }

    fn runs_in_call(&mut self, id: NodeId, reading: &Reading) -> Option<Runs> {
        let (operand, call) = self.call_around(id)?;
        let (node, path) = (&self.index.nodes[call], self.called_path(call));
        self.step(call, reading).ok()?;
        let times = match (&node.kind, self.call_of(call)) {
            (Kind::Call, _) if node.children[0] == operand => Value::whole(1),
            _ if self.index.is_request_scope(call) => Value::whole(1),
            (_, Some((function, arguments))) => {
                let costly = arguments.iter().filter(|&&argument| self.reach.holds_cost[argument]).count();
                let parameter =
                    self.index.functions[function].parameters.get(arguments.iter().position(|&at| at == operand)?);
                let inner = self.enter(function, arguments, reading);
                let runs = self.runs_of_argument(function, (*parameter?)?, &inner)?;
                return (runs.between_costs.is_none() || costly == 1 && reading.call.is_none()).then_some(runs);
            }
            _ if self.visits_each(call) && node.children[0] != operand => {
                let is_parallel =
                    |at: NodeId| matches!(&self.index.nodes[at].kind, Kind::Method(name) if name.contains("par_"));
                let is_plain = !(node.first..operand).any(is_parallel) && !self.reach.holds_cost[node.children[0]];
                is_plain.then(|| self.part(node.children[0], &[Step::Length], reading).ok())??
            }
            _ => CALLING_ONCE.iter().any(|end| path.ends_with(end)).then(|| Value::whole(1))?,
        };
        Some(Runs { times, between_costs: None })
    }

    fn runs_of_argument(&mut self, id: FunctionId, parameter: LocalId, reading: &Reading) -> Option<Runs> {
        let (body, uses) = (self.index.functions[id].body, self.uses().of(parameter).to_vec());
        let mut total: Option<Value> = None;
        for &used in &uses {
            let mut times = self.runs_in_call(used, reading)?.times;
            for iterator in self.loops_around(used, body)? {
                let passes = self.part(iterator, &[Step::Length], reading).ok()?;
                times = if times.text == "1" { passes } else { times.apply("*", &passes) };
            }
            total = Some(total.map_or(times.clone(), |total| total.apply("+", &times)));
        }
        let times = total.filter(|_| self.index.nodes[body].form != Form::Async)?;
        match uses[..] {
            _ if !self.reach.holds_cost[body] => Some(Runs { times, between_costs: None }),
            [only] if times.text == "1" => Some(Runs { times, between_costs: Some(only) }),
            _ => None,
        }
    }

    /// The iterators of the `for` loops around a node, inside `outer`. Nothing if anything else decides whether it runs.
    fn loops_around(&self, id: NodeId, outer: NodeId) -> Option<Vec<NodeId>> {
        let (nodes, mut iterators) = (&self.index.nodes, Vec::new());
        for (inner, around) in self.uses().upwards(id).take_while(|&(inner, _)| inner != outer) {
            let (node, is_first) = (&nodes[around], nodes[around].children[0] == inner);
            let is_hinted = nodes[inner].hints.iter().any(|hint| hint.kind != Some(HintKind::Calls));
            let leaves = |&earlier: &NodeId| earlier < inner && !self.exits_of(earlier).is_empty();
            match &node.kind {
                _ if is_hinted || node.children.iter().any(leaves) => return None,
                Kind::For(label, _) if !is_first => {
                    let is_whole = self.exits_of(inner).iter().all(|exit| exit.target == *label && exit.is_continue);
                    iterators.push(is_whole.then_some(node.children[0])?);
                }
                Kind::While(_) | Kind::Deferred(..) | Kind::Arm => return None,
                Kind::If | Kind::Let(_) if !is_first => return None,
                Kind::Binary(operator) if !is_first && matches!(operator.as_str(), "&&" | "||") => return None,
                _ => {}
            }
        }
        Some(iterators)
    }

    /// Whether a call gives a future, and runs nothing itself.
    pub(super) fn is_lazy(&self, call: NodeId) -> bool {
        self.call_of(call)
            .is_some_and(|(function, _)| self.index.nodes[self.index.functions[function].body].form == Form::Async)
    }

    /// What becomes of the future that a node gives. One that a function returns is taken to be awaited.
    pub(super) fn fate(&self, id: NodeId) -> Fate {
        let nodes = &self.index.nodes;
        // A function that is not known may have run it.
        let mut dropped = Fate::Dropped;
        for (inner, around) in self.uses().upwards(id) {
            let node = &nodes[around];
            let name =
                if let Kind::Method(name) = &node.kind { name } else { self.called_path(around).pop().unwrap_or("") };
            match &node.kind {
                _ if node.form == Form::Await => return Fate::Awaited,
                Kind::Block(_) if nodes[inner].form == Form::Dropped || node.children.last() != Some(&inner) => {
                    return dropped;
                }
                Kind::Let(locals) => {
                    let uses: Vec<NodeId> = locals.clone().flat_map(|local| self.uses().of(local)).copied().collect();
                    let block = self.uses().upwards(around).next().map_or(around, |(_, block)| block);
                    return match uses.last() {
                        None => dropped,
                        Some(&last) if self.loops_around(last, block).is_some_and(|loops| loops.is_empty()) => {
                            self.fate(last)
                        }
                        Some(_) => Fate::Unknown,
                    };
                }
                Kind::Call if matches!(name, "drop" | "forget") => return dropped,
                Kind::Call | Kind::Method(_) if name.contains("block_on") || name.contains("spawn") => {
                    return Fate::Awaited;
                }
                Kind::Method(_) if name == "push" && node.children[0] != inner => {
                    let Kind::Local(list) = nodes[node.children[0]].kind else { return Fate::Unknown };
                    let last = self.uses().of(list).last().filter(|&&last| last > around);
                    let is_own = self.index.locals[list].origin != Origin::Parameter;
                    return last.map_or(if is_own { dropped } else { Fate::Unknown }, |&last| self.fate(last));
                }
                Kind::Call | Kind::Method(_) | Kind::For(..) => dropped = Fate::Unknown,
                Kind::Deferred(..) | Kind::Macro(..) | Kind::Exit { .. } => return Fate::Awaited,
                _ if node.form == Form::Assignment => return Fate::Unknown,
                _ => {}
            }
        }
        Fate::Awaited
    }
}
