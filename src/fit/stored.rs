//! What a fit keeps for later use.

use std::collections::BTreeMap;

use superstep_calibration::fitting::Solution;
use superstep_core::SetBy;
use superstep_core::quantity;
use superstep_formats::fit::{Fit, Run, Value, Witness};

use super::free::Free;
use super::trial::Start;
use crate::model::Setting;
use crate::study::Study;

/// `witness_time` is what the fitted model gives the first run, which is the smallest.
pub fn new(
    study: &Study,
    free: &[Free],
    runs: &[Run],
    starts: &[Start],
    solution: &Solution,
    witness_time: f64,
) -> Fit {
    let is_free = |name: &str| free.iter().any(|free| free.name == name);
    let holds_again = |setting: &&Setting| {
        let name = setting.name();
        setting.set_by == SetBy::Caller && !is_free(name) && !runs.iter().all(|run| run.gives(name))
    };
    let value = |(free, &value): (&Free, &f64)| Value { name: free.name.clone(), expression: free.show(value, 9) };
    let mut range = range(runs, starts);
    range.retain(|name, _| !is_free(name));
    let mut point = BTreeMap::from_iter(runs[0].point.clone());
    point.insert("p".to_string(), starts[0].prediction.ranks.to_string());
    Fit {
        format: Fit::FORMAT.name.to_string(),
        version: Fit::FORMAT.version,
        program: study.program.name.clone(),
        machine: study.machine.name.clone(),
        machine_choice: study.origin.choice.clone(),
        cost_model: study.model.options.model.map(Into::into),
        settings: study.model.settings.iter().filter(holds_again).map(|setting| setting.text.clone()).collect(),
        values: free.iter().zip(&solution.values).map(value).collect(),
        range,
        witness: Witness { point, seed: study.model.options.seed, time_s: witness_time },
        uncertainty: (&solution.uncertainty).into(),
    }
}

/// The least and the most of each param that is a number, and of each setting that the runs give.
fn range(runs: &[Run], starts: &[Start]) -> BTreeMap<String, [f64; 2]> {
    let mut range: BTreeMap<String, [f64; 2]> = BTreeMap::new();
    for (run, Start { study, prediction }) in runs.iter().zip(starts) {
        let params = study.program.params.iter().zip(&prediction.params);
        let params = params.filter_map(|(param, value)| Some((param.name.as_str(), (*value)?)));
        let settings = run.point.iter().filter(|(name, _)| name.starts_with("machine."));
        let settings = settings.filter_map(|(name, value)| Some((name.as_str(), quantity::parse_any(value)?.0)));
        let values = params.chain(settings).chain([("p", prediction.ranks.into())]);
        for (name, value) in values.filter(|(_, value)| value.is_finite()) {
            let [least, most] = range.entry(name.to_string()).or_insert([value; 2]);
            *least = least.min(value);
            *most = most.max(value);
        }
    }
    range
}
