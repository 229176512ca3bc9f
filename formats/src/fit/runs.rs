//! Measured runs, from CSV files with a row for each or from recordings.

use superstep_core::graph::Program;
use superstep_core::machine::MachineSpec;
use superstep_core::sheet::{Sheet, Wanted, same_name};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic, Source};

use super::columns::Columns;
use super::recorded::{self, Recorded};
use super::run::{Measurement, Quantity, Run, Runs};

const TIME: Wanted<'_> = Wanted {
    names: &["time", "runtime", "run time", "walltime", "wall time", "elapsed", "duration", ""],
    dimension: Dimension::TIME,
};
const ENERGY: Wanted<'_> = Wanted { names: &["energy", ""], dimension: Dimension::ENERGY };

/// Gathers the runs of one program from any number of files.
pub struct RunReader<'a> {
    program: &'a Program,
    machine: &'a MachineSpec,
    runs: Runs,
    recorded: Recorded,
}

impl<'a> RunReader<'a> {
    /// The program says which columns count, and the machine how many ranks a node has.
    pub fn new(program: &'a Program, machine: &'a MachineSpec) -> RunReader<'a> {
        RunReader { program, machine, runs: Runs::default(), recorded: Recorded::default() }
    }

    /// Reads one more file.
    ///
    /// # Errors
    /// It has no column of times or energies, or a cell that cannot be used.
    pub fn read(&mut self, source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
        let sheet = find_sheet(source)?;
        let mut columns =
            Columns { sheet, file: source.name(), program: self.program, machine: self.machine, warnings };
        if recorded::is_recording(&columns.sheet) {
            self.recorded.read(&mut columns)
        } else {
            read_table(&mut columns, &mut self.runs)
        }
    }

    /// Every run that was read, in the order of their points.
    pub fn finish(mut self) -> Vec<Run> {
        self.recorded.finish(&mut self.runs);
        self.runs.into_vec()
    }
}

fn find_sheet(source: &Source) -> Result<Sheet<'_>, Diagnostic> {
    let is_measured = |heading: &str| TIME.is_heading(heading) || ENERGY.is_heading(heading);
    // A unit alone will do as a heading, but a row of units must not be taken for the header.
    if let Some(sheet) = Sheet::find(source, &|heading| is_measured(heading) && heading.len() > 3)? {
        return Ok(sheet);
    }
    Sheet::find(source, &is_measured)?.ok_or_else(|| {
        Diagnostic::error(Code::File, format!("{} has no column of times or energies", source.name()))
            .help("head one `time_s`, `time (min)` or `energy_j`, and part the cells with commas, semicolons or tabs")
    })
}

/// A file with a row for each run, or for each phase of one.
fn read_table(columns: &mut Columns<'_>, runs: &mut Runs) -> Result<(), Diagnostic> {
    let points = columns.points()?;
    let phases = columns.sheet.texts(&|heading| same_name(heading, "phase"))?;
    let measured = [(Quantity::Time, columns.numbers(TIME)?), (Quantity::Energy, columns.numbers(ENERGY)?)];
    let Columns { sheet, file, warnings, .. } = columns;
    if let Some(remark) = sheet.unused() {
        let warning = Diagnostic::warning(Code::Unused, format!("{file}: {remark}"));
        warnings.push(warning.help("a column counts if it is headed `p`, or as a param is named"));
    }
    for (row, (point, line)) in points.into_iter().zip(sheet.lines()).enumerate() {
        let taken: Vec<(Quantity, f64)> =
            measured.iter().filter_map(|(quantity, column)| Some((*quantity, column.as_ref()?.values[row]?))).collect();
        if taken.is_empty() {
            let message = format!("{file}:{line}: this row has no measurement, and is left out");
            warnings.push(Diagnostic::warning(Code::File, message));
        }
        for (quantity, value) in taken {
            if let Some((name, _)) = point.iter().find(|(_, value)| value.is_empty()) {
                return Err(sheet.fault(line, format!("`{name}` is empty here")).help("fill it in"));
            }
            if !(value > 0.0 && value.is_normal()) {
                return Err(sheet
                    .fault(line, "a time or an energy must be above zero")
                    .help("remove a run that failed"));
            }
            let phase = phases.as_ref().map(|phases| phases[row].clone()).filter(|phase| !phase.is_empty());
            runs.add(
                point.clone(),
                format!("{file}:{line}"),
                Measurement { phase, quantity, value, is_optional: false },
            );
        }
    }
    Ok(())
}
