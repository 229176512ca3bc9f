//! How long collectives wait because the slowest rank differs from pass to pass, which no rank's total shows.

/// Later passes are left out, so that memory does not grow with the length of a run.
const MOST_PASSES: usize = 1024;

/// The computing between a collective of all ranks and the one before it.
#[derive(Clone, Default)]
pub struct Pace {
    /// The most that any rank did, by pass.
    slowest: Vec<f64>,
    /// What each rank did in all those passes.
    totals: Vec<f64>,
}

impl Pace {
    /// Passes count from 0, and the first is left out, since it may hold the setup.
    pub fn add(&mut self, rank: usize, pass: usize, seconds: f64) {
        if (1..MOST_PASSES).contains(&pass) {
            self.slowest.resize(self.slowest.len().max(pass + 1), 0.0);
            self.totals.resize(self.totals.len().max(rank + 1), 0.0);
            self.slowest[pass] = self.slowest[pass].max(seconds);
            self.totals[rank] += seconds;
        }
    }

    /// The seconds that even the busiest rank waited for others.
    pub fn waiting(&self) -> f64 {
        self.slowest.iter().sum::<f64>() - self.totals.iter().copied().fold(0.0, f64::max)
    }

    /// The seconds of the mean rank.
    pub fn mean(&self) -> f64 {
        self.totals.iter().sum::<f64>() / self.totals.len().max(1) as f64
    }
}
