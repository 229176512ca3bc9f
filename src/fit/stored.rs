//! What a fit keeps for later use.

use std::collections::BTreeMap;

use superstep_calibration::fitting::Solution;
use superstep_core::SetBy;
use superstep_core::quantity;
use superstep_formats::fit::{Fit, RANKS_PER_NODE, Run, Value, Witness};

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
    let mut of_runs = common_settings(runs);
    let mut range = range(runs, starts);
    let mut point = BTreeMap::from_iter(runs[0].point.clone());
    point.insert("p".to_string(), starts[0].prediction.ranks.to_string());
    if runs.iter().any(|run| run.gives(RANKS_PER_NODE)) {
        let Filling { least, most, kept } = Filling::of(starts);
        of_runs.insert(RANKS_PER_NODE.to_string(), kept.to_string());
        range.insert(RANKS_PER_NODE.to_string(), [least, most].map(f64::from));
        point.insert(RANKS_PER_NODE.to_string(), starts[0].prediction.ranks_per_node.to_string());
    }
    let holds_again = |setting: &&Setting| {
        let name = setting.name();
        let is_replaced = is_free(name) || of_runs.contains_key(name) || runs.iter().all(|run| run.gives(name));
        setting.set_by == SetBy::Caller && !is_replaced
    };
    let given = study.model.settings.iter().filter(holds_again).map(|setting| setting.text.clone());
    let value = |(free, &value): (&Free, &f64)| Value { name: free.name.clone(), expression: free.show(value, 9) };
    range.retain(|name, _| !is_free(name));
    Fit {
        format: Fit::FORMAT.name.to_string(),
        version: Fit::FORMAT.version,
        program: study.program.name.clone(),
        machine: study.machine.name.clone(),
        machine_choice: study.origin.choice.clone(),
        cost_model: study.model.options.model.map(Into::into),
        settings: given.chain(of_runs.iter().map(|(name, value)| format!("{name}={value}"))).collect(),
        values: free.iter().zip(&solution.values).map(value).collect(),
        range,
        witness: Witness { point, seed: study.model.options.seed, time_s: witness_time },
        uncertainty: (&solution.uncertainty).into(),
    }
}

/// The machine's settings that every run gives, and gives alike.
fn common_settings(runs: &[Run]) -> BTreeMap<String, String> {
    let is_common = |given: &&(String, String)| runs.iter().all(|run| run.point.contains(given));
    runs[0].point.iter().filter(|(name, _)| name.starts_with("machine.")).filter(is_common).cloned().collect()
}

/// The ranks on a node, over the runs.
struct Filling {
    least: u32,
    most: u32,
    /// Those of the largest run, which larger ones are likeliest to follow.
    kept: u32,
}

impl Filling {
    fn of(starts: &[Start]) -> Filling {
        let runs = || starts.iter().map(|start| &start.prediction);
        let kept = runs().max_by_key(|run| (run.ranks, run.nodes)).map_or(1, |run| run.ranks_per_node);
        let all = || runs().map(|run| run.ranks_per_node);
        Filling { least: all().fold(kept, u32::min), most: all().fold(kept, u32::max), kept }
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
