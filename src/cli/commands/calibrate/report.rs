//! A calibration as a machine file, and as text, Markdown, JSON or CSV. The keys are a contract.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use superstep_calibration::machine::{Basis, Calibration, Entry, Point, Residuals, Subject, exact_size};
use superstep_core::machine::Section;

use super::gather::File;
use crate::cli::output::{self, Format};
use crate::cli::render::page::{self, Page, counted, percent};
use crate::cli::render::table;
use crate::records::{Accuracy, SCHEMA};

/// What the first line of a machine file says. The language itself is what stays readable.
const VERSION: u32 = 1;

pub struct Findings<'a> {
    pub files: &'a [File],
    pub notes: Vec<String>,
    pub calibration: Calibration,
    pub out: Option<&'a Path>,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    machine: &'a str,
    files: Vec<Origin<'a>>,
    notes: Vec<String>,
    settings: Vec<Setting<'a>>,
    residuals: Vec<Curve>,
    held_out: Vec<Curve>,
}

#[derive(Serialize)]
struct Origin<'a> {
    file: &'a str,
    format: String,
    holds: String,
}

#[derive(Serialize)]
struct Setting<'a> {
    name: String,
    expression: String,
    value: Option<f64>,
    pieces: usize,
    basis: &'static str,
    origin: &'a str,
}

#[derive(Serialize)]
struct Curve {
    timed: &'static str,
    ranks: u32,
    #[serde(flatten)]
    accuracy: Option<Accuracy>,
    points: Vec<Residual>,
}

#[derive(Serialize)]
struct Residual {
    size_bytes: f64,
    measured_s: f64,
    predicted_s: f64,
}

impl Curve {
    fn new(residuals: &Residuals) -> Curve {
        let (timed, ranks) = match residuals.subject {
            Subject::PingPong(link) => (link.name(), 2),
            Subject::Collective(operation, ranks) => (operation.name(), ranks),
        };
        let points = residuals.points.iter().map(|&(point, predicted_s)| Residual {
            size_bytes: point.size,
            measured_s: point.seconds,
            predicted_s,
        });
        Curve { timed, ranks, accuracy: residuals.errors().map(Accuracy::new), points: points.collect() }
    }
}

fn subject(subject: Subject) -> String {
    match subject {
        Subject::PingPong(Section::IntraNode) => "ping-pong within a node".to_string(),
        Subject::PingPong(_) => "ping-pong between nodes".to_string(),
        Subject::Collective(operation, ranks) => format!("{} on {}", operation.name(), counted(ranks, "rank")),
    }
}

impl Findings<'_> {
    fn origins(&self) -> impl Iterator<Item = Origin<'_>> + Clone {
        self.files.iter().map(|file| Origin {
            file: file.source.name(),
            format: file.contents.tools.join(", "),
            holds: file.summary(),
        })
    }

    /// How far to trust it, and what it lacks.
    fn cautions(&self) -> Vec<String> {
        let Calibration { description, residuals, held_out } = &self.calibration;
        let held = |held: &Residuals| {
            let accuracy = Accuracy::new(held.errors()?);
            Some(format!("Left out of the fit, {} is predicted with {accuracy}.", subject(held.subject)))
        };
        let has_collectives = residuals.iter().any(|curve| matches!(curve.subject, Subject::Collective(..)));
        let has_levels = description.entries().iter().any(|entry| entry.section == Section::Frequency);
        let lacks = [
            (!has_collectives, "No collective was timed, and real ones often take twice what the links suggest."),
            (
                has_collectives && held_out.is_empty(),
                "Each collective was timed on one number of ranks, so how it scales is a guess.",
            ),
            (
                !has_levels,
                "There are no power levels, so energy is unknown. A CSV file of frequency and watts gives them.",
            ),
        ];
        let lacks = lacks.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_string());
        held_out.iter().filter_map(held).chain(self.notes.iter().cloned()).chain(lacks).collect()
    }
}

pub fn machine_file(out: &mut dyn Write, findings: &Findings<'_>) -> io::Result<()> {
    let source = if findings.files.is_empty() { "by measuring the computer that it ran on." } else { "from:" };
    writeln!(out, "// Machine file, version {VERSION}. `superstep calibrate` wrote it {source}")?;
    for Origin { file, format, holds } in findings.origins() {
        writeln!(out, "//   {} ({format}): {holds}", file.replace(char::is_control, " "))?;
    }
    findings.cautions().iter().try_for_each(|caution| writeln!(out, "// {caution}"))?;
    writeln!(out, "// Replace each setting that is marked `assumed` before you rely on it.")?;
    write!(out, "{}", findings.calibration.description)
}

pub fn write(out: &mut dyn Write, format: Format, findings: &Findings<'_>) -> io::Result<()> {
    let Calibration { description, residuals, held_out } = &findings.calibration;
    let settings = description.entries().iter().map(|entry| Setting {
        name: entry.path(),
        expression: entry.expression(" "),
        value: entry.number,
        pieces: entry.steps.len(),
        basis: entry.basis.name(),
        origin: &entry.origin,
    });
    let report = Report {
        schema: SCHEMA,
        machine: description.name(),
        files: findings.origins().collect(),
        notes: findings.cautions(),
        settings: settings.collect(),
        residuals: residuals.iter().map(Curve::new).collect(),
        held_out: held_out.iter().map(Curve::new).collect(),
    };
    match format {
        Format::Json => output::json(out, &report),
        Format::Csv => {
            let keys = ["timed", "ranks", "size_bytes", "measured_s", "predicted_s"];
            let row = |curve: &Curve, point| {
                [vec![curve.timed.into(), curve.ranks.to_string()], table::cells(point, &keys[2..])].concat()
            };
            table::write(
                out,
                format,
                &keys,
                report.residuals.iter().flat_map(|curve| curve.points.iter().map(move |point| row(curve, point))),
            )
        }
        _ => text(&mut Page { out, format }, findings, &report),
    }
}

fn brief(entry: &Entry) -> String {
    match &entry.steps[..] {
        [(_, only)] => only.clone(),
        [(_, first), (_, last)] => format!("{first}, then {last}"),
        steps => format!("{}, and {} more", steps[0].1, steps.len() - 1),
    }
}

fn text(page: &mut Page<'_>, findings: &Findings<'_>, report: &Report<'_>) -> io::Result<()> {
    let (entries, name) = (findings.calibration.description.entries(), report.machine);
    let [measured, assumed] =
        [Basis::Measured, Basis::Assumed].map(|basis| entries.iter().filter(|entry| entry.basis == basis).count());
    page.title(&format!("{name}: {} measured, {assumed} assumed", counted(measured as u64, "setting")))?;
    if !report.files.is_empty() {
        page.table(
            &["<file", "<format", "<read as"],
            findings.origins().map(|origin| vec![origin.file.into(), origin.format, origin.holds]),
        )?;
    }
    let setting = |entry: &Entry| vec![entry.path(), brief(entry), entry.basis.name().into(), entry.origin.clone()];
    page.table(&["<setting", "<value", "<", "<from"], entries.iter().map(setting))?;
    let curve = |curve: &Residuals| {
        let errors = curve.errors()?;
        let size_of = |(point, predicted): &(Point, f64)| (predicted / point.seconds - 1.0).abs();
        let &(worst, predicted) = curve.points.iter().max_by(|a, b| size_of(a).total_cmp(&size_of(b)))?;
        let figures = [
            errors.count.to_string(),
            percent(errors.median),
            page::error(predicted, worst.seconds),
            exact_size(worst.size),
        ];
        Some(std::iter::once(subject(curve.subject)).chain(figures).collect())
    };
    if !report.residuals.is_empty() {
        page.table(
            &["<residuals", "sizes", "median", "worst", "at"],
            findings.calibration.residuals.iter().filter_map(curve),
        )?;
    }
    page.lines(&report.notes)?;
    page.paragraph(&match findings.out {
        Some(path) => format!("Use it with `--machine {}`.", path.display()),
        None => "`--out FILE.bsp` writes it.".to_string(),
    })
}
