//! The report of `hpl fit`.

use std::io::{self, Write};
use std::path::Path;

use super::rows::{SETTING_HEADINGS, SETTING_KEYS, score, setting_cells};
use crate::cli::output::{self, Format};
use crate::cli::render::page::{self, Page};
use crate::cli::render::{constants, table};
use crate::hpl::{FitReport, Residual};
use crate::wording::{self, counted};

/// Of more residuals than these, the worst are shown.
const MOST_ROWS: usize = 20;

/// `saved` is where the fit was written.
pub fn write(out: &mut dyn Write, format: Format, report: &FitReport, saved: Option<&Path>) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => {
            let keys =
                [&SETTING_KEYS[..], &["measured_time_s", "measured_gflops", "time_s", "held_out_time_s"]].concat();
            table::write(out, Format::Csv, &keys, report.rows.iter().map(|row| table::cells(row, &keys)))
        }
        format => text(&mut Page { out, format }, report, saved),
    }
}

fn text(page: &mut Page<'_>, report: &FitReport, saved: Option<&Path>) -> io::Result<()> {
    page.title(&format!("HPL: {} constants from {}", report.values.len(), counted(report.rows.len() as u64, "run")))?;
    let mut lines = Vec::from_iter(report.fitted.map(|accuracy| format!("The fit has {accuracy}.")));
    lines.push(match report.held_out {
        Some(accuracy) => format!("Held out of the fit, the largest runs are predicted with {accuracy}."),
        None => "With one size of matrix, nothing can be held out to test the fit.".to_string(),
    });
    if let Some(nb) = report.best_nb {
        lines.push(format!("The update is fastest at NB = {nb}. `hpl tune` weighs that against the panels' cost."));
    }
    page.lines(&lines)?;
    constants::write(page, &report.values)?;
    residuals(page, report.rows.clone())?;
    page.paragraph(&page::how_to_use_fit(saved))
}

fn residuals(page: &mut Page<'_>, mut rows: Vec<Residual>) -> io::Result<()> {
    if rows.len() > MOST_ROWS {
        let size = |row: &Residual| (row.time_s / row.measured_time_s).ln().abs();
        rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
        rows.truncate(MOST_ROWS / 2);
        page.paragraph(&format!("These are the {} worst. `--format csv` has them all.", rows.len()))?;
    }
    let cells = |row: &Residual| {
        let error = |predicted| wording::error(predicted, row.measured_time_s);
        let time = wording::time_among([row.measured_time_s, row.time_s]);
        let figures = [
            score(row.measured_gflops),
            time(row.measured_time_s),
            time(row.time_s),
            error(row.time_s),
            row.held_out_time_s.map(error).unwrap_or_default(),
        ];
        setting_cells(row.settings).into_iter().chain(figures).collect()
    };
    let headings = [&SETTING_HEADINGS[..], &["Gflop/s", "measured", "fitted", "error", "held out"]].concat();
    page.table_without_empty_columns(&headings, rows.iter().map(cells).collect())
}
