//! The spread of a model with random draws, over many seeds.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::threads;
use crate::{Job, Limits, Options, Quota, Result};

/// The spread of one figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The 5th percentile.
    pub p5: f64,
    /// The median.
    pub median: f64,
    /// The 95th percentile.
    pub p95: f64,
}

impl Spread {
    /// Of one value or more. Percentiles are interpolated between the two nearest values.
    pub fn of(mut values: Vec<f64>) -> Spread {
        values.sort_unstable_by(f64::total_cmp);
        let percentile = |share: f64| {
            let place = share * (values.len() - 1) as f64;
            let (below, above) = (values[place as usize], values[place.ceil() as usize]);
            below + (above - below) * place.fract()
        };
        let mean = values.iter().map(|value| value / values.len() as f64).sum();
        Spread { mean, p5: percentile(0.05), median: percentile(0.5), p95: percentile(0.95) }
    }
}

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

#[cfg(test)]
mod tests {
    #[test]
    fn percentiles_interpolate() {
        let spread = super::Spread::of(vec![40.0, 0.0, 20.0, 10.0, 30.0]);
        assert_eq!((spread.mean, spread.median), (20.0, 20.0));
        assert!((spread.p5 - 2.0).abs() < 1e-12 && (spread.p95 - 38.0).abs() < 1e-12);
    }
}
