//! Measured runs, from CSV files with a row for each or from recordings.

use superstep_core::graph::Program;
use superstep_core::machine::MachineSpec;
use superstep_core::sheet::same_name;
use superstep_core::{Code, Diagnostic, Source};

use super::columns::Columns;
use super::recorded::{self, Recorded};
use super::run::{FREQUENCY, Measurement, Quantity, Run, Runs};
use super::size::{Packing, Size};
use crate::clock;
use crate::timings::table;
use crate::timings::{Timing, choose_job, sacct};

/// Gathers the runs of one program from any number of files.
pub struct RunReader<'a> {
    program: &'a Program,
    machine: &'a MachineSpec,
    runs: Runs,
    recorded: Recorded,
    /// Those from `sacct`.
    jobs: Vec<Timing>,
}

impl<'a> RunReader<'a> {
    /// The program says which columns count, and the machine how many ranks a node has.
    pub fn new(program: &'a Program, machine: &'a MachineSpec) -> RunReader<'a> {
        RunReader { program, machine, runs: Runs::default(), recorded: Recorded::default(), jobs: Vec::new() }
    }

    /// Reads one more file.
    ///
    /// # Errors
    /// It has no column of times or energies, or a cell that cannot be used.
    pub fn read(&mut self, source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
        // Only a table can give params.
        let is_param = |heading: &str| heading == "p" || self.program.params.iter().any(|param| param.name == heading);
        if let Some(jobs) = sacct::read(source, &is_param, warnings)? {
            self.jobs.extend(jobs);
            return Ok(());
        }
        let sheet = table::find(source)?;
        let mut columns =
            Columns { sheet, file: source.name(), program: self.program, machine: self.machine, warnings };
        if recorded::is_recording(&columns.sheet) {
            self.recorded.read(&mut columns)
        } else {
            read_table(&mut columns, &mut self.runs)
        }
    }

    /// Every run that was read, in the order of their points. `job` chooses among those from `sacct` by name.
    ///
    /// # Errors
    /// The jobs have different names and none is chosen.
    pub fn finish(mut self, job: Option<&str>, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Run>, Diagnostic> {
        choose_job(&mut self.jobs, job, warnings)?;
        let size = |job: &Timing| Size { nodes: job.nodes, ranks: job.ranks, ranks_per_node: None };
        let mut packing = Packing::new(self.machine, self.jobs.iter().map(size))?;
        for job in &self.jobs {
            let mut point = packing.point(size(job), &job.place(), warnings)?;
            point.extend(job.hertz.map(|hertz| (FREQUENCY.to_string(), clock::literal(hertz))));
            for (quantity, value) in [(Quantity::Time, Some(job.seconds)), (Quantity::Energy, job.joules)] {
                let taken = value.map(|value| Measurement { phase: None, quantity, value, is_optional: false });
                taken.into_iter().for_each(|taken| self.runs.add(point.clone(), job.place(), taken));
            }
        }
        self.recorded.finish(&mut self.runs);
        Ok(self.runs.into_vec())
    }
}

/// A file with a row for each run, or for each phase of one.
fn read_table(columns: &mut Columns<'_>, runs: &mut Runs) -> Result<(), Diagnostic> {
    let points = columns.points()?;
    let phases = columns.sheet.texts(&|heading| same_name(heading, "phase"))?;
    let (times, rate) = table::times(&columns.sheet, columns.file, columns.warnings)?.unzip();
    let rate = rate.flatten();
    if let Some(rate) = &rate {
        let message = format!("{}: the model's run is taken as one unit of the work in `{rate}`", columns.file);
        columns.warnings.push(Diagnostic::warning(Code::File, message));
    }
    let Columns { sheet, file, warnings, .. } = columns;
    let measured =
        [(Quantity::Time, times), (Quantity::Energy, table::energies(sheet, file, rate.as_ref(), warnings)?)];
    let unfinished = table::unfinished(sheet, file, warnings)?;
    if let Some(remark) = sheet.unused() {
        let warning = Diagnostic::warning(Code::Unused, format!("{file}: {remark}"));
        warnings.push(warning.help("a column counts if it is headed `p`, or as a param is named"));
    }
    for (row, (point, line)) in points.into_iter().zip(sheet.lines()).enumerate().filter(|&(row, _)| !unfinished[row]) {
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
            if quantity == Quantity::Energy && table::is_false_energy(file, line, value, warnings) {
                continue;
            }
            let value = table::require_positive(sheet, line, value)?;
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
