//! The cap on what a rank loses to its sharers in one superstep.
//!
//! A message's sharers count each neighbour's whole load, since any other count lets one message speed up another. But a
//! rank with several messages then meets the same bytes in each of them. So two more sets of clocks run beside the real
//! ones: those of ranks that have their links to themselves, and those of ranks that share them only within each `send`.
//! No real clock passes the first by more than the sharers can send meanwhile, unless the second does.
//!
//! In the second set, each end of a message has only its own sharers. While the far end holds one message back, the
//! link carries others, as it does for the root of a gather.

use super::loggp::{self, Cost};
use crate::base::numbers::{max, min};
use crate::time::{Plain, TimeAlgebra};

/// A value for each of the two sets of clocks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Both<V> {
    pub alone: V,
    pub by_statement: V,
}

impl<V> Both<V> {
    #[inline(always)]
    pub fn map<W>(self, change: impl Fn(V) -> W) -> Both<W> {
        Both { alone: change(self.alone), by_statement: change(self.by_statement) }
    }
}

/// A message's `wire` in the two sets, at each of its ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wires {
    alone: f64,
    /// By statement, at the sender and at the receiver.
    ends: [f64; 2],
}

impl Wires {
    /// For a message that shares no link.
    pub fn within_node(cost: &Cost) -> Wires {
        Wires { alone: cost.wire, ends: [cost.wire; 2] }
    }

    /// `ends` are its `wire` with the sharers that its own statement has at the sender, and at the receiver.
    pub fn between_nodes(cost: &Cost, ends: [f64; 2]) -> Wires {
        Wires { alone: cost.occupancy, ends }
    }

    #[inline(always)]
    pub fn sending(self) -> Both<f64> {
        Both { alone: self.alone, by_statement: self.ends[0] }
    }

    #[inline(always)]
    pub fn receiving(self) -> Both<f64> {
        Both { alone: self.alone, by_statement: self.ends[1] }
    }

    /// Whether the cap may shorten a message of this `cost`.
    pub fn may_cap(self, cost: &Cost) -> bool {
        min(self.ends[0], self.ends[1]) < cost.wire
    }

    /// What counts of its `wire` where one link's messages are summed. `has_fan` says whether some rank sends several
    /// in one statement, and whether some rank gets several.
    pub fn in_turn(self, cost: &Cost, has_fan: [bool; 2]) -> f64 {
        match has_fan {
            [true, false] => self.ends[0],
            [false, true] => self.ends[1],
            _ => cost.wire,
        }
    }

    /// The least time from its arrival until it has been taken.
    pub fn least(self) -> f64 {
        max(self.ends[0], self.ends[1])
    }
}

/// A sender's clocks in one of the sets.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sender {
    /// How far its `cpu` is ahead of the real one, which is the same after any computing.
    lead: f64,
    tx: f64,
}

impl Sender {
    pub fn entering(tx: f64) -> Both<Sender> {
        Both::<()>::default().map(|()| Sender { lead: 0.0, tx })
    }

    /// `cpu` and `start` are the real clock before the send, and when that leaves.
    #[inline(always)]
    fn send(&mut self, cost: Cost, cpu: f64, start: f64) -> f64 {
        let mut own_cpu = cpu - self.lead;
        let arrival = cost.send(&Plain, 0, &mut own_cpu, &mut self.tx);
        self.lead = start + cost.overhead - own_cpu;
        arrival
    }
}

/// The latest that a real clock can be, given the same one in both sets and the most that its rank can have lost.
#[inline(always)]
pub(crate) fn latest(clocks: Both<f64>, most_lost: f64) -> f64 {
    max(clocks.alone + most_lost, clocks.by_statement)
}

/// The most that a sender can have lost once a message has left its node, given what it had `before`, and what its
/// sharers can have sent `beside` all of its own so far.
#[inline]
pub(crate) fn lost_sending(before: f64, beside: f64, cost: &Cost) -> f64 {
    max(before, max(beside, cost.wire - cost.occupancy))
}

/// Sends a message in both sets, from real clocks at `[cpu, tx]`. It gives the real `wire`, and the arrivals.
/// `most_lost` is the most that the sender can have lost to its sharers once it has gone.
#[inline(always)]
pub(crate) fn send(
    sender: &mut Both<Sender>,
    [cpu, tx]: [f64; 2],
    cost: Cost,
    wires: Wires,
    most_lost: f64,
) -> (f64, Both<f64>) {
    let (start, wires) = (max(cpu, tx), wires.sending());
    let alone = sender.alone.send(Cost { wire: wires.alone, ..cost }, cpu, start);
    let by_statement = sender.by_statement.send(Cost { wire: wires.by_statement, ..cost }, cpu, start);
    let cap = latest(sender.map(|sender| sender.tx), most_lost);
    (min(cost.wire, cap - start - cost.gap), Both { alone, by_statement })
}

/// [`loggp::take_all`] under the cap. Each list has the arrival and the service time of every message, in order of arrival.
/// `most_lost` is the most that the receiver can lose to sharers.
#[inline(always)]
pub(crate) fn take_all<T: TimeAlgebra>(
    algebra: &T,
    rank: usize,
    rx: T::Time,
    inbox: &[(T::Time, f64)],
    others: Both<&[(f64, f64)]>,
    most_lost: f64,
) -> T::Time {
    let taken = others.map(|inbox| loggp::take_all(&Plain, 0, T::seconds(rx), inbox));
    let cap = latest(taken, most_lost);
    let take = |rx, &(arrival, service): &(T::Time, f64)| loggp::take(&Plain, 0, rx, T::seconds(arrival), service);
    match inbox.last() {
        Some(&(last, _)) if cap < inbox.iter().fold(T::seconds(rx), take) => {
            let start = algebra.later(rank, rx, last);
            T::delay(start, cap - T::seconds(start))
        }
        _ => loggp::take_all(algebra, rank, rx, inbox),
    }
}
