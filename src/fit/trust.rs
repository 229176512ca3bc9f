//! How far a prediction from a fit can be trusted.

use serde::Serialize;
use superstep_analyzer::{Limits, Prediction};
use superstep_calibration::fitting::Uncertainty;
use superstep_core::SetBy;

use crate::study::{Extrapolation, Study};

/// The step in a constant's logarithm.
const STEP: f64 = 0.01;

/// How far a prediction from a fit can be trusted. Beyond the runs, that includes the error of the model's form.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trust {
    /// The params whose values no fitted run reached.
    pub outside_range: Vec<String>,
    /// The lower end of where a new run's time should fall, 95 times in 100. There is none if the fitted values alone
    /// leave it open by over a factor of 10 either way.
    pub time_low_s: Option<f64>,
    /// The upper end.
    pub time_high_s: Option<f64>,
    /// The fitted constants that the runs did not pin down.
    pub unpinned: Vec<String>,
}

impl Trust {
    /// Nothing, unless the model has a fit. It analyzes the model again for each fitted value.
    pub(crate) fn of(study: &Study, prediction: &Prediction, limits: Limits<'_>) -> Option<Trust> {
        let fit = study.model.fit.as_ref()?;
        let uncertainty = Uncertainty::from(&fit.stored.uncertainty);
        let time_with = |value: Option<(String, String)>| {
            Study::at_run(&study.model, &study.origin, value, limits).ok().map(|(_, prediction)| prediction.time)
        };
        // The prediction itself may be under a frequency plan.
        let written = if prediction.switch_time.is_some() { time_with(None) } else { Some(prediction.time) };
        let is_from_fit = |name: &str| {
            study
                .assignments
                .iter()
                .any(|set| set.name() == name && study.sources.set_by(set.span()) == Some(SetBy::Fit))
        };
        let slope = |(name, expression): (&str, &str)| {
            // A value that the caller replaces is taken as known.
            if !is_from_fit(name) {
                return Some(0.0);
            }
            [STEP, -STEP].into_iter().find_map(|step| {
                let moved = (name.to_string(), format!("({expression}) * {}", step.exp()));
                Some((time_with(Some(moved))? / written?).ln() / step)
            })
        };
        let slopes: Option<Vec<f64>> = fit.values().map(slope).collect();
        let outside = study.extrapolations(prediction);
        let reach = outside.iter().map(Extrapolation::reach).fold(1.0, f64::max);
        let factor = slopes
            .filter(|_| prediction.time > 0.0)
            .and_then(|slopes| uncertainty.extrapolation_factor(&slopes, reach));
        let unpinned = fit.values().enumerate().filter(|&(at, _)| !uncertainty.is_pinned(at));
        Some(Trust {
            outside_range: outside.iter().map(|outside| outside.name.to_string()).collect(),
            time_low_s: factor.map(|factor| prediction.time / factor),
            time_high_s: factor.map(|factor| prediction.time * factor),
            unpinned: unpinned.map(|(_, (name, _))| name.to_string()).collect(),
        })
    }
}
