//! Loops, and skipping ahead once their clocks repeat.
//!
//! Every cost rule commutes with moving all clocks alike. So if some passes move every clock by the same time, and
//! the passes after them do the same things, those move the clocks by that time too, and add the same to the ledger.
//!
//! Ranks that never wait for each other can also drift apart, each at its own pace. A clock is then a maximum of
//! straight lines in the pass, so a stretch that starts and ends at one pace has kept it throughout. A jump of that
//! kind is taken only after walking its last period and finding the pace unchanged.
//!
//! A body with `i % 1000` or `checkpoint every 1000` has a long period, mostly of passes that are alike. So there
//! are *tiers*: the lowest skips the quiet passes between events, and each higher one skips whole cycles.

use std::ops::Range;

use superstep_core::graph::{BlockId, NodeId};

use super::{Counter, Walk};
use crate::Result;
use crate::base::quota::{Parts, steps};
use crate::base::ranks::Ranks;
use crate::ledger::Ledger;
use crate::state::Current;
use crate::timeline::{Timeline, max, min};

/// Looking for a repeat costs about a pass or two, so shorter stretches are walked.
const FEWEST_PASSES: u64 = 8;

/// One to settle down, one on trial and one to skip.
const FEWEST_PERIODS: u64 = 3;

/// A lower tier is worth having if it can skip so many of its periods in each cycle of the next.
const TIER_RATIO: u64 = 16;

/// The most periods for which an anchor is kept after a jump.
const MOST_PATIENCE: u64 = 1 << 40;

/// The relative error that rounding can put into the time that a period takes.
const TOLERANCE: f64 = 1e-10;

/// A loop, with the ranks that are in it.
pub struct Loop<'r> {
    pub node: NodeId,
    pub body: BlockId,
    pub ranks: &'r Ranks,
}

/// A way through a loop.
#[derive(Clone, Copy)]
struct Route<'r> {
    looping: &'r Loop<'r>,
    /// For each tier still to be used, lowest first, the longest cycle in its period.
    tiers: &'r [u64],
    progress: &'r Parts<'r, 'r>,
}

/// The state of a loop's ranks between two passes.
#[derive(Clone)]
struct Snapshot {
    /// The `cpu` of each lane, then each `tx` and each `rx`.
    clocks: Vec<f64>,
    lanes: usize,
    levels: Current,
    counters: Vec<Counter>,
}

/// How far some passes moved each clock.
struct Advance {
    moved: Vec<f64>,
    lanes: usize,
    /// How much of that may be rounding.
    error: f64,
    /// Whether all moved alike, apart from links that stayed free throughout.
    is_level: bool,
}

impl Snapshot {
    /// Nothing, if the passes between did more than move clocks.
    fn since(&self, earlier: &Snapshot) -> Option<Advance> {
        if self.lanes != earlier.lanes || self.levels != earlier.levels || self.repeats_left(earlier) == 0 {
            return None;
        }
        let moved: Vec<f64> = self.clocks.iter().zip(&earlier.clocks).map(|(now, then)| now - then).collect();
        let largest = |values: &[f64]| values[..self.lanes].iter().copied().fold(0.0, max);
        let error = TOLERANCE * largest(&moved) + 16.0 * f64::EPSILON * largest(&self.clocks);
        let is_common = |moved_by: f64| (moved_by - moved[0]).abs() <= error;
        let stayed_free =
            |clock: usize| moved[clock] == 0.0 && earlier.clocks[clock] <= earlier.clocks[clock % self.lanes];
        let is_level =
            (0..moved.len()).all(|clock| is_common(moved[clock]) || clock >= self.lanes && stayed_free(clock));
        error.is_finite().then_some(Advance { moved, lanes: self.lanes, error, is_level })
    }

    fn repeats_left(&self, earlier: &Snapshot) -> u64 {
        self.counters.iter().zip(&earlier.counters).map(|(now, then)| now.repeats_left(then)).min().unwrap_or(u64::MAX)
    }
}

impl Advance {
    fn matches(&self, other: &Advance, slack: f64) -> bool {
        let error = max(self.error, other.error) + slack;
        self.lanes == other.lanes && self.moved.iter().zip(&other.moved).all(|(a, b)| (a - b).abs() <= error)
    }
}

/// One period, walked with a ledger of its own.
struct Trial {
    start: Snapshot,
    end: Snapshot,
    ledger: Ledger,
}

impl<T: Timeline> Walk<'_, T> {
    pub(super) fn repeat(&mut self, looping: &Loop<'_>, passes: Range<u64>) -> Result<()> {
        if let Some(outline) = self.course.outline {
            return self.fold(outline, looping, passes);
        }
        let quota = self.course.quota;
        let progress = &quota.divide(passes.end);
        let is_long = self.course.shortcuts && passes.end - passes.start >= FEWEST_PASSES;
        let tiers = if is_long { self.tiers(looping, &passes)? } else { Vec::new() };
        // Six snapshots, and a ledger for the period on trial.
        let bytes = 200 * self.state.width() + 200 * self.graph.extent(looping.node).len();
        match (!tiers.is_empty()).then(|| quota.reserve(bytes)) {
            Some(Ok(_memory)) => self.travel(Route { looping, tiers: &tiers, progress }, passes),
            _ => self.plod(Route { looping, tiers: &[], progress }, passes),
        }
    }

    /// Walks a loop that cannot be skipped, and gives up early on one that is far too long.
    fn plod(&mut self, route: Route<'_>, passes: Range<u64>) -> Result<()> {
        const SAMPLE_STEPS: u64 = 50_000_000;
        let (quota, mut next) = (self.course.quota, passes.start);
        let before = quota.work();
        while next < passes.end && quota.work() - before < SAMPLE_STEPS {
            self.travel(route, next..next + 1)?;
            next += 1;
        }
        let remaining = (quota.work() - before) as f64 / (next - passes.start) as f64 * (passes.end - next) as f64;
        if quota.is_hopeless(remaining) {
            quota.expect(remaining)?;
        }
        self.travel(route, next..passes.end)
    }

    fn tiers(&mut self, looping: &Loop<'_>, passes: &Range<u64>) -> Result<Vec<u64>> {
        let Some(whole) = self.forecast(looping, passes, u64::MAX)? else {
            // It may be irregular only for a while, as with `min(i, 10)`.
            let last = self.forecast(looping, &(passes.end - 1..passes.end), u64::MAX)?;
            return Ok(last.map(|_| u64::MAX).into_iter().collect());
        };
        let mut cycles = whole.cycles;
        cycles.sort_unstable();
        let (mut tiers, mut period, mut longest) = (Vec::new(), 1, 1);
        for cycle in cycles {
            if cycle / TIER_RATIO >= period && self.forecast(looping, passes, longest)?.is_some() {
                tiers.push(longest);
            }
            (period, longest) = (super::forecast::lcm(period, cycle), cycle);
        }
        if period <= (passes.end - passes.start) / FEWEST_PERIODS {
            tiers.push(u64::MAX);
        }
        Ok(tiers)
    }

    fn travel(&mut self, route: Route<'_>, mut passes: Range<u64>) -> Result<()> {
        let Some((&longest_cycle, lower)) = route.tiers.split_last() else {
            return passes.try_for_each(|pass| {
                self.course.quota.spend(steps::STATEMENT / 4)?;
                route.progress.start(pass);
                self.set_pass(pass);
                self.block(route.looping.body, route.looping.ranks)
            });
        };
        let lower = Route { tiers: lower, ..route };
        // Where forecasts keep ending at once, ever longer stretches are walked without one.
        let (mut unskipped, mut patience) = (1, 1);
        while passes.end - passes.start >= FEWEST_PASSES {
            let forecast = self.forecast(route.looping, &passes, longest_cycle)?;
            let start = passes.start;
            if let Some(forecast) = forecast.filter(|forecast| {
                forecast.passes >= FEWEST_PASSES && forecast.passes / forecast.period >= FEWEST_PERIODS
            }) {
                let stretch = start..start + forecast.passes;
                passes.start = self.counting_from_now(route.looping, |walk| {
                    walk.seek(lower, stretch, forecast.period, &mut patience)
                })?;
                unskipped = 1;
            } else {
                passes.start = passes.end.min(start + unskipped);
                self.travel(lower, start..passes.start)?;
                unskipped += unskipped.div_ceil(4);
            }
        }
        self.travel(lower, passes)
    }

    /// Walks period after period until the clocks repeat, then jumps, and gives the next pass to walk.
    ///
    /// A repeat of any length is found as Brent (1980) finds a cycle: each state is compared with an anchor that
    /// moves on after 1, 2, 4, ... periods.
    fn seek(&mut self, route: Route<'_>, stretch: Range<u64>, period: u64, patience: &mut u64) -> Result<u64> {
        let mut at = stretch.start;
        let mut previous = self.snapshot(route.looping)?;
        let (mut anchor, mut anchor_at, mut anchor_step) = (previous.clone(), at, None);
        // Most loops repeat almost at once, and a long period is dear to walk twice, so those go straight on trial.
        let mut is_promising = true;
        while stretch.end - at >= period {
            let walked = at + period;
            at = match is_promising {
                true => self.try_jump(route, at..stretch.end, period, None)?,
                false => self.travel(route, at..walked).map(|()| walked)?,
            };
            if at > walked {
                return Ok(at);
            }
            let mut now = self.snapshot(route.looping)?;
            let (step, window) = (now.since(&previous), at - anchor_at);
            is_promising = period > 1 || at - stretch.start < 3 || step.as_ref().is_some_and(|step| step.is_level);
            // Drift is costly to check, so it is tried once for each anchor, late in its turn.
            let may_drift = 2 * (window / period) > *patience
                && step.as_ref().zip(anchor_step.as_ref()).is_some_and(|(ours, theirs)| ours.matches(theirs, 0.0));
            let candidate = now
                .since(&anchor)
                .filter(|advance| (advance.is_level || may_drift) && (stretch.end - at) / window >= 3);
            if let Some(advance) = candidate {
                let walked = at + window;
                at = self.try_jump(route, at..stretch.end, window, Some(&advance))?;
                if at > walked {
                    // A short jump may have been a coincidence within a longer repeat, which takes patience to find.
                    let was_long = (at - walked) / period > 64 * *patience;
                    *patience = if was_long { 1 } else { MOST_PATIENCE.min(2 * *patience) };
                    return Ok(at);
                }
                (now, anchor_step) = (self.snapshot(route.looping)?, None);
            } else if window / period >= *patience {
                (anchor, anchor_at, anchor_step) = (now.clone(), at, step);
                *patience *= 2;
            }
            previous = now;
        }
        Ok(at)
    }

    /// Walks `length` passes and skips as many repeats of them as is exact: if they move all clocks alike, or each
    /// as the passes `before` them did.
    fn try_jump(
        &mut self,
        route: Route<'_>,
        stretch: Range<u64>,
        length: u64,
        before: Option<&Advance>,
    ) -> Result<u64> {
        let (looping, at) = (route.looping, stretch.start + length);
        self.counting_from_now(looping, |walk| {
            let trial = walk.trial(route, stretch.start..at)?;
            let is_steady =
                |advance: &Advance| advance.is_level || before.is_some_and(|before| advance.matches(before, 0.0));
            let mut repeats = 0;
            if let Some(mut advance) = trial.end.since(&trial.start).filter(is_steady) {
                // A link that did not move may still have taken a message that cost nothing. Walking the last period
                // brings its clock up to date, and is needed anyway to check a drift.
                let left_to_walk = u64::from(!advance.is_level || advance.moved.contains(&0.0));
                repeats = ((stretch.end - at) / length)
                    .min(trial.end.repeats_left(&trial.start))
                    .saturating_sub(left_to_walk);
                if advance.is_level {
                    let common = advance.moved[0];
                    advance.moved.iter_mut().filter(|moved| **moved != 0.0).for_each(|moved| *moved = common);
                } else {
                    repeats = walk.steady_repeats(route, &trial, &advance, at..at + length, repeats)?;
                }
                walk.restore(looping, &trial, &advance, repeats)?;
            }
            walk.ledger.absorb(&trial.ledger, 1 + repeats, looping.ranks.members())?;
            Ok(at + repeats * length)
        })
    }

    /// Of up to `most` repeats of a drifting period, how many keep its pace.
    fn steady_repeats(
        &mut self,
        route: Route<'_>,
        trial: &Trial,
        advance: &Advance,
        next: Range<u64>,
        most: u64,
    ) -> Result<u64> {
        let length = next.end - next.start;
        let (mut steady, mut unsteady, mut repeats) = (0, most + 1, most);
        while repeats > steady {
            self.restore(route.looping, trial, advance, repeats)?;
            let probe = self.trial(route, next.start + repeats * length..next.end + repeats * length)?;
            let slack = 1e-12 * probe.end.clocks.iter().copied().fold(0.0, max);
            let waits_alike =
                probe.ledger.waits_like(&trial.ledger, route.looping.ranks.members(), advance.error + slack);
            if waits_alike && probe.end.since(&probe.start).is_some_and(|found| found.matches(advance, slack)) {
                steady = repeats;
            } else {
                unsteady = repeats;
            }
            // A pace that does not last to the end mostly changes soon, so the search starts near.
            repeats = steady.midpoint(unsteady).min(steady.saturating_mul(8).max(2));
        }
        Ok(steady)
    }

    fn trial(&mut self, route: Route<'_>, passes: Range<u64>) -> Result<Trial> {
        let sites = self.graph.extent(route.looping.node);
        self.course.quota.spend(steps::SETUP + 20 * sites.len() as u64 + steps::RANK * self.state.width() as u64)?;
        let blank = self.ledger.sequel(sites);
        let outer = std::mem::replace(&mut self.ledger, blank);
        let start = self.snapshot(route.looping)?;
        self.travel(route, passes)?;
        Ok(Trial { start, end: self.snapshot(route.looping)?, ledger: std::mem::replace(&mut self.ledger, outer) })
    }

    /// Visits each clock of the loop's ranks, in the order of a snapshot.
    fn for_each_clock(&mut self, looping: &Loop<'_>, mut visit: impl FnMut(&mut T::Time)) -> Result<usize> {
        let lanes = self.lanes(looping.ranks, true)?;
        for clocks in [&mut self.state.cpu, &mut self.state.tx, &mut self.state.rx] {
            if !clocks.is_empty() {
                lanes.members().for_each(|_, lane| visit(&mut clocks[lane]));
            }
        }
        Ok(lanes.len())
    }

    fn snapshot(&mut self, looping: &Loop<'_>) -> Result<Snapshot> {
        let mut clocks = Vec::with_capacity(3 * self.state.width().min(looping.ranks.len()));
        let lanes = self.for_each_clock(looping, |clock| clocks.push(T::seconds(*clock)))?;
        let levels = self.state.levels.current.clone();
        let listed_levels = if let Current::Each(levels) = &levels { levels.len() / 8 } else { 0 };
        self.course
            .quota
            .spend(steps::SETUP / 2 + (2 * clocks.len() + listed_levels + 20 * self.counters.len()) as u64)?;
        Ok(Snapshot { clocks, lanes, levels, counters: self.counters.clone() })
    }

    /// Puts the state where it would be after the trial and so many repeats of it.
    fn restore(&mut self, looping: &Loop<'_>, trial: &Trial, advance: &Advance, repeats: u64) -> Result<()> {
        // A probe may have left the state wider or narrower than the trial did. A narrow trial then repeats.
        let lanes = trial.end.lanes;
        let width = self.lanes(looping.ranks, lanes <= self.state.width())?.len();
        let mut place = (0..3).flat_map(|clock| (0..width).map(move |lane| clock * lanes + lane % lanes));
        self.for_each_clock(looping, |clock| {
            if let Some(at) = place.next() {
                *clock = T::delay(T::START, trial.end.clocks[at] + repeats as f64 * advance.moved[at]);
            }
        })?;
        self.state.levels.current = trial.end.levels.clone();
        let counters = trial.end.counters.iter().zip(&trial.start.counters);
        self.counters = counters.map(|(end, start)| end.repeated(start, repeats)).collect();
        Ok(())
    }

    /// Runs `walk` with the loop's clocks counted from the earliest of them, so that a short period late in a long
    /// run is still measured to full precision.
    fn counting_from_now<R>(&mut self, looping: &Loop<'_>, walk: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let (lanes, mut origin) = (self.lanes(looping.ranks, true)?, f64::MAX);
        lanes.members().for_each(|_, lane| origin = min(origin, T::seconds(self.state.cpu[lane])));
        self.for_each_clock(looping, |clock| *clock = T::delay(*clock, -origin))?;
        let outcome = walk(self)?;
        self.for_each_clock(looping, |clock| *clock = T::delay(*clock, origin))?;
        Ok(outcome)
    }
}
