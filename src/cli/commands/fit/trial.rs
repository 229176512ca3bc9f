//! The model at each measured point, with values to try.

use std::cell::Cell;

use superstep_analyzer::{Limits, Prediction};
use superstep_calibration::fitting::{Prior, Problem, Solution};
use superstep_core::{Code, Diagnostic};

use super::free::Free;
use super::runs::{Measurement, Quantity, Run};
use crate::cli::diagnostics;
use crate::cli::progress::Progress;
use crate::parallel;
use crate::study::Study;
use crate::{Error, Machine, Model};

/// Just enough to leave a constant where it is when no measurement depends on it.
const PULL: f64 = 3e-4;
/// About what repeats of a run differ by on a shared machine.
const SOFTNESS: f64 = 0.1;

pub struct Trial<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub progress: &'a Progress,
}

/// A run's model as it is written.
pub struct Start {
    pub study: Study,
    pub prediction: Prediction,
}

/// The model with these values in place of any given before.
pub fn analyze(model: &Model, machine: &Machine, values: &[(String, String)], limits: Limits) -> Result<Start, Error> {
    let (study, prediction) = Study::at_run(model, machine, values.iter().cloned(), limits)?;
    Ok(Start { study, prediction })
}

/// What the prediction has for a measurement, or what it lacks.
fn predicted(prediction: &Prediction, taken: &Measurement) -> Result<f64, Diagnostic> {
    let (mut time, mut energy) = (prediction.time, prediction.energy);
    if let Some(name) = &taken.phase {
        let all = &prediction.rows;
        let is_inside_its_like =
            |parent| std::iter::successors(parent, |&at: &usize| all[at].parent).any(|at| all[at].name == *name);
        let rows: Vec<_> = all.iter().filter(|row| row.name == *name && !is_inside_its_like(row.parent)).collect();
        if rows.is_empty() {
            let error =
                Diagnostic::error(Code::Name, format!("the model has no phase or superstep `{name}` in this run"));
            return Err(error.suggest(name, all.iter().map(|row| row.name.as_str())));
        }
        (time, energy) = (rows.iter().map(|row| row.time()).sum(), rows.iter().map(|row| row.energy).sum());
    }
    let value = match taken.quantity {
        Quantity::Time => Some(time),
        Quantity::Energy => energy,
        Quantity::NodeEnergy => energy.map(|joules| joules / f64::from(prediction.nodes)),
    };
    value.ok_or_else(|| {
        let error = Diagnostic::error(Code::Machine, "there is an energy to fit, and the machine has no power levels");
        error.help("add `frequency 2.4 GHz { busy = 400 W; idle = 100 W; }` and free its powers, or remove the column")
    })
}

fn assignments(free: &[Free], values: &[f64]) -> Vec<(String, String)> {
    free.iter().zip(values).map(|(free, &value)| (free.name.clone(), free.show(value, 15))).collect()
}

fn at_run(run: &Run, mut error: Error) -> Error {
    error.diagnostics.iter_mut().for_each(|found| found.message = format!("{}: {}", run.place, found.message));
    error
}

impl Trial<'_> {
    fn each<R: Send>(
        &self,
        runs: &[Run],
        values: &[(String, String)],
        keep: impl Fn(&Run, Start) -> Result<R, Error> + Sync,
    ) -> Result<Vec<R>, Error> {
        let (model, machine) = (self.model, self.machine);
        let one = |run: &Run, limits: Limits<'_>| {
            let found =
                analyze(model, machine, &[&run.point, values].concat(), limits).and_then(|start| keep(run, start));
            found.map_err(|error| at_run(run, error))
        };
        parallel::map(runs, model.limits, &crate::Monitor::default(), one).into_iter().collect()
    }

    /// Analyzes each run as written, drops what was recorded of functions that cost nothing, and puts the largest last.
    pub fn survey(&self, runs: &mut Vec<Run>) -> Result<Vec<Start>, Error> {
        let starts = self.each(runs, &[], |_, start| Ok(start))?;
        let mut dropped = std::collections::BTreeSet::new();
        for (run, start) in runs.iter_mut().zip(&starts) {
            run.measurements.retain(|taken| {
                let is_kept = !taken.is_optional || predicted(&start.prediction, taken).is_ok_and(|value| value > 0.0);
                let what = if taken.quantity == Quantity::Time {
                    format!("`{}`", taken.phase.as_deref().unwrap_or_default())
                } else {
                    "energy".into()
                };
                dropped.extend((!is_kept).then_some(what));
                is_kept
            });
        }
        dropped.iter().for_each(|what| {
            diagnostics::note(&format!("the recorded {what} is left out where the model has no cost for it"))
        });
        let mut both: Vec<(Run, Start)> = runs.drain(..).zip(starts).collect();
        let size = |(_, start): &(Run, Start)| (start.prediction.ranks, start.prediction.time.to_bits());
        both.sort_by_key(size);
        let starts;
        (*runs, starts) = both.into_iter().unzip();
        Ok(starts)
    }

    pub fn time(&self, free: &[Free], values: &[f64], run: &Run) -> Result<f64, Error> {
        Ok(self.each(std::slice::from_ref(run), &assignments(free, values), |_, start| Ok(start.prediction.time))?[0])
    }

    /// `ln(predicted / measured)` for each measurement.
    pub fn errors(&self, free: &[Free], values: &[f64], runs: &[Run]) -> Result<Vec<f64>, Error> {
        let errors = self.each(runs, &assignments(free, values), |run, start| {
            let error = |taken: &Measurement| match predicted(&start.prediction, taken)? {
                0.0 => Err(Diagnostic::error(Code::Value, "the model gives this measurement no cost at all")),
                value => Ok(value.ln() - taken.value.ln()),
            };
            run.measurements.iter().map(error).collect::<Result<Vec<f64>, _>>().map_err(Error::unplaced)
        });
        Ok(errors?.concat())
    }

    pub fn solve(&self, free: &[Free], runs: &[Run]) -> Result<Solution, Error> {
        let starts: Vec<f64> = free.iter().map(|free| free.start).collect();
        self.errors(free, &starts, runs)?;
        for (at, constant) in free.iter().enumerate() {
            let nudged = |by: f64| {
                self.errors(free, &[&starts[..at], &[starts[at] * by], &starts[at + 1..]].concat(), &runs[..1])
            };
            nudged(1.0001).or_else(|_| nudged(0.9999)).map_err(|mut error| {
                let help = format!("`{}` cannot be fitted, since a fit tries values that are not whole", constant.name);
                error.diagnostics.iter_mut().for_each(|found| found.help = Some(help.clone()));
                error
            })?;
        }
        let tries = Cell::new(0.0);
        let errors = |values: &[f64]| {
            // Nobody knows how many tries it will take.
            self.progress.report(tries.replace(tries.get() + 1.0) / (tries.get() + 30.0 * free.len() as f64));
            self.errors(free, values, runs).ok()
        };
        let priors: Vec<Prior> = starts.iter().map(|&centre| Prior::start(centre, PULL)).collect();
        let solution = Problem { priors: &priors, errors: &errors, softness: SOFTNESS }.solve_widely();
        solution.ok_or_else(|| {
            Error::unplaced(Diagnostic::error(Code::Value, "the fit found no values at which the model has a cost"))
        })
    }
}
