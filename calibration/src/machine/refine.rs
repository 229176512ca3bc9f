//! Fits to the collectives those settings that no other benchmark measured.

use superstep_core::machine::{Key, Section};

use super::description::{Basis, Description, Entry};
use super::evidence::{Curve, Point};
use super::trial::Bench;
use crate::fitting::{Prior, Problem};
use superstep_analyzer::Result;
use superstep_analyzer::base::quota::Limits;
use superstep_analyzer::base::threads;

const CANDIDATES: [(Section, Key); 5] = [
    (Section::IntraNode, Key::Latency),
    (Section::IntraNode, Key::Bandwidth),
    (Section::Network, Key::Latency),
    (Section::Network, Key::Bandwidth),
    (Section::Top, Key::ReduceRate),
];
/// Enough for a line, from each curve.
const SIZES: usize = 8;
/// A fit analyzes each timing a hundred times, so it is left out where one takes more than this part of the cap.
const WORK_SHARE: u64 = 32;
const ORIGIN: &str = "fitted to the collectives";

pub fn refine(curves: &[Curve], per_node: u32, description: &mut Description, limits: Limits) {
    let assumed = |&(section, key): &(Section, Key)| {
        let entry = description.get(section, key).filter(|entry| entry.basis == Basis::Assumed)?;
        Some(((section, key), Prior::start(entry.number?, 0.03)))
    };
    let (free, priors): (Vec<(Section, Key)>, Vec<Prior>) = CANDIDATES.iter().filter_map(assumed).unzip();
    // The fewest ranks say most about a node. A network that is unknown needs the fewest that use it too.
    let needs_network = free.iter().any(|(section, _)| *section == Section::Network);
    let same_layout = |a: &Curve, b: &Curve| !needs_network || (a.ranks > per_node) == (b.ranks > per_node);
    let smallest = curves.chunk_by(|a, b| a.operation == b.operation && same_layout(a, b)).map(|alike| &alike[0]);
    let timings: Vec<(&Curve, Point)> = smallest
        .flat_map(|curve| super::evidence::medians(&curve.points, SIZES).into_iter().map(move |point| (curve, point)))
        .collect();
    if free.is_empty() || timings.is_empty() {
        return;
    }
    let errors = |values: &[f64]| -> Result<Vec<f64>> {
        let mut trial = description.clone();
        for (&(section, key), &value) in free.iter().zip(values) {
            trial.set(Entry::exact(section, key, value));
        }
        let bench = Bench::new(&trial, Limits { work: limits.work / WORK_SHARE, ..limits })?;
        let error =
            |(curve, point): &(&Curve, Point)| Ok((bench.collective(curve, point.size, None)? / point.seconds).ln());
        threads::map(&timings, error).into_iter().collect()
    };
    let problem = Problem { priors: &priors, errors: &|values| errors(values).ok(), softness: 0.2 };
    let Some(solution) = problem.solve() else { return };
    for (at, &(section, key)) in free.iter().enumerate() {
        let entry = Entry::fixed(section, key, solution.values[at]);
        if solution.uncertainty.is_pinned(at) {
            description.set(entry.because(Basis::Measured, ORIGIN));
        } else if (solution.values[at] / priors[at].centre).ln().abs() > 0.01 {
            description.set(entry.because(Basis::Assumed, "it suits the collectives, which do not pin it down"));
        }
    }
}
