//! The unfolded graph as lists, for pictures and traces.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

use petgraph::Direction;
use superstep_core::graph::NodeId;

use super::{EventGraph, chain, latest_finishes, slack};
use crate::Result;
use crate::base::memory::{allocated, push};
use crate::time::{Activity, Moment};

/// The share of a clock that summing can be out by.
const ROUNDING: f64 = 1e-12;

/// The part of a run to list.
#[derive(Clone, Debug)]
pub struct Window {
    /// Its ranks.
    pub ranks: RangeInclusive<u32>,
    /// Its seconds.
    pub times: RangeInclusive<f64>,
}

impl Window {
    pub(super) fn holds(&self, rank: u32, start: f64, end: f64) -> bool {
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
    pub part: Option<Activity>,
    /// When it starts.
    pub start: f64,
    /// When it ends.
    pub end: f64,
    /// Whether it runs beside another of the rank's, as a `while` block does.
    pub is_beside: bool,
    /// How much a task could be delayed without delaying the run, if that is known.
    pub slack: Option<f64>,
    /// Whether it is on the critical path.
    pub is_critical: bool,
    /// The last task of each rank that it waits for, by its place in the list.
    pub after: Vec<usize>,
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
    /// Whether the run was unfolded to its end, without which there is no critical path or slack.
    pub is_of_whole_run: bool,
}

/// How far one rank has been listed.
#[derive(Clone, Default)]
struct Track {
    until: f64,
    /// The statements that it has waited in since, each with the latest time that it waited for.
    waits: VecDeque<(NodeId, f64)>,
}

impl Track {
    fn wait(&mut self, site: NodeId, end: f64) {
        match self.waits.back_mut() {
            Some((last, latest)) if *last == site || end <= *latest => *latest = latest.max(end),
            _ => self.waits.push_back((site, end)),
        }
    }

    /// Goes on to `time`, and gives each stretch on the way in which the rank is blocked. A link's wait may last longer.
    fn block_until(&mut self, time: f64, mut blocked: impl FnMut(NodeId, f64, f64)) {
        while let Some(&(site, end)) = self.waits.front() {
            if end.min(time) > self.until * (1.0 + ROUNDING) {
                blocked(site, std::mem::replace(&mut self.until, end.min(time)), end.min(time));
            }
            if end > time {
                break;
            }
            self.waits.pop_front();
        }
    }
}

impl EventGraph<'_> {
    /// Nothing, if that would be more than `most` tasks and messages. Only with `links` does a slice say what it waits for.
    /// `ends` holds each rank's last clock, unless the run was stopped after the window.
    pub fn listing(
        self,
        ends: Option<&[Moment]>,
        window: &Window,
        most: usize,
        links: bool,
    ) -> Result<Option<Listing>> {
        let (graph, last) = (self.graph.into_inner(), ends.map(Self::last));
        let latest = last.map(|last| (latest_finishes(&graph, last), last));
        let mut is_critical = vec![false; graph.node_count()];
        if let Some(last) = last {
            chain(&graph, last).for_each(|(node, _)| is_critical[node.index()] = true);
        }

        // A track with the first few of its waits.
        const BYTES_PER_TRACK: usize = size_of::<Track>() + 80;
        let first = *window.ranks.start();
        let shown =
            (*window.ranks.end()).min(self.ranks - 1).checked_sub(first).map_or(0, |others| others as usize + 1);
        let linked = if links { graph.node_count() } else { 0 };
        let mut memory = self.quota.set_aside(BYTES_PER_TRACK * shown + size_of::<Vec<usize>>() * linked)?;
        let mut slices = Vec::<Slice>::new();
        let mut tracks = vec![Track::default(); shown];
        let mut tasks = 0;
        let blank = |rank, site, start, end| Slice {
            rank,
            site,
            part: None,
            start,
            end,
            is_beside: false,
            slack: None,
            is_critical: false,
            after: Vec::new(),
        };
        let fill = |track: &mut Track, rank: u32, time: f64, slices: &mut Vec<Slice>| {
            track.block_until(time, |site, start, end| {
                if window.holds(rank, start, end) {
                    push(slices, blank(rank, site, start, end));
                }
            });
            self.quota.expect_memory(allocated(slices))
        };
        // By node, the listed tasks that it stands for: itself, or those that it joins.
        let mut causes = vec![Vec::<usize>::new(); linked];
        for node in graph.node_indices().skip(1).filter(|&node| window.ranks.contains(&graph[node].rank)) {
            let (task, track) = (&graph[node], &mut tracks[(graph[node].rank - first) as usize]);
            let (start, mut after) = (task.finish - task.duration, Vec::new());
            if links && start <= *window.times.end() {
                graph
                    .neighbors_directed(node, Direction::Incoming)
                    .for_each(|cause| after.extend(&causes[cause.index()]));
                after
                    .sort_unstable_by_key(|&at: &usize| (slices[at].rank, slices[at].is_beside, std::cmp::Reverse(at)));
                after.dedup_by_key(|at| (slices[*at].rank, slices[*at].is_beside));
                self.quota.grow(&mut memory, allocated(&after))?;
            }
            track.wait(task.site, start);
            if task.duration > 0.0 {
                fill(track, task.rank, start, &mut slices)?;
                let is_beside = start < track.until - ROUNDING * task.finish;
                track.until = track.until.max(task.finish);
                let waited_for = std::mem::take(&mut after);
                if window.holds(task.rank, start, task.finish) {
                    let (slack, is_critical) = (
                        latest.as_ref().map(|(latest, last)| slack(latest[node.index()], task, *last)),
                        is_critical[node.index()],
                    );
                    tasks += 1;
                    after = vec![slices.len()];
                    push(
                        &mut slices,
                        Slice {
                            part: task.part,
                            is_beside,
                            slack,
                            is_critical,
                            after: waited_for,
                            ..blank(task.rank, task.site, start, task.finish)
                        },
                    );
                }
            }
            if let Some(own) = causes.get_mut(node.index()) {
                *own = after;
            }
            if tasks > most {
                return Ok(None);
            }
        }
        for (track, rank) in tracks.iter_mut().zip(first..) {
            fill(track, rank, ends.map_or(*window.times.end(), |ends| ends[rank as usize].seconds), &mut slices)?;
        }
        let (mut messages, delivered) =
            self.messages.map(RefCell::into_inner).map(|log| (log.all, log.delivered)).unwrap_or_default();
        messages.truncate(delivered);
        messages.retain(|sent| window.holds(sent.to, sent.taken, sent.taken));
        Ok((tasks + messages.len() <= most).then_some(Listing { slices, messages, is_of_whole_run: ends.is_some() }))
    }
}
