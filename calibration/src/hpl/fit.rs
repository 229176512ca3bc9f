//! A cluster's constants from its own runs.

use std::collections::{BTreeMap, BTreeSet};

use superstep_analyzer::Limits;
use superstep_analyzer::base::threads;

use super::{Cluster, Coverage, Problem};
use crate::fitting::{self, Prior, Solution, Uncertainty, median};

/// How much the priors count beside the runs.
const PRIOR_WEIGHT: f64 = 0.02;
const SOFTNESS: f64 = 0.05;
/// Fewer block sizes than this are no scan, and the smooth curve follows them.
const LEAST_SCAN: usize = 4;

/// A run that was timed.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    /// Its settings.
    pub problem: Problem,
    /// Above zero.
    pub seconds: f64,
}

/// What predictions need of a fit.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The constants.
    pub cluster: Cluster,
    /// The nominal bytes a second of a node's link.
    pub link: f64,
    /// The runs' range.
    pub coverage: Coverage,
    /// How sure the constants are.
    pub uncertainty: Uncertainty,
}

/// A fit's result.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// For predicting.
    pub fit: Fit,
    /// The same constants, with each run's error.
    pub solution: Solution,
}

/// Weak ones, which decide only what the runs leave open. `link` is a node's nominal bytes a second.
fn priors(runs: &[Timed], link: f64) -> [Prior; 7] {
    let per_flop = |run: &Timed| run.seconds * run.problem.ranks() as f64 / run.problem.flop();
    let gamma = 0.8 * runs.iter().map(per_flop).fold(f64::INFINITY, f64::min);
    let alpha = if link <= 1e9 / 8.0 { 100e-6 } else { 5e-6 };
    let spreads = [
        (gamma, 2.0),
        (15.0, 1.0),
        (2.0, 0.7),
        ((4.0 * gamma).max(1e-10), 1.5),
        (1.0 / (0.9 * link), 0.7),
        (alpha, 1.5),
        (1e-6, 1.5),
    ];
    spreads.map(|(centre, sigma)| Prior { centre, pull: PRIOR_WEIGHT / sigma, sigma })
}

fn solve(
    runs: &[Timed],
    priors: &[Prior],
    block_factors: &[(u32, f64)],
    limits: Limits<'_>,
) -> Option<(Cluster, Solution)> {
    let problems = Vec::from_iter(runs.iter().map(|run| run.problem).collect::<BTreeSet<_>>());
    let cluster = |values: &[f64]| {
        Some(Cluster {
            constants: values.try_into().ok()?,
            block_factors: block_factors.to_vec(),
            ..Cluster::default()
        })
    };
    let errors = |values: &[f64]| {
        limits.check_cancelled().ok()?;
        let cluster = cluster(values)?;
        let times = BTreeMap::from_iter(threads::map(&problems, |problem| (*problem, cluster.predict(problem).time())));
        Some(runs.iter().map(|run| (times[&run.problem] / run.seconds).ln()).collect())
    };
    let solution = fitting::Problem { priors, errors: &errors, softness: SOFTNESS }.solve()?;
    Some((cluster(&solution.values)?, solution))
}

/// The block-size law: what the smooth curve misses at a block size on one node, it misses at any scale.
fn block_factors(runs: &[Timed], errors: &[f64]) -> Vec<(u32, f64)> {
    let mut by_size: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
    for (run, &error) in runs.iter().zip(errors).filter(|(run, _)| run.problem.nodes() == 1) {
        by_size.entry(run.problem.nb).or_default().push(error);
    }
    let usual = median(by_size.values().flatten().copied()).filter(|_| by_size.len() >= LEAST_SCAN);
    let factor = |(nb, errors): (u32, Vec<f64>)| {
        // One run may have been lucky, so it counts for half.
        let trust = errors.len() as f64 / (errors.len() as f64 + 1.0);
        Some((nb, (trust * (usual? - median(errors)?)).exp()))
    };
    by_size.into_iter().filter_map(factor).collect()
}

/// Fits the constants, unless there are no runs, their figures are absurd, or the work is cancelled.
pub fn fit(runs: &[Timed], link: f64, limits: Limits<'_>) -> Option<Fitted> {
    let priors = priors(runs, link);
    let smooth = solve(runs, &priors, &[], limits)?;
    let (cluster, solution) = match &block_factors(runs, &smooth.1.errors)[..] {
        [] => smooth,
        factors => solve(runs, &priors, factors, limits)?,
    };
    let coverage = Coverage::of(runs.iter().map(|run| run.problem));
    Some(Fitted { fit: Fit { cluster, link, coverage, uncertainty: solution.uncertainty.clone() }, solution })
}

/// For each run of the largest quarter of the matrices, its time as a fit to the others predicts it.
pub fn held_out(runs: &[Timed], link: f64, limits: Limits<'_>) -> Vec<Option<f64>> {
    let orders: BTreeSet<u32> = runs.iter().map(|run| run.problem.n).collect();
    let held: BTreeSet<u32> = orders.iter().rev().take(orders.len().div_ceil(4)).copied().collect();
    let smaller: Vec<Timed> = runs.iter().filter(|run| !held.contains(&run.problem.n)).copied().collect();
    let fitted = fit(&smaller, link, limits);
    let predict = |run: &Timed| {
        let fitted = fitted.as_ref().filter(|_| held.contains(&run.problem.n))?;
        Some(fitted.fit.cluster.predict(&run.problem).time())
    };
    runs.iter().map(predict).collect()
}
