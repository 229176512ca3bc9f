//! The answer: how long, how much energy, and where both went.

use superstep_core::expr::Op;
use superstep_core::graph::{NodeId, Task};
use superstep_core::{Code, Diagnostic};

use crate::checkpointing::Exposure;
use crate::ledger::{Ledger, Totals};
use crate::machine::Level;
use crate::rows::{self, Row};
use crate::state::{Levels, Pause};
use crate::timeline::{Activity, Plain};
use crate::walk::{Course, Walk};
use crate::{CostModel, Job, Result};

/// What a run without failures costs.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The model used.
    pub model: CostModel,
    /// The number of ranks.
    pub ranks: u32,
    /// The number of nodes that they are on.
    pub nodes: u32,
    /// How many ranks fill a node.
    pub ranks_per_node: u32,
    /// The machine's `switch_time`, under a plan.
    pub switch_time: Option<f64>,
    /// Seconds until the last rank ends.
    pub time: f64,
    /// Joules, if the machine has frequency levels.
    pub energy: Option<f64>,
    /// Messages sent.
    pub messages: u128,
    /// Bytes in them.
    pub bytes: f64,
    /// Each phase, superstep and collective, under the one that holds it, the longest first.
    pub rows: Vec<Row>,
    /// Seconds in each [`Activity`], as a mean over ranks.
    pub parts: [f64; Activity::ALL.len()],
    /// Seconds from a rank's end to the run's, as a mean over ranks.
    pub finished: f64,
    /// Of the energy, what finished ranks and empty slots draw.
    pub idle_energy: Option<f64>,
    /// The value of each of the program's `param`s that is one number.
    pub params: Vec<Option<f64>>,
    /// The limit of each of its budgets, at these parameters.
    pub budget_limits: Vec<f64>,
    /// Whether another seed could give another answer.
    pub is_random: bool,
    /// Values given from outside that made no difference, and likely slips.
    pub warnings: Vec<Diagnostic>,
    /// What failures would cost it.
    pub exposure: Exposure,
    /// For each node of the graph, the row that it is charged to.
    row_of_site: Vec<Option<usize>>,
    empty_slots_power: f64,
    ledger: Ledger,
    /// By lane.
    finishes: Vec<f64>,
    levels: Levels,
}

/// What one rank's time and energy went on.
#[derive(Clone, Copy, Debug)]
pub struct RankCost {
    /// Which rank.
    pub rank: u32,
    /// When it ends.
    pub finish: f64,
    /// Seconds in each [`Activity`]. They add up to `finish`.
    pub parts: [f64; Activity::ALL.len()],
    /// Joules until the run ends.
    pub energy: Option<f64>,
}

impl Prediction {
    pub fn new(
        job: &Job<'_>,
        course: &Course<'_>,
        walk: Walk<'_, Plain>,
        budget_limits: Vec<f64>,
    ) -> Result<Prediction> {
        let (program, machine, ranks) = (job.program, course.machine, f64::from(course.ranks));
        let Walk { evaluator, state, ledger, stretches, mut warnings, .. } = walk;
        let mut whole = Totals::default();
        ledger.sites().iter().try_for_each(|site| whole.add(site, 1))?;

        let (time, lanes) = (state.latest::<Plain>(), state.width() as f64);
        let early = || state.cpu.iter().map(|finish| time - finish);
        let finished_energy: f64 =
            early().enumerate().map(|(lane, early)| state.levels.energy_of(lane, Pause::Finished, early)).sum();
        let idle_energy = finished_energy * (ranks / lanes) + machine.empty_slots_power(course.ranks) * time;
        let energy = whole.energy + idle_energy;
        let overflows =
            |totals: &Totals| !(totals.seconds.iter().sum::<f64>() + totals.energy + totals.flow.bytes).is_finite();
        if overflows(&whole) || !(energy + time * ranks).is_finite() {
            let site = program.graph.nodes().find(|site| overflows(&ledger.sites()[site.index()]));
            let error = Diagnostic::error(Code::Value, "the cost is too large for a number");
            return Err(error
                .at(site.map_or(program.span, |site| program.graph[site].span))
                .help("check the units")
                .into());
        }

        let exposure = Exposure::new(machine, &stretches, time, machine.has_power.then_some(energy))?;
        // With `failures`, the expected cost says this.
        if let Some(why) = exposure.clash().filter(|_| exposure.mtbf.is_none()) {
            let graph = &program.graph;
            let first = graph.nodes().find(|&node| matches!(graph[node].task, Task::Checkpoint(_)));
            let warning = Diagnostic::warning(Code::Value, why).at(first.map_or(program.span, |node| graph[node].span));
            warnings.push(warning.help("each write is costed as if it had the storage to itself; raise `every`"));
        }
        let used = evaluator.used();
        let (rows, row_of_site) = rows::collect(&program.graph, ledger.sites(), ranks, machine.has_power)?;
        Ok(Prediction {
            model: course.model,
            ranks: course.ranks,
            nodes: machine.nodes_used,
            ranks_per_node: machine.ranks_per_node,
            switch_time: job.plan.map(|_| machine.read_for_plan()).transpose()?,
            time,
            energy: machine.has_power.then_some(energy),
            messages: whole.flow.messages,
            bytes: whole.flow.bytes,
            rows,
            parts: whole.seconds.map(|seconds| seconds / ranks),
            finished: early().sum::<f64>() / lanes,
            idle_energy: machine.has_power.then_some(idle_energy),
            params: job.param_values(&evaluator),
            budget_limits,
            is_random: program.exprs.ids().any(|id| used[id.index()] && matches!(program.exprs[id].op, Op::Draw(..))),
            warnings,
            exposure,
            row_of_site,
            empty_slots_power: machine.empty_slots_power(course.ranks),
            ledger,
            finishes: state.cpu,
            levels: state.levels,
        })
    }

    /// The machine's levels, the highest first.
    pub fn levels(&self) -> &[Level] {
        if self.energy.is_some() { &self.levels.table } else { &[] }
    }

    /// The seconds that all ranks together spend on the network in one statement.
    pub fn network_seconds(&self, site: usize) -> f64 {
        self.ledger.sites()[site].seconds[Activity::Network as usize]
    }

    /// The place among the rows of the one that a statement is charged to.
    pub fn row_of(&self, site: NodeId) -> Option<usize> {
        self.row_of_site.get(site.index()).copied().flatten()
    }

    /// The seconds in each [`Activity`] of one statement alone, without those in it, as a mean over ranks.
    pub fn own_parts(&self, site: NodeId) -> [f64; Activity::ALL.len()] {
        self.ledger.sites()[site.index()].seconds.map(|seconds| seconds / f64::from(self.ranks))
    }

    /// How many places on the last node hold no rank, and the watts that they draw.
    pub fn empty_slots(&self) -> (u32, f64) {
        (self.ranks.next_multiple_of(self.ranks_per_node) - self.ranks, self.empty_slots_power)
    }

    /// Watts over the whole run, if it has an energy and takes any time.
    pub fn mean_power(&self) -> Option<f64> {
        self.energy.filter(|_| self.time > 0.0).map(|energy| energy / self.time)
    }

    /// What an allocation is charged.
    pub fn node_hours(&self) -> f64 {
        f64::from(self.nodes) * self.time / 3600.0
    }

    fn finish(&self, rank: u32) -> f64 {
        self.finishes[rank as usize % self.finishes.len()]
    }

    /// The joules that a rank draws from its end to the run's.
    pub fn energy_after_finishing(&self, rank: u32) -> f64 {
        self.levels.energy_of(rank as usize, Pause::Finished, self.time - self.finish(rank))
    }

    /// One rank's costs.
    pub fn rank(&self, rank: u32) -> RankCost {
        let at = rank as usize;
        let finish = self.finish(rank);
        let energy = self.energy.map(|_| self.ledger.energy(at) + self.energy_after_finishing(rank));
        RankCost { rank, finish, parts: Activity::ALL.map(|part| self.ledger.seconds(at, part)), energy }
    }

    /// The first rank that computes longest, and the first that computes least.
    pub fn busiest_and_idlest(&self) -> (RankCost, RankCost) {
        let computing = |rank: usize| self.ledger.seconds(rank, Activity::Compute);
        let (mut busiest, mut idlest) = ((0, computing(0)), (0, computing(0)));
        for (rank, seconds) in (1..self.ledger.period()).map(|rank| (rank, computing(rank))) {
            busiest = if seconds > busiest.1 { (rank, seconds) } else { busiest };
            idlest = if seconds < idlest.1 { (rank, seconds) } else { idlest };
        }
        (self.rank(busiest.0 as u32), self.rank(idlest.0 as u32))
    }
}
