//! A model at the ranks and params of a run.

use std::collections::BTreeMap;

use superstep_analyzer::{Prediction, Quota};
use superstep_core::graph::ValueKind;
use superstep_core::units::{Dimension, literal};
use superstep_core::{Code, Diagnostic, SetBy};

use crate::study::Study;
use crate::wording::counted;
use crate::{Error, Machine, Model, Monitor};

pub(super) struct Point {
    model: Model,
    ranks: u32,
    /// The run's params that the model lacks.
    pub unknown: Vec<String>,
    /// Those that the caller has set.
    pub overridden: Vec<String>,
}

impl Point {
    pub fn new(model: &Model, ranks: u32, params: &BTreeMap<String, f64>) -> Result<Point, Error> {
        let declared = model.as_declared(|program, _| program.params.clone())?;
        let is_set = |name: &str| model.settings.iter().any(|setting| setting.name() == name);
        let at_ranks = if is_set("p") { model.clone() } else { model.clone().ranks(ranks) };
        let mut point = Point { model: at_ranks, ranks, unknown: Vec::new(), overridden: Vec::new() };
        for (name, &value) in params.iter().filter(|(name, _)| *name != "p") {
            // A run's values are plain numbers, which stand for SI units.
            let text = match declared.iter().find(|param| param.name == *name).map(|param| &param.kind) {
                None | Some(ValueKind::Text(_)) => {
                    point.unknown.push(name.clone());
                    continue;
                }
                Some(_) if is_set(name) => {
                    point.overridden.push(name.clone());
                    continue;
                }
                Some(ValueKind::Truth) => (value != 0.0).to_string(),
                Some(&ValueKind::Number(Dimension::NONE)) => format!("{value:?}"),
                Some(&ValueKind::Number(dimension)) => format!("{value:?} * {}", literal(1.0, dimension, 17)),
            };
            point.model = point.model.assign(SetBy::Run, name, text);
        }
        Ok(point)
    }

    pub fn predict(&self, machine: &Machine, monitor: &Monitor) -> Result<(Study, Prediction), Error> {
        let study = Study::new(&self.model, machine)?;
        let progress = |done| monitor.report(done);
        let quota = Quota::new(monitor.limits(self.model.limits), &progress);
        let prediction = study.job().predict(&quota).map_err(|error| study.error(*error))?;
        if prediction.ranks != self.ranks {
            let (set, own) = (counted(prediction.ranks, "rank"), self.ranks);
            let error =
                Diagnostic::error(Code::Value, format!("the model is set to {set}, and the recording has {own}"));
            return Err(Error::unplaced(error.help("choose no ranks or nodes, since the recording gives them")));
        }
        Ok((study, prediction))
    }
}
