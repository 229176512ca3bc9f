//! A level for each rank.
//!
//! Given a limit on how long any rank may be busy, each takes its thriftiest level within it. The best limit is
//! searched for, and that plan is improved rank by rank, or by classes of ranks with like loads.

use super::search::{self, Panel};
use super::{Goal, Planner};
use crate::machine::Level;
use crate::plan::{Homes, Scope};

/// More ranks than this are turned in classes.
const MOST_KNOBS: usize = 32;

impl Planner<'_> {
    pub(super) fn search_ranks(&mut self, goal: &Goal) {
        let (ranks, levels) = (self.baseline.ranks as usize, self.tariff.levels.len());
        let busy_at = |own: &[_], level: &Level| -> f64 {
            super::tariff::tasks(own).map(|(load, seconds)| seconds * load.seconds(level.speed)).sum()
        };
        let busy = self.workload.iter().flat_map(|own| self.tariff.levels.iter().map(|level| busy_at(own, level)));
        let busy: Vec<f64> = busy.collect();
        let homes = |each: &[u8]| match each.iter().all(|&level| level == each[0]) {
            true => Homes::Job(each[0]),
            false => Homes::Ranks(each.to_vec()),
        };
        let knobs = classes(ranks, |rank| busy[rank % self.workload.len() * levels]);
        let panel = Panel { knobs, positions: levels as u8, homes: &homes };
        let (is_each_alone, polish) = (panel.knobs.len() == ranks, self.polish());
        if is_each_alone && panel.try_all(&mut self.trials, &vec![0; ranks], polish) {
            return;
        }

        let mut limits = busy.clone();
        limits.sort_unstable_by(f64::total_cmp);
        limits.dedup();
        let longest = busy.iter().step_by(levels).copied().fold(0.0, f64::max);
        self.trials.allow(2 * self.trials.limits.work);
        // A rank with time to spare mostly waits, but it may instead have finished.
        for spare_power in [|level: &Level| level.wait, |level: &Level| level.idle] {
            let mut attempt = |limit: f64| {
                let thriftiest = |busy: &[f64]| {
                    let (table, run) = (&self.tariff.levels, self.fastest.max(limit));
                    let energy = |at: usize| table[at].busy * busy[at] + spare_power(&table[at]) * (run - busy[at]);
                    let allowed = (0..levels).filter(|&at| busy[at] <= limit.max(busy[0]));
                    allowed.min_by(|&a, &b| energy(a).total_cmp(&energy(b))).unwrap_or(0) as u8
                };
                let period: Vec<u8> = busy.chunks(levels).map(thriftiest).collect();
                self.trials.attempt(homes(&period.repeat(ranks / period.len())))
            };
            // The likeliest first, in case the work runs out.
            attempt(longest + (goal.deadline - self.fastest));
            attempt(longest);
            search::along(limits.len(), goal, |at| attempt(limits[at]));
        }
        self.trials.hit_limits |= self.trials.is_spent();

        let settings = match &self.trials.best(Scope::Rank, goal).plan.homes {
            Homes::Ranks(each) => each.clone(),
            &Homes::Job(level) => vec![level; ranks],
            _ => vec![0; ranks],
        };
        self.trials.allow(polish);
        panel.climb(&mut self.trials, goal, settings);
    }
}

/// Each rank alone if there are few, else ranks of like load together.
fn classes(ranks: usize, load: impl Fn(usize) -> f64) -> Vec<Vec<usize>> {
    let mut rising: Vec<usize> = (0..ranks).collect();
    rising.sort_by(|&a, &b| load(a).total_cmp(&load(b)));
    let equals: Vec<&[usize]> = rising.chunk_by(|&a, &b| ranks > MOST_KNOBS && load(a) == load(b)).collect();
    equals.chunks(equals.len().div_ceil(MOST_KNOBS)).map(<[_]>::concat).collect()
}
