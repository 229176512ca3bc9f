//! A forecast, for people and for scripts.

mod answers;
pub mod frequency;
mod tables;

use std::io::{self, Write};

use superstep_core::units::Dimension;

use super::chart::{self, Band, Chart, Dot, Line};
use super::document::{self, capture};
use super::page::{Page, counted};
use crate::cli::output::{self, Format};
use crate::forecast::{Report, Row};

pub fn write(out: &mut dyn Write, format: Format, report: &Report) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, report),
        Format::Csv => tables::csv(out, report),
        _ => {
            let page = &mut Page { out, format };
            page.title(&title(report))?;
            answers::lead(page, report)?;
            details(page, report)
        }
    }
}

/// The same as one page of HTML, with a chart.
pub fn page(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let body = capture(&|page| {
        answers::lead(page, report)?;
        page.html(&drawing(report))?;
        details(page, report)?;
        report.warnings.iter().try_for_each(|warning| page.paragraph(&format!("Warning: {}.", warning.text())))
    })?;
    out.write_all(document::whole(&title(report), &body, "from timed runs.").0.as_bytes())
}

fn details(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    tables::forecast(page, report)?;
    page.lines(&answers::remarks(report))?;
    tables::campaign(page, report)
}

/// What sizes count.
fn noun(report: &Report) -> &'static str {
    if report.measured.iter().all(|run| run.nodes == Some(run.size)) { "node" } else { "rank" }
}

fn title(report: &Report) -> String {
    let runs = counted(report.measured.iter().map(|size| size.repeats as u64).sum::<u64>(), "run");
    let (first, last) = (&report.measured[0], &report.measured[report.measured.len() - 1]);
    let work = match (&report.work_unit, report.work) {
        (Some(unit), work) => format!(", for {work} {}", if unit.is_empty() { "of the rate's work" } else { unit }),
        (None, 1.0) => String::new(),
        (None, work) => format!(", for {work} times their work"),
    };
    let scaling = if report.is_weak { "Weak" } else { "Strong" };
    format!("{scaling} scaling from {runs} on {} to {}{work}", first.size, counted(last.size, noun(report)))
}

fn drawing(report: &Report) -> maud::Markup {
    let dot = |size: u32, y: f64| Dot { x: size.into(), y, mark: None };
    let line =
        |name: &str, dots: Vec<Dot>| Some(Line { name: name.to_string(), dots }).filter(|line| !line.dots.is_empty());
    let by_model = report.rows.iter().filter_map(|row| Some(dot(row.size, row.model_time_s?))).collect();
    let forecast = report.curve.iter().map(|row| dot(row.size, row.time_s)).collect();
    let sizes = report.measured.iter().map(|run| run.size).chain(report.rows.iter().map(|row| row.size));
    let chart = Chart {
        title: "time; the dots are the runs".to_string(),
        x_name: format!("{}s", noun(report)),
        ticks: sizes.map(|size| (size.into(), size.to_string())).collect(),
        dimension: Dimension::TIME,
        lines: [line("forecast, and its 80% range", forecast), line("model", by_model)].into_iter().flatten().collect(),
    };
    let edge = |time: fn(&Row) -> f64| report.curve.iter().map(move |row| dot(row.size, time(row)));
    let band = Band {
        outline: edge(|row| row.time_high_s).chain(edge(|row| row.time_low_s).rev()).collect(),
        measured: report.measured.iter().map(|run| dot(run.size, run.time_s)).collect(),
    };
    chart::inline_with_band(&chart, &band)
}
