//! Budgets checked, and costs compared with a baseline. `docs/ci.md` has the rules.
//!
//! ```
//! use superstep::check::{self, Status};
//!
//! # let folder = tempfile::tempdir()?;
//! let model = folder.path().join("solve.bsp");
//! let mut options = check::Options::default();
//! options.paths = vec![model.clone()];
//! options.baseline = Some(folder.path().join("costs.json"));
//! options.limit = vec!["time=+2%".parse()?];
//!
//! std::fs::write(&model, "program solve { compute 100 s; }")?;
//! options.update = true;
//! assert!(check::run(&options)?.updated);
//!
//! std::fs::write(&model, "program solve { compute 103 s; }")?;
//! options.update = false;
//! let report = check::run(&options)?;
//! assert!(!report.passed);
//! assert_eq!(report.findings[0].status, Status::Regressed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blame;
mod compare;
mod config;
mod coverage;
mod discovery;
mod finding;
mod limit;
mod measure;
pub(crate) mod paths;
mod points;
mod revision;

use std::path::PathBuf;

use serde::Serialize;
use superstep_analyzer::Limits;
use superstep_core::{Code, Diagnostic, Remedy};
pub use superstep_formats::baseline::Key;
use superstep_formats::baseline::{Baseline, Costs, Entry};

use self::config::Settings;
use self::coverage::Coverage;
pub use self::finding::{Finding, Status};
pub use self::limit::Limit;
use self::measure::Measured;
pub use crate::axis::Axis;
use crate::records::SCHEMA;
use crate::{CostModel, Error, Message, Monitor};

/// What to check, and against what. What is left out here is taken from `superstep.toml`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Files, folders and annotated crates. The default is the folder of `superstep.toml`, or else the working one.
    pub paths: Vec<PathBuf>,
    /// Checks only the programs of this name.
    pub program: Option<String>,
    /// The machine, as [`Model::find_machine`](crate::Model::find_machine) reads it. The default is each model's own.
    pub machine: Option<String>,
    /// The number of ranks.
    pub ranks: Option<u64>,
    /// Params and machine settings, each as `NAME=EXPR`. A param is set in each program that has it.
    pub set: Vec<String>,
    /// The cost model, where the machine has both.
    pub model: Option<CostModel>,
    /// A saved fit, whose values are used.
    pub fitted: Option<PathBuf>,
    /// Fixes the random draws. The default is 0.
    pub seed: Option<u64>,
    /// The cap on each run's work, in steps of about a nanosecond.
    pub max_work: Option<u64>,
    /// The cap on memory, in bytes.
    pub max_memory: Option<u64>,
    /// The baseline's file. The default is `superstep-baseline.json`.
    pub baseline: Option<PathBuf>,
    /// Compares with the models at this git revision. It goes with neither `baseline` nor `update`.
    pub baseline_rev: Option<String>,
    /// Writes today's costs to the baseline, unless a model is broken or none is found.
    pub update: bool,
    /// How much costs may rise. The default is 1% for each.
    pub limit: Vec<Limit>,
    /// Also checks at every combination of these values.
    pub vary: Vec<Axis>,
    /// The settings' file. The default is the nearest `superstep.toml`, in the working folder or above.
    pub config: Option<PathBuf>,
    /// Passes without a baseline, on the budgets alone.
    pub allow_missing_baseline: bool,
    /// Passes although a program of the baseline is gone.
    pub allow_vanished: bool,
    /// Passes although nothing was compared.
    pub allow_empty: bool,
    /// Follows the work, and cancels it.
    pub monitor: Monitor,
}

impl Options {
    fn caps(&self) -> Limits<'static> {
        let defaults = Limits::default();
        Limits {
            work: self.max_work.unwrap_or(defaults.work),
            memory: self.max_memory.unwrap_or(defaults.memory),
            ..defaults
        }
    }
}

/// All that a check found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    schema: u32,
    /// Whether no finding fails.
    pub passed: bool,
    /// How many runs were compared with the baseline.
    pub compared: usize,
    /// Whether the baseline was written.
    pub updated: bool,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// Each program at each of its points.
    pub runs: Vec<Run>,
    /// The warnings about today's models.
    pub warnings: Vec<Message>,
    /// The errors behind the findings that are [`Status::Broken`], with their columns and advice.
    #[serde(skip)]
    pub errors: Vec<Error>,
    /// A sentence for each model that is broken at [`Options::baseline_rev`], and whose runs so count as new.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The baseline's file, which need not exist.
    #[serde(skip)]
    pub baseline: PathBuf,
    /// How many budgets were checked.
    #[serde(skip)]
    pub budgets: usize,
}

/// What one program costs today, at one point.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// Which run it is.
    #[serde(flatten)]
    pub key: Key,
    /// Seconds.
    pub time_s: f64,
    /// Of that time, how long ranks wait for others.
    pub waiting_s: f64,
    /// Joules, if the machine has frequency levels.
    pub energy_j: Option<f64>,
    /// The data sent.
    pub bytes: f64,
    /// The messages sent.
    pub messages: f64,
}

impl Run {
    fn new(entry: &Entry) -> Run {
        let Costs { time_s, waiting_s, energy_j, bytes, messages } = entry.total;
        Run { key: entry.key.clone(), time_s, waiting_s, energy_j, bytes, messages }
    }
}

/// Checks each program that it finds, and with [`Options::update`] writes the baseline.
///
/// A check that fails, even for a broken model, is no error: see [`Report::passed`].
///
/// # Errors
/// The options conflict; the baseline, the revision or `superstep.toml` cannot be used; or it is cancelled.
pub fn run(options: &Options) -> Result<Report, Error> {
    if options.baseline_rev.is_some() && (options.update || options.baseline.is_some()) {
        let other = if options.update { "update" } else { "baseline" };
        let error = Diagnostic::error(Code::Value, "a check against a revision has no baseline file");
        return Err(Error::unplaced(error.remedy("leave out", Remedy::UnsetOption(other))));
    }
    options.monitor.run(|| check(options))
}

fn check(options: &Options) -> Result<Report, Error> {
    let settings = Settings::new(options)?;
    let (measured, baseline, notes) = match &options.baseline_rev {
        Some(revision) => {
            let measured = measure::all(&settings, options, &options.monitor.part(0.0, 0.5));
            let (baseline, notes) = revision::baseline(revision, &settings, options, &options.monitor.part(0.5, 1.0))?;
            (measured, Some(baseline), notes)
        }
        None => {
            let stored = Baseline::read(&settings.baseline).map_err(Error::unplaced)?;
            (measure::all(&settings, options, &options.monitor), stored, Vec::new())
        }
    };
    let has_baseline = baseline.is_some();
    let coverage = Coverage::new(&settings, options, &measured);
    let (mut findings, compared) = compare::all(&measured, baseline.as_ref(), &settings, &coverage);
    let entries = baseline.map(|baseline| baseline.entries).unwrap_or_default();

    if measured.broken.is_empty() {
        if measured.runs.is_empty() {
            findings.push(Finding::new(Status::Empty, "no program was found"));
        } else if !options.update && !has_baseline {
            let message = format!("there is no baseline `{}`", settings.baseline.display());
            findings.push(Finding::new(Status::NoBaseline, message));
        } else if !options.update && compared == 0 {
            let message = "nothing was compared, since the baseline has none of these runs";
            findings.push(Finding::new(Status::Empty, message));
        }
    }
    let drops_entries = options.update && entries.iter().any(|entry| coverage.covers(&entry.key));
    judge(&mut findings, options, drops_entries);

    let is_empty = findings.iter().any(|finding| finding.fails && finding.status == Status::Empty);
    let updated = options.update && measured.broken.is_empty() && !is_empty && !options.monitor.is_cancelled();
    if updated {
        findings.retain(|finding| finding.fails || finding.run.as_ref().is_none_or(|key| coverage.replaces(key)));
        for finding in &mut findings {
            if matches!(finding.status, Status::Vanished | Status::Unchecked) {
                finding.message = "it no longer runs, and has been dropped from the baseline".to_string();
                finding.remedy = None;
            }
        }
        let merge = |entries: &mut Vec<Entry>| {
            entries.retain(|entry| !coverage.replaces(&entry.key));
            entries.extend(measured.runs.iter().map(|run| run.entry.clone()));
        };
        Baseline::update(&settings.baseline, merge).map_err(Error::unplaced)?;
    }
    let Measured { runs, broken, warnings, .. } = measured;
    Ok(Report {
        schema: SCHEMA,
        passed: findings.iter().all(|finding| !finding.fails),
        compared,
        updated,
        findings,
        runs: runs.iter().map(|run| Run::new(&run.entry)).collect(),
        warnings,
        errors: broken.into_iter().map(|broken| broken.error).collect(),
        notes,
        baseline: settings.baseline,
        budgets: runs.iter().map(|run| run.budgets.len()).sum(),
    })
}

/// Decides which findings fail, and puts the worst first.
fn judge(findings: &mut [Finding], options: &Options, drops_entries: bool) {
    for finding in &mut *findings {
        finding.fails = match finding.status {
            Status::Broken | Status::OverBudget | Status::OverCeiling => true,
            Status::Regressed => !options.update,
            Status::Vanished => !options.update && !options.allow_vanished,
            Status::NoBaseline => !options.allow_missing_baseline,
            Status::Empty => !options.allow_empty && !drops_entries,
            Status::Rose | Status::Improved | Status::New | Status::Unchecked => false,
        };
    }
    findings.sort_by(|a, b| {
        (!a.fails, a.status).cmp(&(!b.fails, b.status)).then(b.relative_change().total_cmp(&a.relative_change()))
    });
}
