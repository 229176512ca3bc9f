//! A calibration as text, Markdown, JSON or CSV.

use std::io::{self, Write};
use std::path::Path;

use superstep_core::units::exact_size;

use super::page::Page;
use super::table;
use crate::calibrate::{Basis, Curve, Input, Report, Residual, Setting};
use crate::cli::output::{self, Format};
use crate::wording::{self, counted, percent};

/// `saved` is where the machine was written.
pub fn write(out: &mut dyn Write, format: Format, report: &Report, saved: Option<&Path>) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => csv(out, report),
        format => text(&mut Page { out, format }, report, saved),
    }
}

fn csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let keys = ["timed", "ranks", "size_bytes", "measured_s", "predicted_s"];
    let row = |curve: &Curve, point| {
        [vec![curve.timed.into(), curve.ranks.to_string()], table::cells(point, &keys[2..])].concat()
    };
    let rows = report.residuals.iter().flat_map(|curve| curve.points.iter().map(move |point| row(curve, point)));
    table::write(out, Format::Csv, &keys, rows)
}

fn text(page: &mut Page<'_>, report: &Report, saved: Option<&Path>) -> io::Result<()> {
    let count = |basis| report.settings.iter().filter(|setting| setting.basis == basis).count() as u64;
    let measured = counted(count(Basis::Measured), "setting");
    page.title(&format!("{}: {measured} measured, {} assumed", report.machine, count(Basis::Assumed)))?;
    if !report.files.is_empty() {
        let cells = |Input { file, format, holds }| vec![file, format, holds];
        page.table(&["<file", "<format", "<read as"], report.files.iter().cloned().map(cells))?;
    }
    page.table(&["<setting", "<value", "<", "<from"], report.settings.iter().map(setting_cells))?;
    if !report.residuals.is_empty() {
        page.table(&["<residuals", "sizes", "median", "worst", "at"], report.residuals.iter().filter_map(curve_cells))?;
    }
    page.lines(&report.notes)?;
    page.paragraph(&match saved {
        Some(path) => format!("Use it with `--machine {}`.", path.display()),
        None => "`--out FILE.bsp` writes it.".to_string(),
    })
}

fn setting_cells(setting: &Setting) -> Vec<String> {
    let basis = match setting.basis {
        Basis::Given => "given",
        Basis::Measured => "measured",
        Basis::Assumed => "assumed",
    };
    vec![setting.name.clone(), setting.brief.clone(), basis.to_string(), setting.origin.clone()]
}

fn curve_cells(curve: &Curve) -> Option<Vec<String>> {
    let accuracy = curve.accuracy?;
    let error = |point: &Residual| (point.predicted_s / point.measured_s - 1.0).abs();
    let worst = curve.points.iter().max_by(|a, b| error(a).total_cmp(&error(b)))?;
    Some(vec![
        curve.subject.clone(),
        accuracy.count.to_string(),
        percent(accuracy.median_error),
        wording::error(worst.predicted_s, worst.measured_s),
        exact_size(worst.size_bytes),
    ])
}
