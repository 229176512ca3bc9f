//! How long computing takes at each frequency level.

use crate::base::numbers::max;

/// How long computing takes at `speed`, when it takes `at_top` at the top level and memory does not limit it.
#[inline(always)]
pub(crate) fn compute_time(at_top: f64, cpu_share: f64, speed: f64) -> f64 {
    at_top * (cpu_share / speed + (1.0 - cpu_share))
}

/// What decides how long a task takes at each level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    /// Seconds at the top level, if memory did not limit it.
    pub at_top: f64,
    /// The share of those that follows the clock.
    pub cpu_share: f64,
    /// Seconds that its memory traffic takes.
    pub memory: f64,
}

impl Load {
    /// Work that follows the clock wholly, as a message's overhead does.
    pub fn clocked(at_top: f64) -> Load {
        Load { at_top, cpu_share: 1.0, memory: 0.0 }
    }

    /// How long it takes at this share of the top level's speed.
    #[inline]
    pub fn seconds(&self, speed: f64) -> f64 {
        max(compute_time(self.at_top, self.cpu_share, speed), self.memory)
    }
}
