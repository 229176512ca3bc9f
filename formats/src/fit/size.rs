//! From the nodes and ranks of measured runs to the values that place a model's ranks as theirs were.

use superstep_analyzer::machine::Machine;
use superstep_analyzer::placement::Placement;
use superstep_analyzer::{Limits, Quota, ranks_per_node};
use superstep_core::machine::MachineSpec;
use superstep_core::{Code, Diagnostic};

use super::run::Point;

/// The setting that keeps how the runs filled their nodes.
pub const RANKS_PER_NODE: &str = "machine.ranks_per_node";

/// What a file says of the size of one run. Each count is at least 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub nodes: Option<u32>,
    pub ranks: Option<u32>,
    pub ranks_per_node: Option<u32>,
}

/// How the runs of one file filled their nodes.
pub struct Packing {
    /// The machine's own ranks a node.
    own: u32,
    /// Those of a run that does not show its own.
    usual: u32,
    /// Whether `usual` gives every run its nodes.
    is_common: bool,
    has_warned: bool,
}

impl Size {
    /// Where ranks have so many `threads`, a run that does not show its ranks a node fills the machine's cores.
    pub fn with_threads(self, threads: u32, machine: &MachineSpec) -> Result<Size, Diagnostic> {
        let quota = Quota::new(Limits::default(), &|_| {});
        let own = ranks_per_node(machine, &quota).map_err(|error| *error)?;
        let placed = Machine::new(machine, Placement::new(1, own), machine.sections[0].span, &quota);
        let cores = own.saturating_mul(placed.map_err(|error| *error)?.threads_per_rank());
        let filling = (cores / threads).max(1);
        let shown = self.ranks.zip(self.nodes).filter(|&(ranks, nodes)| nodes_used(ranks, filling) != nodes);
        let per_node = shown.map_or(filling, |(ranks, nodes)| ranks.div_ceil(nodes));
        Ok(Size { ranks_per_node: self.ranks_per_node.or(Some(per_node)), ..self })
    }
}

fn nodes_used(ranks: u32, per_node: u32) -> u32 {
    Placement::new(ranks, per_node).nodes()
}

impl Packing {
    /// From all the runs of a file, since 16 ranks on one node do not show how many would have filled it.
    pub fn new(machine: &MachineSpec, sizes: impl IntoIterator<Item = Size>) -> Result<Packing, Diagnostic> {
        let own = ranks_per_node(machine, &Quota::new(Limits::default(), &|_| {})).map_err(|error| *error)?;
        let sizes = sizes.into_iter().filter(|size| size.ranks_per_node.is_none());
        let mut runs: Vec<(u32, u32)> = sizes.filter_map(|size| size.ranks.zip(size.nodes)).collect();
        runs.sort_unstable();
        runs.dedup();
        let largest = runs.last().map_or(own, |&(ranks, nodes)| ranks.div_ceil(nodes));
        // 96, 192 and 288 ranks would also take 1, 2 and 3 nodes of 128, but they were hardly placed so.
        let is_full = |&&(ranks, nodes): &&(u32, u32)| nodes.checked_mul(largest) == Some(ranks);
        let is_even = runs.iter().filter(is_full).count() > 1 && runs.iter().all(|run| run.1 == 1 || is_full(&run));
        let explains = |&per_node: &u32| runs.iter().all(|&(ranks, nodes)| nodes_used(ranks, per_node) == nodes);
        let common = if is_even { [largest, own] } else { [own, largest] }.into_iter().find(explains);
        Ok(Packing { own, usual: common.unwrap_or(largest), is_common: common.is_some(), has_warned: false })
    }

    /// The ranks on a full node, where a run does not say.
    pub fn usual(&self) -> u32 {
        self.usual
    }

    /// A run's `p`, if it has a size, and its ranks a node, unless the machine's own hold for the whole file. `place`
    /// is its file and line.
    pub fn point(&mut self, size: Size, place: &str, warnings: &mut Vec<Diagnostic>) -> Result<Point, Diagnostic> {
        let per_node = size.ranks_per_node.unwrap_or(match size.ranks.zip(size.nodes) {
            Some((ranks, 1)) => ranks.max(self.usual),
            Some((ranks, nodes)) if !self.is_common => ranks.div_ceil(nodes),
            _ => self.usual,
        });
        if let Some((ranks, nodes)) = size.ranks.zip(size.nodes)
            && let used = nodes_used(ranks, per_node)
            && used != nodes
        {
            let message = format!("{place}: {ranks} ranks, at {per_node} a node, take {used} of them and not {nodes}");
            if size.ranks_per_node.is_some() || ranks < nodes {
                return Err(Diagnostic::error(Code::File, message).help("correct the nodes or the ranks"));
            }
            if !std::mem::replace(&mut self.has_warned, true) {
                let help = "a model fills each node but the last, so such runs are fitted on fewer nodes";
                warnings.push(Diagnostic::warning(Code::File, message).help(help));
            }
        }
        let ranks = size.ranks.map(u64::from).or(size.nodes.map(|nodes| u64::from(nodes) * u64::from(per_node)));
        let mut point = Point::from_iter(ranks.map(|ranks| ("p".to_string(), ranks.to_string())));
        if size.ranks_per_node.is_some() || !self.is_common || self.usual != self.own {
            point.push((RANKS_PER_NODE.to_string(), per_node.to_string()));
        }
        Ok(point)
    }
}
