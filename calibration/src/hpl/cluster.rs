//! A cluster as HPL sees it: seven constants, and how the time per flop varies with the block size.

use std::ops::{Index, IndexMut};

use superstep_core::Diagnostic;
use superstep_core::machine::{Key, MachineSpec, Section};
use superstep_core::units::Dimension;

use super::problem::WORD;
use super::{Parts, Problem, panels, paper};
use superstep_analyzer::Result;
use superstep_analyzer::base::quota::Quota;
use superstep_analyzer::machine::{CostModel, Machine, Tier};
use superstep_analyzer::network::loggp::Cost;
use superstep_analyzer::placement::{Hop, Layout, Placement};
use superstep_analyzer::power::{NodePower, Power};
use superstep_analyzer::time::Knee;

/// The sizes at which a machine's links are read: a pivot's message, and a panel's.
const SMALL: f64 = 8.0;
const LARGE: f64 = 4_194_304.0;

/// One of a [`Cluster`]'s constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A rank's seconds for a flop, with very large blocks.
    Flop,
    /// The block size at which a flop takes twice that.
    HalfSpeedBlock,
    /// How many times as long a flop takes in a panel.
    PanelSlowness,
    /// The seconds to move a byte within a node.
    MemoryByte,
    /// What a node's link adds to that.
    NetworkByte,
    /// What the network adds to the next.
    NetworkLatency,
    /// The seconds for a message within a node.
    NodeLatency,
}

impl Constant {
    /// Every one, in order.
    pub const ALL: [Constant; 7] = {
        use Constant::*;
        [Flop, HalfSpeedBlock, PanelSlowness, MemoryByte, NetworkByte, NetworkLatency, NodeLatency]
    };

    /// Its symbol in the manual, and its dimension.
    pub fn symbol(self) -> (&'static str, Dimension) {
        match self {
            Constant::Flop => ("gamma", Dimension::TIME_PER_FLOP),
            Constant::HalfSpeedBlock => ("h", Dimension::NONE),
            Constant::PanelSlowness => ("k", Dimension::NONE),
            Constant::MemoryByte => ("bmem", Dimension::TIME_PER_BYTE),
            Constant::NetworkByte => ("bnet", Dimension::TIME_PER_BYTE),
            Constant::NetworkLatency => ("alpha", Dimension::TIME),
            Constant::NodeLatency => ("amem", Dimension::TIME),
        }
    }
}

/// How a run's time is worked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// With uneven blocks, shared links and look-ahead.
    #[default]
    Panels,
    /// As Zhang, Chen and Fan do.
    Paper,
}

/// What decides a run's time.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// In the order of [`Constant::ALL`], in SI units.
    pub constants: [f64; 7],
    /// Block sizes in rising order, each with its time per flop over the smooth curve's.
    pub block_factors: Vec<(u32, f64)>,
    /// A rank's seconds for a byte of its matrix, with all its node's ranks at work. It is 0 in a fit, whose time for a
    /// flop includes that.
    pub matrix_byte: f64,
    /// How that time joins the update's arithmetic.
    pub knee: Knee,
    /// Whether the ranks are dealt round the nodes, and do not fill them in order.
    pub is_cyclic: bool,
    /// The formulas.
    pub method: Method,
}

/// What a machine says of one run.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// Its constants.
    pub cluster: Cluster,
    /// Its power, if it has levels.
    pub power: Option<NodePower>,
    /// Whether that is illustrative.
    pub illustrative_watts: bool,
    /// For values given from outside that made no difference.
    pub warnings: Vec<Diagnostic>,
}

impl Index<Constant> for Cluster {
    type Output = f64;

    fn index(&self, constant: Constant) -> &f64 {
        &self.constants[constant as usize]
    }
}

impl IndexMut<Constant> for Cluster {
    fn index_mut(&mut self, constant: Constant) -> &mut f64 {
        &mut self.constants[constant as usize]
    }
}

impl Cluster {
    /// A machine's own figures for a run on so many nodes. Its `rate` is taken to hold
    /// for every block size and in panels, and its slowest node sets the pace.
    ///
    /// # Errors
    /// It lacks a setting, or has too few nodes.
    pub(crate) fn of_machine(spec: &MachineSpec, problem: &Problem, quota: &Quota<'_>) -> Result<Reading> {
        let place = spec.sections[0].span;
        let ranks = superstep_analyzer::base::checks::within_rank_limit(problem.ranks() as f64, "P * Q", place)?;
        let machine = Machine::new(spec, Placement::new(ranks, problem.ranks_per_node), place, quota)?;
        let placement = machine.placement();
        let rates = (0..machine.distinct_nodes()).map(|node| machine.rate(node));
        // A threaded BLAS keeps all of a rank's threads busy.
        let threads = f64::from(machine.threads_per_rank());
        let rate = threads * rates.collect::<Result<Vec<f64>>>()?.into_iter().fold(f64::INFINITY, f64::min);

        let figures = |hop: Hop| -> Result<(f64, f64)> {
            let (small, large) = (machine.link(hop, SMALL)?, machine.link(hop, LARGE)?);
            let cost = Cost::new(&small, 1.0, 1.0);
            // Where ranks share a link, the node's bandwidth binds and not a rank's own.
            let shares = hop == Hop::BetweenNodes && placement.shares_nodes();
            Ok((cost.startup(), 1.0 / large.bandwidth.min(if shares { f64::INFINITY } else { large.rank_bandwidth })))
        };
        let (node_latency, node_byte) =
            if placement.fullest_node() > 1 { figures(Hop::WithinNode)? } else { (0.0, 0.0) };
        let (latency, network_byte) =
            if placement.nodes() > 1 { figures(Hop::BetweenNodes)? } else { (node_latency, 0.0) };
        let sharers = f64::from(placement.fullest_node());
        let memory_bandwidth = machine.setting(Section::Top, Key::MemoryBandwidth, 0.0)?;
        let shared_byte = memory_bandwidth.map_or(0.0, |bandwidth| sharers / bandwidth);
        let rank_bandwidth = machine.setting(Section::Top, Key::RankMemoryBandwidth, 0.0)?;
        let matrix_byte = shared_byte.max(rank_bandwidth.map_or(0.0, |each| (threads * each).recip()));
        let knee = if matrix_byte > 0.0 { machine.knee()? } else { Knee::SHARP };
        let memory_byte = shared_byte.max(node_byte);
        let constants =
            [1.0 / rate, 0.0, 1.0, memory_byte, network_byte, (latency - node_latency).max(0.0), node_latency];
        let is_cyclic = placement.layout() == Layout::Cyclic;
        let cluster = Cluster { constants, matrix_byte, knee, is_cyclic, ..Cluster::default() };
        machine.note_messages(CostModel::LogGp, [SMALL, LARGE].into_iter().map(|size| (placement.longest_hop(), size)));
        let help = "it costs each message on the nodes' own links; a fit to runs that span the tiers takes them in";
        let tiers = Vec::from_iter(Tier::ignored(machine.tiers(), "the model of HPL", help));
        let warnings = [machine.idle_assignments(), tiers, machine.extrapolations()].concat();
        Ok(Reading {
            cluster,
            power: NodePower::of(&Power::of(&machine)),
            illustrative_watts: machine.has_illustrative_watts(),
            warnings,
        })
    }

    fn smooth_per_flop(&self, nb: u32) -> f64 {
        self[Constant::Flop] * (1.0 + self[Constant::HalfSpeedBlock] / f64::from(nb))
    }

    /// A rank's seconds for a flop of the update. Between measured block sizes, their factors are interpolated.
    pub fn per_flop(&self, nb: u32) -> f64 {
        let (below, above) = self.block_factors.split_at(self.block_factors.partition_point(|&(own, _)| own < nb));
        let factor = match (below.last(), above.first()) {
            (Some(&(low, first)), Some(&(high, second))) => {
                first + (second - first) * f64::from(nb - low) / f64::from(high - low)
            }
            (nearest, other) => nearest.or(other).map_or(1.0, |&(_, factor)| factor),
        };
        self.smooth_per_flop(nb) * factor
    }

    /// That on very large blocks, or at a measured block size that beats them.
    pub(super) fn least_per_flop(&self) -> f64 {
        self.block_factors.iter().map(|&(nb, _)| self.per_flop(nb)).fold(self[Constant::Flop], f64::min)
    }

    /// The least seconds for each entry of the trailing matrix, which every panel's update reads and writes.
    pub(super) fn per_entry(&self) -> f64 {
        2.0 * WORD * self.matrix_byte
    }

    /// Whether the update waits for memory at this block size, at which an entry takes `2 NB` flop.
    pub fn is_memory_bound(&self, nb: u32) -> bool {
        self.per_entry() > 2.0 * f64::from(nb) * self.per_flop(nb)
    }

    /// Takes the seconds for a flop from a table, whose block sizes rise.
    pub(crate) fn use_table(&mut self, table: &[(u32, f64)]) {
        self.block_factors = table.iter().map(|&(nb, seconds)| (nb, seconds / self.smooth_per_flop(nb))).collect();
    }

    /// Where a run's time goes.
    pub fn predict(&self, problem: &Problem) -> Parts {
        match self.method {
            Method::Panels => panels::parts(self, problem),
            Method::Paper => paper::parts(self, problem),
        }
    }

    /// The bytes on a run's fullest node.
    pub fn node_memory(&self, problem: &Problem) -> f64 {
        if self.is_cyclic { problem.cyclic_node_memory() } else { problem.node_memory() }
    }

    /// The score, in flop a second.
    pub fn score(&self, problem: &Problem) -> f64 {
        problem.flop() / self.predict(problem).time()
    }
}

impl Parts {
    /// Joules. Ranks are busy in the update and the solve, and otherwise mostly wait.
    pub fn energy(&self, problem: &Problem, power: &NodePower) -> f64 {
        let full_nodes = problem.ranks() as f64 / f64::from(problem.ranks_per_node);
        power.joules(full_nodes, problem.nodes() as f64 - full_nodes, self.update + self.solve, self.time())
    }
}
