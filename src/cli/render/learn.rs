//! What `learn` found, as text, Markdown, JSON or CSV.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::page::Page;
use super::table;
use crate::cli::output::{self, Format};
use crate::learn::{Figure, Report, Run};
use crate::wording::{self, counted, percent};

#[derive(Serialize)]
struct WithModel<'a> {
    #[serde(flatten)]
    report: &'a Report,
    model: &'a str,
}

/// `saved` is the file that the model has been written to.
pub fn write(out: &mut dyn Write, format: Format, report: &Report, saved: Option<&Path>) -> io::Result<()> {
    match format {
        Format::Json => output::json(out, &WithModel { report, model: report.text() }),
        Format::Csv => csv(out, report),
        _ => {
            text(&mut Page { out, format }, report, saved)?;
            let fence = if format == Format::Markdown { "```\n" } else { "" };
            saved.map_or_else(|| write!(out, "\n{fence}{}{fence}", report.text()), |_| Ok(()))
        }
    }
}

fn figures(run: &Run) -> [(&'static str, Figure); 5] {
    [
        ("messages", run.messages),
        ("bytes", run.bytes),
        ("collective_calls", run.collective_calls),
        ("collective_bytes", run.collective_bytes),
        ("compute_s", run.compute_s),
    ]
}

/// Each run, and whether it was held out.
fn runs(report: &Report) -> impl Iterator<Item = (&Run, bool)> + Clone {
    report.runs.iter().map(|run| (run, false)).chain(report.held_out.iter().map(|run| (run, true)))
}

fn csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let rows = runs(report).flat_map(|(run, is_held_out)| {
        figures(run).map(|(name, own)| {
            let cells: [&dyn ToString; 6] =
                [&run.recording, &run.ranks, &is_held_out, &name, &own.recorded, &own.predicted];
            Vec::from(cells.map(ToString::to_string))
        })
    });
    table::write(out, Format::Csv, &["recording", "ranks", "held_out", "quantity", "recorded", "predicted"], rows)
}

fn params(params: &BTreeMap<String, f64>) -> String {
    params.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

fn text(page: &mut Page<'_>, report: &Report, saved: Option<&Path>) -> io::Result<()> {
    let (lines, count) =
        (counted(report.text().lines().count() as u64, "line"), counted(report.runs.len() as u64, "run"));
    let kind = if report.is_replay { "a replay" } else { "a model" };
    page.title(&format!("{}: {kind} of {lines}, from {count}", report.executable))?;
    page.paragraph("How far the model is from each run:")?;
    let row = |(run, is_held_out): (&Run, bool)| {
        let error = |(_, own): (&str, Figure)| match own.recorded {
            0.0 if own.predicted == 0.0 => "none".to_string(),
            0.0 => "not in the run".to_string(),
            recorded => wording::error(own.predicted, recorded),
        };
        let name = if is_held_out { "the largest, left out".into() } else { run.recording.clone() };
        [name, run.ranks.to_string(), params(&run.params)].into_iter().chain(figures(run).map(error)).collect()
    };
    let headings = ["<run", "ranks", "<params", "messages", "bytes", "collectives", "their bytes", "compute"];
    page.table_without_empty_columns(&headings, runs(report).map(row).collect())?;

    let mut sentences = vec![match (report.unexplained_messages, report.unexplained_bytes) {
        _ if report.is_replay => {
            "A replay holds only for its own ranks and params. Two or more runs give a model for any.".into()
        }
        (0.0, _) => "Unexplained traffic: 0%. Every message fits a pattern.".to_string(),
        (messages, bytes) => format!(
            "Unexplained traffic: {} of the messages and {} of their bytes fit no pattern.",
            percent(messages),
            percent(bytes)
        ),
    }];
    if report.shared_cores {
        sentences
            .push("Ranks shared cores, so computing was timed by the processor's clock, which is less sure.".into());
    }
    let next = &report.next_run;
    let with = if next.params.is_empty() { String::new() } else { format!(", with {}", params(&next.params)) };
    sentences.push(format!("The run to add next is on {}{with}.", counted(next.ranks, "rank")));
    page.lines(&sentences)?;
    match saved.map(Path::display) {
        Some(path) if report.is_replay => {
            page.paragraph(&format!("Wrote {path} and its tables. Try `superstep analyze {path}`."))
        }
        Some(path) => page.paragraph(&format!("Wrote {path}. Try `superstep analyze {path} -p 1024`.")),
        None => Ok(()),
    }
}
