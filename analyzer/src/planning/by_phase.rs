//! A level for each phase.
//!
//! Few phases are tried in every way. Otherwise each is tried alone, the steps that save most for the time that they
//! lose are taken first, and the best of those plans is improved knob by knob.

use super::network::hull;
use super::search::{self, Panel};
use super::{Goal, Planner};
use crate::plan::{Homes, PlannedPhase, Scope, phases_of};

/// The phases that take less time than these keep the level of what holds them.
const MOST_PHASES: usize = 48;

impl Planner<'_> {
    pub(super) fn search_phases(&mut self, goal: &Goal) {
        let phases = phases_of(&self.trials.job.program.graph);
        let time = |phase: &PlannedPhase| {
            let rows = phase.sites.iter().filter_map(|site| self.baseline.row_of_site[site.index()]);
            rows.map(|row| self.baseline.rows[row].time()).fold(0.0, f64::max)
        };
        let mut longest: Vec<(f64, usize)> = phases.iter().map(time).zip(1..).filter(|(time, _)| *time > 0.0).collect();
        longest.sort_by(|a, b| b.0.total_cmp(&a.0));
        if longest.is_empty() {
            return;
        }
        // The first setting is the level outside. Past the last level, a setting stands for no level of its own.
        let inherits = self.tariff.levels.len() as u8;
        let homes = |settings: &[u8]| Homes::Phases {
            outside: settings[0] % inherits,
            own: settings[1..].iter().map(|&level| (level < inherits).then_some(level)).collect(),
        };
        let places = [0].into_iter().chain(longest.iter().take(MOST_PHASES).map(|&(_, place)| place));
        let panel = Panel { knobs: places.map(|place| vec![place]).collect(), positions: inherits + 1, homes: &homes };
        let mut settings = vec![inherits; 1 + phases.len()];
        let polish = self.polish();
        if panel.try_all(&mut self.trials, &settings, polish) {
            return;
        }

        self.trials.allow(self.trials.limits.work);
        self.take_best_steps(goal, &panel, &settings);
        self.trials.hit_limits |= self.trials.is_spent();
        match &self.trials.best(Scope::Phase, goal).plan.homes {
            &Homes::Job(level) => settings[0] = level,
            Homes::Phases { outside, own } => {
                settings = [*outside].into_iter().chain(own.iter().map(|level| level.unwrap_or(inherits))).collect();
            }
            _ => {}
        }
        self.trials.allow(polish.max(self.trials.cost * panel.knobs.len() as u64).min(self.trials.limits.work));
        panel.climb(&mut self.trials, goal, settings);
    }

    fn take_best_steps(&mut self, goal: &Goal, panel: &Panel<'_>, start: &[u8]) {
        let mut top = start.to_vec();
        panel.knobs.iter().for_each(|knob| top[knob[0]] = 0);
        // Each step is the joules that it saves for a second, a place, and a level.
        let mut steps: Vec<(f64, usize, u8)> = Vec::new();
        for place in panel.knobs.iter().map(|knob| knob[0]) {
            let mut alone = top.clone();
            let mut attempt = |level: u8| {
                alone[place] = level;
                self.trials.attempt((panel.homes)(&alone)).map(|point| (level, (point.time, point.energy)))
            };
            let tried: Vec<(u8, (f64, f64))> = (0..panel.positions - 1).filter_map(&mut attempt).collect();
            let (mut ways, mut corners) = (tried.iter().map(|&(_, way)| way).collect::<Vec<_>>(), Vec::new());
            if !ways.is_empty() {
                hull(&mut ways, &mut corners);
            }
            let prices = [f64::INFINITY].into_iter().chain(corners.iter().map(|corner| corner.price));
            let level = |way: &(f64, f64)| tried.iter().find(|(_, own)| own == way).map_or(0, |&(level, _)| level);
            steps.extend(prices.zip(&ways).map(|(price, way)| (price, place, level(way))).filter(|step| step.2 > 0));
        }
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.trials.hit_limits |= self.trials.is_spent();
        self.trials.allow(self.trials.limits.work);
        search::along(steps.len() + 1, goal, |count| {
            let mut settings = top.clone();
            steps[..count].iter().for_each(|&(_, place, level)| settings[place] = level);
            self.trials.attempt((panel.homes)(&settings))
        });
    }
}
