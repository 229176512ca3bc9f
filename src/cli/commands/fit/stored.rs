//! What a fit file keeps.

use std::collections::BTreeMap;

use superstep_calibration::fitting::Solution;
use superstep_core::{SetBy, units};
use superstep_formats::fit::{Fit, Value, Witness};

use super::free::Free;
use super::runs::Run;
use super::trial::Start;
use crate::{Machine, Model};

/// The smallest run comes first.
pub(super) fn new(
    (model, machine): (&Model, &Machine),
    free: &[Free],
    (runs, starts): (&[Run], &[Start]),
    solution: &Solution,
    witness_time_s: f64,
) -> Fit {
    let study = &starts[0].study;
    let is_free = |name: &str| free.iter().any(|free| free.name == name);
    let mut range: BTreeMap<String, [f64; 2]> = BTreeMap::new();
    for (run, Start { study, prediction }) in runs.iter().zip(starts) {
        let settings = run.point.iter().filter(|(name, _)| name.starts_with("machine."));
        let settings = settings.filter_map(|(name, value)| Some((name.as_str(), units::parse_any(value)?.0)));
        let params = study
            .program
            .params
            .iter()
            .zip(&prediction.params)
            .filter_map(|(param, value)| Some((&*param.name, (*value)?)));
        for (name, value) in params
            .chain(settings)
            .chain([("p", prediction.ranks.into())])
            .filter(|(name, value)| !is_free(name) && value.is_finite())
        {
            let [least, most] = range.entry(name.to_string()).or_insert([value; 2]);
            (*least, *most) = (least.min(value), most.max(value));
        }
    }
    let value = |(free, &value): (&Free, &f64)| Value { name: free.name.clone(), expression: free.show(value, 9) };
    Fit {
        format: Fit::FORMAT.name.to_string(),
        version: Fit::FORMAT.version,
        program: study.program.name.clone(),
        machine: study.machine.name.clone(),
        machine_choice: machine.choice.clone(),
        cost_model: model.options.model.map(Into::into),
        settings: model
            .settings
            .iter()
            .filter(|setting| {
                setting.set_by == SetBy::Caller
                    && !is_free(setting.name())
                    && !runs.iter().all(|run| run.gives(setting.name()))
            })
            .map(|setting| setting.text.clone())
            .collect(),
        values: free.iter().zip(&solution.values).map(value).collect(),
        range,
        witness: Witness {
            point: runs[0]
                .point
                .iter()
                .cloned()
                .chain([("p".to_string(), starts[0].prediction.ranks.to_string())])
                .collect(),
            seed: model.options.seed,
            time_s: witness_time_s,
        },
        uncertainty: (&solution.uncertainty).into(),
    }
}
