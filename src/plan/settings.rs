//! What a plan sets, in the terms of the model.

use serde::Serialize;
use superstep_analyzer::Prediction;
use superstep_analyzer::power::plan::{BaseLevels, Plan, TaskLevels, phases_of};
use superstep_formats::plan::{LevelRange, level_ranges};

use super::Scope;
use crate::study::Study;
use crate::wording;

/// The frequency that a rank runs at, unless a task or a wait has its own. With none, that is as the program says.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// For the whole job, or outside the phases that are listed.
    pub frequency_hz: Option<f64>,
    /// The phases that have a frequency of their own.
    pub phases: Vec<PhaseLevel>,
    /// Those of the ranks, if each has its own.
    pub ranks: Vec<RankLevel>,
    /// Whether ranks slow down in each wait that pays for its two switches.
    pub slows_in_waits: bool,
    /// How many tasks leave their rank's frequency.
    #[serde(rename = "paced_tasks")]
    pub scaled_tasks: usize,
    /// The narrowest scope that holds them, which may be simpler than the one that was searched.
    #[serde(skip)]
    pub(crate) scope: Scope,
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
    pub(crate) is_by_phase: bool,
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
    pub(crate) lists_tasks: bool,
}

/// A phase, superstep or collective, and its frequency.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhaseLevel {
    /// Its own name, or its statement's word.
    pub name: String,
    /// The file that it is written in.
    pub file: String,
    /// The line that it is written on.
    pub line: usize,
    /// Its frequency.
    pub frequency_hz: f64,
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
    pub(crate) place: String,
}

/// Neighbouring ranks at one frequency.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankLevel {
    /// The first of them.
    pub first: u32,
    /// The last.
    pub last: u32,
    /// Their frequency.
    pub frequency_hz: f64,
}

impl Settings {
    pub(super) fn new(plan: &Plan, study: &Study, baseline: &Prediction) -> Settings {
        let hertz = |level: u8| baseline.levels()[usize::from(level)].hertz;
        let mut settings = Settings {
            frequency_hz: None,
            phases: Vec::new(),
            ranks: Vec::new(),
            slows_in_waits: plan.scales_waits,
            scaled_tasks: scaled_tasks(plan),
            scope: Scope::new(plan.scope()),
            is_by_phase: matches!(plan.base, BaseLevels::Phases { .. }),
            lists_tasks: plan.tasks.is_some(),
        };
        match &plan.base {
            BaseLevels::AsWritten => {}
            BaseLevels::Job(level) => settings.frequency_hz = Some(hertz(*level)),
            BaseLevels::Phases { outside, own } => {
                settings.frequency_hz = Some(hertz(*outside));
                for (phase, &level) in phases_of(&study.program.graph).into_iter().zip(own) {
                    let Some(level) = level else { continue };
                    let (file, line) = study.sources.line(phase.span);
                    settings.phases.push(PhaseLevel {
                        name: phase.name,
                        file: file.to_string(),
                        line,
                        frequency_hz: hertz(level),
                        place: wording::place(study, phase.span),
                    });
                }
            }
            BaseLevels::Ranks(each) => {
                for LevelRange { first, last, level } in level_ranges(each) {
                    settings.ranks.push(RankLevel {
                        first: first as u32,
                        last: last as u32,
                        frequency_hz: hertz(level),
                    });
                }
            }
        }
        settings
    }

    /// Whether they take the place of any `frequency` statements.
    pub(super) fn sets_frequencies(&self) -> bool {
        self.frequency_hz.is_some() || !self.ranks.is_empty()
    }
}

fn scaled_tasks(plan: &Plan) -> usize {
    let Some(schedule) = &plan.tasks else { return 0 };
    let of_rank = |(rank, tasks): (usize, &Vec<TaskLevels>)| {
        let unscaled = TaskLevels::at(plan.base.first_level(rank));
        tasks.iter().filter(|&&task| task != unscaled).count()
    };
    schedule.ranks.iter().enumerate().map(of_rank).sum()
}
