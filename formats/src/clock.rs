//! A column of clock frequencies.

use superstep_core::sheet::{Column, Sheet, Wanted};
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};

/// The last five are a GPU's.
const NAMES: [&str; 14] = [
    "f",
    "",
    "frequency",
    "freq",
    "clock",
    "cpu frequency",
    "cpu freq",
    "core frequency",
    "core clock",
    "gpu frequency",
    "gpu freq",
    "gpu clock",
    "sm clock",
    "graphics clock",
];

/// The headings of the clock in a table of power or of sweeps. A unit alone will do.
pub const CLOCK: Wanted<'_> = Wanted { names: &NAMES, dimension: Dimension::FREQUENCY };
/// The same among a program's params, where `f` may mean anything.
pub const RUNS_CLOCK: Wanted<'_> = Wanted { names: NAMES.split_at(1).1, ..CLOCK };
/// Those that only a GPU has.
pub const GPU_CLOCK: Wanted<'_> = Wanted { names: NAMES.split_at(NAMES.len() - 5).1, ..CLOCK };

/// Those of the clock that a run really had.
const DELIVERED: Wanted<'_> = Wanted {
    names: &[
        "measured frequency",
        "measured freq",
        "measured clock",
        "actual frequency",
        "actual freq",
        "actual clock",
        "delivered frequency",
        "effective frequency",
        "bzy",
    ],
    ..CLOCK
};
/// A mean clock within this share of the request is the one that was asked for.
const AS_ASKED: f64 = 0.03;

/// A cell in whole hertz, unless it makes no sense as a clock.
pub fn hertz(value: f64, column: &Column) -> Option<f64> {
    // No processor's clock is in doubt between GHz, MHz, kHz and Hz.
    let guessed = [1e9, 1e6, 1e3, 1.0].map(|unit| value * unit).into_iter().find(|hertz| (2e7..2e10).contains(hertz));
    let hertz = if column.lacks_unit { guessed? } else { value };
    (1.0..1e15).contains(&hertz).then(|| hertz.round())
}

/// Each row's clock, if the sheet has such a column.
pub fn column(sheet: &Sheet<'_>, wanted: Wanted<'_>) -> Result<Option<Vec<Option<f64>>>, Diagnostic> {
    let Some(column) = sheet.quantities(wanted)? else { return Ok(None) };
    let heading = &sheet.headings()[column.place];
    let cell = |(value, line): (&Option<f64>, usize)| {
        let fault = |value| sheet.fault(line, format!("{value} under `{heading}` makes no sense as a clock"));
        value
            .map(|value| hertz(value, &column).filter(|hertz| (1e6..=1e11).contains(hertz)).ok_or_else(|| fault(value)))
            .transpose()
    };
    column.values.iter().zip(sheet.lines()).map(cell).collect::<Result<_, _>>().map(Some)
}

/// The line and a remark for the row whose measured clock is furthest from the one `asked` for, if that is far.
pub fn undelivered(sheet: &Sheet<'_>, asked: &[Option<f64>]) -> Result<Option<(usize, String)>, Diagnostic> {
    let delivered = column(sheet, DELIVERED)?.unwrap_or_default();
    let both =
        asked.iter().zip(delivered).zip(sheet.lines()).filter_map(|((&asked, had), line)| Some((line, asked?, had?)));
    let gap = |&(_, asked, had): &(usize, f64, f64)| (had / asked - 1.0).abs();
    let worst = both.max_by(|a, b| gap(a).total_cmp(&gap(b))).filter(|worst| gap(worst) > AS_ASKED);
    Ok(worst.map(|(line, asked, had)| {
        let [asked, had] = units::show_alike([asked, had], Dimension::FREQUENCY, 4);
        (line, format!("a requested clock was not delivered: this run asked for {asked}, and had {had}"))
    }))
}

/// As [`column`] for a file of runs, with a warning for a clock that was [`undelivered`].
pub fn of_runs(
    sheet: &Sheet<'_>,
    file: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<Vec<Option<f64>>>, Diagnostic> {
    let Some(asked) = column(sheet, RUNS_CLOCK)? else { return Ok(None) };
    let warning = |(line, text)| Diagnostic::warning(Code::Value, format!("{file}:{line}: {text}"));
    warnings.extend(undelivered(sheet, &asked)?.map(warning));
    Ok(Some(asked))
}

/// A clock as the language writes it.
pub fn literal(hertz: f64) -> String {
    units::literal(hertz, Dimension::FREQUENCY, 15)
}
