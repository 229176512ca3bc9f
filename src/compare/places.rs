//! Where in the program, and where in the model, a difference lies.

use std::collections::{BTreeMap, BTreeSet};

use superstep_core::graph::{Graph, Task};
use superstep_recorder::Site;

use super::counts::{Counts, Figure, Kind, excess};
use super::report::{Function, Phase};

pub(super) struct Places<'a> {
    predicted: &'a Counts,
    recorded: &'a Counts,
    sites: &'a [Site],
    /// For each statement, and for each site, the innermost name around it that both sides have.
    phase_of_node: Vec<Option<&'a str>>,
    phase_of_site: Vec<Option<&'a str>>,
}

/// A name without what languages and compilers spell differently: case and punctuation.
fn key(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn name_of(task: &Task) -> Option<&str> {
    match task {
        Task::Phase { name, .. } => Some(name),
        Task::Superstep { name, .. } => name.as_deref(),
        _ => None,
    }
}

impl<'a> Places<'a> {
    pub fn new(graph: &'a Graph, predicted: &'a Counts, sites: &'a [Site], recorded: &'a Counts) -> Places<'a> {
        let names = graph.nodes().filter_map(|node| name_of(&graph[node].task));
        let phases: BTreeMap<String, &str> = names.map(|name| (key(name), name)).collect();
        // `Comm::exchange` may be `comm_exchange` or `exchange`.
        let phase_for = |function: &String| {
            [Some(function.as_str()), function.rsplit("::").next()]
                .into_iter()
                .find_map(|name| phases.get(&key(name?)).copied())
        };
        let phases_around =
            |site: &'a Site| site.frames.iter().flat_map(|frame| &frame.functions).filter_map(phase_for);
        let shared: BTreeSet<&str> = sites.iter().flat_map(phases_around).collect();

        let mut phase_of_node = vec![None; graph.node_count()];
        for node in graph.nodes() {
            if let Some(&phase) = name_of(&graph[node].task).and_then(|name| shared.get(phases[&key(name)])) {
                phase_of_node[graph.extent(node)].fill(Some(phase));
            }
        }
        let phase_of_site = sites.iter().map(|site| phases_around(site).next()).collect();
        Places { predicted, recorded, sites, phase_of_node, phase_of_site }
    }

    /// The functions that made the recorded calls, the one with most first.
    pub fn functions(&self, kind: Kind, figure: Figure) -> Vec<Function> {
        let mut sums = BTreeMap::<String, f64>::new();
        for (site, tally) in self.recorded.sites(kind) {
            let Some(frame) = self.sites[site].frames.first() else { continue };
            let name =
                frame.functions.first().cloned().unwrap_or_else(|| format!("{}+{:#x}", frame.module, frame.offset));
            *sums.entry(name).or_default() += figure.of(tally);
        }
        let sums = sums.into_iter().filter(|&(_, recorded)| recorded > 0.0);
        let mut functions: Vec<Function> = sums.map(|(name, recorded)| Function { name, recorded }).collect();
        functions.sort_by(|a, b| b.recorded.total_cmp(&a.recorded));
        functions
    }

    /// The phases that differ from the functions of their names, the one that differs most first.
    pub fn phases(&self, kind: Kind, figure: Figure) -> Vec<Phase> {
        let mut sums = BTreeMap::<&str, [f64; 2]>::new();
        let sides = [(self.predicted, &self.phase_of_node), (self.recorded, &self.phase_of_site)];
        for (side, (counts, phase_of)) in sides.into_iter().enumerate() {
            for (phase, tally) in counts.sites(kind).filter_map(|(site, tally)| Some((phase_of[site]?, tally))) {
                sums.entry(phase).or_default()[side] += figure.of(tally);
            }
        }
        let size = |phase: &Phase| excess(phase.predicted, phase.recorded).abs();
        let all =
            sums.into_iter().map(|(name, [predicted, recorded])| Phase { name: name.into(), predicted, recorded });
        let mut phases: Vec<Phase> = all.filter(|phase| size(phase) > 0.0).collect();
        phases.sort_by(|a, b| size(b).total_cmp(&size(a)));
        phases
    }
}
