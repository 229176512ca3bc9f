//! Loops, and skipping ahead once their clocks repeat.
//!
//! Every cost rule commutes with moving all clocks alike. So if some passes move every clock by the same time, and
//! the passes after them do the same things, those move the clocks by that time too, and add the same to the profile.
//!
//! Ranks that never wait for each other can also drift apart, each at its own rate. A clock is then a maximum of
//! straight lines in the pass, so a stretch that starts and ends at one rate has kept it throughout. A jump of that
//! kind is taken only after simulating its last period and finding the rates unchanged.
//!
//! A body with `i % 1000` or `checkpoint every 1000` has a long period, mostly of passes that are alike. So there
//! are *tiers*: the lowest skips the quiet passes between events, and each higher one skips whole cycles.

use std::ops::Range;

use superstep_core::graph::Every;

use super::sampling::Sampling;
use super::trial::{BYTES_PER_CLASS, Trial};
use super::{Likeness, Loop, Passes, Periodicity};
use crate::Result;
use crate::base::numbers::lcm;
use crate::base::quota::{Parts, Quota, Reservation, steps};
use crate::profile::Totals;
use crate::state::{Advance, Buffers, Observer, RunConfig};

/// Looking for a repeat costs about a pass or two, so shorter stretches are simulated.
pub(super) const FEWEST_PASSES: u64 = 8;

/// One to settle down, one on trial and one to skip.
const FEWEST_PERIODS: u64 = 3;

/// A lower tier is worth having if it can skip so many of its periods in each cycle of the next.
const TIER_RATIO: u64 = 16;

/// A pass may take one such part of the work that is left, where as many passes are.
const PARTS_FOR_PASS: u64 = 4;

/// Among so many classes, looks for a period that find none grow rare quickly, until they take one such part of the work.
const FEWEST_FOR_DEAR_LOOKS: usize = 4096;
const LOOK_RATIO: u64 = 16;

/// The most periods for which an anchor is kept after a jump.
const MOST_PATIENCE: u64 = 1 << 40;

/// Runs these passes of a loop, skipping all that can be skipped exactly. Where that is not enough, it may estimate.
pub fn repeat<'a>(simulator: &mut impl Passes<'a>, looping: &Loop<'_>, passes: Range<u64>) -> Result<()> {
    let RunConfig { program, quota, shortcuts, .. } = simulator.run().config;
    let folds = simulator.run().algebra.folds_loops();
    let mut fast_forward = FastForward {
        looping,
        quota,
        progress: quota.divide(passes.end),
        searches: 0,
        width: simulator.run().width(),
        further_memory: quota.set_aside(0)?,
        buffers: Buffers::default(),
        end: passes.end,
        work: quota.work()..simulator.run().due,
        simulated: (0, 0),
        sampling: None,
        simulator,
    };
    let is_long = (shortcuts || folds) && passes.end - passes.start >= FEWEST_PASSES;
    let tiers = if is_long { fast_forward.tiers(&passes)? } else { Vec::new() };
    let is_timed = |node| program.graph[node].task.writing().is_some_and(|write| matches!(write.every, Every::Time(_)));
    let has_timed = || program.checkpoints > 0 && program.graph.within(looping.node).any(is_timed);
    match (!tiers.is_empty()).then(|| fast_forward.room_for_search()) {
        // Such an observer counts on the same folds in every run, and its timed writes follow a schedule.
        Some(memory) if folds => memory.and_then(|_memory| fast_forward.cover(&tiers, passes)),
        Some(Ok(_memory)) if has_timed() => fast_forward.cover_timed(&tiers, passes),
        Some(Ok(_memory)) => fast_forward.cover(&tiers, passes),
        _ => fast_forward.every_pass(passes),
    }
}

/// Its methods take the `tiers` that are still to be used: for each, lowest first, the longest cycle in its period.
pub(super) struct FastForward<'f, 'a, S> {
    pub(super) simulator: &'f mut S,
    pub(super) looping: &'f Loop<'f>,
    pub(super) quota: &'a Quota<'a>,
    progress: Parts<'a, 'a>,
    /// How many searches for a cycle are under way, each within the last.
    pub(super) searches: usize,
    /// How many classes there were at the start, when the memory for one search was counted.
    pub(super) width: usize,
    pub(super) further_memory: Reservation,
    pub(super) buffers: Buffers,
    /// The pass after the last.
    pub(super) end: u64,
    /// The count of work at its start, and by which it should be done.
    pub(super) work: Range<u64>,
    /// How many passes have been simulated, and their work.
    pub(super) simulated: (u64, u64),
    pub(super) sampling: Option<Sampling>,
}

/// Which passes may be repeated without simulating them.
#[derive(Clone, Copy)]
enum Jump<'j> {
    /// Those that move all clocks alike.
    Uniform,
    /// Also those that move each clock as the passes before them did.
    Drifting(&'j Advance),
    /// Any, if simulating the rest would take too long.
    Estimated,
}

impl<'a, S: Passes<'a>> FastForward<'_, 'a, S> {
    pub(super) fn pass(&mut self, pass: u64) -> Result<()> {
        let before = self.quota.work();
        self.quota.spend(steps::STATEMENT / 4)?;
        self.progress.start(pass);
        let share = || self.work.end.saturating_sub(before) / self.end.saturating_sub(pass).clamp(1, PARTS_FOR_PASS);
        self.simulator.run().due = before + self.sampling.map_or_else(share, |sampling| sampling.most_for_pass);
        self.simulator.pass(self.looping, pass)?;
        self.simulator.run().due = self.work.end;
        self.simulated = (self.simulated.0 + 1, self.simulated.1 + (self.quota.work() - before));
        Ok(())
    }

    /// The mean work of those that have been simulated.
    pub(super) fn steps_per_pass(&self) -> f64 {
        self.simulated.1 as f64 / self.simulated.0 as f64
    }

    pub(super) fn room_for_search(&mut self) -> Result<Reservation> {
        let statements = self.simulator.run().config.program.graph.extent(self.looping.node).len();
        self.quota.reserve(BYTES_PER_CLASS * self.width + size_of::<Totals>() * statements)
    }

    pub(super) fn periodicity(&mut self, passes: &Range<u64>, longest_cycle: u64) -> Result<Option<Periodicity>> {
        let likeness = if self.sampling.is_some() { Likeness::Rough } else { Likeness::Exact };
        self.simulator.periodicity(self.looping, passes, longest_cycle, likeness)
    }

    pub(super) fn tiers(&mut self, passes: &Range<u64>) -> Result<Vec<u64>> {
        let Some(whole) = self.periodicity(passes, u64::MAX)? else {
            // It may be irregular only for a while, as with `min(i, 10)`.
            let last = self.periodicity(&(passes.end - 1..passes.end), u64::MAX)?;
            return Ok(last.map(|_| u64::MAX).into_iter().collect());
        };
        let mut cycles = whole.cycles;
        cycles.sort_unstable();
        let (mut tiers, mut period, mut longest) = (Vec::new(), 1, 1);
        for cycle in cycles {
            if cycle / TIER_RATIO >= period && self.periodicity(passes, longest)?.is_some() {
                tiers.push(longest);
            }
            (period, longest) = (lcm(period, cycle), cycle);
        }
        if period <= (passes.end - passes.start) / FEWEST_PERIODS {
            tiers.push(u64::MAX);
        }
        Ok(tiers)
    }

    /// Gets through `passes`, with the highest of `tiers` where that can skip and with the others where it cannot.
    pub(super) fn cover(&mut self, tiers: &[u64], mut passes: Range<u64>) -> Result<()> {
        let Some((&longest_cycle, lower)) = tiers.split_last() else {
            return passes.try_for_each(|pass| self.pass(pass));
        };
        // Where periods keep ending at once, ever longer stretches are simulated without looking for one.
        let mut unskipped = 1;
        let mut patience = 1;
        while passes.end - passes.start >= FEWEST_PASSES {
            let (start, before_look) = (passes.start, self.quota.work());
            let found = self.periodicity(&passes, longest_cycle)?;
            if let Some(found) = &found
                && found.passes >= FEWEST_PASSES
                && found.passes / found.period >= FEWEST_PERIODS
            {
                let stretch = start..start + found.passes;
                self.searches += 1;
                passes.start = match self.sampling {
                    Some(sampling) => self.by_strata(sampling, lower, stretch, found.period)?,
                    None => {
                        self.counting_from_now(|this| this.find_cycle(lower, stretch, found.period, &mut patience))?
                    }
                };
                self.searches -= 1;
                unskipped = 1;
            } else {
                let found_none = found.as_ref().is_none_or(|found| found.passes < FEWEST_PASSES);
                // A lower tier gets all of a stretch that has too few periods, so that it need settle only once.
                passes.start = passes.end.min(start + found.map_or(0, |found| found.passes).max(unskipped));
                let before = self.quota.work();
                self.cover(lower, start..passes.start)?;
                if found_none && lower.is_empty() {
                    self.refuse_if_irregular(start..passes.start, self.quota.work() - before, longest_cycle)?;
                }
                // A look goes over all ranks, and a pass may not. An observer that folds needs the same looks in every run.
                let is_dear = self.simulator.run().width() >= FEWEST_FOR_DEAR_LOOKS
                    && LOOK_RATIO * (before - before_look) > self.quota.work() - before
                    && !self.simulator.run().algebra.folds_loops();
                unskipped += if is_dear { 2 * unskipped } else { unskipped.div_ceil(4) };
            }
        }
        self.cover(lower, passes)
    }

    /// Simulates period after period until the clocks repeat, then jumps, and gives the next pass to simulate.
    ///
    /// A repeat of any length is found as Brent (1980) finds a cycle: each state is compared with an anchor that
    /// moves on after 1, 2, 4, ... periods.
    fn find_cycle(&mut self, tiers: &[u64], stretch: Range<u64>, period: u64, patience: &mut u64) -> Result<u64> {
        let mut at = stretch.start;
        let mut previous = self.snapshot()?;
        let (mut anchor, mut anchor_at, mut anchor_step) = (previous.clone(), at, None);
        // Most loops repeat almost at once, and a long period is dear to simulate twice, so those go straight on trial.
        let mut is_promising = true;
        let began = self.quota.work();
        while stretch.end - at >= period {
            let (simulated, before) = (at + period, self.quota.work());
            at = match is_promising {
                true => self.try_jump(tiers, at..stretch.end, period, Jump::Uniform)?,
                false => self.cover(tiers, at..simulated).map(|()| simulated)?,
            };
            if at > simulated {
                return Ok(at);
            }
            if stretch.end - at >= 2 * period && self.gives_up(began, at - period..at, self.quota.work() - before) {
                // The more periods that stand for the rest, the closer the bounds.
                let periods = ((at - stretch.start).min(stretch.end - at) / period / 6).max(1);
                drop((previous, anchor, anchor_step));
                return self.try_jump(tiers, at..stretch.end, periods * period, Jump::Estimated);
            }
            let mut now = self.snapshot()?;
            let (step, window) = (now.since(&previous), at - anchor_at);
            is_promising = period > 1 || at - stretch.start < 3 || step.as_ref().is_some_and(|step| step.is_uniform());
            // Drift is costly to check, so it is tried once for each anchor, late in its turn.
            let may_drift = 2 * (window / period) > *patience
                && step.as_ref().zip(anchor_step.as_ref()).is_some_and(|(ours, theirs)| ours.matches(theirs, 0.0));
            let candidate = now
                .since(&anchor)
                .filter(|advance| (advance.is_uniform() || may_drift) && (stretch.end - at) / window >= 3);
            if let Some(advance) = candidate {
                let simulated = at + window;
                at = self.try_jump(tiers, at..stretch.end, window, Jump::Drifting(&advance))?;
                if at > simulated {
                    // A short jump may have been a coincidence within a longer repeat, which takes patience to find.
                    let was_long = (at - simulated) / period > 64 * *patience;
                    *patience = if was_long { 1 } else { MOST_PATIENCE.min(2 * *patience) };
                    return Ok(at);
                }
                (now, anchor_step) = (self.snapshot()?, None);
            } else if window / period >= *patience {
                (anchor, anchor_at, anchor_step) = (now.clone(), at, step);
                *patience *= 2;
            }
            previous = now;
        }
        Ok(at)
    }

    /// Simulates `length` passes and skips as many repeats of them as `jump` allows.
    fn try_jump(&mut self, tiers: &[u64], stretch: Range<u64>, length: u64, jump: Jump<'_>) -> Result<u64> {
        if self.simulator.run().algebra.folds_loops() {
            return self.try_fold(tiers, stretch, length);
        }
        let at = stretch.start + length;
        self.counting_from_now(|this| {
            let before = this.quota.work();
            let mut trial = this.trial(tiers, stretch.start..at)?;
            let is_steady = |advance: &Advance| {
                advance.is_uniform() || matches!(jump, Jump::Drifting(before) if advance.matches(before, 0.0))
            };
            let mut repeats = 0;
            if let Some(mut advance) = trial.end.since(&trial.start) {
                let most = ((stretch.end - at) / length).min(trial.end.repeats_left(&trial.start, &advance));
                if !is_steady(&advance) {
                    let steps = this.quota.work() - before;
                    return match matches!(jump, Jump::Estimated) && this.may_estimate_after(stretch.start..at, steps) {
                        true => this.extrapolate(&mut trial, advance, most).map(|_| at + most * length),
                        false => this.accept(&mut trial, 1).map(|()| at),
                    };
                }
                // A link that did not move may still have taken a message that cost nothing. Simulating the last period
                // brings its clock up to date, and is needed anyway to check a drift.
                let left_to_run = u64::from(!advance.is_uniform() || advance.left_a_clock_unmoved());
                repeats = most.saturating_sub(left_to_run);
                if advance.is_uniform() {
                    advance.even_out();
                } else {
                    repeats = this.steady_repeats(tiers, &trial, &advance, at..at + length, repeats)?;
                }
                this.restore(&trial, &advance, repeats)?;
            }
            this.accept(&mut trial, 1 + repeats)?;
            Ok(at + repeats * length)
        })
    }

    /// Of up to `most` repeats of a drifting period, how many keep its rates.
    fn steady_repeats(
        &mut self,
        tiers: &[u64],
        trial: &Trial,
        advance: &Advance,
        next: Range<u64>,
        most: u64,
    ) -> Result<u64> {
        let length = next.end - next.start;
        let (mut steady, mut unsteady, mut repeats) = (0, most + 1, most);
        while repeats > steady {
            self.restore(trial, advance, repeats)?;
            let probe = self.trial(tiers, next.start + repeats * length..next.end + repeats * length)?;
            let slack = 1e-12 * probe.end.latest();
            let waits_alike =
                probe.profile.waits_like(&trial.profile, self.looping.ranks.members(), advance.error() + slack);
            // Checkpoints are passed when the latest rank comes, and another may have become the latest.
            let (first, last) = (trial.end.lap(&trial.start), probe.end.lap(&probe.start));
            let passes_alike =
                !first.reads_the_clock() || (first.seconds() - last.seconds()).abs() <= advance.error() + slack;
            let found = probe.end.clocks_since(&probe.start).filter(|_| waits_alike && passes_alike);
            if found.is_some_and(|found| found.matches(advance, slack)) {
                steady = repeats;
            } else {
                unsteady = repeats;
            }
            // A rate that does not last to the end mostly changes soon, so the search starts near.
            repeats = steady.midpoint(unsteady).min(steady.saturating_mul(8).max(2));
        }
        Ok(steady)
    }
}
