//! Frequency plans: which level each rank runs at, and when. The walk follows one, and `planning` finds one.

mod phases;
mod rest;
mod task_levels;

pub use self::phases::levels_of_sites;
pub use self::phases::{PlannedPhase, phases_of};
pub use self::rest::Rest;
pub use self::task_levels::TaskLevels;
use superstep_core::graph::{Graph, NodeId, Task};
use superstep_core::{Code, Diagnostic, Remedy};

use crate::Result;

/// What a plan gives a level to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// The whole run.
    Job,
    /// Each phase, on all ranks.
    Phase,
    /// Each rank.
    Rank,
    /// Each rank's every task and wait.
    Task,
}

impl Scope {
    /// Every scope, the simplest to apply first.
    pub const ALL: [Scope; 4] = [Scope::Job, Scope::Phase, Scope::Rank, Scope::Task];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["job", "phase", "rank", "task"][self as usize]
    }

    /// Whether every plan of `other` is one of this scope too.
    pub fn includes(self, other: Scope) -> bool {
        self == other || self == Scope::Task || other == Scope::Job
    }
}

/// Levels are numbered from 0, the highest.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The level that each rank is at, unless a pace or a rest takes it away.
    pub base: BaseLevels,
    /// The levels of single tasks.
    pub tasks: Option<TaskSchedule>,
    /// Whether ranks drop to the thriftiest level in each wait that is long enough to pay for it.
    pub scales_waits: bool,
}

/// See [`Plan::base`]. All but the first replace the program's `frequency` statements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BaseLevels {
    /// As the program says.
    AsWritten,
    /// One level for all.
    Job(u8),
    /// A level for some phases.
    Phases {
        /// The level that the run starts at, and has outside them.
        outside: u8,
        /// For each of [`phases_of`] the program, its level unless it has that of what holds it.
        own: Vec<Option<u8>>,
    },
    /// A level for each rank.
    Ranks(Vec<u8>),
}

/// For each rank, the paces of its tasks.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskSchedule {
    /// How they are matched with tasks.
    pub order: Order,
    /// By rank.
    pub ranks: Vec<Vec<TaskLevels>>,
}

/// See [`TaskSchedule::order`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// One for each time that the rank runs a `compute`.
    Run,
    /// One for each `compute` in the text, with calls expanded, which holds on every pass.
    Text,
}

/// The `compute` statements, in [`Order::Text`].
pub fn computations(graph: &Graph) -> impl Iterator<Item = NodeId> {
    graph.nodes().filter(|&node| matches!(graph[node].task, Task::Compute(_)))
}

impl BaseLevels {
    /// The level that a rank starts at.
    pub fn first_level(&self, rank: usize) -> u8 {
        match self {
            BaseLevels::AsWritten => 0,
            &BaseLevels::Job(level) | &BaseLevels::Phases { outside: level, .. } => level,
            BaseLevels::Ranks(each) => each[rank],
        }
    }
}

impl From<BaseLevels> for Plan {
    fn from(homes: BaseLevels) -> Plan {
        Plan { base: homes, tasks: None, scales_waits: false }
    }
}

impl Plan {
    /// The narrowest scope that holds it.
    pub fn scope(&self) -> Scope {
        match self.base {
            _ if self.scales_waits || self.tasks.is_some() => Scope::Task,
            BaseLevels::AsWritten | BaseLevels::Job(_) => Scope::Job,
            BaseLevels::Phases { .. } => Scope::Phase,
            BaseLevels::Ranks(_) => Scope::Rank,
        }
    }

    /// Whether it leaves the program as it is.
    pub fn changes_nothing(&self) -> bool {
        *self == Plan::from(BaseLevels::AsWritten)
    }

    /// Whether it treats any rank unlike another.
    pub fn tells_ranks_apart(&self) -> bool {
        self.tasks.is_some() || matches!(self.base, BaseLevels::Ranks(_))
    }

    /// Refuses a plan that names a level, rank, phase or task that the run does not have.
    pub fn check(&self, graph: &Graph, ranks: usize, levels: usize) -> Result<()> {
        let is_level = |level: &u8| usize::from(*level) < levels;
        let homes_fit = match &self.base {
            BaseLevels::AsWritten => true,
            BaseLevels::Job(level) => is_level(level),
            BaseLevels::Phases { outside, own } => {
                own.len() == phases_of(graph).len() && own.iter().flatten().chain([outside]).all(is_level)
            }
            BaseLevels::Ranks(each) => each.len() == ranks && each.iter().all(is_level),
        };
        let paces_fit = self.tasks.as_ref().is_none_or(|paces| {
            let is_sound = |pace: &TaskLevels| pace.levels.iter().all(is_level) && (0.0..=1.0).contains(&pace.share);
            let statements = computations(graph).count();
            let fits = |own: &Vec<TaskLevels>| {
                (paces.order == Order::Run || own.len() == statements) && own.iter().all(is_sound)
            };
            paces.ranks.len() == ranks && paces.ranks.iter().all(fits)
        });
        if homes_fit && paces_fit { Ok(()) } else { Err(misfit()) }
    }
}

pub fn misfit() -> Box<Diagnostic> {
    Diagnostic::error(Code::Value, "the plan does not have the levels, ranks, phases and tasks of this run")
        .remedy("make a new one with", Remedy::RunTask("plan"))
        .into()
}
