//! rayon: parallel iterators, `join` and `scope` become parallel loops.

use std::collections::HashSet;

use super::Translator;
use super::expr::Reading;
use super::flow::{Trips, fault};
use super::parts::Step;
use super::text::Text;
use super::value::{Sort, Value};
use crate::index::{Kind, LocalId, NodeId, Origin};
use superstep_core::{Operation, Span};

/// These call their last argument once for each element, and give it nothing else.
const WITH_THE_ELEMENT: &str = "\
    for_each try_for_each map inspect update filter filter_map flat_map flat_map_iter positions partition partition_map \
    min_by_key max_by_key";

/// These give it something more.
const WITH_MORE: &str = "\
    for_each_with for_each_init try_for_each_with try_for_each_init map_with map_init fold fold_with try_fold try_fold_with";

/// These end a chain, and draw every element through it unless one fails.
const CONSUMING: &str = "\
    for_each for_each_with for_each_init try_for_each try_for_each_with try_for_each_init collect collect_into_vec \
    collect_vec_list unzip unzip_into_vecs partition partition_map count sum product reduce reduce_with try_reduce \
    try_reduce_with min max min_by max_by min_by_key max_by_key";

/// These end a chain as soon as they know their answer.
const SEARCHING: &str = "\
    any all find_any find_first find_last find_map_any find_map_first find_map_last position_any position_first position_last";

/// These pass every element on, and take no closure.
const PASSING: &str = "enumerate copied cloned rev chain flatten flatten_iter panic_fuse with_min_len with_max_len";

/// Apart from the collectives, these begin a statement that does more than compute.
const NOT_COMPUTING: &str = "send get superstep halo alltoallv checkpoint split frequency";

const HINT: &str = "say how many passes its threads share, as in `#[trips(40)]` on the statement";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// What a closure's argument is known to be, in one pass.
enum Element {
    Number(Value),
    Length(Value),
}

impl<'c> Translator<'c> {
    /// The name of the function of rayon that a node calls, by its path or through an import.
    pub(super) fn rayon_function(&self, id: NodeId) -> Option<&'c str> {
        let (index, path) = (self.index, self.called_path(id));
        let (&first, &last) = path.first().zip(path.last()).filter(|_| self.call_of(id).is_none())?;
        let is_rayon = |name: &str| matches!(name, "rayon" | "rayon_core");
        let modules = || index.ancestors(index.nodes[id].module).map(|module| &index.modules[module]);
        match modules().flat_map(|module| &module.imports).find(|(alias, _)| alias == first) {
            Some((_, full)) => is_rayon(&full[0]).then(|| if path.len() == 1 { &*full[full.len() - 1] } else { last }),
            None if path.len() > 1 => is_rayon(first).then_some(last),
            None => modules()
                .flat_map(|module| &module.globs)
                .any(|glob| glob.len() == 1 && is_rayon(&glob[0]))
                .then_some(last),
        }
    }

    /// The same, or of the method of one of its pools, with the arguments.
    fn rayon_call(&self, id: NodeId) -> Option<(&'c str, &'c [NodeId])> {
        let node = &self.index.nodes[id];
        let (&first, arguments) = node.children.split_first()?;
        match &node.kind {
            Kind::Method(name) => {
                (self.is_pool(first) && self.call_of(id).is_none()).then_some((name.as_str(), arguments))
            }
            _ => Some((self.rayon_function(id)?, arguments)),
        }
    }

    fn is_pool(&self, id: NodeId) -> bool {
        let node = &self.index.nodes[id];
        let is_made = match (&node.kind, node.children.first()) {
            (&Kind::Local(local), _) => {
                matches!(self.index.locals[local].origin, Origin::Value(value) if self.is_pool(value))
            }
            (Kind::Method(_) | Kind::Same | Kind::Try, Some(&inner)) => self.is_pool(inner),
            _ => self.called_path(id).contains(&"ThreadPoolBuilder"),
        };
        is_made || self.index.type_of(id).name == "ThreadPool" && self.imports_rayon()
    }

    /// Its methods need their traits, which may come from another module's prelude or through another crate's.
    fn imports_rayon(&self) -> bool {
        let names_it = |path: &Vec<String>| {
            path.iter().any(|name| name == "rayon") || path.starts_with(&["ndarray".into(), "parallel".into()])
        };
        self.index
            .modules
            .iter()
            .any(|module| module.imports.iter().map(|(_, path)| path).chain(&module.globs).any(names_it))
    }

    /// Whether a node gives a parallel iterator, or is a method that runs one, as `par_sort_by` does.
    fn is_parallel(&self, id: NodeId) -> bool {
        let node = &self.index.nodes[id];
        let is_declared = self.index.type_of(id).arguments.iter().any(|bound| bound.name.ends_with("ParallelIterator"));
        match (&node.kind, node.children.first()) {
            _ if is_declared => true,
            _ if self.call_of(id).is_some() => false,
            (Kind::Method(name), _) if name.starts_with("par_") || name == "into_par_iter" => self.imports_rayon(),
            (Kind::Method(name), _) if is_in(CONSUMING, name) || is_in(SEARCHING, name) => false,
            (Kind::Method(_) | Kind::Same, Some(&inner)) => self.is_parallel(inner),
            (&Kind::Local(local), _) => {
                matches!(self.index.locals[local].origin, Origin::Value(value) if self.is_parallel(value))
            }
            _ => false,
        }
    }

    /// Writes a call of `join`, `scope` and their kin. Says whether it was one.
    pub(super) fn fork(&mut self, id: NodeId, trips: &mut Option<Trips<'c>>) -> bool {
        let node = &self.index.nodes[id];
        if self.frame.spawns.contains(&id) {
            self.run_once(node.children[1], trips);
            return true;
        }
        let Some((name, arguments)) = self.rayon_call(id).filter(|_| !self.reach.holds_cost[node.children[0]]) else {
            return false;
        };
        match (name, arguments) {
            ("install", &[closure]) => self.run_once(closure, trips),
            ("join" | "join_context", [_, _]) => {
                self.sections(id, arguments, trips.is_some(), |this, closure| this.run_once(closure, trips))
            }
            ("scope" | "scope_fifo" | "in_place_scope" | "in_place_scope_fifo", &[closure]) => {
                return self.scope(id, closure, trips);
            }
            _ => return false,
        }
        true
    }

    /// Writes a closure that is called once, unless a hint says otherwise.
    fn run_once(&mut self, id: NodeId, trips: &mut Option<Trips<'c>>) {
        let node = &self.index.nodes[id];
        let is_plain = matches!(node.kind, Kind::Deferred(..) | Kind::Path(..)) && node.hints.is_empty();
        if is_plain && trips.is_none() && self.reach.holds_cost[id] && !self.reach.stores_a_cost(id) {
            self.run_deferred(id);
        } else {
            self.run(id, trips);
        }
    }

    /// Writes those of `parts` that hold a cost as the passes of a parallel loop.
    fn sections(&mut self, id: NodeId, parts: &[NodeId], is_hinted: bool, mut write: impl FnMut(&mut Self, NodeId)) {
        let span = self.index.nodes[id].span;
        let costly: Vec<NodeId> = parts.iter().copied().filter(|&part| self.reach.holds_cost[part]).collect();
        self.check_reached(span);
        if costly.len() < 2 {
            return costly.into_iter().for_each(|part| write(self, part));
        }
        let (section, line) = (self.frame.fresh("section"), self.frame.next_line());
        self.frame.open(Text::new(&format!("for {section} in 0..{}", costly.len()), span));
        for (at, part) in costly.into_iter().enumerate() {
            self.frame.open(Text::new(&format!("if {section} == {at}"), span));
            write(self, part);
            self.frame.close(span);
        }
        self.frame.close(span);
        self.make_parallel(line, is_hinted, span);
    }

    /// Makes the first loop from a line on parallel. Under a hint, one that communicates stays serial, as where
    /// rayon's threads are the model's ranks.
    fn make_parallel(&mut self, line: usize, is_hinted: bool, span: Span) {
        let split =
            |text: &str| Vec::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(String::from));
        let code = |text: &Text| {
            Vec::from_iter(text.text.lines().flat_map(|line| split(line.split("//").next().unwrap_or(line))))
        };
        let mut words: HashSet<String> = self.frame.lines_from(line).filter(|_| is_hinted).flat_map(code).collect();
        // A phase stands before those that call it.
        for phase in self.items.iter().rev().filter(|_| is_hinted).map(code) {
            if phase.get(1).is_some_and(|name| words.contains(name)) {
                words.extend(phase);
            }
        }
        if !words.iter().any(|word| is_in(NOT_COMPUTING, word) || Operation::from_name(word).is_some()) {
            self.frame.prefix_loop(line, Text::new("parallel ", span));
        }
    }

    /// Writes a scope, if all its costs are in `spawn`s that stand directly in it or alone in a `for`.
    fn scope(&mut self, id: NodeId, closure: NodeId, trips: &mut Option<Trips<'c>>) -> bool {
        let (nodes, reach) = (&self.index.nodes, self.reach);
        let (Kind::Deferred(label, _), &[body]) = (&nodes[closure].kind, &nodes[closure].children[..]) else {
            return false;
        };
        let is_block = matches!(nodes[body].kind, Kind::Block(_));
        let statements = if is_block { &nodes[body].children } else { &nodes[closure].children };
        let spawn_of = |statement: NodeId| {
            let node = &nodes[statement];
            let call = match (&node.kind, &node.children[..]) {
                (Kind::For(..), &[iterator, pass]) if !reach.holds_cost[iterator] => {
                    let mut costly = nodes[pass].children.iter().filter(|&&inner| reach.holds_cost[inner]);
                    *costly.next().filter(|_| costly.next().is_none())?
                }
                _ => statement,
            };
            let (Kind::Method(name), &[receiver, _]) = (&nodes[call].kind, &nodes[call].children[..]) else {
                return None;
            };
            let is_own = matches!(nodes[receiver].kind, Kind::Local(local) if Some(local) == nodes[body].scope);
            (is_own && name.starts_with("spawn") && name != "spawn_broadcast").then_some(call)
        };
        let costly = statements.iter().filter(|&&statement| reach.holds_cost[statement]);
        let Some(spawns) = costly.map(|&statement| spawn_of(statement)).collect::<Option<Vec<NodeId>>>() else {
            return false;
        };
        let own_names = self.frame.own_names.len();
        let is_hinted = self.open_trips(trips);
        self.frame.spawns.extend(spawns);
        // The others only bind names, which any section may need.
        statements.iter().filter(|&&other| !reach.holds_cost[other]).for_each(|&other| self.run(other, &mut None));
        self.sections(id, statements, is_hinted, |this, statement| {
            let line = this.frame.next_line();
            this.run(statement, &mut None);
            if matches!(nodes[statement].kind, Kind::For(..)) {
                this.make_parallel(line, is_hinted, nodes[statement].span);
            }
        });
        self.frame.exits.retain(|exit| exit.target != *label);
        is_hinted.then(|| self.frame.close(nodes[id].span));
        self.frame.own_names.truncate(own_names);
        true
    }

    /// Writes a closure, or a function that is passed on, as a parallel loop, if a parallel iterator runs it.
    pub(super) fn parallel_closure(&mut self, id: NodeId, trips: &mut Option<Trips<'c>>) -> bool {
        let Some((operand, call)) = self.call_around(id) else { return false };
        let (node, span) = (&self.index.nodes[call], self.index.nodes[id].span);
        let (Kind::Method(name), iterator) = (&node.kind, node.children[0]) else { return false };
        if iterator == operand || !self.is_parallel(iterator) && !self.is_parallel(call) {
            return false;
        }
        let (own_names, line) = (self.frame.own_names.len(), self.frame.next_line());
        if !self.open_trips(trips) {
            let is_for_each =
                node.children.last() == Some(&operand) && (is_in(WITH_THE_ELEMENT, name) || is_in(WITH_MORE, name));
            if !is_for_each || !self.is_consumed(call) {
                self.report(fault(span, "this holds a cost, and rayon may not run it once for each element"), HINT);
                return true;
            }
            let Ok(length) = self.length(iterator) else {
                self.report(fault(span, "a cost stands in a parallel iterator whose length cannot be read"), HINT);
                return true;
            };
            let pass = Value::atom(self.frame.fresh("pass"), Sort::Integer, true);
            self.frame.require(&length.needs);
            self.frame.open(Text::new(&format!("for {} in 0..{}", pass.text, length.text_at(4)), span));
            if is_in(WITH_THE_ELEMENT, name) {
                self.bind_elements(id, iterator, &pass);
            }
        } else if let Some(&body) = self.index.nodes[id].children.first() {
            // Only the closure's own names, which go out of scope with it.
            let pass = self.frame.own_names.get(own_names).map(|(name, ..)| name);
            if self.closure_locals(id).iter().any(|&local| Some(&self.index.locals[local].name) == pass) {
                self.adopt_pass(body, own_names);
            }
        }
        self.run_deferred(id);
        self.frame.close(span);
        self.make_parallel(line, trips.is_some(), span);
        self.frame.own_names.truncate(own_names);
        true
    }

    /// Whether the chain from a method on draws every element through it.
    fn is_consumed(&self, call: NodeId) -> bool {
        let Kind::Method(name) = &self.index.nodes[call].kind else { return false };
        let goes_on = [WITH_THE_ELEMENT, WITH_MORE, PASSING].iter().any(|list| is_in(list, name));
        is_in(CONSUMING, name)
            || name == "par_extend"
            || goes_on && self.call_around(call).is_some_and(|(_, next)| self.is_consumed(next))
    }

    /// What a closure's arguments bind.
    fn closure_locals(&self, closure: NodeId) -> Vec<LocalId> {
        let (index, node) = (self.index, &self.index.nodes[closure]);
        let newest = node.children.first().and_then(|&body| index.nodes[body].scope);
        let locals = std::iter::successors(newest, |&local| index.locals[local].previous);
        locals.take_while(|&local| Some(local) > node.scope).collect()
    }

    fn bind_elements(&mut self, closure: NodeId, iterator: NodeId, pass: &Value) {
        for id in self.closure_locals(closure) {
            let local = &self.index.locals[id];
            let fields = local.part_of.as_ref().map_or(&[][..], |(_, fields)| fields);
            match self.element(iterator, fields, pass) {
                Some(Element::Number(value)) if !local.is_mutable => {
                    let text = Text::new(&value.text, local.span);
                    let named = self.frame.define((&local.name, local.span), (&value, text), false);
                    self.frame.locals.insert(id, Ok(named));
                }
                Some(Element::Length(length)) => _ = self.frame.lengths.insert(id, length),
                _ => {}
            }
        }
    }

    /// What `fields` lead to in the element that an iterator gives in a pass.
    fn element(&mut self, iterator: NodeId, fields: &[String], pass: &Value) -> Option<Element> {
        let node = &self.index.nodes[iterator];
        let (field, rest) = fields.split_first().map_or(("", fields), |(field, rest)| (field, rest));
        let name = if let Kind::Method(name) = &node.kind { name.trim_end_matches("_mut") } else { "" };
        match (&node.kind, name.trim_start_matches("par_"), &node.children[..], field) {
            (Kind::Same, _, &[inner], _) | (_, "iter" | "into_par_iter" | "copied" | "cloned", &[inner], _) => {
                self.element(inner, fields, pass)
            }
            (_, "enumerate", _, "0") => Some(Element::Number(pass.clone())),
            (_, "enumerate", &[inner], "1") | (_, "zip", &[inner, _], "0") | (_, "zip", &[_, inner], "1") => {
                self.element(inner, rest, pass)
            }
            (_, "chunks", &[whole, size], "") => {
                let (whole, size) = (self.length(whole).ok()?, self.value(size).ok()?);
                Some(Element::Length(Value::call("min", &[&size, &whole.apply("-", &pass.apply("*", &size))], true)))
            }
            (_, "chunks_exact" | "windows", &[_, size], "") => self.value(size).ok().map(Element::Length),
            (Kind::Range(_), _, &[start, _], "") => {
                let start = self.value(start).ok()?;
                Some(Element::Number(if start.text == "0" { pass.clone() } else { start.apply("+", pass) }))
            }
            (.., "") => match self.value(iterator) {
                Ok(array) if matches!(array.sort, Sort::Array(_)) => Some(Element::Number(array.element(pass))),
                _ => {
                    self.steps = 0;
                    self.part(iterator, &[Step::Element, Step::Length], &Reading::default()).ok().map(Element::Length)
                }
            },
            _ => None,
        }
    }
}
