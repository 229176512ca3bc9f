//! One task at levels of its own.

use crate::power::level::{Level, switch_power};
use crate::time::Load;

/// A task's work, split between two levels. The rank switches to the first, to the second, and back to its base level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskLevels {
    /// The two levels, which may be the same.
    pub levels: [u8; 2],
    /// The share of the work that is done at the first.
    pub share: f64,
}

impl TaskLevels {
    /// All of the work at one level.
    pub fn at(level: u8) -> TaskLevels {
        TaskLevels { levels: [level; 2], share: 1.0 }
    }

    /// The seconds and the joules of computing, given the seconds and the activity of all the work at each level.
    pub fn computing(&self, levels: &[Level], whole_at: impl Fn(usize) -> (f64, f64)) -> (f64, f64) {
        let part = |level: u8, share: f64| {
            let (seconds, activity) = whole_at(level.into());
            (share * seconds, levels[usize::from(level)].computing_with(activity, share * seconds))
        };
        let (early, late) = (part(self.levels[0], self.share), part(self.levels[1], 1.0 - self.share));
        (early.0 + late.0, early.1 + late.1)
    }

    /// The most that a rank draws in it, switches included.
    pub(crate) fn highest_watts(&self, levels: &[Level], load: Load, base: u8, switch_time: f64) -> f64 {
        let computing = self
            .levels
            .map(|level| &levels[usize::from(level)])
            .map(|level| level.computing_with(level.activity(load), 1.0));
        let switching =
            self.switches(base).filter(|_| switch_time > 0.0).map(|(from, to)| switch_power(levels, from, to));
        switching.chain(computing).fold(0.0, f64::max)
    }

    fn switches(&self, base: u8) -> impl Iterator<Item = (u8, u8)> {
        let [first, second] = self.levels;
        [(base, first), (first, second), (second, base)].into_iter().filter(|(from, to)| from != to)
    }

    /// The seconds and the joules of switching, for a rank that is at `base` before and after.
    pub fn switching(&self, levels: &[Level], base: u8, switch_time: f64) -> (f64, f64) {
        self.switches(base).fold((0.0, 0.0), |(seconds, joules), (from, to)| {
            (seconds + switch_time, joules + switch_time * switch_power(levels, from, to))
        })
    }
}
