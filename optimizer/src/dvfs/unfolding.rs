//! A run as a network, in as much detail as there is room for.

use super::Planner;
use super::lp::Network;
use super::recorder::{Computation, Purpose, Recorder};
use superstep_analyzer::base::memory::allocated;
use superstep_analyzer::base::quota::Quota;
use superstep_analyzer::fast::Relaxation;
use superstep_analyzer::job::Extras;
use superstep_analyzer::power::plan::{BaseLevels, Plan};
use superstep_analyzer::{CostModel, Job};

/// A network with no more arcs than this is solved well whatever its shape.
const FEW_ARCS: usize = 200_000;
const MOST_ARCS: usize = 8_000_000;

/// How much of a run a network shows.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// The arguments of [`Relaxation::new`], unless it shows all.
    relaxation: Option<(u64, bool)>,
    most_arcs: usize,
}

pub struct Unfolding {
    pub network: Network,
    pub computations: Vec<Computation>,
    /// Its run time with no task at levels of its own.
    pub seconds: f64,
    /// Whether it shows every task and message.
    pub is_whole: bool,
    /// Whether some of its tasks stand for many.
    pub is_folded: bool,
    /// Whether no plan is faster or thriftier in the run than in it.
    pub is_lower_bound: bool,
}

impl Unfolding {
    pub fn bytes(&self) -> usize {
        let Network { arcs, powers, curves, .. } = &self.network;
        allocated(arcs) + allocated(powers) + curves.bytes() + allocated(&self.computations)
    }
}

impl Planner<'_> {
    /// The details that may fit, the finest last.
    pub(super) fn details_worth_trying(&self, computations: f64) -> Vec<Detail> {
        // Under `bsp`, barriers mostly let a large network reduce to a small one.
        let (arcs_per_message, most_arcs) =
            if self.baseline.model == CostModel::Bsp { (0.0, MOST_ARCS) } else { (6.0, FEW_ARCS) };
        let mut details = vec![
            Detail { relaxation: Some((2, true)), most_arcs: MOST_ARCS },
            Detail { relaxation: Some((2, false)), most_arcs: FEW_ARCS },
            Detail { relaxation: Some((8, false)), most_arcs: FEW_ARCS },
        ];
        let least_arcs = computations + arcs_per_message * self.baseline.messages as f64;
        details.extend((least_arcs <= most_arcs as f64).then_some(Detail { relaxation: None, most_arcs }));
        details.retain(|detail| self.baseline.ranks as usize <= detail.most_arcs / 4);
        details
    }

    /// Gives it a part of the work for linear programs, where so many planners share that.
    pub(super) fn one_of(mut self, planners: usize) -> Self {
        self.effort /= planners as u64;
        self.details.iter_mut().for_each(|detail| detail.most_arcs /= planners);
        self
    }

    /// The reduced network of the run, unless even a relaxation is too large.
    pub(super) fn unfold(&mut self, purpose: Purpose<'_>) -> Option<Unfolding> {
        let plan = Plan::from(if let Purpose::Plan(base) = purpose { base.clone() } else { BaseLevels::Job(0) });
        while let Some(&Detail { relaxation, most_arcs }) = self.details.last() {
            let report = |_| (self.trials.progress)(self.trials.done.get());
            let quota = Quota::new(self.trials.limits, &report);
            let relaxation = relaxation.map(|(periods, frees_meetings)| Relaxation::new(periods, frees_meetings));
            let relaxation = relaxation.as_ref();
            let recorder =
                Recorder::new(purpose, &self.energy_objective, self.baseline.model, relaxation, most_arcs, &quota)
                    .ok()?;
            let job = Job { plan: Some(&plan), ..self.trials.job };
            if let Ok(outcome) = job.simulate(&recorder, Extras { relaxation, ..Extras::default() }, &quota) {
                let (mut network, computations) = recorder.finish(&outcome.finishes);
                let seconds =
                    network.run_time(|task| computations.get(task).map_or(0.0, |task| task.at_base - task.fastest));
                network.reduce();
                network.curves.shrink_to_fit();
                return Some(Unfolding {
                    network,
                    computations,
                    seconds,
                    is_whole: relaxation.is_none(),
                    is_folded: relaxation.is_some_and(|relaxation| relaxation.has_folded()),
                    is_lower_bound: relaxation.is_none_or(|relaxation| relaxation.is_lower_bound()),
                });
            }
            self.details.pop();
        }
        None
    }
}
