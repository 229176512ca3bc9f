//! A CSV file of frequencies and a node's watts.

use superstep_calibration::fitting::median;
use superstep_calibration::machine::{Contents, PowerLevel, Tool};
use superstep_core::sheet::{Sheet, Wanted};
use superstep_core::units::Dimension;
use superstep_core::{Diagnostic, Source};

const FREQUENCY: Wanted<'_> =
    Wanted { names: &["frequency", "freq", "clock", "f", ""], dimension: Dimension::FREQUENCY };
const POWERS: [&[&str]; 3] =
    [&["busy", "power", "busy power", "load", "active", ""], &["idle", "idle power"], &["wait", "wait power"]];
const SPEED: Wanted<'_> = Wanted { names: &["speed"], dimension: Dimension::NONE };

pub fn read(source: &Source, contents: &mut Contents) -> Result<(), Diagnostic> {
    let Some(sheet) = Sheet::find(source, &|heading| FREQUENCY.is_heading(heading))? else { return Ok(()) };
    let Some(frequency) = sheet.quantities(FREQUENCY)? else { return Ok(()) };
    contents.found(Tool::PowerTable);
    let [busy, idle, wait] = POWERS.map(|names| sheet.quantities(Wanted { names, dimension: Dimension::POWER }));
    let columns = [busy?, idle?, wait?, sheet.quantities(SPEED)?];
    if columns[0].is_none() {
        return Err(sheet.fault(sheet.header_line(), "there is no column of watts").help("head one `busy_w`"));
    }
    if let Some(remark) = sheet.unused() {
        contents.remark(sheet.header_line(), remark);
    }

    let mut rows = Vec::new();
    for (row, line) in sheet.lines().into_iter().enumerate() {
        let figures = columns.each_ref().map(|column| column.as_ref()?.values[row]);
        let (Some(hertz), Some(_)) = (frequency.values[row], figures[0]) else {
            return Err(sheet
                .fault(line, "this row lacks its frequency or its watts")
                .help("fill it in, or remove it"));
        };
        // No processor's clock is in doubt between GHz, MHz, kHz and Hz.
        let guessed =
            [1e9, 1e6, 1e3, 1.0].map(|unit| hertz * unit).into_iter().find(|hertz| (2e7..2e10).contains(hertz));
        let hertz = if frequency.lacks_unit { guessed.unwrap_or(0.0) } else { hertz };
        if !(1.0..1e15).contains(&hertz) || figures.iter().flatten().any(|figure| !(1e-6..1e15).contains(figure)) {
            return Err(sheet.fault(line, "a frequency, power or speed here is not above zero, or makes no sense"));
        }
        if figures[1] > figures[0] {
            contents.remark(line, "the idle power is above the busy power");
        }
        rows.push((hertz.round(), figures));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let level = |same: &[(f64, [Option<f64>; 4])]| {
        let [busy, idle, wait, speed] =
            [0, 1, 2, 3].map(|at| median(same.iter().filter_map(|(_, figures)| figures[at])));
        PowerLevel { hertz: same[0].0, busy, idle, wait, speed, source: "the table of power" }
    };
    contents.figures.levels.extend(rows.chunk_by(|a, b| a.0 == b.0).map(level));
    Ok(())
}
