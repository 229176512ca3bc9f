//! An observer that turns a run into a [`Network`].

use std::cell::{Cell, RefCell};

use superstep_core::graph::NodeId;
use superstep_core::{Code, Diagnostic};

use super::energy_objective::{Bundle, EnergyObjective};
use super::lp::{Arc, CurveId, Network};
use superstep_analyzer::base::memory::push;
use superstep_analyzer::base::numbers::max;
use superstep_analyzer::base::quota::{Quota, Reservation};
use superstep_analyzer::fast::Relaxation;
use superstep_analyzer::power::plan::{BaseLevels, TaskLevels};
use superstep_analyzer::state::{Event, Observer};
use superstep_analyzer::time::{Activity, Load, Moment, TimeAlgebra};
use superstep_analyzer::{CostModel, Result};

/// What the network is for.
#[derive(Clone, Copy)]
pub enum Purpose<'p> {
    /// A bound on every plan. Switches are free, overheads stretch too, and messages do not queue.
    Bound,
    /// A plan for ranks at these levels. Only a `compute` stretches, it pays for its switches, and messages keep the
    /// order in which they came.
    Plan(&'p BaseLevels),
}

/// One run of a `compute` on one rank.
#[derive(Clone, Copy, Debug)]
pub struct Computation {
    pub rank: u32,
    pub site: NodeId,
    pub load: Load,
    /// How many runs it stands for.
    pub count: f64,
    /// The seconds of them all, at their fastest.
    pub fastest: f64,
    /// The same, at the level that the rank is at.
    pub at_base: f64,
}

#[derive(Default)]
struct Draft {
    network: Network,
    computations: Vec<Computation>,
    ways: Vec<(f64, f64)>,
    at_levels: Vec<(f64, f64)>,
}

pub struct Recorder<'r> {
    purpose: Purpose<'r>,
    energy_objective: &'r EnergyObjective,
    model: CostModel,
    relaxation: Option<&'r Relaxation>,
    /// It falls to none once the memory has run out.
    most_arcs: Cell<usize>,
    quota: &'r Quota<'r>,
    memory: RefCell<Reservation>,
    draft: RefCell<Draft>,
    site: Cell<NodeId>,
    /// Whether a collective is running beside a `while` block, where its work draws no power of its own.
    is_hidden: Cell<bool>,
}

impl<'r> Recorder<'r> {
    pub fn new(
        purpose: Purpose<'r>,
        energy_objective: &'r EnergyObjective,
        model: CostModel,
        relaxation: Option<&'r Relaxation>,
        most_arcs: usize,
        quota: &'r Quota<'r>,
    ) -> Result<Self> {
        let network = Network { powers: vec![0.0], constant: energy_objective.fixed_energy, ..Network::default() };
        let (draft, memory) = (RefCell::new(Draft { network, ..Draft::default() }), RefCell::new(quota.reserve(0)?));
        let (site, is_hidden) = (Cell::new(NodeId::end()), Cell::new(false));
        let most_arcs = Cell::new(most_arcs);
        Ok(Recorder { purpose, energy_objective, model, relaxation, most_arcs, quota, memory, draft, site, is_hidden })
    }

    fn weight(&self) -> f64 {
        self.relaxation.map_or(1.0, Relaxation::weight)
    }

    fn count_memory(&self) -> Result<()> {
        // Reducing the network needs about as much again.
        const BYTES_PER_ARC: usize = 2 * (size_of::<Arc>() + size_of::<f64>());
        let Draft { network, computations, .. } = &*self.draft.borrow();
        let bytes = BYTES_PER_ARC * network.arcs.len() + 3 * network.curves.bytes() + size_of_val(&computations[..]);
        self.quota.resize(&mut self.memory.borrow_mut(), bytes)
    }

    /// One statement can add millions of tasks, so counting cannot wait for the next.
    fn count_memory_now_and_then(&self) {
        const NODES_BETWEEN: usize = 1024;
        if self.draft.borrow().network.powers.len().is_multiple_of(NODES_BETWEEN) && self.count_memory().is_err() {
            self.most_arcs.set(0);
        }
    }

    /// Adds a node after each of these times, by so many more seconds and with that curve.
    fn add(&self, network: &mut Network, after: &[(Moment, f64, CurveId)], seconds: f64) -> Moment {
        // The next statement reports it.
        if network.arcs.len() > self.most_arcs.get() {
            return Moment { seconds, ..after[0].0 };
        }
        let to = network.powers.len() as u32;
        network.powers.push(0.0);
        let arc = |&(from, more, curve): &(Moment, f64, CurveId)| Arc {
            from: from.node,
            to,
            lag: self.weight() * from.lag + more,
            curve,
        };
        network.arcs.extend(after.iter().map(arc));
        Moment { node: to, lag: 0.0, seconds }
    }

    fn task(&self, rank: usize, start: Moment, seconds: f64, load: Load) -> Moment {
        self.count_memory_now_and_then();
        let Draft { network, computations, ways, at_levels } = &mut *self.draft.borrow_mut();
        if network.arcs.len() > self.most_arcs.get() {
            return Self::delay(start, seconds);
        }
        let (energy_objective, count) = (self.energy_objective, self.weight());
        ways.clear();
        ways.extend(energy_objective.ways(load, count));
        if let Purpose::Plan(base) = self.purpose {
            at_levels.clear();
            at_levels
                .extend(ways.iter().zip(&energy_objective.levels).map(|(way, level)| (way.0, level.activity(load))));
            let bundle = Bundle { at_levels, count, base: base.first_level(rank) };
            ways.iter_mut()
                .zip(0..)
                .for_each(|(way, level)| *way = energy_objective.cost(&bundle, TaskLevels::at(level)));
        }
        let (curve, (fastest, joules)) = network.curves.task(computations.len(), ways);
        network.constant += joules;
        if matches!(self.purpose, Purpose::Plan(_)) {
            let (rank, site, at_base) = (rank as u32, self.site.get(), count * seconds);
            push(computations, Computation { rank, site, load, count, fastest, at_base });
        }
        self.add(network, &[(start, fastest, curve)], start.seconds + seconds)
    }

    /// The network of a run whose ranks ended at these times, and its tasks if it is for a plan.
    pub fn finish(self, ends: &[Moment]) -> (Network, Vec<Computation>) {
        let left_out = if self.relaxation.is_some() { self.energy_objective.stopped } else { 0.0 };
        let Draft { mut network, computations, .. } = self.draft.into_inner();
        let (to, power) = (network.powers.len() as u32, self.energy_objective.unfinished_power());
        network.powers.push(self.energy_objective.run_power);
        for end in ends {
            network.powers[end.node as usize] += power;
            network.constant += power * (end.lag + left_out);
            network.arcs.push(Arc { from: end.node, to, lag: end.lag + left_out, curve: CurveId::FLAT });
        }
        (network, computations)
    }
}

impl TimeAlgebra for Recorder<'_> {
    type Time = Moment;

    const START: Moment = Moment::START;

    fn seconds(time: Moment) -> f64 {
        time.seconds
    }

    fn delay(time: Moment, seconds: f64) -> Moment {
        time.after(seconds)
    }

    fn later(&self, _: usize, a: Moment, b: Moment) -> Moment {
        let seconds = max(a.seconds, b.seconds);
        self.count_memory_now_and_then();
        if a.node == b.node {
            return Moment { node: a.node, lag: max(a.lag, b.lag), seconds };
        }
        self.add(&mut self.draft.borrow_mut().network, &[a, b].map(|time| (time, 0.0, CurveId::FLAT)), seconds)
    }

    fn work(&self, rank: usize, part: Activity, start: Moment, seconds: f64) -> Moment {
        let is_clocked = part == Activity::Compute || part == Activity::Network && self.model == CostModel::LogGp;
        match is_clocked && seconds > 0.0 && matches!(self.purpose, Purpose::Bound) && !self.is_hidden.get() {
            true => self.task(rank, start, seconds, Load::clocked(seconds)),
            false => Self::delay(start, seconds),
        }
    }

    fn compute(&self, rank: usize, start: Moment, seconds: f64, load: impl FnOnce() -> Load) -> Moment {
        self.task(rank, start, seconds, load())
    }

    fn anchor(&self, time: Moment) -> Moment {
        self.add(&mut self.draft.borrow_mut().network, &[(time, 0.0, CurveId::FLAT)], time.seconds)
    }

    fn drops_queues(&self) -> bool {
        matches!(self.purpose, Purpose::Bound)
    }
}

impl Observer for Recorder<'_> {
    const SEES_ALL: bool = true;

    fn enter(&self, site: NodeId) -> Result<()> {
        self.site.set(site);
        if self.draft.borrow().network.arcs.len() > self.most_arcs.get() {
            return Err(Diagnostic::error(Code::Limit, "the run is too large to unfold").into());
        }
        self.count_memory()
    }

    fn observe(&self, event: Event) {
        match event {
            Event::Fork | Event::Join => self.is_hidden.set(matches!(event, Event::Fork)),
            Event::SwitchSides => self.is_hidden.set(!self.is_hidden.get()),
            _ => {}
        }
    }
}
