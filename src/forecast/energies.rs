//! Energies that cannot be true, among runs of several sizes.

use superstep_calibration::fitting::median;
use superstep_calibration::sweeps::{self, BESIDE_OTHERS, Metered};
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};
use superstep_formats::timings::Timing;

/// Further ones are only counted.
const MOST_NAMED: usize = 5;

/// Takes them out, with a warning.
pub fn screen(runs: &mut [Timing], warnings: &mut Vec<Diagnostic>) {
    let node_watts = |run: &Timing| Some(run.joules? / run.seconds / f64::from(run.nodes?));
    let usual = median(runs.iter().filter_map(node_watts).map(f64::ln)).map(f64::exp);
    let beside_others = |run: &Timing| {
        let (own, usual) =
            node_watts(run).zip(usual).filter(|(own, usual)| (own / usual).ln().abs() > BESIDE_OTHERS.ln())?;
        let [own, usual] = [own, usual].map(|watts| units::show(watts, Dimension::POWER, 3));
        Some(format!("this energy is left out: {own} a node cannot be true, where the median run draws {usual}"))
    };
    let mut found = Vec::new();
    for run in runs.iter_mut().filter(|run| run.joules.is_some()) {
        let joules = run.joules.map(|joules| joules / f64::from(run.nodes.unwrap_or(1)));
        let alone = &mut [Metered::new(run.hertz.unwrap_or_default(), run.seconds, joules)];
        let doubt = sweeps::false_watts(alone, run.nodes.is_some(), None).pop().map(|(_, why)| why);
        if let Some(why) = doubt.or_else(|| beside_others(run)) {
            run.joules = None;
            found.push(format!("{}: {why}", run.place()));
        }
    }
    if found.len() > MOST_NAMED {
        let others = found.drain(MOST_NAMED..).count();
        found.push(format!("{others} more such energies are left out"));
    }
    warnings.extend(found.into_iter().map(|message| Diagnostic::warning(Code::File, message)));
}
