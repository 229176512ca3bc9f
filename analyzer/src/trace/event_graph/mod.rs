//! The unfolded graph: a node for each rank and task, recorded by running the ordinary simulator and its rules.
//!
//! `work` adds a task, and `later` a node where two dependencies meet. `delay` adds no node: it lengthens the next edge.
//! So a message is an edge of `L` from the task that sends it to a meeting on its receiver.

mod listing;
mod path;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use superstep_core::graph::NodeId;
use superstep_core::{Code, Diagnostic, Remedy};

pub use self::listing::{Delivery, Listing, Slice, Window};
pub use self::path::{CriticalPath, PathStep, RowSlack};
use crate::Result;
use crate::base::memory::{next_capacity, push};
use crate::base::message::Message;
use crate::base::numbers::{max, min};
use crate::base::quota::{Quota, Reservation};
use crate::results::Prediction;
use crate::state::Observer;
use crate::time::{Activity, Moment, TimeAlgebra};

/// The most nodes in an unfolded graph. A message takes about five.
const MOST_NODES: usize = 16_000_000;

/// With what finding the critical path takes.
const BYTES_PER_NODE: usize = 56;
const BYTES_PER_EDGE: usize = 24;

/// A task that holds a rank, or a point where two dependencies meet. An edge holds the least time between its ends.
struct Task {
    site: NodeId,
    rank: u32,
    part: Option<Activity>,
    duration: f64,
    finish: f64,
}

type Tasks = DiGraph<Task, f64>;

struct Messages {
    /// Only those that are sent in it are kept.
    window: Window,
    all: Vec<Delivery>,
    delivered: usize,
}

pub(crate) struct EventGraph<'a> {
    graph: RefCell<Tasks>,
    messages: Option<RefCell<Messages>>,
    ranks: u32,
    /// The time after which to stop, and the ranks that have yet to reach it.
    horizon: Option<(f64, RefCell<BTreeSet<u32>>)>,
    site: Cell<NodeId>,
    quota: &'a Quota<'a>,
    memory: RefCell<Reservation>,
    _horizon_memory: Reservation,
    /// Whether something was left out for want of memory.
    is_full: Cell<bool>,
}

fn too_large() -> Box<Diagnostic> {
    Diagnostic::error(Code::Limit, format!("the unfolded graph would have more than {MOST_NODES} nodes"))
        .remedy("a few passes show the same path: use fewer ranks, or fewer passes with", Remedy::SetParam)
        .into()
}

impl<'a> EventGraph<'a> {
    /// With a window, the run fails once that has been passed, and [`EventGraph::is_past_window`] then holds.
    pub fn new(prediction: &Prediction, window: Option<&Window>, quota: &'a Quota<'a>) -> Result<Self> {
        if prediction.messages > MOST_NODES as u128 && window.is_none() {
            return Err(too_large());
        }
        let watched =
            window.map_or(0, |window| (0..prediction.ranks).filter(|rank| window.ranks.contains(rank)).count());
        let _horizon_memory = quota.set_aside(12 * watched)?;
        let mut graph = DiGraph::new();
        graph.add_node(Task { site: NodeId::end(), rank: 0, part: None, duration: 0.0, finish: 0.0 });
        Ok(EventGraph {
            graph: RefCell::new(graph),
            messages: None,
            ranks: prediction.ranks,
            horizon: window.map(|Window { ranks, times }| {
                (*times.end(), RefCell::new((0..prediction.ranks).filter(|rank| ranks.contains(rank)).collect()))
            }),
            site: Cell::new(NodeId::end()),
            quota,
            memory: RefCell::new(quota.reserve(0)?),
            _horizon_memory,
            is_full: Cell::new(false),
        })
    }

    fn bytes(&self, nodes: usize, edges: usize) -> usize {
        let messages = self.messages.as_ref().map_or(0, |log| log.borrow().all.len());
        BYTES_PER_NODE * nodes + BYTES_PER_EDGE * edges + size_of::<Delivery>() * messages
    }

    /// Whether it may grow to so many bytes. One statement can add millions of nodes, so this cannot wait for the next.
    fn fits(&self, bytes: usize) -> bool {
        let more = bytes.saturating_sub(self.memory.borrow().bytes() as usize);
        self.is_full.set(self.is_full.get() || self.quota.expect_memory(more).is_err());
        !self.is_full.get()
    }

    /// Makes room for a node and two edges, unless that would pass the cap.
    #[inline]
    fn make_room(&self, graph: &mut Tasks) -> bool {
        let (nodes, edges, (most_nodes, most_edges)) = (graph.node_count(), graph.edge_count(), graph.capacity());
        if nodes < most_nodes && edges + 2 <= most_edges {
            return true;
        }
        let most_nodes = if nodes < most_nodes { most_nodes } else { next_capacity(nodes) };
        let most_edges = if edges + 2 <= most_edges { most_edges } else { next_capacity(edges) };
        let fits = self.fits(self.bytes(most_nodes, most_edges));
        if fits {
            graph.reserve_exact_nodes(most_nodes - nodes);
            graph.reserve_exact_edges(most_edges - edges);
        }
        fits
    }

    fn add(&self, rank: usize, after: &[Moment], part: Option<Activity>, duration: f64) -> Moment {
        let finish = after.iter().map(|time| time.seconds).fold(f64::NEG_INFINITY, max) + duration;
        if let Some((_, behind)) = self.horizon.as_ref().filter(|(until, _)| finish > *until) {
            behind.borrow_mut().remove(&(rank as u32));
        }
        let mut graph = self.graph.borrow_mut();
        // The next statement reports it.
        if graph.node_count() > MOST_NODES || !self.make_room(&mut graph) {
            return Moment { seconds: finish, ..after[0] };
        }
        let node = graph.add_node(Task { site: self.site.get(), rank: rank as u32, part, duration, finish });
        for time in after {
            graph.add_edge(time.node.into(), node, time.lag);
        }
        Moment { node: node.index() as u32, lag: 0.0, seconds: finish }
    }

    /// It also notes each message, for a listing.
    pub fn with_messages(self, window: &Window) -> Self {
        EventGraph {
            messages: Some(RefCell::new(Messages { window: window.clone(), all: Vec::new(), delivered: 0 })),
            ..self
        }
    }

    pub fn is_past_window(&self) -> bool {
        self.horizon.as_ref().is_some_and(|(_, behind)| behind.borrow().is_empty())
            && self.graph.borrow().node_count() <= MOST_NODES
            && !self.is_full.get()
    }

    fn last(ends: &[Moment]) -> Moment {
        ends.iter().copied().reduce(|a, b| if b.seconds > a.seconds { b } else { a }).unwrap_or(Self::START)
    }
}

/// For each node, the latest that it could finish without delaying the run.
fn latest_finishes(graph: &Tasks, last: Moment) -> Vec<f64> {
    let mut all = vec![last.seconds; graph.node_count()];
    for node in graph.node_indices().rev() {
        let latest_start = all[node.index()] - graph[node].duration;
        for edge in graph.edges_directed(node, Direction::Incoming) {
            let earlier = &mut all[edge.source().index()];
            *earlier = min(*earlier, latest_start - edge.weight());
        }
    }
    all
}

fn slack(latest_finish: f64, task: &Task, last: Moment) -> f64 {
    // Summing forwards and backwards rounds differently.
    Some(latest_finish - task.finish).filter(|&slack| slack > 1e-10 * last.seconds).unwrap_or(0.0)
}

/// The critical path from its end back to its start: each node, and the time from it to the next.
fn chain(graph: &Tasks, last: Moment) -> impl Iterator<Item = (NodeIndex, f64)> {
    std::iter::successors(Some((NodeIndex::from(last.node), last.lag)), |&(node, _)| {
        // Among dependencies that end together, the path stays on its rank.
        let merit = |&(from, lag): &(NodeIndex, f64)| (graph[from].finish + lag, graph[from].rank == graph[node].rank);
        let causes = graph.edges_directed(node, Direction::Incoming).map(|edge| (edge.source(), *edge.weight()));
        causes.reduce(|a, b| if merit(&b) > merit(&a) { b } else { a })
    })
}

impl TimeAlgebra for EventGraph<'_> {
    type Time = Moment;

    const START: Moment = Moment::START;

    fn seconds(time: Moment) -> f64 {
        time.seconds
    }

    fn delay(time: Moment, seconds: f64) -> Moment {
        time.after(seconds)
    }

    fn later(&self, rank: usize, a: Moment, b: Moment) -> Moment {
        self.add(rank, &[a, b], None, 0.0)
    }

    fn work(&self, rank: usize, part: Activity, start: Moment, seconds: f64) -> Moment {
        self.add(rank, &[start], Some(part), seconds)
    }
}

impl Observer for EventGraph<'_> {
    const SEES_ALL: bool = true;

    fn sent(&self, messages: &[Message], cpu: &[Moment]) {
        let note =
            |&Message { from, to, size, .. }| Delivery { from, to, size, sent: cpu[from as usize].seconds, taken: 0.0 };
        let Some(log) = &self.messages else { return };
        let (graph, window) = (self.graph.borrow(), log.borrow().window.clone());
        let is_shown = |one: &Delivery| window.holds(one.from, one.sent, one.sent) && window.ranks.contains(&one.to);
        let shown = messages.iter().map(note).filter(is_shown);
        if self.fits(self.bytes(graph.node_count(), graph.edge_count()) + size_of::<Delivery>() * shown.clone().count())
        {
            let all = &mut log.borrow_mut().all;
            shown.for_each(|one| push(all, one));
        }
    }

    fn delivered(&self, cpu: &[Moment]) {
        let Some(mut log) = self.messages.as_ref().map(RefCell::borrow_mut) else { return };
        let Messages { all, delivered, .. } = &mut *log;
        all[*delivered..]
            .iter_mut()
            .for_each(|message| message.taken = cpu[message.to as usize].seconds.max(message.sent));
        *delivered = all.len();
    }

    fn enter(&self, site: NodeId) -> Result<()> {
        self.site.set(site);
        let graph = self.graph.borrow();
        if graph.node_count() > MOST_NODES || self.is_past_window() {
            return Err(too_large());
        }
        if self.is_full.get() {
            return Err(self.quota.too_much_memory());
        }
        self.quota.resize(&mut self.memory.borrow_mut(), self.bytes(graph.node_count(), graph.edge_count()))
    }
}
