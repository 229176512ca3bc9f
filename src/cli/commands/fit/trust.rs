//! How far a prediction from a fit can be trusted.

use serde::Serialize;
use superstep_analyzer::{Limits, Prediction};
use superstep_calibration::fitting::Uncertainty;
use superstep_core::graph::ValueKind;
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic, name_list};

use super::stored::Fit;
use super::trial;
use crate::Model;
use crate::cli::render::page::time;
use crate::study::{FIT_ORIGIN, Study};

/// The step in a constant's logarithm.
const STEP: f64 = 0.01;

#[derive(Clone, Serialize)]
pub struct Trust {
    /// The params whose values no fitted run reached.
    pub outside_range: Vec<String>,
    /// Where a new run's time should fall, 95 times in 100. Absent if that is over a factor of 10 either way.
    pub time_low_s: Option<f64>,
    pub time_high_s: Option<f64>,
    pub unpinned: Vec<String>,
}

impl Fit {
    /// Each param that is outside the fitted range, with a sentence that says so.
    fn outside(&self, study: &Study, prediction: &Prediction) -> Vec<(String, String)> {
        let own = study
            .program
            .params
            .iter()
            .zip(&prediction.params)
            .filter(|(param, _)| param.name != "p" && study.program.name == self.program);
        let params = own.filter_map(|(param, value)| match param.kind {
            ValueKind::Number(dimension) => Some((&*param.name, (*value)?, dimension)),
            _ => None,
        });
        let settings = study.assignments.iter().filter(|set| set.machine_path().is_some()).filter_map(|set| {
            let (value, dimension) = units::parse_any(set.source()?.text().split_once('=')?.1)?;
            Some((set.name(), value, dimension))
        });
        let outside = |(name, value, dimension): (&str, f64, Dimension)| {
            let &[least, most] = self.range.get(name)?;
            let show = |value| units::show(value, dimension, 6);
            let range = if least == most {
                format!("only {}", show(most))
            } else {
                format!("{} to {}", show(least), show(most))
            };
            let is_outside = value < least - 1e-9 * least.abs() || value > most + 1e-9 * most.abs();
            is_outside.then(|| (name.to_string(), format!("`{name}` is {}, and the runs had {range}", show(value))))
        };
        std::iter::once(("p", prediction.ranks.into(), Dimension::NONE))
            .chain(params)
            .chain(settings)
            .filter_map(outside)
            .collect()
    }

    pub fn range_warning(&self, study: &Study, prediction: &Prediction) -> Option<Diagnostic> {
        let sentences: Vec<String> =
            self.outside(study, prediction).into_iter().map(|(_, sentence)| sentence).collect();
        let message = format!("this is outside the fitted range: {}", sentences.join("; "));
        (!sentences.is_empty()).then(|| Diagnostic::warning(Code::Value, message))
    }

    /// It analyzes the model again for each fitted value.
    pub fn trust(&self, model: &Model, (study, prediction): (&Study, &Prediction), limits: Limits) -> Trust {
        let uncertainty = Uncertainty::from(&self.uncertainty);
        let time_with = |values: &[_]| Some(trial::analyze(model, &study.origin, values, limits).ok()?.prediction.time);
        // The prediction itself may be under a frequency plan.
        let written = if prediction.switch_time.is_some() { time_with(&[]) } else { Some(prediction.time) };
        let slope = |value: &super::stored::Value| {
            // A value that the command line replaces is taken as known.
            if !model.settings.contains(&(FIT_ORIGIN, format!("{}={}", value.name, value.expression))) {
                return Some(0.0);
            }
            [STEP, -STEP].into_iter().find_map(|step| {
                let moved = [(value.name.clone(), format!("({}) * {}", value.expression, step.exp()))];
                Some((time_with(&moved)? / written?).ln() / step)
            })
        };
        let slopes: Option<Vec<f64>> = self.values.iter().map(slope).collect();
        let factor = slopes.filter(|_| prediction.time > 0.0).and_then(|slopes| uncertainty.prediction_factor(&slopes));
        let unpinned = self.values.iter().enumerate().filter(|(at, _)| !uncertainty.is_pinned(*at));
        Trust {
            outside_range: self.outside(study, prediction).into_iter().map(|(name, _)| name).collect(),
            time_low_s: factor.map(|factor| prediction.time / factor),
            time_high_s: factor.map(|factor| prediction.time * factor),
            unpinned: unpinned.map(|(_, value)| value.name.clone()).collect(),
        }
    }
}

impl Trust {
    pub fn interval(&self) -> String {
        self.time_low_s
            .zip(self.time_high_s)
            .map_or("unbounded".into(), |(low, high)| format!("{} to {}", time(low), time(high)))
    }

    pub fn sentences(&self) -> Vec<String> {
        let list = |names: &[String]| Some(name_list(names.iter().map(String::as_str))).filter(|list| !list.is_empty());
        let interval = match self.time_low_s {
            Some(_) => format!("From the fit, a run should take {}, 95 times in 100.", self.interval()),
            None => "The fit cannot bound this time to within a factor of 10.".to_string(),
        };
        let outside = list(&self.outside_range).map(|names| {
            format!("This is outside the fitted range of {names}, so the model may lack a cost that matters here.")
        });
        let unpinned = list(&self.unpinned).map(|names| format!("The runs did not pin down {names}."));
        std::iter::once(interval).chain(outside).chain(unpinned).collect()
    }
}
