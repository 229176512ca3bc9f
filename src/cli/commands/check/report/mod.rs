//! A check's findings, for people and for CI systems.

mod github;
mod junit;

use std::collections::BTreeMap;
use std::io::{self, Write};

use clap::ValueEnum;
use serde::Serialize;
use superstep_core::graph::Metric;

pub use self::github::add_step_summary;
use super::Outcome;
use super::baseline::{Costs, Key};
use super::compare::{Finding, Status};
use crate::cli::output::{self, Format};
use crate::cli::render::page::{Page, counted};
use crate::cli::render::table;
use crate::records::SCHEMA;

/// Findings beyond these are left to the JSON, which keeps a comment within what GitHub takes.
const MOST_SHOWN: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Style {
    #[default]
    Text,
    Json,
    Csv,
    /// For a pull request
    Markdown,
    /// Annotations for the worst ten, and the step summary
    Github,
    Junit,
    /// Bencher's metric format
    #[value(alias = "bmf")]
    Bencher,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    passed: bool,
    compared: usize,
    updated: bool,
    findings: &'a [Finding],
    runs: Vec<Measurement<'a>>,
}

#[derive(Serialize)]
struct Measurement<'a> {
    #[serde(flatten)]
    key: &'a Key,
    #[serde(flatten)]
    total: &'a Costs,
}

impl Finding {
    fn word(&self) -> &'static str {
        match self.status {
            Status::Broken => "BROKEN",
            _ if self.fails => "FAILED",
            Status::Improved => "improved",
            Status::New => "new",
            Status::Rose | Status::Regressed => "rose",
            _ => "note",
        }
    }

    fn place(&self) -> String {
        self.file.iter().cloned().chain(self.line.map(|line| line.to_string())).collect::<Vec<_>>().join(":")
    }

    fn run(&self) -> String {
        self.key.as_ref().map(Key::run).unwrap_or_default()
    }
}

fn summary(outcome: &Outcome) -> String {
    let (runs, budgets) =
        (&outcome.measured.runs, outcome.measured.runs.iter().map(|run| run.budgets.len() as u64).sum::<u64>());
    let counts =
        format!("{}, {} compared, {}", counted(runs.len() as u64, "run"), outcome.compared, counted(budgets, "budget"));
    let written = outcome.updated.as_ref().map(|name| format!(" Wrote {name}.")).unwrap_or_default();
    match outcome.failures() {
        0 => format!("Cost check passed: {counts}.{written}"),
        failures => format!("Cost check failed with {}: {counts}.{written}", counted(failures as u64, "finding")),
    }
}

pub fn write(out: &mut dyn Write, style: Style, outcome: &Outcome) -> io::Result<()> {
    let runs = outcome.measured.runs.iter().map(|run| &run.entry);
    match style {
        Style::Text => text(out, outcome),
        Style::Markdown => markdown(out, outcome),
        Style::Github => github::annotations(out, outcome),
        Style::Junit => junit::write(out, outcome),
        Style::Json => {
            let (passed, updated) = (outcome.failures() == 0, outcome.updated.is_some());
            let runs = runs.map(|entry| Measurement { key: &entry.key, total: &entry.total }).collect();
            output::json(
                out,
                &Report {
                    schema: SCHEMA,
                    passed,
                    compared: outcome.compared,
                    updated,
                    findings: &outcome.findings,
                    runs,
                },
            )
        }
        Style::Csv => {
            let keys = [
                "status",
                "fails",
                "file",
                "line",
                "metric",
                "before",
                "after",
                "phase",
                "phase_before",
                "phase_after",
                "message",
            ];
            let rows =
                outcome.findings.iter().map(|finding| [vec![finding.run()], table::cells(finding, &keys)].concat());
            table::write(out, Format::Csv, &[&["run"], &keys[..]].concat(), rows)
        }
        Style::Bencher => {
            let measures = |total: &Costs| -> BTreeMap<_, _> {
                let names = Metric::ALL.iter().zip(["time-s", "energy-j", "bytes", "messages"]);
                names
                    .filter_map(|(&metric, name)| Some((name, BTreeMap::from([("value", total.of(metric)?)]))))
                    .collect()
            };
            output::json(
                out,
                &runs
                    .map(|entry| (format!("{}: {}", entry.key.file, entry.key.run()), measures(&entry.total)))
                    .collect::<BTreeMap<_, _>>(),
            )
        }
    }
}

fn text(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    // A name with a line end in it must not pass for a line of ours, or for a command to the CI system.
    let plain = |text: &str| text.replace(char::is_control, " ");
    writeln!(out, "{}", plain(&summary(outcome)))?;
    for finding in &outcome.findings {
        let head: Vec<String> = [finding.place(), finding.run()].into_iter().filter(|part| !part.is_empty()).collect();
        let mut lines = (!head.is_empty())
            .then(|| head.join("  "))
            .into_iter()
            .chain(finding.message.split("; ").map(String::from));
        writeln!(out, "\n  {:8}  {}", finding.word(), plain(&lines.next().unwrap_or_default()))?;
        lines.try_for_each(|line| writeln!(out, "            {}", plain(&line)))?;
    }
    Ok(())
}

fn markdown(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let mut page = Page { out, format: Format::Markdown };
    page.title(&summary(outcome))?;
    let rows = outcome.findings.iter().take(MOST_SHOWN).map(|finding| {
        vec![finding.word().to_string(), finding.run(), finding.place(), finding.message.replace('`', "")]
    });
    if !outcome.findings.is_empty() {
        page.table(&["<result", "<run", "<where", "<what"], rows)?;
    }
    page.lines(&Vec::from_iter(
        outcome.findings.len().checked_sub(MOST_SHOWN + 1).map(|more| format!("The JSON has {} more.", more + 1)),
    ))
}
