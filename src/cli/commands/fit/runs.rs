//! Measured runs, from CSV files with a row for each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use superstep_analyzer::{Limits, Quota, ranks_per_node};
use superstep_core::graph::ValueKind;
use superstep_core::sheet::{Column, Sheet, Wanted, same_name};
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic, Sources};

use super::recorded::{self, Recorded};
use crate::axis::Point;
use crate::cli::Failure;
use crate::files;
use crate::study::Study;

const TIME: Wanted<'_> = Wanted {
    names: &["time", "runtime", "run time", "walltime", "wall time", "elapsed", "duration", ""],
    dimension: Dimension::TIME,
};
const ENERGY: Wanted<'_> = Wanted { names: &["energy", ""], dimension: Dimension::ENERGY };
const RANKS: [&str; 8] = ["p", "ranks", "np", "procs", "nprocs", "processes", "tasks", "ntasks"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    Time,
    Energy,
    /// One node's share, as its own counters give it.
    NodeEnergy,
}

#[derive(Clone, Debug)]
pub struct Measurement {
    /// Absent for the whole run.
    pub phase: Option<String>,
    pub quantity: Quantity,
    pub value: f64,
    /// Whether it is a recorded function's, which need have no cost in the model.
    pub is_optional: bool,
}

/// All that was measured at one point.
#[derive(Debug)]
pub struct Run {
    pub point: Point,
    /// The file and line of its first row.
    pub place: String,
    pub measurements: Vec<Measurement>,
}

impl Run {
    pub fn distinct_measurements(&self) -> usize {
        self.measurements.iter().map(|taken| (&taken.phase, taken.quantity)).collect::<BTreeSet<_>>().len()
    }

    pub fn gives(&self, name: &str) -> bool {
        self.point.iter().any(|(given, _)| given == name)
    }

    pub fn name(&self) -> String {
        self.point.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Default)]
pub struct Runs(BTreeMap<Point, Run>);

impl Runs {
    pub fn add(&mut self, point: Point, place: String, measurement: Measurement) {
        self.0
            .entry(point.clone())
            .or_insert(Run { point, place, measurements: Vec::new() })
            .measurements
            .push(measurement);
    }
}

/// One file's columns.
pub struct Reader<'a> {
    pub sheet: Sheet<'a>,
    pub file: &'a str,
    pub warnings: &'a mut Vec<Diagnostic>,
}

impl Reader<'_> {
    pub fn numbers(&mut self, wanted: Wanted<'_>) -> Result<Option<Column>, Diagnostic> {
        let Some(column) = self.sheet.quantities(wanted)? else { return Ok(None) };
        if column.lacks_unit {
            let (heading, unit) = (&self.sheet.headings()[column.place], wanted.dimension);
            let warning = Diagnostic::warning(
                Code::File,
                format!("{}: `{heading}` has no unit, and is read in {unit}", self.file),
            );
            self.warnings.push(warning.help(format!("head it `{heading} ({unit})`, or with the unit that it has")));
        }
        Ok(Some(column))
    }

    fn expressions(&mut self, wanted: Wanted<'_>) -> Result<Option<Vec<String>>, Diagnostic> {
        let shown =
            |value: Option<f64>| value.map(|value| units::literal(value, wanted.dimension, 15)).unwrap_or_default();
        Ok(self.numbers(wanted)?.map(|column| column.values.into_iter().map(shown).collect()))
    }

    /// For each row, the expression of each param or setting that has a column. An empty one is an empty cell.
    pub fn points(&mut self, study: &Study) -> Result<Vec<Point>, Diagnostic> {
        let params = || study.program.params.iter().filter(|param| param.name != "p");
        let is_free = |name: &&str| params().all(|param| !same_name(&param.name, name));
        let (ranks, nodes): (Vec<&str>, Vec<&str>) =
            (RANKS.into_iter().filter(is_free).collect(), ["nodes"].into_iter().filter(is_free).collect());
        let plain = |names| Wanted { names, dimension: Dimension::NONE };
        let mut ranks = self.expressions(plain(&ranks))?;
        if ranks.is_none()
            && let Some(nodes) = self.numbers(plain(&nodes))?
        {
            let usual =
                ranks_per_node(&study.machine, &Quota::new(Limits::default(), &|_| {})).map_err(|error| *error)?;
            let own = self.numbers(plain(&["machine.ranks_per_node"]))?;
            let per_node = |row: usize| own.as_ref().and_then(|own| own.values[row]).unwrap_or(usual.into());
            let count = |(row, nodes): (usize, Option<f64>)| {
                nodes.map(|nodes| (nodes * per_node(row)).to_string()).unwrap_or_default()
            };
            ranks = Some(nodes.values.into_iter().enumerate().map(count).collect());
        }
        let mut columns = vec![("p".to_string(), ranks)];
        for param in params() {
            let is_heading = |heading: &str| same_name(heading, &param.name);
            let each = |cells: Option<Vec<String>>, change: fn(&String) -> String| {
                cells.map(|cells| cells.iter().map(change).collect())
            };
            let cells = match param.kind {
                ValueKind::Number(dimension) => self.expressions(Wanted { names: &[&param.name], dimension })?,
                ValueKind::Truth => each(self.sheet.texts(&is_heading)?, |cell| cell.to_lowercase()),
                ValueKind::Text(_) => each(self.sheet.texts(&is_heading)?, |cell| format!("\"{cell}\"")),
            };
            columns.push((param.name.clone(), cells));
        }
        for name in self.sheet.headings().to_vec().into_iter().filter(|heading| heading.starts_with("machine.")) {
            let (setting, unit) = name.split_once(['(', '[']).unwrap_or((&name, ""));
            let with_unit = |cell: String| {
                if cell.is_empty() {
                    cell
                } else {
                    format!("{cell} {}", unit.trim_end_matches([')', ']'])).trim().into()
                }
            };
            let cells =
                self.sheet.texts(&|heading| heading == name)?.map(|cells| cells.into_iter().map(with_unit).collect());
            columns.push((setting.trim().to_string(), cells));
        }
        let point = |row: usize| {
            columns.iter().filter_map(|(name, cells)| Some((name.clone(), cells.as_ref()?[row].clone()))).collect()
        };
        Ok((0..self.sheet.lines().len()).map(point).collect())
    }

    fn plain(&mut self, study: &Study, runs: &mut Runs) -> Result<(), Diagnostic> {
        let (points, phases) = (self.points(study)?, self.sheet.texts(&|heading| same_name(heading, "phase"))?);
        let columns = [(Quantity::Time, self.numbers(TIME)?), (Quantity::Energy, self.numbers(ENERGY)?)];
        let unused =
            self.sheet.unused().map(|remark| Diagnostic::warning(Code::Unused, format!("{}: {remark}", self.file)));
        self.warnings
            .extend(unused.map(|warning| warning.help("a column counts if it is headed `p`, or as a param is named")));
        for (row, (point, line)) in points.into_iter().zip(self.sheet.lines()).enumerate() {
            let taken: Vec<(Quantity, f64)> = columns
                .iter()
                .filter_map(|(quantity, column)| Some((*quantity, column.as_ref()?.values[row]?)))
                .collect();
            if taken.is_empty() {
                let message = format!("{}:{line}: this row has no measurement, and is left out", self.file);
                self.warnings.push(Diagnostic::warning(Code::File, message));
            }
            for (quantity, value) in taken {
                if let Some((name, _)) = point.iter().find(|(_, value)| value.is_empty()) {
                    return Err(self.sheet.fault(line, format!("`{name}` is empty here")).help("fill it in"));
                }
                if !(value > 0.0 && value.is_normal()) {
                    return Err(self
                        .sheet
                        .fault(line, "a time or an energy must be above zero")
                        .help("remove a run that failed"));
                }
                let phase = phases.as_ref().map(|phases| phases[row].clone()).filter(|phase| !phase.is_empty());
                runs.add(
                    point.clone(),
                    format!("{}:{line}", self.file),
                    Measurement { phase, quantity, value, is_optional: false },
                );
            }
        }
        Ok(())
    }
}

/// The file itself, or the CSV files in a folder.
fn files_in(path: &PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else { return vec![path.clone()] };
    let is_csv = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
    entries.flatten().map(|entry| entry.path()).filter(is_csv).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn read(
    paths: &[PathBuf],
    study: &Study,
    sources: &mut Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Run>, Failure> {
    let (mut runs, mut recorded) = (Runs::default(), Recorded::default());
    for path in paths.iter().flat_map(files_in) {
        let source = files::text(&path)?;
        sources.add(&source);
        // A unit alone will do as a heading, but a row of units must not be taken for the header.
        let find = |is_named: bool| {
            Sheet::find(&source, &|heading| {
                (TIME.is_heading(heading) || ENERGY.is_heading(heading)) && (heading.len() > 3 || !is_named)
            })
        };
        let sheet = find(true)?.map_or_else(|| find(false), |sheet| Ok(Some(sheet)))?;
        let sheet = sheet.ok_or_else(|| {
            Diagnostic::error(Code::File, format!("{} has no column of times or energies", source.name())).help(
                "head one `time_s`, `time (min)` or `energy_j`, and part the cells with commas, semicolons or tabs",
            )
        })?;
        let mut reader = Reader { sheet, file: source.name(), warnings };
        if recorded::is_recording(&reader.sheet) {
            recorded.read(&mut reader, study)
        } else {
            reader.plain(study, &mut runs)
        }?;
    }
    recorded.finish(&mut runs);
    if runs.0.is_empty() {
        let message = format!("{} holds no run of `{}`", paths[0].display(), study.program.name);
        return Err(Diagnostic::error(Code::File, message).into());
    }
    Ok(runs.0.into_values().collect())
}
