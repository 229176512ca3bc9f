//! The files that the feature `measure` writes: one for each process, with a row for each function, rank and arguments.

use std::collections::{BTreeMap, BTreeSet};

use superstep_calibration::fitting::median;
use superstep_core::sheet::{Sheet, Wanted};
use superstep_core::units::{Dimension, show};
use superstep_core::{Code, Diagnostic};

use super::columns::Columns;
use super::run::{Measurement, Point, Quantity, Runs};

pub fn is_recording(sheet: &Sheet<'_>) -> bool {
    ["function", "rank", "calls"].iter().all(|name| sheet.headings().iter().any(|heading| heading == name))
}

/// RAPL's counters advance about once a millisecond, so a shorter call than this reads a tenth too much or too little.
/// In a sum, those errors grow as the root of the number of calls.
const LEAST_SECONDS: f64 = 0.01;
/// No two processor packages draw this much, and no node of eight draws four times as much.
const MOST_WATTS: f64 = superstep_calibration::sweeps::MOST_IF_BRIEF;

/// What the rows of one function and rank add up to.
struct Sums {
    line: usize,
    calls: f64,
    seconds: Option<f64>,
    joules: Option<f64>,
}

impl Sums {
    fn watts(&self) -> Option<f64> {
        Some(self.joules? / self.seconds?)
    }

    /// Why its joules cannot be trusted, given the watts of the whole program if this is a part of it.
    fn doubt(&self, whole_watts: Option<f64>) -> Option<String> {
        let (watts, seconds) = (self.watts().filter(|&watts| watts > 0.0)?, self.seconds?);
        let most = whole_watts.map_or(f64::INFINITY, |whole| 2.0 * whole).clamp(MOST_WATTS, 4.0 * MOST_WATTS);
        let cause = match watts > most {
            true => "which cannot be true",
            false if seconds < LEAST_SECONDS * self.calls.sqrt() => "which is too brief for RAPL",
            false => return None,
        };
        let (watts, seconds) = (show(watts, Dimension::POWER, 3), show(seconds, Dimension::TIME, 3));
        Some(format!("it read {watts} over {seconds}, {cause}"))
    }
}

/// What was measured where, as a run has it.
type Key = (Point, Option<String>, Quantity);

/// For each, its first place and, by rank, each process's figure for one run.
#[derive(Default)]
pub struct Recorded {
    figures: BTreeMap<Key, (String, BTreeMap<u64, Vec<f64>>)>,
    /// The functions whose energy has drawn a warning.
    doubted: BTreeSet<String>,
}

impl Recorded {
    pub fn read(&mut self, columns: &mut Columns<'_>) -> Result<(), Diagnostic> {
        let points = columns.points()?;
        let lines = columns.sheet.lines();
        let functions = columns.sheet.texts(&|heading| heading == "function")?.unwrap_or_default();
        let mut column = |name, dimension| {
            let found = columns.numbers(Wanted { names: &[name], dimension })?;
            Ok::<_, Diagnostic>(found.map_or_else(|| vec![None; lines.len()], |column| column.values))
        };
        let ranks = column("rank", Dimension::NONE)?;
        let calls = column("calls", Dimension::NONE)?;
        let seconds = column("time", Dimension::TIME)?;
        let joules = column("energy", Dimension::ENERGY)?;

        let rank = |row: usize| ranks[row].unwrap_or(0.0) as u64;
        let point = |row: usize| points[row].iter().filter(|(_, value)| !value.is_empty()).cloned().collect::<Point>();
        let wholes: Vec<usize> = (0..lines.len()).filter(|&row| functions[row] == columns.program.name).collect();
        // A phase's row has its own arguments, and not the program's.
        let is_one_point = wholes.iter().all(|&row| point(row) == point(wholes[0]));
        if !is_one_point {
            let message = format!(
                "{}: its phases are left out, since the program ran with several sets of arguments",
                columns.file
            );
            columns
                .warnings
                .push(Diagnostic::warning(Code::File, message).help("run each size in a process of its own"));
        }

        let mut sums: BTreeMap<(Point, Option<String>, u64), Sums> = BTreeMap::new();
        for row in 0..lines.len() {
            let (point, phase) = match wholes.first() {
                _ if functions[row] == columns.program.name => (point(row), None),
                Some(&whole) if is_one_point => (point(whole), Some(functions[row].clone())),
                _ => continue,
            };
            let none = Sums { line: lines[row], calls: 0.0, seconds: Some(0.0), joules: Some(0.0) };
            let sum = sums.entry((point, phase, rank(row))).or_insert(none);
            // With one cell empty, a part would pass for the whole.
            let add = |sum: Option<f64>, cell: Option<f64>| Some(sum? + cell?);
            sum.calls += calls[row].unwrap_or(0.0);
            (sum.seconds, sum.joules) = (add(sum.seconds, seconds[row]), add(sum.joules, joules[row]));
        }
        for ((point, phase, rank), sum) in &sums {
            let Some(whole) = sums.get(&(point.clone(), None, *rank)).filter(|whole| whole.calls > 0.0) else {
                continue;
            };
            let place = format!("{}:{}", columns.file, sum.line);
            let doubt = sum.doubt(whole.watts().filter(|_| phase.is_some()));
            let function = phase.as_ref().unwrap_or(&columns.program.name);
            if let Some(doubt) = &doubt
                && self.doubted.insert(function.clone())
            {
                let message = format!("{place}: the energy of `{function}` is left out: {doubt}");
                columns.warnings.push(Diagnostic::warning(Code::Value, message));
            }
            let figures =
                [(Quantity::Time, sum.seconds), (Quantity::NodeEnergy, sum.joules.filter(|_| doubt.is_none()))];
            for (quantity, value) in figures.into_iter().filter_map(|(quantity, value)| Some((quantity, value?))) {
                let key = (point.clone(), phase.clone(), quantity);
                let (_, by_rank) = self.figures.entry(key).or_insert_with(|| (place.clone(), BTreeMap::new()));
                by_rank.entry(*rank).or_default().push(value / whole.calls);
            }
        }
        Ok(())
    }

    /// Nothing says which processes ran together, so each rank's repeats are reduced first.
    pub fn finish(self, runs: &mut Runs) {
        for ((point, phase, quantity), (place, by_rank)) in self.figures {
            let ranks: Vec<f64> = by_rank.into_values().filter_map(median).collect();
            let value = match (&phase, quantity) {
                (None, Quantity::Time) => ranks.iter().copied().fold(0.0, f64::max),
                _ => ranks.iter().sum::<f64>() / ranks.len() as f64,
            };
            if value > 0.0 && value.is_normal() {
                let is_optional = phase.is_some() || quantity != Quantity::Time;
                runs.add(point, place, Measurement { phase, quantity, value, is_optional });
            }
        }
    }
}
