//! A CSV file of programs' times and energies at several clocks.

use std::collections::BTreeMap;

use superstep_calibration::machine::{Contents, Sweep, Tool};
use superstep_calibration::sweeps::Metered;
use superstep_core::sheet::{Column, Sheet, Wanted, same_name};
use superstep_core::units::Dimension;
use superstep_core::{Diagnostic, Source};

use super::power::BUSY;
use crate::clock::{self, CLOCK};
use crate::timings::table::{ENERGY, NODES, TIME};

const PROGRAM: [&str; 7] = ["program", "application", "app", "benchmark", "kernel", "workload", "name"];
/// In order of preference.
const CORES: [&str; 3] = ["cores", "threads", "ranks"];

pub fn read(source: &Source, contents: &mut Contents) -> Result<(), Diagnostic> {
    let Some(sheet) = Sheet::find(source, &|heading| CLOCK.is_heading(heading))? else { return Ok(()) };
    let has = |wanted: Wanted<'_>| sheet.headings().iter().any(|heading| wanted.is_heading(heading));
    let is_program = |heading: &str| PROGRAM.iter().any(|name| same_name(heading, name));
    // A table of power may well list the time and energy that its watts came from.
    if has(BUSY) && !(has(ENERGY) && has(TIME) && sheet.headings().iter().any(|heading| is_program(heading))) {
        return Ok(());
    }
    let (Some(clocks), Some(times)) = (clock::column(&sheet, CLOCK)?, sheet.quantities(TIME)?) else { return Ok(()) };
    let Some(energies) = sheet.quantities(ENERGY)? else {
        return Err(sheet.fault(sheet.header_line(), "there is no column of energies").help("head one `energy_j`"));
    };
    contents.found(Tool::Sweeps);
    require_one_machine(&sheet)?;
    let (programs, nodes) =
        (sheet.texts(&is_program)?, sheet.quantities(Wanted { names: &NODES, dimension: Dimension::NONE })?);
    let mut counts = CORES.iter().map(|name| sheet.quantities(Wanted { names: &[name], dimension: Dimension::NONE }));
    let cores = counts.find_map(Result::transpose).transpose()?;
    for (column, unit) in [(&times, "seconds"), (&energies, "joules")].into_iter().filter(|(own, _)| own.lacks_unit) {
        let heading = &sheet.headings()[column.place];
        contents.remark(sheet.header_line(), format!("`{heading}` has no unit, and is read in {unit}"));
    }
    if let Some((line, remark)) = clock::undelivered(&sheet, &clocks)? {
        contents.remark(line, remark);
    }
    if let Some(remark) = sheet.unused() {
        contents.remark(sheet.header_line(), remark);
    }

    let mut sweeps: BTreeMap<(&str, u64, Option<u64>), Sweep> = BTreeMap::new();
    for (row, line) in sheet.lines().into_iter().enumerate() {
        let count = |column: &Option<Column>| column.as_ref().and_then(|column| column.values[row]);
        let Some(hertz) = clocks[row] else {
            return Err(sheet.fault(line, "this row has no frequency").help("fill it in, or remove it"));
        };
        let Some(seconds) = times.values[row] else {
            contents.remark(line, "this row has no time, and is left out");
            continue;
        };
        if !(1e-12..1e12).contains(&seconds) {
            return Err(sheet
                .fault(line, "a time must be above zero, and make sense")
                .help("remove a run that failed"));
        }
        if [count(&nodes), count(&cores)].iter().flatten().any(|&count| count < 1.0 || count.fract() != 0.0) {
            return Err(sheet.fault(line, "nodes and cores must be whole numbers, at least 1"));
        }
        let program = programs.as_ref().map_or(source.name(), |programs| &programs[row]);
        if program.is_empty() {
            return Err(sheet.fault(line, "this row names no program").help("fill it in on every row"));
        }
        let (nodes, cores) = (count(&nodes).unwrap_or(1.0), count(&cores));
        let sweep = sweeps.entry((program, nodes as u64, cores.map(|cores| cores as u64))).or_default();
        (sweep.program, sweep.nodes, sweep.cores) = (program.to_string(), nodes, cores);
        sweep.runs.push(Metered::new(hertz, seconds, energies.values[row].map(|joules| joules / nodes)));
        sweep.lines.push(line);
    }
    contents.sweeps.extend(sweeps.into_values());
    Ok(())
}

fn require_one_machine(sheet: &Sheet<'_>) -> Result<(), Diagnostic> {
    let Some(place) = sheet.place(&|heading| same_name(heading, "machine"))? else { return Ok(()) };
    let mut cells = sheet.cells(place);
    let Some((_, first)) = cells.next() else { return Ok(()) };
    cells.find(|(_, name)| *name != first).map_or(Ok(()), |(line, other)| {
        let message = format!("this row is from `{other}`, and the first from `{first}`");
        Err(sheet.fault(line, message).help("calibrate each machine from a file of its own"))
    })
}
