//! The parts of JSON reports that several commands share. The keys are a contract.

use serde::Serialize;
use superstep_analyzer::fitting::Errors;
use superstep_analyzer::{Prediction, Spread, advice};

use super::page::percent;
use crate::study::Study;

/// The version of the JSON. Keys may be added under it, but never removed or changed.
pub const SCHEMA: u32 = 1;

/// What ran where.
#[derive(Serialize)]
pub struct Heading<'a> {
    schema: u32,
    program: &'a str,
    machine: &'a str,
    model: &'static str,
    ranks: u32,
    nodes: u32,
}

impl<'a> Heading<'a> {
    pub fn new(study: &'a Study, prediction: &Prediction) -> Heading<'a> {
        let (program, machine, model) = (&study.program.name, &study.machine.name, prediction.model.name());
        Heading { schema: SCHEMA, program, machine, model, ranks: prediction.ranks, nodes: prediction.nodes }
    }
}

#[derive(Serialize)]
pub struct Cost {
    pub time_s: f64,
    pub energy_j: Option<f64>,
}

impl From<advice::Cost> for Cost {
    fn from(cost: advice::Cost) -> Cost {
        Cost { time_s: cost.time, energy_j: cost.energy }
    }
}

/// How far predictions are from measurements, as shares.
#[derive(Clone, Copy, Serialize)]
pub struct Accuracy {
    pub count: usize,
    pub median_error: f64,
    pub worst_error: f64,
}

impl From<Errors> for Accuracy {
    fn from(Errors { count, median, worst }: Errors) -> Accuracy {
        Accuracy { count, median_error: median, worst_error: worst }
    }
}

impl std::fmt::Display for Accuracy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.count {
            1 => write!(f, "an error of {}", percent(self.worst_error)),
            _ => write!(
                f,
                "a median error of {}, and at worst {}",
                percent(self.median_error),
                percent(self.worst_error)
            ),
        }
    }
}

#[derive(Serialize)]
pub struct Percentiles {
    mean: f64,
    p5: f64,
    median: f64,
    p95: f64,
}

impl From<Spread> for Percentiles {
    fn from(Spread { mean, p5, median, p95 }: Spread) -> Percentiles {
        Percentiles { mean, p5, median, p95 }
    }
}
