//! The unfolded graph as lists, for pictures and traces.

use std::ops::RangeInclusive;

use petgraph::Direction;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use superstep_core::graph::NodeId;

use super::{Recorder, chain, latest_finishes, slack};
use crate::timeline::{Moment, Part};

/// The part of a run to list.
#[derive(Clone, Debug)]
pub struct Window {
    /// Its ranks.
    pub ranks: RangeInclusive<u32>,
    /// Its seconds.
    pub times: RangeInclusive<f64>,
}

impl Window {
    fn holds(&self, rank: u32, start: f64, end: f64) -> bool {
        self.ranks.contains(&rank) && start <= *self.times.end() && end >= *self.times.start()
    }
}

/// A stretch of one rank's time.
#[derive(Clone, Debug)]
pub struct Slice {
    /// The rank.
    pub rank: u32,
    /// Its statement.
    pub site: NodeId,
    /// What the rank does, or nothing where it is blocked.
    pub part: Option<Part>,
    /// When it starts.
    pub start: f64,
    /// When it ends.
    pub end: f64,
    /// Whether it runs beside another of the rank's, as a `while` block does.
    pub is_beside: bool,
    /// How much it could be delayed without delaying the run.
    pub slack: f64,
    /// Whether it is on the critical path.
    pub is_critical: bool,
    /// The last task of each rank that it waits for, by its place in the list, and the least time in between.
    pub after: Vec<(usize, f64)>,
}

/// A message.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    /// Its sender.
    pub from: u32,
    /// Its receiver.
    pub to: u32,
    /// Its bytes.
    pub size: f64,
    /// When the sender has handed over all of that statement's messages.
    pub sent: f64,
    /// When the receiver has taken all of that superstep's.
    pub taken: f64,
}

/// What falls in a window.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Each after those that it waits for.
    pub slices: Vec<Slice>,
    /// Those with both ranks in it.
    pub messages: Vec<Delivery>,
}

impl Recorder<'_> {
    /// Nothing, if that would be more than `most` tasks. Only with `links` does a slice say what it waits for.
    pub fn listing(self, ends: &[Moment], window: &Window, (most, links): (usize, bool)) -> Option<Listing> {
        let (graph, last) = (self.graph.into_inner(), Self::last(ends));
        let latest = latest_finishes(&graph, last);
        let mut is_critical = vec![false; graph.node_count()];
        chain(&graph, last).for_each(|(node, _)| is_critical[node.index()] = true);

        let (mut slices, mut tasks) = (Vec::<Slice>::new(), 0);
        // By rank, the end of what it has done and the place of its last slice. By node, the tasks that it stands for.
        let (mut done, mut causes) =
            (vec![(0.0, usize::MAX); ends.len()], vec![Vec::new(); if links { graph.node_count() } else { 0 }]);
        for node in graph.node_indices().skip(1) {
            let (task, (until, newest)) = (&graph[node], &mut done[graph[node].rank as usize]);
            let (start, rounding) = (task.finish - task.duration, 1e-12 * task.finish);
            let slice = |part, start, end| {
                let (rank, site, slack) = (task.rank, task.site, slack(latest[node.index()], task, last));
                Slice { rank, site, part, start, end, is_beside: false, slack, is_critical: false, after: Vec::new() }
            };
            if start > *until + rounding && window.holds(task.rank, *until, start) {
                match slices.get_mut(*newest).filter(|blocked| blocked.part.is_none() && blocked.site == task.site) {
                    Some(blocked) => blocked.end = start,
                    None => (*newest, _) = (slices.len(), slices.push(slice(None, *until, start))),
                }
            }
            let is_listed = task.duration > 0.0 && window.holds(task.rank, start, task.finish);
            let after = if links && window.ranks.contains(&task.rank) {
                latest_causes(&graph, node, &causes, &slices)
            } else {
                Vec::new()
            };
            if is_listed {
                (tasks, *newest) = (tasks + 1, slices.len());
                let (is_beside, is_critical) = (start < *until - rounding, is_critical[node.index()]);
                slices.push(Slice { is_beside, is_critical, after, ..slice(task.part, start, task.finish) });
                causes.get_mut(node.index()).into_iter().for_each(|own| *own = vec![(*newest, 0.0)]);
            } else if links && task.duration == 0.0 && task.finish <= *window.times.end() {
                causes[node.index()] = after;
            }
            *until = until.max(task.finish);
            if tasks > most {
                return None;
            }
        }
        let mut messages = self.messages.map(|log| log.into_inner().all).unwrap_or_default();
        messages.retain(|sent| {
            window.holds(sent.from, sent.sent, sent.sent) && window.holds(sent.to, sent.taken, sent.taken)
        });
        (tasks + messages.len() <= most).then_some(Listing { slices, messages })
    }
}

/// Looks through the nodes that only join dependencies, to the one task of each rank that binds most.
fn latest_causes(
    graph: &super::Tasks,
    node: NodeIndex,
    causes: &[Vec<(usize, f64)>],
    slices: &[Slice],
) -> Vec<(usize, f64)> {
    let edges = graph.edges_directed(node, Direction::Incoming);
    let through = edges
        .flat_map(|edge| causes[edge.source().index()].iter().map(move |&(task, lag)| (task, lag + edge.weight())));
    let mut all: Vec<(usize, f64)> = through.collect();
    let ready = |&(task, lag): &(usize, f64)| slices[task].end + lag;
    all.sort_by(|a, b| slices[a.0].rank.cmp(&slices[b.0].rank).then(ready(b).total_cmp(&ready(a))));
    all.dedup_by_key(|(task, _)| slices[*task].rank);
    all
}
