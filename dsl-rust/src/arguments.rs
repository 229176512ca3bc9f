//! Which of a function's arguments its costs depend on, whichever program calls it.

use std::collections::{BTreeSet, HashMap};

use crate::Crate;
use crate::index::{FunctionId, HintKind, Kind, LocalId, NodeId};
use crate::mentions;
use crate::mpi::{Counting, Shapes};
use crate::reach::Reach;

impl Crate {
    /// The arguments that some cost reads, of the function whose name is on this line. A program's params are among them.
    pub fn arguments_read(&self, identity: &str, name: &str, line: usize) -> Option<Vec<String>> {
        let (id, function) = self.index.functions.iter().enumerate().find(|(_, function)| {
            function.name == name
                && self.is_in_file(function.span, identity)
                && self.sources.line(function.span).1 == line
        })?;
        let params = function.header.iter().flatten().filter_map(|&item| {
            Some(self.sources.text(item).strip_prefix("param")?.split('=').next()?.trim().to_string())
        });
        let counted = self.reach_with_mpi.get_or_init(|| {
            let mut programs = (0..self.index.functions.len()).filter(|&id| self.index.functions[id].header.is_some());
            programs.find_map(|program| Counting::new(&self.index, &self.reach, &self.sources, program).reach)
        });
        let read =
            Search { known: self, reach: counted.as_ref().unwrap_or(&self.reach), done: HashMap::new() }.read_in(id);
        let own = function.parameters.iter().flatten().filter(|local| read.contains(local));
        Some(own.map(|&local| self.index.locals[local].name.clone()).chain(params).collect())
    }
}

struct Search<'c> {
    known: &'c Crate,
    reach: &'c Reach,
    /// Empty while a function is being searched, which ends recursion.
    done: HashMap<FunctionId, BTreeSet<LocalId>>,
}

impl Search<'_> {
    fn read_in(&mut self, function: FunctionId) -> BTreeSet<LocalId> {
        if let Some(read) = self.done.get(&function) {
            return read.clone();
        }
        self.done.insert(function, BTreeSet::new());
        let Crate { index, sources, .. } = self.known;
        let (body, mut read) = (index.functions[function].body, BTreeSet::new());
        // Backwards, so that a variable's uses come before its `let`.
        for id in (index.nodes[body].first..=body).rev() {
            let node = &index.nodes[id];
            let hints = node.hints.iter().filter_map(|hint| Some((hint.kind?, &hint.arguments)));
            let hints =
                hints.flat_map(|(kind, texts)| texts.iter().map(move |&text| (text, kind.frame(sources.text(text)))));
            let cost = if let Kind::Cost(text) = node.kind { Some((text, ("", ""))) } else { None };
            let named = hints.chain(cost).flat_map(|(text, frame)| mentions::find(sources.text(text), frame));
            read.extend(named.filter_map(|mention| index.local_named(node.scope, &mention.name)));
            for operand in self.operands(function, id, &read) {
                let within = index.nodes[index.nodes[operand].first..=operand].iter();
                read.extend(
                    within.filter_map(|node| if let Kind::Local(local) = node.kind { Some(local) } else { None }),
                );
            }
        }
        self.done.insert(function, read.clone());
        read
    }

    /// The children of a node on whose values a cost depends.
    fn operands(&mut self, function: FunctionId, id: NodeId, read: &BTreeSet<LocalId>) -> Vec<NodeId> {
        let (Crate { index, sources, .. }, reach) = (self.known, self.reach);
        let node = &index.nodes[id];
        let is_hinted =
            [HintKind::Trips, HintKind::When, HintKind::Value].iter().any(|&kind| node.hint(kind).is_some());
        let leaves = || index.nodes[node.first..id].iter().any(|inner| matches!(inner.kind, Kind::Exit { .. }));
        let (called, arguments) = match (&node.kind, &node.children[..]) {
            (Kind::Call, [function, arguments @ ..]) => (*function, arguments),
            (_, all) => (id, all),
        };
        match &node.kind {
            _ if reach.mpi_calls.contains(&id)
                && node.hint(HintKind::Mpi).is_none()
                && let Some(call) = index.mpi_call(id) =>
            {
                // A scalar's value is not its size.
                let mut shapes = Shapes::new(index, sources, function);
                let buffers = call.buffers.iter().map(|&(buffer, _)| buffer);
                buffers.filter(|&buffer| shapes.of(buffer).bytes().is_none()).chain(call.target).collect()
            }
            Kind::Let(locals) if !is_hinted && locals.clone().any(|local| read.contains(&local)) => arguments.to_vec(),
            Kind::If | Kind::For(..) if !is_hinted && (reach.holds_cost[id] || leaves()) => arguments[..1].to_vec(),
            Kind::Call | Kind::Method(_) if reach.holds_cost[id] => {
                let Some(callee) = reach.callees.get(&called).and_then(|callees| callees.only()) else {
                    return arguments.iter().copied().filter(|&argument| !reach.holds_cost[argument]).collect();
                };
                let read = self.read_in(callee);
                let passed = index.functions[callee].parameters.iter().zip(arguments);
                passed
                    .filter(|(local, _)| local.is_some_and(|local| read.contains(&local)))
                    .map(|(_, &own)| own)
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use superstep_core::{LoadedFile, NoFiles, Source};

    use crate::Crate;

    #[test]
    fn an_argument_is_read_through_lets_loops_and_calls() {
        let text = "fn sweep(rows: usize, step: usize, dt: f64) { cost! { compute rows * 1 s; } log(step, dt); }
            fn cycle(n: usize, passes: u32, step: usize) { let half = n / 2; for _ in 0..passes { sweep(half, step, 0.1); } }
            #[superstep::program(param n = 1; param depth = 2;)] fn run(n: usize, depth: u32, seed: u64) { cycle(n, 3, 0); }";
        let file = LoadedFile { source: Source::new("lib.rs", text), identity: "lib.rs".into() };
        let known = Crate::read(file, &NoFiles).ok().unwrap();
        let read = |name, line| known.arguments_read("lib.rs", name, line).unwrap();
        assert_eq!(read("sweep", 1), ["rows"]);
        assert_eq!(read("cycle", 2), ["n", "passes"]);
        assert!(read("run", 3).contains(&"depth".to_string()) && !read("run", 3).contains(&"seed".to_string()));
    }

    #[test]
    fn a_counted_call_reads_its_length_and_its_peer() {
        let text = "fn share(comm: &impl Communicator, n: usize, peer: i32, x: f64) {
                let cells = vec![0.0; n]; comm.process_at_rank(peer).send(&cells[..]); comm.process_at_rank(0).send(&x); }
            fn step(comm: &impl Communicator, rows: usize, dt: f64) { share(comm, rows, 1, dt); }
            #[superstep::program(mpi;)] fn run(world: &impl Communicator) { step(world, 3, 0.1); }";
        let file = LoadedFile { source: Source::new("lib.rs", text), identity: "lib.rs".into() };
        let known = Crate::read(file, &NoFiles).ok().unwrap();
        assert_eq!(known.arguments_read("lib.rs", "share", 1).unwrap(), ["comm", "n", "peer"]);
        assert_eq!(known.arguments_read("lib.rs", "step", 3).unwrap(), ["comm", "rows"]);
    }
}
