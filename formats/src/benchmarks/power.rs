//! A CSV file of frequencies and a node's watts.

use superstep_calibration::fitting::median;
use superstep_calibration::machine::{Contents, PowerLevel, Tool};
use superstep_core::sheet::{Sheet, Wanted};
use superstep_core::units::Dimension;
use superstep_core::{Diagnostic, Source};

use crate::clock::{self, CLOCK};

pub const BUSY: Wanted<'_> = power(&["busy", "power", "busy power", "load", "active", ""]);
const POWERS: [Wanted<'_>; 3] = [BUSY, power(&["idle", "idle power"]), power(&["wait", "wait power"])];
const SPEED: Wanted<'_> = Wanted { names: &["speed"], dimension: Dimension::NONE };

const fn power(names: &'static [&'static str]) -> Wanted<'static> {
    Wanted { names, dimension: Dimension::POWER }
}

pub fn read(source: &Source, contents: &mut Contents) -> Result<(), Diagnostic> {
    let Some(sheet) = Sheet::find(source, &|heading| CLOCK.is_heading(heading))? else { return Ok(()) };
    let Some(frequency) = sheet.quantities(CLOCK)? else { return Ok(()) };
    contents.found(Tool::PowerTable);
    let [busy, idle, wait] = POWERS.map(|wanted| sheet.quantities(wanted));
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
        let is_sound = figures.iter().flatten().all(|figure| (1e-6..1e15).contains(figure));
        let Some(hertz) = clock::hertz(hertz, &frequency).filter(|_| is_sound) else {
            return Err(sheet.fault(line, "a frequency, power or speed here is not above zero, or makes no sense"));
        };
        if figures[1] > figures[0] {
            contents.remark(line, "the idle power is above the busy power");
        }
        rows.push((hertz, figures));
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
