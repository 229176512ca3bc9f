//! `superstep check`

mod baseline;
mod compare;
mod config;
mod coverage;
mod discovery;
mod limit;
mod measure;
mod paths;
mod report;
mod revision;

use std::path::{Path, PathBuf};

use superstep_core::{Code, Diagnostic, Sources};

use self::baseline::{Baseline, Key};
use self::compare::{Finding, Status};
use self::config::Settings;
use self::coverage::Coverage;
use self::limit::Limit;
use self::measure::Measured;
use self::report::Style;
use super::input::ModelArgs;
use super::{Failure, diagnostics, output};
use crate::sweep::axis::{self as vary, Axis};

/// Check budgets, and compare costs with a baseline
///
/// It exits with 3 if a check fails, and with 1 if a model is broken.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  superstep check models --update\n  superstep check models --limit time=+2%\n  superstep check src --baseline-rev origin/main"
)]
pub struct Args {
    /// Files, folders and annotated crates [default: those of superstep.toml, else this folder]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    model: ModelArgs,

    /// The baseline [default: superstep-baseline.json]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Compare with the models at a git revision, and not with a baseline file
    #[arg(long, value_name = "REV", conflicts_with_all = ["baseline", "update"])]
    baseline_rev: Option<String>,

    /// Write today's costs to the baseline
    #[arg(long)]
    update: bool,

    /// For time, energy, bytes or messages: a rise (time=+2%, time=+5ms), a ceiling (energy=40kJ), or none [default: +1%]
    #[arg(long, value_name = "METRIC=LIMIT", value_parser = limit::parse)]
    limit: Vec<Limit>,

    /// Also check at these values of a param or a machine's setting: a list, `a..b:step` or `a..b:x2`
    #[arg(long, value_name = "NAME=VALUES", value_parser = vary::axis)]
    vary: Vec<Axis>,

    /// The settings [default: the nearest superstep.toml, here or above]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Pass without a baseline, on the budgets alone
    #[arg(long)]
    allow_missing_baseline: bool,

    /// Pass although a program of the baseline is gone
    #[arg(long)]
    allow_vanished: bool,

    /// Pass although nothing was compared
    #[arg(long)]
    allow_empty: bool,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Style,
}

/// All that was found.
struct Outcome {
    measured: Measured,
    /// The worst first.
    findings: Vec<Finding>,
    compared: usize,
    /// The baseline's name, if it has been written.
    updated: Option<String>,
}

impl Outcome {
    fn is_broken(&self) -> bool {
        !self.measured.broken.is_empty()
    }

    fn failures(&self) -> usize {
        self.findings.iter().filter(|finding| finding.fails).count()
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let outcome = check(args)?;
    outcome.measured.broken.iter().for_each(|(_, error)| diagnostics::show(&error.diagnostics, &error.sources));
    let written = output::to_stdout(|out| report::write(out, args.format, &outcome));
    if args.format == Style::Github {
        report::add_step_summary(&outcome)?;
    }
    // The verdict stands even where nobody reads the report.
    match (outcome.is_broken(), outcome.failures()) {
        (true, _) => Err(Failure::Verdict(1)),
        (false, 0) => Ok(written?),
        (false, _) => Err(Failure::Verdict(3)),
    }
}

/// The report of a check that does not pass.
pub fn failure(args: &Args) -> Option<String> {
    let (outcome, mut text) = (check(args), Vec::new());
    match outcome {
        Ok(outcome) if !outcome.is_broken() && outcome.failures() == 0 => None,
        Ok(outcome) => {
            report::write(&mut text, args.format, &outcome).ok().map(|()| String::from_utf8_lossy(&text).into_owned())
        }
        Err(failure) => Some(failure.to_string()),
    }
}

fn check(args: &Args) -> Result<Outcome, Failure> {
    let settings = Settings::new(args)?;
    let stored = if args.baseline_rev.is_some() { None } else { Baseline::read(&settings.baseline)? };
    let measured = measure::all(&settings, &args.model)?;
    measured.warnings.iter().for_each(|(warning, sources)| diagnostics::show(std::slice::from_ref(warning), sources));
    let baseline = match &args.baseline_rev {
        Some(revision) => Some(revision::baseline(revision, &settings, args)?),
        None => stored,
    };
    let coverage = Coverage::new(&settings, &args.model, &measured);
    let is_covered = |key: &Key| coverage.covers(key);
    let (mut findings, compared) = compare::all(&measured, baseline.as_ref(), &settings, &is_covered);

    let name = settings.baseline.display().to_string();
    let mut whole = |status, message: String| findings.push(Finding::about_the_check(status, message));
    match (&baseline, compared) {
        _ if measured.runs.is_empty() && measured.broken.is_empty() => {
            whole(Status::Empty, "no program was found; `--allow-empty` allows that".into())
        }
        _ if args.update || !measured.broken.is_empty() => {}
        (None, _) => whole(
            Status::NoBaseline,
            format!("there is no baseline `{name}`: write it with `--update`, or pass `--allow-missing-baseline`"),
        ),
        (Some(_), 0) => whole(
            Status::Empty,
            "nothing was compared, since the baseline has none of these runs; `--allow-empty` allows that".into(),
        ),
        _ => {}
    }
    let drops_entries =
        args.update && baseline.iter().flat_map(|known| &known.entries).any(|entry| is_covered(&entry.key));
    for finding in &mut findings {
        finding.fails = match finding.status {
            Status::Broken | Status::OverBudget | Status::OverCeiling => true,
            Status::Regressed => !args.update,
            Status::Vanished => !args.update && !args.allow_vanished,
            Status::NoBaseline => !args.allow_missing_baseline,
            Status::Empty => !args.allow_empty && !drops_entries,
            Status::Rose | Status::Improved | Status::New | Status::Unchecked => false,
        };
    }
    findings
        .sort_by(|a, b| (!a.fails, a.status).cmp(&(!b.fails, b.status)).then(b.severity().total_cmp(&a.severity())));

    let is_written = args.update
        && measured.broken.is_empty()
        && !findings.iter().any(|finding| finding.fails && finding.status == Status::Empty);
    if is_written {
        let is_replaced = |key: &Key| coverage.replaces(key);
        findings.retain(|finding| finding.key.as_ref().is_none_or(is_replaced) || finding.fails);
        for finding in &mut findings {
            if matches!(finding.status, Status::Vanished | Status::Unchecked) {
                finding.message = "it no longer runs, and has been dropped from the baseline".to_string();
            }
        }
        update(&settings.baseline, baseline.unwrap_or_default(), &measured, &is_replaced)?;
    }
    Ok(Outcome { measured, findings, compared, updated: is_written.then_some(name) })
}

fn update(
    path: &Path,
    mut baseline: Baseline,
    measured: &Measured,
    is_replaced: &dyn Fn(&Key) -> bool,
) -> Result<(), Failure> {
    if path == Path::new("-") {
        return Err(Diagnostic::error(Code::File, "a baseline is a file, and cannot be standard output").into());
    }
    baseline.entries.retain(|entry| !is_replaced(&entry.key));
    baseline.entries.extend(measured.runs.iter().map(|run| run.entry.clone()));
    output::to_file(Some(path), &Sources::default(), |out| Ok(baseline.write(out)?))
}
