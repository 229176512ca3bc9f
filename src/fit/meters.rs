//! What the runs' clocks and energies must satisfy before they are fitted, and what the energies show afterwards.

use std::collections::BTreeMap;

use superstep_calibration::fitting::{Solution, median};
use superstep_calibration::sweeps::{self, Delivery, Line, Metered};
use superstep_core::{Code, Diagnostic, quantity};
use superstep_formats::fit::{FREQUENCY, Measurement, Quantity, Run};

use super::trial::Start;
use crate::study::Study;
use crate::wording::percent;

/// Energies that are further off than this, where the times are not, show wrong watts.
const WRONG_WATTS: f64 = 0.1;

fn clock_of(run: &Run) -> Option<f64> {
    let (_, value) = run.point.iter().find(|(name, _)| name == FREQUENCY)?;
    Some(quantity::parse_any(value)?.0)
}

/// One clock for all the runs says nothing of the others, so a machine that lacks it can do without.
pub fn drop_lone_clock(runs: &mut [Run], study: &Study, warnings: &mut Vec<Diagnostic>) {
    let Some(hertz) = runs.first().and_then(clock_of) else { return };
    if let Some(refusal) = study.clock_refusal(hertz).filter(|_| runs.iter().all(|run| clock_of(run) == Some(hertz))) {
        let message = format!("the runs are taken to be at the highest level, since {}", refusal.message);
        warnings.push(Diagnostic::warning(Code::Unused, message));
        runs.iter_mut().for_each(|run| run.point.retain(|(name, _)| name != FREQUENCY));
    }
}

/// Each energy of a run with the time that was read just before it, in one node's watts, and its place.
fn metered<'a>(run: &'a Run, start: &'a Start) -> impl Iterator<Item = (usize, Metered)> + 'a {
    run.measurements.windows(2).enumerate().filter_map(|(at, pair)| {
        let (time, energy) = (&pair[0], &pair[1]);
        let joules = match (time.quantity, energy.quantity) {
            (Quantity::Time, Quantity::Energy) => energy.value / f64::from(start.prediction.nodes),
            (Quantity::Time, Quantity::NodeEnergy) => energy.value,
            _ => return None,
        };
        let metered = Metered::new(clock_of(run).unwrap_or_default(), time.value, Some(joules));
        (time.phase == energy.phase).then_some((at + 1, metered))
    })
}

/// Leaves out the energies that cannot be true.
pub fn screen(runs: &mut [Run], starts: &[Start], warnings: &mut Vec<Diagnostic>) {
    let all = runs.iter().zip(starts).flat_map(|(run, start)| metered(run, start));
    let usual = median(all.filter(|(_, run)| !run.is_brief()).filter_map(|(_, run)| run.watts));
    let usual = Line::through(usual.map(|watts| (0.0, watts)));
    for (run, start) in runs.iter_mut().zip(starts) {
        // Runs of other sizes and phases draw other watts, so each is judged alone.
        for (at, metered) in metered(run, start).collect::<Vec<_>>().into_iter().rev() {
            for (_, text) in sweeps::false_watts(&mut [metered], true, usual.as_ref()) {
                let phase = run.measurements.remove(at).phase.map(|name| format!("`{name}`: ")).unwrap_or_default();
                warnings.push(Diagnostic::warning(Code::File, format!("{}: {phase}{text}", run.place)));
            }
        }
    }
}

/// The warning for runs that differ only in a clock which was plainly not delivered.
pub fn delivery_warning(runs: &[Run], starts: &[Start]) -> Option<Diagnostic> {
    let mut alike: BTreeMap<Vec<_>, Vec<Metered>> = BTreeMap::new();
    for run in runs {
        let Some(hertz) = clock_of(run) else { continue };
        let whole = |quantity| {
            let is_wanted = |taken: &&Measurement| taken.quantity == quantity && taken.phase.is_none();
            median(run.measurements.iter().filter(is_wanted).map(|taken| taken.value))
        };
        let others = run.point.iter().filter(|(name, _)| name != FREQUENCY).collect();
        let metered = whole(Quantity::Time).map(|seconds| Metered::new(hertz, seconds, whole(Quantity::Energy)));
        alike.entry(others).or_default().extend(metered);
    }
    let programs: Vec<Vec<Metered>> = alike.values().map(|runs| sweeps::medians(runs)).collect();
    let hardware = starts.first().filter(|_| !programs.is_empty())?.study.hardware(sweeps::USUAL_KNEE).ok()?;
    let delivery = Delivery::of(&programs, &|hertz| hardware.speed(hertz))?;
    Some(Diagnostic::warning(Code::Value, delivery.to_string()).help("give each level the `speed` that it has"))
}

/// The warning for a fit that follows the times and not the energies.
pub fn watts_warning(runs: &[Run], solution: &Solution) -> Option<Diagnostic> {
    let all = || runs.iter().flat_map(|run| &run.measurements).zip(&solution.errors);
    let error = |of_time: bool| {
        let alike = all().filter(|(taken, _)| (taken.quantity == Quantity::Time) == of_time);
        median(alike.map(|(_, error)| error.exp_m1().abs()))
    };
    let (time, energy) = (error(true)?, error(false)?);
    let message =
        format!("the watts do not follow these runs: the energies have a median error of {}", percent(energy));
    let help =
        "times are not bent to make up for that: free a level's `busy`, or a param that is a statement's `activity`";
    (energy > time + WRONG_WATTS).then(|| Diagnostic::warning(Code::Value, message).help(help))
}
