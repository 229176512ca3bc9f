//! The files that the feature `measure` writes: one for each process, with a row for each function, rank and arguments.

use std::collections::BTreeMap;

use superstep_calibration::fitting::median;
use superstep_core::sheet::{Sheet, Wanted};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic};

use super::columns::Columns;
use super::run::{Measurement, Point, Quantity, Runs};

pub fn is_recording(sheet: &Sheet<'_>) -> bool {
    ["function", "rank", "calls"].iter().all(|name| sheet.headings().iter().any(|heading| heading == name))
}

/// What was measured where, as a run has it.
type Key = (Point, Option<String>, Quantity);

/// For each, its first place and, by rank, each process's figure for one run.
#[derive(Default)]
pub struct Recorded(BTreeMap<Key, (String, BTreeMap<u64, Vec<f64>>)>);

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
        let figures = [
            (Quantity::Time, column("time", Dimension::TIME)?),
            (Quantity::NodeEnergy, column("energy", Dimension::ENERGY)?),
        ];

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
        let mut runs: BTreeMap<(Point, u64), f64> = BTreeMap::new();
        for &row in &wholes {
            *runs.entry((point(row), rank(row))).or_default() += calls[row].unwrap_or(0.0);
        }

        let mut sums: BTreeMap<(Key, u64), (usize, f64)> = BTreeMap::new();
        for row in 0..lines.len() {
            let (point, phase) = match wholes.first() {
                _ if functions[row] == columns.program.name => (point(row), None),
                Some(&whole) if is_one_point => (point(whole), Some(functions[row].clone())),
                _ => continue,
            };
            let Some(runs) = runs.get(&(point.clone(), rank(row))).filter(|&&runs| runs > 0.0) else { continue };
            for (quantity, value) in figures.iter().filter_map(|(quantity, values)| Some((*quantity, values[row]?))) {
                sums.entry(((point.clone(), phase.clone(), quantity), rank(row))).or_insert((lines[row], 0.0)).1 +=
                    value / runs;
            }
        }
        for ((key, rank), (line, sum)) in sums {
            let (_, by_rank) =
                self.0.entry(key).or_insert_with(|| (format!("{}:{line}", columns.file), BTreeMap::new()));
            by_rank.entry(rank).or_default().push(sum);
        }
        Ok(())
    }

    /// Nothing says which processes ran together, so each rank's repeats are reduced first.
    pub fn finish(self, runs: &mut Runs) {
        for ((point, phase, quantity), (place, by_rank)) in self.0 {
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
