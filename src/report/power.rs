//! The whole job's power over time, from the ranks of the timeline.

use superstep_analyzer::PowerState;
use superstep_analyzer::{Interval, Prediction, RankTrace};

use super::timeline::{SLOTS, Timeline};

/// For a view in which every step can be told apart.
const FINE_BINS: usize = 160;

pub struct Power {
    pub mean: f64,
    /// The start of the run, where the timeline has a close-up in which the power varies.
    pub close_up: Option<Curve>,
    pub whole: Curve,
    /// Whether some ranks stand for all.
    pub is_estimated: bool,
    /// Whether ranks wait, and draw as much then as when they compute.
    pub waits_at_full_power: bool,
}

/// Mean watts in equal bins, from the start of the run.
pub struct Curve {
    pub until: f64,
    pub watts: Vec<f64>,
}

impl Curve {
    /// In seconds.
    pub fn bin_width(&self) -> f64 {
        self.until / self.watts.len() as f64
    }
}

impl Power {
    /// Nothing where the ranks were not followed, or draw no power.
    pub fn new(timeline: &Timeline<'_>) -> Option<Power> {
        let prediction = &timeline.subject.prediction;
        let traces = timeline.traces.as_deref()?;
        let mean = prediction.mean_power().filter(|&watts| watts > 0.0)?;
        let (_, constant) = prediction.empty_slots();
        // The ranks that are shown stand for all, in such a way that the mean comes out right.
        let traced: f64 = traces.iter().flat_map(|trace| prediction.draws(trace)).map(|(.., joules)| joules).sum();
        let scale = (mean - constant) * prediction.time / traced.max(f64::MIN_POSITIVE);
        let curve = |until: f64, bins: usize| {
            let width = until / bins as f64;
            let joules = binned(prediction, traces, width, bins);
            Curve { until, watts: joules.into_iter().map(|joules| constant + scale * joules / width).collect() }
        };
        let top = prediction.levels()[0];
        Some(Power {
            mean,
            close_up: timeline.close_up().filter(|_| traces.iter().any(varies)).map(|until| curve(until, FINE_BINS)),
            whole: curve(prediction.time, if timeline.is_summed() { SLOTS } else { FINE_BINS }),
            is_estimated: traces.len() < prediction.ranks as usize,
            waits_at_full_power: top.watts(PowerState::Waiting) == top.watts(PowerState::Busy)
                && prediction.messages > 0,
        })
    }

    /// That of any bin of either curve.
    pub fn highest(&self) -> f64 {
        self.close_up.iter().chain([&self.whole]).flat_map(|curve| &curve.watts).copied().fold(0.0, f64::max)
    }
}

/// Whether a rank's power changes at the start of the run.
fn varies(trace: &RankTrace) -> bool {
    let watts = |interval: &Interval| interval.energy / interval.seconds();
    trace.opening().windows(2).any(|pair| (watts(&pair[0]) / watts(&pair[1]) - 1.0).abs() > 1e-3)
}

/// The joules of these ranks in each of so many bins.
fn binned(prediction: &Prediction, traces: &[RankTrace], width: f64, count: usize) -> Vec<f64> {
    let mut bins = vec![0.0; count];
    let draws = traces.iter().flat_map(|trace| prediction.draws(trace));
    for (start, seconds, joules) in draws.filter(|&(_, seconds, _)| seconds > 0.0) {
        let end = start + seconds;
        let touched = bins.iter_mut().enumerate().take((end / width).ceil() as usize).skip((start / width) as usize);
        for (bin, sum) in touched {
            let overlap = end.min((bin + 1) as f64 * width) - start.max(bin as f64 * width);
            *sum += joules * overlap.max(0.0) / seconds;
        }
    }
    bins
}
