//! What a fit finds. The keys of its JSON are a contract.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use superstep_calibration::fitting::{Errors, Solution};
use superstep_formats::fit::{self as measured, Measurement, Run};

use super::Fit;
use super::free::Free;
use crate::axis::json_value;
use crate::records::SCHEMA;
use crate::{Accuracy, Constant, Message};

/// The fitted constants, and how well the model then follows the runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    schema: u32,
    /// The program's name.
    pub program: String,
    /// The machine's name.
    pub machine: String,
    /// Each free constant, in the order given.
    pub values: Vec<Constant>,
    /// The errors over all the measurements.
    pub fitted: Option<Accuracy>,
    /// The errors of the largest runs, from a fit to the others, if there are enough runs for that.
    pub held_out: Option<Accuracy>,
    /// The least and the most that each param and varied setting had in the runs, in SI units.
    pub range: BTreeMap<String, [f64; 2]>,
    /// Each measurement, with the largest runs last.
    pub residuals: Vec<Residual>,
    /// Whether the predicted energies rest on watts that the machine marks as `illustrative`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub illustrative_watts: bool,
    /// What was left out, guessed or had no effect.
    pub warnings: Vec<Message>,
    /// The fit itself, to save or to give to [`Model::fitted`](crate::Model::fitted).
    #[serde(skip)]
    pub fit: Fit,
}

/// One measurement, and what the fitted model gives for it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Residual {
    /// The run's values in the order of their columns, for people.
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
    pub(crate) run: String,
    /// The expression of each value that the run gives. A number serializes in SI units.
    #[serde(serialize_with = "as_values")]
    pub params: BTreeMap<String, String>,
    /// The phase that was measured, unless it was the whole run.
    pub phase: Option<String>,
    /// What the three figures are of.
    pub quantity: Quantity,
    /// The measurement.
    pub measured: f64,
    /// The prediction from the fit.
    pub predicted: f64,
    /// The prediction from a fit to the smaller runs, if this one was held out of that.
    pub held_out_predicted: Option<f64>,
}

/// What was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Quantity {
    /// A time, in seconds.
    #[serde(rename = "time_s")]
    Time,
    /// An energy, in joules.
    #[serde(rename = "energy_j")]
    Energy,
}

fn as_values<S: Serializer>(params: &BTreeMap<String, String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(params.iter().map(|(name, text)| (name, json_value(text))))
}

impl Report {
    /// `held_out` has the ratio of prediction to measurement for each of the last measurements.
    pub(super) fn new(fit: Fit, free: &[Free], runs: &[Run], solution: &Solution, held_out: &[f64]) -> Report {
        let ratios: Vec<f64> = solution.errors.iter().map(|error| error.exp()).collect();
        let first_held_out = ratios.len() - held_out.len();
        let residual = |(at, (run, taken)): (usize, (&Run, &Measurement))| Residual {
            run: run.name(),
            params: run.point.iter().cloned().collect(),
            phase: taken.phase.clone(),
            quantity: match taken.quantity {
                measured::Quantity::Time => Quantity::Time,
                measured::Quantity::Energy | measured::Quantity::NodeEnergy => Quantity::Energy,
            },
            measured: taken.value,
            predicted: taken.value * ratios[at],
            held_out_predicted: at.checked_sub(first_held_out).map(|at| taken.value * held_out[at]),
        };
        let measurements = runs.iter().flat_map(|run| run.measurements.iter().map(move |taken| (run, taken)));
        let names: Vec<_> = free.iter().map(|free| (free.name.as_str(), free.dimension)).collect();
        Report {
            schema: SCHEMA,
            program: fit.program().to_string(),
            machine: fit.machine().to_string(),
            values: Constant::all(&names, solution),
            fitted: Errors::of(ratios.iter().copied()).map(Accuracy::new),
            held_out: Errors::of(held_out.iter().copied()).map(Accuracy::new),
            range: fit.stored.range.clone(),
            residuals: measurements.enumerate().map(residual).collect(),
            illustrative_watts: false,
            warnings: Vec::new(),
            fit,
        }
    }
}
