//! Searches that know nothing of what they set.

use super::trials::{Trials, complexity};
use super::{Goal, Score};
use superstep_analyzer::power::plan::{BaseLevels, Plan};

/// Looks along `count` plans, ordered from the fastest to the slowest, for the best. `attempt` costs the n-th.
pub fn along(count: usize, goal: &Goal, mut attempt: impl FnMut(usize) -> Option<Score>) {
    let Some(mut best) = attempt(0).map(|score| (0_usize, score)) else { return };
    let mut step = count.next_power_of_two();
    while step > 1 {
        step /= 2;
        let neighbours = [best.0.checked_sub(step), Some(best.0 + step).filter(|&next| next < count)];
        for next in neighbours.into_iter().flatten() {
            // Past some place, allowing more time changes nothing. The best is never beyond it.
            let is_better =
                |score: &Score| goal.prefers(*score, best.1) || next < best.0 && !goal.prefers(best.1, *score);
            best = attempt(next).filter(is_better).map_or(best, |score| (next, score));
        }
    }
}

/// A plan as a list of settings, and the knobs that change them.
pub struct Panel<'p> {
    /// The places that each knob sets.
    pub knobs: Vec<Vec<usize>>,
    /// How many positions each knob has.
    pub positions: u8,
    pub base: &'p dyn Fn(&[u8]) -> BaseLevels,
}

impl Panel<'_> {
    /// The settings with each of these knobs turned to its position.
    pub fn turned(&self, settings: &[u8], turns: &[(usize, u8)]) -> Vec<u8> {
        let mut settings = settings.to_vec();
        turns.iter().for_each(|&(knob, position)| self.knobs[knob].iter().for_each(|&at| settings[at] = position));
        settings
    }

    /// Tries every plan if that takes at most `steps`, and says whether it did.
    pub fn try_all(&self, trials: &mut Trials<'_>, start: &[u8], steps: u64) -> bool {
        let positions = u64::from(self.positions);
        let count = positions.checked_pow(self.knobs.len() as u32);
        let Some(count) = count.filter(|count| count.saturating_mul(trials.cost) <= steps) else { return false };
        trials.allow(4 * steps);
        for number in 0..count {
            let turn = |knob: usize| (knob, (number / positions.pow(knob as u32) % positions) as u8);
            trials.attempt((self.base)(&self.turned(start, &(0..self.knobs.len()).map(turn).collect::<Vec<_>>())));
        }
        true
    }

    /// Turns one knob at a time, and then two, for as long as that gives a better or a simpler plan.
    pub fn climb(&self, trials: &mut Trials<'_>, goal: &Goal, mut settings: Vec<u8>) {
        let plan = |settings: &[u8]| Plan::from((self.base)(settings));
        let Some(mut score) = trials.attempt(plan(&settings)) else { return };
        let turns = || (0..self.knobs.len()).flat_map(|knob| (0..self.positions).map(move |position| (knob, position)));
        // Nothing, once the work is spent.
        let mut improves = |turns: &[(usize, u8)]| {
            let next = self.turned(&settings, turns);
            let is_simpler = || complexity(&plan(&next)) < complexity(&plan(&settings));
            let is_better = |found: &Score| goal.prefers(*found, score) || !goal.prefers(score, *found) && is_simpler();
            let better = trials.attempt(plan(&next)).filter(is_better);
            if let Some(found) = better {
                (settings, score) = (next, found);
            }
            (!trials.is_spent()).then_some(better.is_some())
        };
        let mut sweep = || -> Option<bool> {
            let mut pairs = turns().flat_map(|a| turns().filter(move |b| b.0 > a.0).map(move |b| [a, b]));
            let by_one = turns().try_fold(false, |any, turn| Some(improves(&[turn])? || any))?;
            Some(by_one || pairs.try_fold(false, |any, pair| Some(improves(&pair)? || any))?)
        };
        while sweep() == Some(true) {}
    }
}
