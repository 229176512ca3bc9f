//! What a few ranks do, in order, for a run of any length. It is part of the profile, so skipped loops cost it little.

use superstep_core::graph::NodeId;

use crate::time::Activity;

/// How many intervals at the start of a rank's run are kept as they are.
const OPENING: usize = 300;
/// The rest are kept to about this many parts of the time so far.
const RESOLUTION: usize = 1024;

/// A stretch of one rank's time. A rank's intervals follow one another without a gap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interval {
    /// Seconds in each [`Activity`]. Several are set where many short intervals were merged.
    pub parts: [f64; Activity::ALL.len()],
    /// Joules.
    pub energy: f64,
    /// Its statement, unless several were merged.
    pub site: Option<NodeId>,
}

impl Interval {
    /// How long it lasts.
    pub fn seconds(&self) -> f64 {
        self.parts.iter().sum()
    }

    /// The same mixture, so many times as long.
    #[must_use]
    pub fn times(self, factor: f64) -> Interval {
        Interval { parts: self.parts.map(|seconds| seconds * factor), energy: self.energy * factor, ..self }
    }

    /// Whether it has several parts.
    pub fn is_mixture(&self) -> bool {
        self.parts.iter().filter(|&&seconds| seconds > 0.0).count() > 1
    }

    /// Merges the next one into it.
    pub fn add(&mut self, next: &Interval) {
        self.parts.iter_mut().zip(next.parts).for_each(|(ours, theirs)| *ours += theirs);
        self.energy += next.energy;
        self.site = self.site.filter(|_| self.site == next.site);
    }
}

/// Merges neighbours for as long as they stay within `seconds` together. A long interval stays as it is.
fn coarsened(intervals: &[Interval], seconds: f64) -> Vec<Interval> {
    let mut merged: Vec<Interval> = Vec::new();
    for interval in intervals {
        match merged.last_mut() {
            Some(last) if last.seconds() + interval.seconds() <= seconds => last.add(interval),
            _ => merged.push(*interval),
        }
    }
    merged
}

fn total(intervals: &[Interval]) -> f64 {
    intervals.iter().map(Interval::seconds).sum()
}

/// One rank's run.
#[derive(Clone, Debug)]
pub struct RankTrace {
    /// The rank.
    pub rank: u32,
    /// In order.
    pub intervals: Vec<Interval>,
    /// How many of the first are to stay unmerged.
    opening: usize,
}

impl RankTrace {
    /// The intervals at the start, of which none is a mixture.
    pub fn opening(&self) -> &[Interval] {
        &self.intervals[..self.opening.min(self.intervals.len())]
    }

    fn extend(&mut self, intervals: &[Interval]) {
        self.intervals.extend(intervals);
        if self.intervals.len() > self.opening + 4 * RESOLUTION {
            let rest = self.intervals.split_off(self.opening);
            self.intervals.extend(coarsened(&rest, total(&rest) / RESOLUTION as f64));
        }
    }

    /// Adds so many repeats of a period, and gives how many intervals that took.
    fn repeat(&mut self, period: &[Interval], mut times: u64) -> usize {
        let mut count = period.len();
        while times > 0 && !period.is_empty() && self.intervals.len() < self.opening {
            self.extend(period);
            (times, count) = (times - 1, count + period.len());
        }
        // Repeats that are too many to tell apart become one even mixture.
        let (copies, each) = if times <= RESOLUTION as u64 / 4 { (times, 1.0) } else { (1, times as f64) };
        let detail = if copies == times { total(period) * copies as f64 / RESOLUTION as f64 } else { f64::INFINITY };
        let copy: Vec<Interval> = coarsened(period, detail).into_iter().map(|interval| interval.times(each)).collect();
        (0..copies).for_each(|_| self.extend(&copy));
        count + copies as usize * copy.len()
    }
}

#[derive(Clone, Debug)]
pub(super) struct RankTraces {
    traces: Vec<RankTrace>,
    /// Work that the quota has yet to count.
    steps: u64,
}

impl RankTraces {
    const STEPS_PER_INTERVAL: u64 = 12;

    pub fn new(ranks: &[u32]) -> RankTraces {
        RankTraces {
            traces: ranks.iter().map(|&rank| RankTrace { rank, intervals: Vec::new(), opening: OPENING }).collect(),
            steps: 0,
        }
    }

    pub fn ranks(&self) -> impl Iterator<Item = u32> {
        self.traces.iter().map(|trace| trace.rank)
    }

    pub fn take_steps(&mut self) -> u64 {
        std::mem::take(&mut self.steps)
    }

    pub fn into_vec(self) -> Vec<RankTrace> {
        self.traces
    }

    /// An empty one for what comes next.
    pub fn sequel(&self) -> RankTraces {
        let empty = |trace: &RankTrace| RankTrace {
            rank: trace.rank,
            intervals: Vec::new(),
            opening: trace.opening.saturating_sub(trace.intervals.len()),
        };
        RankTraces { traces: self.traces.iter().map(empty).collect(), steps: 0 }
    }

    /// `spent` gives what a statement has just cost each of the ranks, by its place among them.
    pub fn note(&mut self, site: NodeId, spent: impl Fn(usize) -> Interval) {
        // Within a statement a rank waits for the others first, and then for the network.
        const ORDER: [Activity; 5] =
            [Activity::Switching, Activity::Compute, Activity::Waiting, Activity::Network, Activity::Checkpoint];
        for (at, trace) in self.traces.iter_mut().enumerate() {
            let whole = spent(at);
            for part in ORDER.map(|part| part as usize).into_iter().filter(|&part| whole.parts[part] > 0.0) {
                let mut interval = Interval {
                    site: Some(site),
                    energy: whole.energy * whole.parts[part] / whole.seconds(),
                    ..Interval::default()
                };
                interval.parts[part] = whole.parts[part];
                trace.extend(&[interval]);
            }
        }
        self.steps += 2 * Self::STEPS_PER_INTERVAL * self.traces.len() as u64;
    }

    pub fn absorb(&mut self, period: &RankTraces, times: u64) {
        let intervals: usize = self
            .traces
            .iter_mut()
            .zip(&period.traces)
            .map(|(trace, period)| trace.repeat(&period.intervals, times))
            .sum();
        self.steps += period.steps + Self::STEPS_PER_INTERVAL * intervals as u64;
    }
}
