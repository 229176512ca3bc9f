//! What a plan is asked to do.

use serde::{Serialize, Serializer};
use superstep_analyzer::power::plan;
use superstep_core::{Code, Diagnostic};

use crate::range::Range;
use crate::{Error, Monitor, Watts};

/// The share of time that a plan for least energy may lose, unless an option says.
pub(crate) const DEFAULT_SLOWDOWN: f64 = 0.02;

/// The choices of [`run`](super::run).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By what share the run may take longer. The default is 0.02 for [`Objective::Energy`], and otherwise no limit.
    pub max_slowdown: Option<f64>,
    /// What gets a level of its own. The default is each scope in turn, or each that the tool in `emit` can apply.
    pub scope: Option<Scope>,
    /// What to make least.
    pub objective: Objective,
    /// Whether to find the least energy at several slowdowns too, up to `max_slowdown` if that is given.
    pub frontier: bool,
    /// The tool to write a script for.
    pub emit: Option<Tool>,
    /// Follows the search, and cancels it.
    pub monitor: Monitor,
}

/// What a plan makes least. It serializes as `energy`, `edp` or `time`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Objective {
    /// Energy.
    #[default]
    Energy,
    /// Energy times time.
    EnergyDelay,
    /// Time, with the power of the whole job never above this. A near tie goes to the lower energy.
    TimeUnderCap(Watts),
}

/// What a plan gives a level to. It serializes as its [`name`](Scope::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// The whole run.
    Job,
    /// Each phase, superstep and collective.
    Phase,
    /// Each rank.
    Rank,
    /// Each task and wait of each rank. No tool applies such a plan, but it shows what the others leave unsaved.
    Task,
}

/// A program that sets frequencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// `srun --cpu-freq`, for a plan for the job.
    Slurm,
    /// `likwid-setFrequencies`, for a plan for the job or for each rank.
    Likwid,
    /// `cpupower frequency-set`, for the same.
    Cpupower,
    /// `geopmwrite`, for the same.
    Geopm,
}

impl Options {
    /// Refuses those that no model could make sense of.
    pub(crate) fn check(&self) -> Result<(), Error> {
        Range::NotNegative.check("max_slowdown", self.max_slowdown)?;
        Range::Positive.check("power_cap", self.objective.power_cap())?;
        if let (Some(tool), Some(scope)) = (self.emit, self.scope)
            && !tool.can_apply(scope)
        {
            let error = Diagnostic::error(Code::Value, format!("this tool cannot apply a `{}` plan", scope.name()));
            return Err(Error::unplaced(error.help(
                "`slurm` applies `job` plans, and `likwid`, `cpupower` and `geopm` apply `job` and `rank` plans",
            )));
        }
        Ok(())
    }

    pub(super) fn slowdown(&self) -> Option<f64> {
        self.max_slowdown.or((self.objective == Objective::Energy).then_some(DEFAULT_SLOWDOWN))
    }

    /// The simplest to apply first.
    pub(super) fn scopes(&self) -> Vec<Scope> {
        let is_wanted = |&scope: &Scope| {
            self.scope.is_none_or(|only| only == scope) && self.emit.is_none_or(|tool| tool.can_apply(scope))
        };
        plan::Scope::ALL.into_iter().map(Scope::new).filter(is_wanted).collect()
    }

    pub(super) fn frontier_slowdowns(&self) -> Vec<f64> {
        match self.max_slowdown {
            _ if !self.frontier => Vec::new(),
            Some(0.0) => vec![0.0],
            Some(most) => [0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0].map(|part| part * most).to_vec(),
            None => vec![0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
        }
    }
}

impl Objective {
    pub(super) fn power_cap(self) -> Option<f64> {
        if let Objective::TimeUnderCap(Watts(cap)) = self { Some(cap) } else { None }
    }
}

impl Serialize for Objective {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Objective::Energy => "energy",
            Objective::EnergyDelay => "edp",
            Objective::TimeUnderCap(_) => "time",
        })
    }
}

impl Scope {
    /// `job`, `phase`, `rank` or `task`.
    pub fn name(self) -> &'static str {
        self.inner().name()
    }

    pub(super) fn new(scope: plan::Scope) -> Scope {
        match scope {
            plan::Scope::Job => Scope::Job,
            plan::Scope::Phase => Scope::Phase,
            plan::Scope::Rank => Scope::Rank,
            plan::Scope::Task => Scope::Task,
        }
    }

    pub(super) fn inner(self) -> plan::Scope {
        match self {
            Scope::Job => plan::Scope::Job,
            Scope::Phase => plan::Scope::Phase,
            Scope::Rank => plan::Scope::Rank,
            Scope::Task => plan::Scope::Task,
        }
    }
}

impl Tool {
    fn can_apply(self, scope: Scope) -> bool {
        match self {
            Tool::Slurm => scope == Scope::Job,
            Tool::Likwid | Tool::Cpupower | Tool::Geopm => matches!(scope, Scope::Job | Scope::Rank),
        }
    }
}
