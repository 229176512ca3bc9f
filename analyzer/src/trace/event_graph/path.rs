//! The critical path and the slack, gathered by row.

use petgraph::graph::NodeIndex;

use super::{EventGraph, chain, latest_finishes, slack};
use crate::Result;
use crate::base::memory::push;
use crate::base::numbers::{max, min};
use crate::results::Prediction;
use crate::time::Moment;

/// The chain of tasks that sets the run time, and how far the others are from doing so.
#[derive(Clone, Debug)]
pub struct CriticalPath {
    /// The path from start to end. Tasks of one row and rank in a row are one step.
    pub steps: Vec<PathStep>,
    /// For each of the prediction's rows.
    pub rows: Vec<RowSlack>,
}

/// A stay of the critical path on one rank, in one row.
#[derive(Clone, Copy, Debug)]
pub struct PathStep {
    /// The place of the row among the prediction's.
    pub row: usize,
    /// The rank. A message in flight counts as its sender's.
    pub rank: u32,
    /// When it starts.
    pub start: f64,
    /// How long it lasts.
    pub duration: f64,
}

/// How much a row matters to the run time.
#[derive(Clone, Copy, Debug)]
pub struct RowSlack {
    /// Seconds of the critical path that lie in it.
    pub on_path: f64,
    /// The least and the most that one of its tasks could be delayed without delaying the run, if it has any.
    pub slack: Option<(f64, f64)>,
}

impl RowSlack {
    fn include(&mut self, other: Option<(f64, f64)>) {
        self.slack = self.slack.into_iter().chain(other).reduce(|a, b| (min(a.0, b.0), max(a.1, b.1)));
    }
}

impl EventGraph<'_> {
    /// `ends` holds each rank's last clock.
    pub fn critical_path(self, ends: &[Moment], prediction: &Prediction) -> Result<CriticalPath> {
        let (graph, last) = (self.graph.into_inner(), Self::last(ends));
        let row_of = |node: NodeIndex| prediction.row_of(graph[node].site);
        let mut steps: Vec<PathStep> = Vec::new();
        for (node, lag) in chain(&graph, last) {
            let task = &graph[node];
            let (start, duration) = (task.finish - task.duration, task.duration + lag);
            match (row_of(node), steps.last_mut()) {
                (Some(row), Some(step)) if (step.row, step.rank) == (row, task.rank) => {
                    (step.start, step.duration) = (start, step.duration + duration);
                }
                (Some(row), _) if duration > 0.0 => {
                    self.quota.expect_memory(size_of::<PathStep>() * (steps.len() + 1))?;
                    push(&mut steps, PathStep { row, rank: task.rank, start, duration });
                }
                _ => {}
            }
        }
        steps.reverse();

        let mut rows = vec![RowSlack { on_path: 0.0, slack: None }; prediction.rows.len()];
        steps.iter().for_each(|step| rows[step.row].on_path += step.duration);
        for (node, latest) in graph.node_indices().zip(latest_finishes(&graph, last)) {
            if let Some(row) = row_of(node) {
                let slack = slack(latest, &graph[node], last);
                rows[row].include(Some((slack, slack)));
            }
        }
        for (at, row) in prediction.rows.iter().enumerate().rev() {
            if let Some(parent) = row.parent {
                let child = rows[at];
                rows[parent].on_path += child.on_path;
                rows[parent].include(child.slack);
            }
        }
        Ok(CriticalPath { steps, rows })
    }
}
