//! What is to blame for a change in a run's costs.

use superstep_core::graph::Metric;
use superstep_formats::baseline::{Costs, Entry};

use super::limit::ROUNDING;

/// Which of a prediction's inputs differ.
pub fn changed(before: &Entry, after: &Entry) -> Vec<&'static str> {
    let inputs = [
        ("program", before.program_hash != after.program_hash),
        ("machine", before.machine_hash != after.machine_hash),
        ("cost rules", before.cost_rules != after.cost_rules),
    ];
    inputs.into_iter().filter_map(|(input, differs)| differs.then_some(input)).collect()
}

/// The innermost phase that accounts for most of the change.
pub fn phase<'e>(before: &'e Entry, after: &'e Entry, metric: Metric) -> Option<&'e str> {
    let direction = (after.total.of(metric)? - before.total.of(metric)?).signum();
    let time_change = direction * (after.total.time_s - before.total.time_s);
    if matches!(metric, Metric::Time | Metric::Energy) && time_change > ROUNDING * before.total.time_s {
        // A phase that is slower on one rank shows mostly as waiting in the next, which is not to blame.
        let own_time = |costs: &Costs| direction * (costs.time_s - costs.waiting_s);
        let noise = 1e-8 * time_change + 1e-13 * before.total.time_s;
        if let Some(phase) = innermost(before, after, own_time, noise) {
            return Some(phase);
        }
    }
    innermost(before, after, |costs| direction * costs.of(metric).unwrap_or(0.0), 0.0)
}

/// Starts at the outer phase whose figure grew most, and goes inwards for as long as one phase has over half of that.
fn innermost<'e>(before: &'e Entry, after: &'e Entry, figure: impl Fn(&Costs) -> f64, noise: f64) -> Option<&'e str> {
    let growth = |name: &str| {
        let [was, is] = [before, after].map(|entry| entry.phases.get(name).map_or(0.0, &figure));
        is - was
    };
    let worst_in = |outer: Option<&str>| {
        let names = before.phases.keys().chain(after.phases.keys());
        let inside = names.filter(|name| name.rsplit_once('/').map(|(outer, _)| outer) == outer);
        inside.map(|name| (name.as_str(), growth(name))).max_by(|a, b| a.1.total_cmp(&b.1))
    };
    let outermost = worst_in(None).filter(|&(_, growth)| growth > noise);
    std::iter::successors(outermost, |&(outer, all)| worst_in(Some(outer)).filter(|&(_, own)| own > 0.5 * all))
        .last()
        .map(|(name, _)| name)
}
