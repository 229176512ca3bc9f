//! Slowing down in a wait. The rank is back at its level when the wait ends, so no clock changes.

use crate::machine::Level;
use crate::rules;
use crate::timeline::max;

/// Going to the level at which one kind of standing still draws least.
#[derive(Clone, Copy, Debug)]
pub struct Rest {
    power: fn(&Level) -> f64,
    level: u8,
    /// The seconds of all the switches that it takes.
    switching: f64,
}

impl Rest {
    pub fn new(levels: &[Level], power: fn(&Level) -> f64, switching: f64) -> Rest {
        let least = (0..levels.len()).min_by(|&a, &b| power(&levels[a]).total_cmp(&power(&levels[b])));
        Rest { power, level: least.unwrap_or(0) as u8, switching }
    }

    /// The joules that a rank at `home` saves in a pause of so many seconds: none, where resting would not pay.
    #[inline]
    pub fn saving(&self, levels: &[Level], home: u8, seconds: f64) -> f64 {
        if home == self.level || seconds <= self.switching {
            return 0.0;
        }
        let power = |level: u8| (self.power)(&levels[usize::from(level)]);
        let switches = self.switching * rules::switch_power(levels, home, self.level);
        max(seconds * power(home) - switches - (seconds - self.switching) * power(self.level), 0.0)
    }
}
