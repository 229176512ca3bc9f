//! The report of `hpl predict`.

use std::io::{self, Write};

use super::rows;
use crate::cli::output::{self, Format};
use crate::cli::render::page::Page;
use crate::hpl::{Platform, PredictReport, Row};
use crate::wording::{counted, time};

/// Rows beyond these are left to the CSV.
const MOST_ROWS: usize = 60;

pub fn write(out: &mut dyn Write, format: Format, report: &PredictReport, platform: &Platform) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => rows::csv(out, &report.rows),
        format => text(&mut Page { out, format }, report, platform),
    }
}

fn text(page: &mut Page<'_>, report: &PredictReport, platform: &Platform) -> io::Result<()> {
    let machine = &report.machine;
    let runs = counted(report.rows.len() as u64, "run");
    page.title(&match report.rows.len() {
        1 => format!("HPL on {machine}"),
        _ => format!("HPL on {machine}: the best of {runs}, which take {} in all", time(report.total_time_s)),
    })?;
    rows::details(page, &report.rows[report.best], platform)?;
    rows::what_ifs(page, &report.what_ifs)?;
    if report.rows.len() == 1 && report.accuracy.is_none() {
        return Ok(());
    }
    // Planned runs that differ only in what the model does not tell apart share a line.
    let are_alike = |a: &Row, b: &Row| a.settings == b.settings && a.measured_gflops.or(b.measured_gflops).is_none();
    let mut groups = report.rows.chunk_by(are_alike);
    rows::overview(page, groups.by_ref().take(MOST_ROWS))?;
    let more = groups.next().map(|_| format!("`--format csv` has all {runs}."));
    let accuracy = report.accuracy.map(|accuracy| format!("The measured times are predicted with {accuracy}."));
    page.lines(&more.into_iter().chain(accuracy).collect::<Vec<_>>())
}
