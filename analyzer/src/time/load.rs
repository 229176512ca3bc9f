//! How long computing takes at each frequency level.

use crate::base::numbers::{max, min};

/// How long computing takes at `speed`, when it takes `at_top` at the top level and memory does not limit it.
#[inline(always)]
pub(crate) fn compute_time(at_top: f64, cpu_share: f64, speed: f64) -> f64 {
    at_top * (cpu_share / speed + (1.0 - cpu_share))
}

/// How far computing and its memory traffic overlap: `a` and `b` seconds of them take `(a^k + b^k)^(1/k)`.
///
/// At 1 they add up, and as `k` grows the longer hides more of the shorter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Knee(f64);

impl Default for Knee {
    fn default() -> Knee {
        Knee::SHARP
    }
}

impl Knee {
    /// The longer hides all of the shorter.
    pub const SHARP: Knee = Knee(f64::INFINITY);

    /// The knee with this `k`, which is at least 1.
    pub const fn new(exponent: f64) -> Knee {
        debug_assert!(exponent >= 1.0);
        // From here on, the `k`th root of 2 rounds to 1.
        if exponent >= 1e16 { Knee::SHARP } else { Knee(exponent) }
    }

    /// Its `k`, unless it is sharp.
    pub fn exponent(self) -> Option<f64> {
        (self != Knee::SHARP).then_some(self.0)
    }

    /// How long so many seconds of computing and of memory traffic take together.
    #[inline]
    pub fn join(self, computing: f64, memory: f64) -> f64 {
        let (longer, shorter) = (max(computing, memory), min(computing, memory));
        if self == Knee::SHARP || shorter == 0.0 || longer == f64::INFINITY {
            return longer;
        }
        // Only the ratio is raised to a power, so nothing overflows.
        let ratio = shorter / longer;
        match self.0 {
            1.0 => longer + shorter,
            2.0 => longer * (1.0 + ratio * ratio).sqrt(),
            k => longer * (1.0 + ratio.powf(k)).powf(k.recip()),
        }
    }

    /// The most seconds that, joined with `part`, take one second.
    pub(crate) fn rest_of_second(self, part: f64) -> f64 {
        match self.exponent() {
            None => 1.0,
            Some(2.0) => max(1.0 - part * part, 0.0).sqrt(),
            Some(k) => max(1.0 - part.powf(k), 0.0).powf(k.recip()),
        }
    }
}

/// What decides how long a task takes at each level, and what it draws there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    /// Seconds at the top level, if memory did not limit it.
    pub at_top: f64,
    /// The share of those that follows the clock.
    pub cpu_share: f64,
    /// Seconds that its memory traffic takes.
    pub memory: f64,
    /// What a thread draws for it, as a multiple of its busy watts.
    pub activity: f64,
    /// How many of the rank's threads are busy with it, on average.
    pub threads: f64,
}

impl Load {
    /// Work that follows the clock wholly, as a message's overhead does.
    pub fn clocked(at_top: f64) -> Load {
        Load { at_top, cpu_share: 1.0, memory: 0.0, activity: 1.0, threads: 1.0 }
    }

    /// How long it takes at this share of the top level's speed.
    #[inline]
    pub fn seconds(&self, knee: Knee, speed: f64) -> f64 {
        knee.join(self.computing(speed), self.memory)
    }

    /// The same, if memory did not limit it.
    #[inline]
    pub(crate) fn computing(&self, speed: f64) -> f64 {
        compute_time(self.at_top, self.cpu_share, speed)
    }
}
