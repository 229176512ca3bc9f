//! The spread of a model with random draws, over many seeds.

use std::sync::atomic::{AtomicU64, Ordering};

use superstep_core::limits;

use crate::{Job, Limits, Meter, Options, Result};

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
    pub(crate) fn of(mut values: Vec<f64>) -> Spread {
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
    /// Predicts with `count` seeds in a row, from the job's own, on up to `threads` threads. The result does not
    /// depend on their number.
    ///
    /// # Errors
    /// That of the first seed that fails, or all of them together would pass the cap on work.
    pub fn samples(
        &self,
        count: u64,
        threads: usize,
        limits: Limits,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Samples> {
        let sample = |nth: u64, meter: &Meter<'_>| {
            let seed = self.options.seed.wrapping_add(nth);
            let prediction = Job { options: Options { seed, ..self.options }, ..*self }.predict(meter);
            prediction.map(|prediction| (prediction.time, prediction.energy)).map_err(|mut error| {
                error.message += &format!(" (with `--seed {seed}`)");
                error
            })
        };
        let meter = Meter::new(limits, &|_| {});
        let mut results = vec![(0, sample(0, &meter))];
        meter.expect(meter.work() as f64 * count.saturating_sub(1) as f64)?;

        let (next, end) = (AtomicU64::new(1), AtomicU64::new(if results[0].1.is_ok() { count } else { 0 }));
        let work = || {
            let mut found = Vec::new();
            loop {
                let nth = next.fetch_add(1, Ordering::Relaxed);
                if nth >= end.load(Ordering::Relaxed) {
                    return found;
                }
                progress(nth as f64 / count as f64);
                let result = sample(nth, &Meter::new(limits, &|_| {}));
                end.fetch_min(if result.is_ok() { count } else { nth }, Ordering::Relaxed);
                found.push((nth, result));
            }
        };
        results.extend(limits::on_threads(threads.min(meter.runs_that_fit()), work));
        let (times, energies): (Vec<f64>, Vec<Option<f64>>) =
            results.into_iter().map(|(_, result)| result).collect::<Result<_>>()?;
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
