//! The time and score of runs, and what an upgrade would buy.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::Serialize;
use superstep_calibration::fitting::Errors;

use super::evaluator::Evaluator;
use super::{Platform, Row, Runs, Verdict, WhatIf};
use crate::records::SCHEMA;
use crate::{Accuracy, Error, Message, Monitor};

/// Scores within this share of the prediction are normal, however tight a fit is.
const NORMAL: f64 = 0.1;

/// How to predict.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PredictOptions {
    /// Follows the work, and cancels it.
    pub monitor: Monitor,
}

/// What [`predict`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PredictReport {
    schema: u32,
    /// The fit's file, or else the machine's name.
    pub machine: String,
    /// One for each run, in order.
    pub rows: Vec<Row>,
    /// The seconds that they take in all.
    pub total_time_s: f64,
    /// How far off the times are, for the runs that were timed.
    pub accuracy: Option<Accuracy>,
    /// The index of the row with the best score.
    pub best: usize,
    /// What upgrades would do for that run, the largest gain first.
    pub what_ifs: Vec<WhatIf>,
    /// What was left out or guessed, or had no effect.
    pub warnings: Vec<Message>,
}

/// Predicts each of `runs`, and compares it with its timing if it has one.
///
/// # Errors
/// A value of `platform` is out of range, has no effect or contradicts a run, or its machine lacks a setting or has too
/// few nodes.
pub fn predict(runs: &Runs, platform: &Platform, options: &PredictOptions) -> Result<PredictReport, Error> {
    Evaluator::run(platform, &options.monitor, |evaluator| {
        let placed = runs.on_nodes(platform.ranks_per_node, evaluator.ranks_per_node)?;
        evaluator.warn_of_unused_settings(placed.iter().map(|run| &run.problem))?;
        // An `HPL.dat` may list thousands of variants that the model does not tell apart.
        let mut known = BTreeMap::new();
        let mut rows = Vec::new();
        for run in &placed {
            let row: &Row = match known.entry(run.problem) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(evaluator.row(&run.problem)?),
            };
            let measured_gflops = run.seconds.map(|seconds| run.problem.flop() / seconds / 1e9);
            let verdict = measured_gflops.map(|measured| verdict(row, measured));
            rows.push(Row { variant: run.variant.clone(), measured_gflops, verdict, ..row.clone() });
            options.monitor.report(rows.len() as f64 / placed.len() as f64);
        }
        // Of equals, the first.
        let best = (0..rows.len()).rev().max_by(|&a, &b| rows[a].gflops.total_cmp(&rows[b].gflops)).unwrap_or(0);
        let ratios = rows.iter().filter_map(|row| Some(row.measured_gflops? / row.gflops));
        Ok(PredictReport {
            schema: SCHEMA,
            machine: evaluator.name.clone(),
            total_time_s: rows.iter().map(|row| row.time_s).sum(),
            accuracy: Errors::of(ratios).map(Accuracy::new),
            best,
            what_ifs: evaluator.what_ifs(&placed[best].problem, rows[best].gflops, None),
            rows,
            warnings: [runs.warnings(), &evaluator.warnings()].concat(),
        })
    })
}

fn verdict(row: &Row, measured: f64) -> Verdict {
    let low = (row.gflops * (1.0 - NORMAL)).min(row.gflops_low.unwrap_or(f64::INFINITY));
    let high = (row.gflops * (1.0 + NORMAL)).max(row.gflops_high.unwrap_or(0.0));
    if measured < low {
        Verdict::Slow
    } else if measured > high {
        Verdict::Fast
    } else {
        Verdict::Normal
    }
}
