//! The report of `hpl tune`.

use std::io::{self, Write};
use std::path::Path;

use super::rows;
use crate::cli::output::{self, Format};
use crate::cli::render::page::Page;
use crate::hpl::{Platform, TuneReport};
use crate::wording::{counted, time};

/// `saved` is where `HPL.dat` was written.
pub fn write(
    out: &mut dyn Write,
    format: Format,
    report: &TuneReport,
    platform: &Platform,
    saved: Option<&Path>,
) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => rows::csv(out, &report.rows),
        format => text(&mut Page { out, format }, report, platform, saved),
    }
}

fn text(page: &mut Page<'_>, report: &TuneReport, platform: &Platform, saved: Option<&Path>) -> io::Result<()> {
    let machine = &report.machine;
    let grid = report.rows[0].settings;
    let ranks = counted(grid.p * grid.q, "rank");
    let mut notes = Vec::new();
    if let Some(best) = &report.best {
        page.title(&format!("HPL on {machine}: the best settings for {ranks}"))?;
        rows::details(page, best, platform)?;
        rows::what_ifs(page, &report.what_ifs)?;
        if report.is_nb_a_guess {
            let note = "Nothing here shows which NB suits your BLAS. `--scan` writes a short run that measures it.";
            notes.push(note.to_string());
        }
    } else {
        let seconds = report.rows.iter().map(|row| row.time_s).sum();
        page.title(&format!("HPL on {machine}: a scan of block sizes on {ranks}, in about {}", time(seconds)))?;
        notes.push("Run it on one node, and give its output to `superstep hpl fit`, with any larger runs.".to_string());
    }
    rows::overview(page, report.rows.chunks(1))?;
    notes.push(match saved {
        Some(path) => format!("It is written to {}.", path.display()),
        None => "`--out HPL.dat` writes it.".to_string(),
    });
    page.lines(&notes)
}
