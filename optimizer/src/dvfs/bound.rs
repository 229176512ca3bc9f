//! Energy that no plan can get below.

use super::convex::lowest_of_convex;
use super::lp::{Corner, hull};
use super::recorder::Purpose;
use super::{Planner, TOLERANCE};
use superstep_analyzer::base::memory::push;
use superstep_analyzer::profile::{Shape, Work};

/// A lower bound on the energy of every plan that ends in time.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// Joules.
    pub energy: f64,
    /// How it was found.
    pub proof: Proof,
}

/// How a bound was found. Each is true, and the later are looser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// The linear program of the whole run, solved exactly.
    Exact,
    /// The same, solved in part.
    Iterated,
    /// The linear program of a relaxation of the run, in which a few passes stand for all.
    Outline,
    /// Each rank alone, as if it never waited for another.
    RanksAlone,
}

impl Proof {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        ["exact", "iterated", "outline", "ranks_alone"][self as usize]
    }
}

/// The most that the bound of each rank alone takes: an entry for each rank, and a piece between each two levels.
pub(super) fn memory_for_ranks_alone(workload: &[Vec<Work>], levels: usize) -> usize {
    let tasks = workload.iter().flatten().filter(|work| work.shape != Shape::Delay).count();
    24 * workload.len() + 16 * tasks * levels.saturating_sub(1)
}

impl Planner<'_> {
    /// The bound on the mean energy of plans whose [`Score::latest`](super::Score::latest) is at most `deadline`.
    pub fn bound(&mut self, deadline: f64) -> Bound {
        let is_alone = self.trials.scenarios.count() == 1;
        let deadline =
            if is_alone { deadline.min(self.slowest()).max(self.fastest) * (1.0 + TOLERANCE) } else { deadline };
        if let Some(&(_, bound)) = self.bounds.iter().find(|(known, _)| *known == deadline) {
            return bound;
        }
        let bound = if is_alone { self.prove_bound(deadline) } else { self.mean_bound(deadline) };
        self.bounds.push((deadline, bound));
        bound
    }

    /// Such a plan is in time with each seed, and so uses no less there than that seed's own bound.
    fn mean_bound(&mut self, deadline: f64) -> Bound {
        let stated: Vec<_> = self.trials.scenarios.stated().copied().collect();
        let mut mean = Bound { energy: 0.0, proof: Proof::Exact };
        let mut kept = self.as_stated.take();
        for scenario in &stated {
            let new = || self.only(scenario.job).ok().map(|planner| Box::new(planner.one_of(stated.len())));
            let Some(mut planner) = kept.take().or_else(new) else {
                return Bound { energy: 0.0, proof: Proof::RanksAlone };
            };
            let own = planner.bound(deadline * scenario.scale(self.trials.scenarios.as_written));
            mean = Bound { energy: mean.energy + own.energy / stated.len() as f64, proof: mean.proof.max(own.proof) };
            if stated.len() == 1 {
                self.trials.limits.held = self.trials.limits.held.max(planner.trials.limits.held);
                self.as_stated = Some(planner);
            }
        }
        mean
    }

    fn prove_bound(&mut self, deadline: f64) -> Bound {
        let alone = Bound { energy: self.bound_of_ranks_alone(deadline), proof: Proof::RanksAlone };
        if self.for_bounds.is_none() {
            self.for_bounds = Some(self.unfold(Purpose::Bound).filter(|found| found.is_lower_bound));
            self.trials.limits.held += self.for_bounds.iter().flatten().map(|kept| kept.bytes() as u64).sum::<u64>();
        }
        let together = self.for_bounds.iter().flatten().next().map(|unfolding| {
            let solution = unfolding.network.solve(deadline, self.effort);
            let proof = match (unfolding.is_whole, solution.is_exact) {
                (true, true) => Proof::Exact,
                (true, false) => Proof::Iterated,
                (false, _) => Proof::Outline,
            };
            Bound { energy: solution.bound, proof }
        });
        let best = match together {
            Some(together) if together.energy >= alone.energy => together,
            Some(Bound { proof: Proof::Exact, .. }) => Bound { proof: Proof::Exact, ..alone },
            _ => alone,
        };
        // So that rounding cannot make it false.
        Bound { energy: (best.energy * (1.0 - 10.0 * TOLERANCE)).max(0.0), ..best }
    }

    fn bound_of_ranks_alone(&self, deadline: f64) -> f64 {
        let energy_objective = &self.energy_objective;
        // Shapes are rounded to be shorter, which is only cheaper if the time that they leave over draws no more.
        let discount =
            self.workload.iter().flatten().map(|work| energy_objective.below_finished(work)).fold(0.0, f64::max);
        let unfinished = energy_objective.unfinished_power() + discount;
        let run_power = energy_objective.run_power - discount * f64::from(self.baseline.ranks);
        // For each rank, its least time and its pieces, the dearest first.
        let (mut ranks, mut pieces, mut at_fastest) =
            (Vec::with_capacity(self.workload.len()), Vec::<(f64, f64)>::new(), 0.0);
        let (mut ways, mut corners) = (Vec::new(), Vec::<Corner>::new());
        for own in &self.workload {
            let delays = own.iter().filter(|work| work.shape == Shape::Delay).map(|work| work.seconds);
            let (first, mut least) = (pieces.len(), energy_objective.stopped + delays.sum::<f64>());
            for (load, count) in
                own.iter().filter_map(|work| Some((work.shape.load(energy_objective.knee)?, work.seconds)))
            {
                ways.clear();
                ways.extend(energy_objective.ways(load, count));
                corners.clear();
                let (seconds, joules) = hull(&mut ways, &mut corners);
                (least, at_fastest) = (least + seconds, at_fastest + joules);
                let all = ways
                    .windows(2)
                    .zip(&corners)
                    .map(|(pair, corner)| (pair[1].0 - pair[0].0, corner.price - unfinished));
                all.filter(|&(_, price)| price > 0.0).for_each(|piece| push(&mut pieces, piece));
            }
            pieces[first..].sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            at_fastest += unfinished * least;
            ranks.push((least, first..pieces.len()));
        }
        let copies = f64::from(self.baseline.ranks) / ranks.len() as f64;
        let energy = |time: f64| {
            let mut saved = 0.0;
            for (least, own) in &ranks {
                let mut left = (time - least).max(0.0);
                for &(length, price) in &pieces[own.clone()] {
                    saved += length.min(left) * price;
                    left -= length.min(left);
                }
            }
            copies * (at_fastest - saved) + run_power * time + energy_objective.fixed_energy
        };
        lowest_of_convex(self.fastest * (1.0 - TOLERANCE), deadline, 60, energy).1
    }
}
