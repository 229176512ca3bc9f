//! The parts of a program that a `phase` plan can give a level to.

use std::collections::HashMap;

use superstep_core::Span;
use superstep_core::graph::{Graph, NodeId, Task};

use crate::base::heading::{RowKind, heading};

/// A phase, superstep or collective as it is written, with all its calls.
#[derive(Clone, Debug)]
pub struct PlannedPhase {
    /// Its name in reports.
    pub name: String,
    /// Where it is written.
    pub span: Span,
    /// Its node in each call.
    pub sites: Vec<NodeId>,
}

/// In the order in which the text reaches them, with calls expanded.
pub fn phases_of(graph: &Graph) -> Vec<PlannedPhase> {
    let (mut phases, mut known) = (Vec::<PlannedPhase>::new(), HashMap::new());
    let (mut superstep_end, mut beside_end) = (0, 0);
    for node in graph.nodes() {
        let (task, end) = (&graph[node].task, graph.extent(node).end);
        // A superstep's messages leave at its own level, and no rank switches beside a collective.
        let is_tied = node.index() < beside_end || node.index() < superstep_end && graph.sends(node);
        match task {
            Task::Superstep { .. } => superstep_end = end,
            Task::Beside(_) => beside_end = end,
            _ => {}
        }
        let Some((name, RowKind::Phase | RowKind::Superstep | RowKind::Collective, span)) =
            heading(task, graph[node].span).filter(|_| !is_tied)
        else {
            continue;
        };
        let at = *known.entry(span).or_insert_with(|| {
            phases.push(PlannedPhase { name, span, sites: Vec::new() });
            phases.len() - 1
        });
        phases[at].sites.push(node);
    }
    phases
}

/// The level of each node: that of the innermost phase around it that has its own.
pub fn levels_of_sites(graph: &Graph, outside: u8, own: &[Option<u8>]) -> Vec<u8> {
    let phases = phases_of(graph);
    let sites = phases.iter().zip(own).filter_map(|(phase, &level)| Some((phase, level?)));
    let mut sites: Vec<(NodeId, u8)> =
        sites.flat_map(|(phase, level)| phase.sites.iter().map(move |&site| (site, level))).collect();
    sites.sort_unstable();
    let mut levels = vec![outside; graph.node_count()];
    sites.into_iter().for_each(|(site, level)| levels[graph.extent(site)].fill(level));
    // A `while` block lies between its collective and their join.
    for node in graph.nodes() {
        if let Task::Join { collective } = graph[node].task {
            let level = levels[collective.index()];
            levels[collective.index()..node.index()].fill(level);
        }
    }
    levels
}
