//! The arithmetic of clocks. The cost rules are written once over it: plain numbers predict, and the others record.

use superstep_core::graph::NodeId;

use crate::Result;
use crate::collective::Message;
use crate::rules::Load;

/// A recorder's time: so long after a node of its graph.
#[derive(Clone, Copy)]
pub struct Moment {
    pub node: u32,
    pub lag: f64,
    pub seconds: f64,
}

impl Moment {
    pub const START: Moment = Moment { node: 0, lag: 0.0, seconds: 0.0 };

    pub fn after(self, seconds: f64) -> Moment {
        Moment { node: self.node, lag: self.lag + seconds, seconds: self.seconds + seconds }
    }
}

/// What a rank's time goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Computing, including a reduction's sums and compression.
    Compute,
    /// Overhead, latency and transfer.
    Network,
    /// Held up because another rank came later.
    Waiting,
    /// Stopped while a checkpoint is written.
    Checkpoint,
    /// Stalled by a change of frequency.
    Switching,
}

impl Activity {
    /// Its word in reports.
    pub fn name(self) -> &'static str {
        ["compute", "network", "waiting", "checkpoint", "switching"][self as usize]
    }

    /// Every part, in the order of their numbers.
    pub const ALL: [Activity; 5] =
        [Activity::Compute, Activity::Network, Activity::Waiting, Activity::Checkpoint, Activity::Switching];
}

/// What the walk tells a timeline that lists operations.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// A superstep or round starts.
    Open,
    /// A rank has stood still for so long, until the end of a checkpoint.
    Stopped {
        rank: u32,
        seconds: f64,
    },
    Fork,
    /// The `while` block starts or ends.
    SwitchSides,
    Join,
}

pub trait Timeline {
    type Time: Copy;

    /// Whether it must see every task, which rules out the shortcuts.
    const SEES_ALL: bool;
    const START: Self::Time;

    fn seconds(time: Self::Time) -> f64;

    /// `seconds` after `time`, with the rank's processor free meanwhile.
    fn delay(time: Self::Time, seconds: f64) -> Self::Time;

    fn later(&self, rank: usize, a: Self::Time, b: Self::Time) -> Self::Time;

    /// Two arrivals, each with its service time, the earlier first.
    fn in_order(a: (Self::Time, f64), b: (Self::Time, f64)) -> ((Self::Time, f64), (Self::Time, f64)) {
        if Self::seconds(b.0) < Self::seconds(a.0) { (b, a) } else { (a, b) }
    }

    /// The end of a task that holds the rank for `seconds`.
    fn work(&self, _rank: usize, _part: Activity, start: Self::Time, seconds: f64) -> Self::Time {
        Self::delay(start, seconds)
    }

    /// The end of a `compute`, which at the rank's level takes `seconds`.
    #[inline(always)]
    fn compute(&self, rank: usize, start: Self::Time, seconds: f64, _load: impl FnOnce() -> Load) -> Self::Time {
        self.work(rank, Activity::Compute, start, seconds)
    }

    /// The same time, with no delay in it that is still to be recorded.
    fn anchor(&self, time: Self::Time) -> Self::Time {
        time
    }

    /// Whether it wants only what holds in every order of arrival.
    #[inline(always)]
    fn drops_queues(&self) -> bool {
        false
    }

    /// Visits the clocks of each lane from `first` on. The visits do not depend on each other, so they may be shared
    /// among threads with no effect on the result.
    #[inline(always)]
    fn for_each_lane(
        &self,
        first: usize,
        lanes: [&mut [Self::Time]; 3],
        visit: impl Fn(&Self, usize, [&mut Self::Time; 3]) + Sync,
    ) {
        in_turn(self, first, lanes, &visit);
    }

    /// What follows belongs to this statement. A timeline that has failed or grown too large says so here.
    fn enter(&self, _site: NodeId) -> Result<()> {
        Ok(())
    }

    fn observe(&self, _event: Event) {}

    /// One statement's messages have left. Only a timeline that sees all is given any.
    fn sent(&self, _messages: &[Message], _cpu: &[Self::Time]) {}

    /// All that were sent have been taken.
    fn delivered(&self, _cpu: &[Self::Time]) {}
}

#[inline(always)]
fn in_turn<T: Timeline + ?Sized>(
    timeline: &T,
    first: usize,
    [a, b, c]: [&mut [T::Time]; 3],
    visit: &impl Fn(&T, usize, [&mut T::Time; 3]),
) {
    for (lane, ((a, b), c)) in (first..).zip(a.iter_mut().zip(b).zip(c)) {
        visit(timeline, lane, [a, b, c]);
    }
}

/// Clocks as plain seconds.
pub struct Plain;

impl Timeline for Plain {
    type Time = f64;

    const SEES_ALL: bool = false;
    const START: f64 = 0.0;

    #[inline(always)]
    fn seconds(time: f64) -> f64 {
        time
    }

    #[inline(always)]
    fn delay(time: f64, seconds: f64) -> f64 {
        time + seconds
    }

    #[inline(always)]
    fn later(&self, _: usize, a: f64, b: f64) -> f64 {
        max(a, b)
    }

    #[inline(always)]
    fn in_order(a: (f64, f64), b: (f64, f64)) -> ((f64, f64), (f64, f64)) {
        // Swapping through a mask keeps the compiler from making a branch of it.
        let swapped = (a.1.to_bits() ^ b.1.to_bits()) & u64::from(b.0 < a.0).wrapping_neg();
        let service = |own: f64| f64::from_bits(own.to_bits() ^ swapped);
        ((min(a.0, b.0), service(a.1)), (max(a.0, b.0), service(b.1)))
    }

    #[cfg(feature = "threads")]
    #[inline(always)]
    fn for_each_lane(&self, first: usize, lanes: [&mut [f64]; 3], visit: impl Fn(&Self, usize, [&mut f64; 3]) + Sync) {
        use rayon::prelude::*;
        // Below this, waking the threads takes longer than the work.
        const FEWEST_LANES: usize = 1 << 17;
        const BLOCK: usize = 1 << 14;
        let Some(pool) = (lanes[0].len() >= FEWEST_LANES).then(crate::base::threads::pool).flatten() else {
            return in_turn(self, first, lanes, &visit);
        };
        let [a, b, c] = lanes.map(|lanes| lanes.par_chunks_mut(BLOCK));
        let blocks = (a, b, c).into_par_iter().enumerate();
        pool.install(|| blocks.for_each(|(block, (a, b, c))| in_turn(self, first + block * BLOCK, [a, b, c], &visit)));
    }
}

/// One instruction, where `f64::max` takes several to handle a NaN that no clock holds.
#[inline(always)]
pub fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// See [`max`].
#[inline(always)]
pub fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
