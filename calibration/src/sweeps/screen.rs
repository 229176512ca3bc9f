//! Watts that cannot be true.

use std::collections::BTreeMap;

use superstep_core::units::{self, Dimension};

use super::{Line, Metered, by_clock, medians, thinned};
use crate::fitting::median;

/// Counters advance about once a millisecond, so a run under this may be given the energy of many like it.
const BRIEF: f64 = 0.1;
/// More than one processor or GPU draws, and no meter of anything larger resolves a brief run.
pub const MOST_IF_BRIEF: f64 = 1500.0;
/// More than any node draws, and than any job.
const MOST_OF_NODE: f64 = 1e5;
const MOST_OF_JOB: f64 = 1e8;
/// Less than any processor draws.
const LEAST: f64 = 1e-3;
/// How far a program's watts may be from what its other runs imply.
const BESIDE_OWN: f64 = 2.0;
/// How far from those of other runs on such a node they may be. One core and all of them differ by a factor of 4.
pub const BESIDE_OTHERS: f64 = 5.0;
const BESIDE_OTHERS_IF_BRIEF: f64 = 3.0;
/// Each run is compared with at most so many.
const WITNESSES: usize = 64;
/// Repeats whose energies differ more than this are worth a warning.
const SCATTER: f64 = 1.25;

/// The place of a run whose watts are false, and why they must be.
pub type Doubt = (usize, String);

impl Metered {
    /// Whether it is too short for a meter to be trusted.
    pub fn is_brief(&self) -> bool {
        self.seconds < BRIEF
    }
}

fn show(watts: f64) -> String {
    units::show(watts, Dimension::POWER, 3)
}

fn doubt(at: usize, run: &Metered, watts: f64, why: &str) -> Doubt {
    let time = units::show(run.seconds, Dimension::TIME, 3);
    (at, format!("this energy is left out: {} for {time} cannot be true, {why}", show(watts)))
}

/// Why these watts are false whatever the other runs show. `usual` are those of the machine.
fn beyond_reason(run: &Metered, watts: f64, most: f64, usual: Option<f64>) -> Option<String> {
    let most_if_brief = usual.map_or(MOST_IF_BRIEF, |usual| BESIDE_OTHERS_IF_BRIEF * usual);
    match watts {
        _ if watts < LEAST => Some("so the meter gave no reading, or its counter wrapped".into()),
        _ if watts > most => Some("being more than any such computer draws".into()),
        _ if watts > most_if_brief && run.is_brief() => Some("and the run is too short for a meter".into()),
        _ => None,
    }
}

/// Takes the false watts out of one program's runs. They are a node's if `is_per_node`, and else those of any number
/// of nodes. `busy` is a node's usual draw.
pub fn false_watts(runs: &mut [Metered], is_per_node: bool, busy: Option<&Line>) -> Vec<Doubt> {
    let most = if is_per_node { MOST_OF_NODE } else { MOST_OF_JOB };
    let mut doubts = take(runs, |run, watts| beyond_reason(run, watts, most, busy.map(|busy| busy.at(run.hertz))));

    let mut metered: Vec<(f64, f64)> = runs.iter().filter_map(|run| Some((run.hertz, run.watts?))).collect();
    metered.sort_by(|a, b| a.0.total_cmp(&b.0));
    let witnesses = thinned(&metered, WITNESSES);
    let against = |own: (f64, f64)| witnesses.iter().copied().filter(move |&other| conflict(own, other, busy));
    // Of two that conflict, the one with more against it is false, or else the one further from the machine's watts.
    let suspicion = |own: (f64, f64)| {
        (against(own).count(), busy.filter(|_| is_per_node).map(|busy| (own.1 / busy.at(own.0)).ln().abs()))
    };
    doubts.extend(take(runs, |run, watts| {
        let own = suspicion((run.hertz, watts));
        let (hertz, other) = against((run.hertz, watts)).find(|&other| suspicion(other) <= own)?;
        Some(format!("beside {} at {}", show(other), units::show(hertz, Dimension::FREQUENCY, 4)))
    }));
    doubts
}

/// The same for several programs on one node, each of which is also compared with the others.
pub fn false_watts_among(programs: &mut [Vec<Metered>]) -> Vec<Vec<Doubt>> {
    let mut doubts: Vec<Vec<Doubt>> = programs.iter_mut().map(|runs| false_watts(runs, true, None)).collect();
    let mut levels: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    for run in programs.iter().flat_map(|runs| medians(runs)) {
        levels.entry(run.hertz.to_bits()).or_default().extend(run.watts);
    }
    let known = levels.into_iter().filter(|(_, watts)| watts.len() > 2);
    let usual: BTreeMap<u64, f64> = known.filter_map(|(clock, watts)| Some((clock, median(watts)?))).collect();
    for (runs, doubts) in programs.iter_mut().zip(&mut doubts) {
        doubts.extend(take(runs, |run, watts| {
            let &usual = usual.get(&run.hertz.to_bits())?;
            let most = usual * if run.is_brief() { BESIDE_OTHERS_IF_BRIEF } else { BESIDE_OTHERS };
            (watts > most).then(|| format!("where the median program draws {}", show(usual)))
        }));
    }
    doubts
}

/// Removes the watts that `why` has a reason against.
fn take(runs: &mut [Metered], why: impl Fn(&Metered, f64) -> Option<String>) -> Vec<Doubt> {
    let judge = |(at, run): (usize, &mut Metered)| {
        let found = doubt(at, run, run.watts?, &why(run, run.watts?)?);
        run.watts = None;
        Some(found)
    };
    runs.iter_mut().enumerate().filter_map(judge).collect()
}

/// Watts do not fall as the clock rises, and grow about as the machine's do, or at most with its square.
fn conflict(a: (f64, f64), b: (f64, f64), busy: Option<&Line>) -> bool {
    let (low, high) = if a.0 <= b.0 { (a, b) } else { (b, a) };
    let covers = |busy: &&Line| matches!(busy.points(), [first, .., last] if first.0 <= low.0 && high.0 <= last.0);
    let most = busy.filter(covers).map_or((high.0 / low.0).powi(2), |busy| busy.at(high.0) / busy.at(low.0));
    !(1.0 / BESIDE_OWN..=BESIDE_OWN * most.max(1.0)).contains(&(high.1 / low.1))
}

/// A remark on the repeats whose energies differ most, if that is by more than a choice of clock saves.
pub fn disagreement(runs: &[Metered]) -> Option<String> {
    let range = |same: Vec<Metered>| {
        let joules = || same.iter().filter_map(|run| Some(run.watts? * run.seconds));
        Some((same[0].hertz, joules().reduce(f64::max)? / joules().reduce(f64::min)?))
    };
    let (hertz, times) = by_clock(runs).into_iter().filter_map(range).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let clock = units::show(hertz, Dimension::FREQUENCY, 4);
    (times > SCATTER).then(|| format!("the energies of like runs at {clock} differ {times:.1} times"))
}
