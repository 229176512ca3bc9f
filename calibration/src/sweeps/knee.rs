//! The knee that best gives the times between each program's lowest and highest clock.

use super::Metered;
use super::response::Times;

/// That of most processors, and the one to take where nothing shows another.
pub const USUAL_KNEE: f64 = 2.0;
/// The same for a GPU.
pub const GPU_KNEE: f64 = 6.0;

/// Runs tell apart no finer steps than these.
pub(super) const KNEES: [f64; 7] = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0];
/// Another knee must take this share off the error. Noise favours a sharper one, which then promises too much.
const CLEAR_GAIN: f64 = 0.2;
/// Knees whose errors differ less than this are alike, as they are for a program that only computes.
const ALIKE: f64 = 2e-4;

/// A knee that runs have shown.
#[derive(Clone, Copy, Debug)]
pub struct FittedKnee {
    /// Its value.
    pub value: f64,
    /// The mean error of the times that it gives between each program's lowest and highest clock.
    pub error: f64,
}

impl FittedKnee {
    /// From each program's [`medians`](super::medians), unless they show none. `expected` wins a near tie.
    pub fn of(programs: &[Vec<Metered>], speed: &dyn Fn(f64) -> f64, expected: f64) -> Option<FittedKnee> {
        let tried = |value: f64| {
            let errors: Vec<f64> = programs.iter().filter_map(|runs| mean_error(runs, speed, value)).collect();
            (!errors.is_empty()).then(|| FittedKnee { value, error: errors.iter().sum::<f64>() / errors.len() as f64 })
        };
        let mut all: Vec<FittedKnee> = KNEES.into_iter().filter_map(tried).collect();
        all.sort_by(|a, b| a.error.total_cmp(&b.error));
        let (best, worst, expected) = (*all.first()?, all.last()?, tried(expected)?);
        let is_better = best.error < (1.0 - CLEAR_GAIN) * expected.error;
        (worst.error - best.error > ALIKE).then_some(if is_better { best } else { expected })
    }
}

fn mean_error(runs: &[Metered], speed: &dyn Fn(f64) -> f64, knee: f64) -> Option<f64> {
    let [low, between @ .., top] = runs else { return None };
    let times = Times::new(&[*low, *top], speed, knee)?;
    let error = |run: &Metered| (times.seconds(run.hertz, speed(run.hertz)) / run.seconds).ln().abs();
    (!between.is_empty()).then(|| between.iter().map(error).sum::<f64>() / between.len() as f64)
}
