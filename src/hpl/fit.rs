//! A cluster's constants from its own runs.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use superstep_analyzer::Limits;
use superstep_calibration::fitting::Errors;
use superstep_calibration::hpl::{self, Fitted, Timed};
use superstep_core::{Code, Diagnostic, Remedy, Sources};
use superstep_formats::file::{self, Kind};
use superstep_formats::hpl::{self as read, stored};

use super::{Runs, Settings};
use crate::range::Range;
use crate::records::SCHEMA;
use crate::{Accuracy, Constant, Error, Message, Monitor};

const USUAL_LINK: f64 = 100e9 / 8.0;

/// How to fit.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FitOptions {
    /// The nominal bytes a second of a node's link, which the fit starts from. The default is 100 Gbit/s.
    pub link: Option<f64>,
    /// How many ranks were on a node, which HPL does not print. The default is 1.
    pub ranks_per_node: Option<u32>,
    /// Follows the work, and cancels it.
    pub monitor: Monitor,
}

/// A cluster's fitted constants, for [`Platform::fitted`](super::Platform::fitted).
#[derive(Clone, Debug)]
pub struct Fit {
    pub(super) fit: hpl::Fit,
    /// What reports call it.
    pub(super) name: String,
    /// The files that saving must not replace.
    inputs: Sources,
}

impl Fit {
    /// Reads a fit that was saved.
    ///
    /// # Errors
    /// The file cannot be read, is no fit of HPL, or is from a newer release.
    pub fn open(path: impl AsRef<Path>) -> Result<Fit, Error> {
        let path = path.as_ref();
        let fit = stored::read(path).map_err(Error::unplaced)?;
        Ok(Fit { fit, name: path.display().to_string(), inputs: Sources::default() })
    }

    /// Writes it to a file, whole or not at all.
    ///
    /// # Errors
    /// The file cannot be written, or is one that the runs were read from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        file::write(path.as_ref(), Kind::Stored(&stored::FORMAT), &self.inputs, |out| self.write(out))
            .map_err(Error::unplaced)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        file::json(out, &stored::document(&self.fit))
    }
}

/// What [`fit`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FitReport {
    schema: u32,
    /// The fit, to predict with or to save.
    #[serde(skip)]
    pub fit: Fit,
    /// Its constants, under their symbols in `docs/hpl.md`.
    pub values: Vec<Constant>,
    /// The block size at which the update is fastest, where several were run.
    pub best_nb: Option<u32>,
    /// How far off the fit is for its own runs.
    pub fitted: Option<Accuracy>,
    /// How far off a fit to the smaller matrices is for the largest quarter, where there are several sizes.
    pub held_out: Option<Accuracy>,
    /// One for each run, in order.
    pub rows: Vec<Residual>,
    /// What was left out or guessed.
    pub warnings: Vec<Message>,
}

/// A timed run beside its fitted time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Residual {
    /// Its settings.
    #[serde(flatten)]
    pub settings: Settings,
    /// The seconds that it took.
    pub measured_time_s: f64,
    /// Its score, in Gflop/s.
    pub measured_gflops: f64,
    /// The seconds that the fit gives.
    pub time_s: f64,
    /// The seconds that a fit to the smaller matrices gives, if its own is among the largest.
    pub held_out_time_s: Option<f64>,
}

/// Fits a cluster's constants to `runs`.
///
/// # Errors
/// An option is out of range or contradicts a run, a run has no time, or no constants give the times.
pub fn fit(runs: &Runs, options: &FitOptions) -> Result<FitReport, Error> {
    options.monitor.run(|| {
        Range::Positive.check("link", options.link)?;
        Range::RANKS.check("ranks_per_node", options.ranks_per_node.map(f64::from))?;
        let placed = runs.on_nodes(options.ranks_per_node, 1)?;
        let guesses = guesses(runs, options);
        let refusal = |error| Error::unplaced(error).after(guesses.clone(), &runs.sources);
        let timed: Vec<Timed> = placed.iter().map(timed).collect::<Result<_, _>>().map_err(refusal)?;

        let link = options.link.unwrap_or(USUAL_LINK);
        let limits = options.monitor.limits(Limits::default());
        let Some(Fitted { fit, solution }) = hpl::fit(&timed, link, limits) else {
            let error = Diagnostic::error(Code::Value, "no constants give these times");
            return Err(refusal(error.remedy("check their units, and that of", Remedy::SetOption("link"))));
        };
        options.monitor.report(0.5);
        let residual = |((run, error), held_out_time_s): ((&Timed, &f64), Option<f64>)| Residual {
            settings: Settings::new(&run.problem),
            measured_time_s: run.seconds,
            measured_gflops: run.problem.flop() / run.seconds / 1e9,
            time_s: run.seconds * error.exp(),
            held_out_time_s,
        };
        let rows: Vec<Residual> =
            timed.iter().zip(&solution.errors).zip(hpl::held_out(&timed, link, limits)).map(residual).collect();
        let accuracy = |predicted: fn(&Residual) -> Option<f64>| {
            Errors::of(rows.iter().filter_map(|row| Some(predicted(row)? / row.measured_time_s))).map(Accuracy::new)
        };
        Ok(FitReport {
            schema: SCHEMA,
            values: Constant::all(&hpl::Constant::ALL.map(hpl::Constant::symbol), &solution),
            best_nb: fastest_block(&fit),
            fitted: accuracy(|row| Some(row.time_s)),
            held_out: accuracy(|row| row.held_out_time_s),
            rows,
            fit: Fit { fit, name: "<fit>".to_string(), inputs: runs.sources.clone() },
            warnings: [runs.warnings(), &Message::all(&guesses, &runs.sources)].concat(),
        })
    })
}

/// A warning for each default that the fit leans on.
fn guesses(runs: &Runs, options: &FitOptions) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let is_unplaced = |run: &read::Run| run.problem.ranks_per_node == 0 && run.problem.ranks() > 1;
    if options.ranks_per_node.is_none() && runs.all.iter().any(is_unplaced) {
        let warning = Diagnostic::warning(Code::Value, "each rank is taken to have had a node to itself");
        warnings
            .push(warning.remedy("HPL does not print the ranks on a node: give", Remedy::SetOption("ranks_per_node")));
    }
    if options.link.is_none() {
        let message = "the network is taken to be 100 Gbit/s until the runs show otherwise";
        warnings.push(Diagnostic::warning(Code::Value, message).remedy("give", Remedy::SetOption("link")));
    }
    warnings
}

fn timed(run: &read::Run) -> Result<Timed, Diagnostic> {
    let Some(seconds) = run.seconds else {
        let error = Diagnostic::error(Code::File, format!("{}: this run has no measured time", run.place));
        return Err(error.help("give HPL's output, or CSV with `gflops` or `time_s`"));
    };
    Ok(Timed { problem: run.problem, seconds })
}

fn fastest_block(hpl::Fit { cluster, coverage, .. }: &hpl::Fit) -> Option<u32> {
    let sizes = &coverage.block_sizes;
    let fastest = sizes.iter().copied().min_by(|&a, &b| cluster.per_flop(a).total_cmp(&cluster.per_flop(b)));
    fastest.filter(|_| sizes.len() > 1)
}
