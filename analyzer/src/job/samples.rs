//! The spread of a model with random draws, over many seeds.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{Job, Options};
use crate::Result;
use crate::base::quota::{Limits, Quota};
use crate::base::spread::Spread;
use crate::base::threads;

/// Time and energy over several seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Samples {
    /// How many seeds.
    pub count: u64,
    /// Seconds.
    pub time: Spread,
    /// Joules, if the machine gives them.
    pub energy: Option<Spread>,
}

impl Job<'_> {
    /// Predicts with `count` seeds in a row, from the job's own, side by side.
    ///
    /// # Errors
    /// That of the first seed that fails, or all of them together would pass the cap on work.
    pub fn samples(&self, count: u64, limits: Limits, progress: &(dyn Fn(f64) + Sync)) -> Result<Samples> {
        let sample = |nth: u64, quota: &Quota<'_>| {
            let seed = self.options.seed.wrapping_add(nth);
            let prediction = Job { options: Options { seed, ..self.options }, ..*self }.predict(quota);
            prediction.map(|prediction| (prediction.time, prediction.energy)).map_err(|mut error| {
                error.message += &format!(" (with the seed {seed})");
                error
            })
        };
        let quota = Quota::new(limits, &|_| {});
        let first = sample(0, &quota)?;
        quota.expect(quota.work() as f64 * count.saturating_sub(1) as f64)?;

        // One run of seeds for each analysis that the cap on memory has room for.
        let length = count.div_ceil(threads::count().min(quota.runs_that_fit()).max(1) as u64).max(1);
        let starts: Vec<u64> = (1..count).step_by(length as usize).collect();
        let done = AtomicU64::new(1);
        let runs = threads::map(&starts, |&start| {
            let one = |nth| {
                progress(done.fetch_add(1, Ordering::Relaxed) as f64 / count as f64);
                sample(nth, &Quota::new(limits, &|_| {}))
            };
            (start..count.min(start + length)).map(one).collect::<Result<Vec<_>>>()
        });
        let others = runs.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let (times, energies): (Vec<f64>, Vec<Option<f64>>) = std::iter::once(first).chain(others).unzip();
        let energy = energies.into_iter().collect::<Option<Vec<f64>>>().map(Spread::of);
        Ok(Samples { count, time: Spread::of(times), energy })
    }
}
