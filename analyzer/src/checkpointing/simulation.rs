//! A seeded Monte Carlo run of a job with failures. It shares no formula with the models, so each checks the other.

use superstep_core::expr::mix;

use super::{Scenario, Spent};
use crate::Result;
use crate::base::quota::Quota;
use crate::base::spread::Spread;
use crate::eval::unit_draw;

/// What to simulate.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    /// Seconds of useful work in the job.
    pub work: f64,
    /// The period, which is at least the write.
    pub period: f64,
    /// The Weibull shape of the time between failures, whose mean stays the MTBF. 1 is exponential, and less is burstier.
    pub shape: f64,
    /// How many jobs.
    pub runs: u64,
    /// Fixes the failures.
    pub seed: u64,
}

/// The spread over the jobs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Simulated {
    /// Seconds.
    pub time: Spread,
    /// Joules, if there are powers.
    pub energy: Option<Spread>,
    /// Failures.
    pub failures: Spread,
}

/// One job.
struct Run<'a, F> {
    scenario: &'a Scenario,
    spent: Spent,
    /// The time that the machine will stay up.
    to_failure: f64,
    next_gap: F,
}

impl<F: FnMut() -> Result<f64>> Run<'_, F> {
    /// Spends `seconds` with these shares of computing and I/O, and says whether the machine stayed up.
    fn survives(&mut self, seconds: f64, computing: f64, io: f64) -> bool {
        let lasted = seconds.min(self.to_failure);
        self.spent.total += lasted;
        self.spent.computing += computing * lasted;
        self.spent.io += io * lasted;
        self.to_failure -= lasted;
        lasted == seconds
    }

    /// Gets through `count` periods.
    fn periods(&mut self, mut count: f64, period: f64) -> Result<()> {
        let &Scenario { write, recovery, downtime, overlap, .. } = self.scenario;
        while count > 0.0 {
            let quiet = (self.to_failure / period).floor().min(count);
            self.survives(quiet * period, (period - write + overlap * write) / period, write / period);
            count -= quiet + 1.0;
            let mut is_done =
                count < 0.0 || self.survives(period - write, 1.0, 0.0) && self.survives(write, overlap, 1.0);
            while !is_done {
                self.spent.failures += 1.0;
                self.spent.total += downtime;
                self.to_failure = (self.next_gap)()?;
                is_done = self.survives(recovery, 0.0, 1.0)
                    && self.survives(overlap * write + period - write, 1.0, 0.0)
                    && self.survives(write, overlap, 1.0);
            }
        }
        Ok(())
    }
}

impl Scenario {
    /// Runs the jobs.
    ///
    /// # Errors
    /// There are so many failures that the quota runs out.
    pub fn simulate(&self, simulation: &Simulation, quota: &Quota<'_>) -> Result<Simulated> {
        const STEPS_PER_FAILURE: u64 = 80;
        let &Simulation { work, period, shape, runs, seed } = simulation;
        quota.expect(runs as f64 * 3.0 * STEPS_PER_FAILURE as f64)?;
        let _memory = quota.reserve(runs as usize * 2 * size_of::<Spent>())?;
        let scale = self.mtbf / libm::tgamma(1.0 + 1.0 / shape);
        let per_period = period - self.stop();
        let whole = (work / per_period * (1.0 + 1e-12)).floor();
        let rest = Some(work - whole * per_period).filter(|&rest| rest > 1e-9 * work);
        let progress = quota.divide(runs);
        let job = |number: u64| -> Result<Spent> {
            progress.start(number);
            let (key, mut draws) = (mix(mix(seed, 0), number), 0..);
            let mut next_gap = || {
                quota.spend(STEPS_PER_FAILURE)?;
                Ok(scale * libm::pow(-libm::log(unit_draw(key, draws.next().unwrap_or(0))), 1.0 / shape))
            };
            let mut run = Run { scenario: self, spent: Spent::default(), to_failure: next_gap()?, next_gap };
            run.periods(whole, period)?;
            rest.map_or(Ok(()), |rest| run.periods(1.0, self.write.max(rest + self.stop())))?;
            Ok(run.spent)
        };
        let jobs = (0..runs).map(job).collect::<Result<Vec<Spent>>>()?;
        Ok(Simulated {
            time: Spread::of(jobs.iter().map(|job| job.total).collect()),
            energy: jobs.iter().map(|job| self.energy(job)).collect::<Option<_>>().map(Spread::of),
            failures: Spread::of(jobs.iter().map(|job| job.failures).collect()),
        })
    }
}
