//! From sweeps of the clock to a machine's levels and its knee.

use std::collections::BTreeMap;

use superstep_core::machine::{Key, Section};
use superstep_core::units::{counted, significant};
use superstep_core::{Code, Diagnostic, limits};

use super::description::{Basis, Description, Entry};
use super::evidence::{Evidence, PowerLevel, Swept};
use super::gather::File;
use crate::sweeps::{self, Delivery, FittedKnee, Metered, USUAL_KNEE};

const SOURCE: &str = "the sweeps' median program";

/// One program on so many nodes and cores, over all the files.
#[derive(Default)]
struct Program {
    name: String,
    cores_per_node: Option<f64>,
    /// The file and the line of each run.
    places: Vec<(usize, usize)>,
}

fn programs(files: &[File]) -> (Vec<Program>, Vec<Vec<Metered>>) {
    let mut all: BTreeMap<_, (Program, Vec<Metered>)> = BTreeMap::new();
    for (at, file) in files.iter().enumerate() {
        for sweep in &file.contents.sweeps {
            let key = (sweep.program.to_lowercase(), sweep.nodes.to_bits(), sweep.cores.map(f64::to_bits));
            let (program, runs) = all.entry(key).or_default();
            program.name.clone_from(&sweep.program);
            program.cores_per_node = sweep.cores.map(|cores| cores / sweep.nodes);
            program.places.extend(sweep.lines.iter().map(|&line| (at, line)));
            runs.extend(&sweep.runs);
        }
    }
    all.into_values().unzip()
}

/// Adds the levels that no table of power gives, and the knee.
pub(super) fn gather(files: &mut [File], evidence: &mut Evidence) -> Result<(), Diagnostic> {
    let (programs, mut runs) = programs(files);
    let Some(start) = programs.iter().map(|program| program.places[0]).min() else { return Ok(()) };
    let mut remark = |(file, line): (usize, usize), text: String| files[file].contents.remark(line, text);

    // A level's watts are a full node's. Runs on part of one still show the knee.
    let full = programs.iter().filter_map(|program| program.cores_per_node).fold(0.0, f64::max);
    let is_full = |program: &Program| program.cores_per_node.is_none_or(|cores| cores == full);
    let partial = programs.iter().zip(&mut runs).filter(|(program, _)| !is_full(program));
    partial.flat_map(|(_, runs)| runs).for_each(|run| run.watts = None);
    // A program at one clock shows no change with the clock, and is often another's name, misspelt.
    let is_swept = |runs: &[Metered]| runs.iter().any(|run| run.hertz != runs[0].hertz);
    if runs.iter().any(|runs| is_swept(runs) && runs.iter().any(|run| run.watts.is_some())) {
        for (program, runs) in programs.iter().zip(&mut runs).filter(|(_, runs)| !is_swept(runs)) {
            remark(program.places[0], format!("`{}` is left out, since it ran at only one clock", program.name));
            runs.iter_mut().for_each(|run| run.watts = None);
        }
    }
    for ((program, doubts), runs) in programs.iter().zip(sweeps::false_watts_among(&mut runs)).zip(&runs) {
        let scatter = sweeps::disagreement(runs).map(|text| (0, text));
        for (run, text) in doubts.into_iter().chain(scatter) {
            remark(program.places[run], format!("`{}`: {text}", program.name));
        }
    }
    let runs: Vec<Vec<Metered>> = runs.iter().map(|runs| sweeps::medians(runs)).collect();
    let all = sweeps::busy_watts(&runs);
    let delivery = Delivery::of(&runs, &|hertz| hertz);
    if let Some(delivery) = delivery {
        remark(start, format!("{delivery}; each level's `speed` follows that"));
    }
    let room = limits::LEVELS.saturating_sub(evidence.levels.len()).max(2);
    if all.len() > room {
        remark(start, format!("of {} clocks, an even choice of {room} become levels", all.len()));
    }
    if all.is_empty() && evidence.levels.is_empty() {
        let message = format!("{}: no run has an energy that can be true", files[start.0].source.name());
        return Err(
            Diagnostic::error(Code::File, message).help("give one node's joules, from runs of a second or more")
        );
    }

    let lowest = runs.iter().map(|runs| runs[0].hertz).fold(f64::INFINITY, f64::min);
    let speed = |hertz| delivery.map_or(hertz, |delivery| delivery.delivered(hertz, lowest));
    let stated = std::mem::take(&mut evidence.levels);
    let level = |(hertz, busy)| PowerLevel { hertz, busy: Some(busy), source: SOURCE, ..PowerLevel::default() };
    let others = sweeps::thinned(&all, room).into_iter().map(level);
    evidence.levels = others.filter(|level| stated.iter().all(|own| own.hertz != level.hertz)).collect();
    evidence.levels.extend(&stated);
    if delivery.is_some() && stated.iter().all(|level| level.speed.is_none()) {
        evidence.levels.iter_mut().for_each(|level| level.speed = Some(speed(level.hertz)));
    }
    let programs = runs.iter().filter(|runs| runs.len() > 2).count();
    evidence.swept = Some(Swept { knee: FittedKnee::of(&runs, &speed, USUAL_KNEE), programs });
    Ok(())
}

pub(super) fn describe_knee(evidence: &Evidence, description: &mut Description) {
    let Some(Swept { knee, programs }) = evidence.swept else { return };
    let entry = Entry::fixed(Section::Top, Key::Knee, knee.map_or(USUAL_KNEE, |knee| knee.value));
    description.set(match knee {
        Some(knee) => {
            let (programs, error) = (counted(programs as u64, "sweep"), significant(100.0 * knee.error, 2));
            entry.because(Basis::Measured, format!("{programs}, whose inner times it gives to {error}% on average"))
        }
        None if programs == 0 => entry.because(Basis::Assumed, "a usual figure: no program ran at three clocks"),
        None => entry.because(Basis::Assumed, "a usual figure: no program is held back by both clock and memory"),
    });
}
