//! Checkpoint periods as text, as CSV, and in a report.

mod rows;
mod section;
mod text;

use std::io::{self, Write};

use superstep_core::units::significant;

use self::rows::rows;
pub use self::section::section;
use super::table;
use crate::checkpoint::Report;
use crate::cli::output::{self, Format};

const COLUMNS: [&str; 11] = [
    "choice",
    "period_s",
    "iterations",
    "time_factor",
    "energy_factor",
    "time_s",
    "energy_j",
    "failures",
    "writing_share",
    "redone_share",
    "recovery_share",
];

pub fn write(out: &mut dyn Write, format: Format, report: &Report) -> io::Result<()> {
    match format {
        // This command's keys are in alphabetical order, as a `Value` keeps them.
        Format::Json => output::json(out, &serde_json::to_value(report)?),
        Format::Csv => {
            let rows = rows(report);
            let cells = rows.iter().map(|row| table::cells(row, &COLUMNS));
            table::energy_csv(out, &COLUMNS, cells, report.illustrative_watts)
        }
        _ => text::write(out, format, report),
    }
}

/// Whole seconds, for a shell's arithmetic, wherever that loses little.
pub fn period_alone(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{}", significant(report.period_s, 2))
}
