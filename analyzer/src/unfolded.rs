//! The unfolded graph: a node for each rank and task, recorded by running the ordinary walk and its rules.

use std::cell::{Cell, RefCell};

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use superstep_core::graph::NodeId;
use superstep_core::{Code, Diagnostic};

use crate::meter::{Lease, Meter};
use crate::timeline::{Moment, Part, Timeline, max, min};
use crate::{Prediction, Result};

/// The most nodes in an unfolded graph. A message takes about five.
const MOST_NODES: usize = 16_000_000;

/// A task that holds a rank, or a point where two dependencies meet. An edge holds the least time between its ends.
struct Task {
    site: NodeId,
    rank: u32,
    duration: f64,
    finish: f64,
}

pub(crate) struct Recorder<'a> {
    graph: RefCell<DiGraph<Task, f64>>,
    site: Cell<NodeId>,
    meter: &'a Meter<'a>,
    memory: RefCell<Lease>,
}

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

fn too_large() -> Box<Diagnostic> {
    Diagnostic::error(Code::Limit, format!("the unfolded graph would have more than {MOST_NODES} nodes"))
        .help("a few passes show the same path: use fewer with `--set`, or fewer ranks with `-p`")
        .into()
}

impl<'a> Recorder<'a> {
    pub fn new(prediction: &Prediction, meter: &'a Meter<'a>) -> Result<Self> {
        if prediction.messages > MOST_NODES as u128 {
            return Err(too_large());
        }
        let mut graph = DiGraph::new();
        graph.add_node(Task { site: NodeId::end(), rank: 0, duration: 0.0, finish: 0.0 });
        Ok(Recorder {
            graph: RefCell::new(graph),
            site: Cell::new(NodeId::end()),
            meter,
            memory: RefCell::new(meter.lease(0)?),
        })
    }

    fn add(&self, rank: usize, after: &[Moment], duration: f64) -> Moment {
        let finish = after.iter().map(|time| time.seconds).fold(f64::NEG_INFINITY, max) + duration;
        let mut graph = self.graph.borrow_mut();
        // The next statement reports it.
        if graph.node_count() > MOST_NODES {
            return Moment { seconds: finish, ..after[0] };
        }
        let node = graph.add_node(Task { site: self.site.get(), rank: rank as u32, duration, finish });
        after.iter().for_each(|time| _ = graph.add_edge(time.node.into(), node, time.lag));
        Moment { node: node.index() as u32, lag: 0.0, seconds: finish }
    }

    /// `ends` holds each rank's last clock.
    pub fn critical_path(self, ends: &[Moment], prediction: &Prediction) -> CriticalPath {
        let graph = self.graph.into_inner();
        let last = ends.iter().copied().reduce(|a, b| if b.seconds > a.seconds { b } else { a }).unwrap_or(Self::START);
        let row_of = |node: NodeIndex| prediction.row_of_site.get(graph[node].site.index()).copied().flatten();
        let mut rows = vec![RowSlack { on_path: 0.0, slack: None }; prediction.rows.len()];
        let steps = longest_path(&graph, last, row_of);
        steps.iter().for_each(|step| rows[step.row].on_path += step.duration);

        let mut latest_finish = vec![last.seconds; graph.node_count()];
        for node in graph.node_indices().rev() {
            let (task, latest) = (&graph[node], latest_finish[node.index()]);
            for edge in graph.edges_directed(node, Direction::Incoming) {
                let earlier = &mut latest_finish[edge.source().index()];
                *earlier = min(*earlier, latest - task.duration - edge.weight());
            }
            if let Some(row) = row_of(node) {
                // Summing forwards and backwards rounds differently.
                let slack = Some(latest - task.finish).filter(|&slack| slack > 1e-10 * last.seconds).unwrap_or(0.0);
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
        CriticalPath { steps, rows }
    }
}

impl RowSlack {
    fn include(&mut self, other: Option<(f64, f64)>) {
        self.slack = self.slack.into_iter().chain(other).reduce(|a, b| (min(a.0, b.0), max(a.1, b.1)));
    }
}

fn longest_path(
    graph: &DiGraph<Task, f64>,
    last: Moment,
    row_of: impl Fn(NodeIndex) -> Option<usize>,
) -> Vec<PathStep> {
    let mut steps: Vec<PathStep> = Vec::new();
    let mut next = Some((NodeIndex::from(last.node), last.lag));
    while let Some((node, lag)) = next {
        let task = &graph[node];
        let (start, duration) = (task.finish - task.duration, task.duration + lag);
        match (row_of(node), steps.last_mut()) {
            (Some(row), Some(step)) if (step.row, step.rank) == (row, task.rank) => {
                (step.start, step.duration) = (start, step.duration + duration);
            }
            (Some(row), _) if duration > 0.0 => steps.push(PathStep { row, rank: task.rank, start, duration }),
            _ => {}
        }
        // Among dependencies that end together, the path stays on its rank.
        let merit = |&(from, lag): &(NodeIndex, f64)| (graph[from].finish + lag, graph[from].rank == task.rank);
        let causes = graph.edges_directed(node, Direction::Incoming).map(|edge| (edge.source(), *edge.weight()));
        next = causes.reduce(|a, b| if merit(&b) > merit(&a) { b } else { a });
    }
    steps.reverse();
    steps
}

impl Timeline for Recorder<'_> {
    type Time = Moment;

    const SEES_ALL: bool = true;
    const START: Moment = Moment::START;

    fn seconds(time: Moment) -> f64 {
        time.seconds
    }

    fn delay(time: Moment, seconds: f64) -> Moment {
        time.after(seconds)
    }

    fn later(&self, rank: usize, a: Moment, b: Moment) -> Moment {
        self.add(rank, &[a, b], 0.0)
    }

    fn work(&self, rank: usize, _: Part, start: Moment, seconds: f64) -> Moment {
        self.add(rank, &[start], seconds)
    }

    fn enter(&self, site: NodeId) -> Result<()> {
        const BYTES_PER_NODE: usize = 48;
        const BYTES_PER_EDGE: usize = 24;
        self.site.set(site);
        let graph = self.graph.borrow();
        if graph.node_count() > MOST_NODES {
            return Err(too_large());
        }
        self.meter.resize(
            &mut self.memory.borrow_mut(),
            BYTES_PER_NODE * graph.node_count() + BYTES_PER_EDGE * graph.edge_count(),
        )
    }
}
