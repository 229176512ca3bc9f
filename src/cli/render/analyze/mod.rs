//! An analysis as text, Markdown, JSON or CSV, and its sections of a report.

mod csv;
mod ranks;
mod text;

use std::io::{self, Write};

pub use self::text::{breakdown, summary};
use super::page::Page;
use crate::analyze::Report;
use crate::cli::output::{self, Format};

pub fn write(out: &mut dyn Write, format: Format, report: &Report) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => csv::write(out, report),
        _ => text::write(&mut Page { out, format }, report),
    }
}
