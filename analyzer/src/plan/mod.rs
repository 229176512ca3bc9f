//! Frequency plans: which level each rank runs at, and when. The walk follows one, and `planning` finds one.

mod pace;
mod phases;
mod rest;

pub use self::pace::Pace;
pub(crate) use self::phases::levels_of_sites;
pub use self::phases::{PlannedPhase, phases_of};
pub(crate) use self::rest::Rest;
use superstep_core::graph::{Graph, NodeId, Task};
use superstep_core::{Code, Diagnostic};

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
    pub homes: Homes,
    /// The levels of single tasks.
    pub paces: Option<Paces>,
    /// Whether ranks drop to the thriftiest level in each wait that is long enough to pay for it.
    pub rests: bool,
}

/// See [`Plan::homes`]. All but the first replace the program's `frequency` statements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Homes {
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
pub struct Paces {
    /// How they are matched with tasks.
    pub order: Order,
    /// By rank.
    pub ranks: Vec<Vec<Pace>>,
}

/// See [`Paces::order`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// One for each time that the rank runs a `compute`.
    Run,
    /// One for each `compute` in the text, with calls expanded, which holds on every pass.
    Text,
}

/// The `compute` statements, in [`Order::Text`].
pub(crate) fn computations(graph: &Graph) -> impl Iterator<Item = NodeId> {
    graph.nodes().filter(|&node| matches!(graph[node].task, Task::Compute(_)))
}

impl Homes {
    /// The level that a rank starts at.
    pub fn first_level(&self, rank: usize) -> u8 {
        match self {
            Homes::AsWritten => 0,
            &Homes::Job(level) | &Homes::Phases { outside: level, .. } => level,
            Homes::Ranks(each) => each[rank],
        }
    }
}

impl From<Homes> for Plan {
    fn from(homes: Homes) -> Plan {
        Plan { homes, paces: None, rests: false }
    }
}

impl Plan {
    /// The narrowest scope that holds it.
    pub fn scope(&self) -> Scope {
        match self.homes {
            _ if self.rests || self.paces.is_some() => Scope::Task,
            Homes::AsWritten | Homes::Job(_) => Scope::Job,
            Homes::Phases { .. } => Scope::Phase,
            Homes::Ranks(_) => Scope::Rank,
        }
    }

    /// Whether it leaves the program as it is.
    pub fn changes_nothing(&self) -> bool {
        *self == Plan::from(Homes::AsWritten)
    }

    /// Whether it treats any rank unlike another.
    pub(crate) fn tells_ranks_apart(&self) -> bool {
        self.paces.is_some() || matches!(self.homes, Homes::Ranks(_))
    }

    /// Refuses a plan that names a level, rank, phase or task that the run does not have.
    pub(crate) fn check(&self, graph: &Graph, ranks: usize, levels: usize) -> Result<()> {
        let is_level = |level: &u8| usize::from(*level) < levels;
        let homes_fit = match &self.homes {
            Homes::AsWritten => true,
            Homes::Job(level) => is_level(level),
            Homes::Phases { outside, own } => {
                own.len() == phases_of(graph).len() && own.iter().flatten().chain([outside]).all(is_level)
            }
            Homes::Ranks(each) => each.len() == ranks && each.iter().all(is_level),
        };
        let paces_fit = self.paces.as_ref().is_none_or(|paces| {
            let is_sound = |pace: &Pace| pace.levels.iter().all(is_level) && (0.0..=1.0).contains(&pace.share);
            let statements = computations(graph).count();
            let fits =
                |own: &Vec<Pace>| (paces.order == Order::Run || own.len() == statements) && own.iter().all(is_sound);
            paces.ranks.len() == ranks && paces.ranks.iter().all(fits)
        });
        if homes_fit && paces_fit { Ok(()) } else { Err(misfit()) }
    }
}

pub(crate) fn misfit() -> Box<Diagnostic> {
    Diagnostic::error(Code::Value, "the plan does not have the levels, ranks, phases and tasks of this run")
        .help("make a new one with `superstep plan`")
        .into()
}
