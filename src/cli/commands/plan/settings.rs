//! What a plan sets, in the terms of the model.

use serde::Serialize;
use superstep_analyzer::power::plan::{BaseLevels, Plan, TaskLevels, phases_of};
use superstep_core::Span;

use super::Findings;

/// Where a rank is, unless a task or a wait takes it elsewhere. With no level at all, that is as the program says.
#[derive(Default, Serialize)]
pub struct Settings<'a> {
    /// For the whole job, or outside the phases that are listed.
    pub frequency_hz: Option<f64>,
    pub phases: Vec<PhaseLevel<'a>>,
    pub ranks: Vec<RankLevel>,
    pub slows_in_waits: bool,
    /// How many of its paces leave the rank's level.
    pub paced_tasks: usize,
}

#[derive(Serialize)]
pub struct PhaseLevel<'a> {
    pub name: String,
    #[serde(skip)]
    pub span: Span,
    file: &'a str,
    line: usize,
    pub frequency_hz: f64,
}

/// Neighbouring ranks at one level.
#[derive(Serialize)]
pub struct RankLevel {
    pub first: usize,
    pub last: usize,
    pub frequency_hz: f64,
}

impl<'a> Settings<'a> {
    pub fn of(plan: &Plan, findings: &Findings<'a>) -> Settings<'a> {
        let hertz = |level: u8| findings.baseline.levels()[usize::from(level)].hertz;
        let mut settings = Settings { slows_in_waits: plan.scales_waits, ..Settings::default() };
        match &plan.base {
            BaseLevels::AsWritten => {}
            &BaseLevels::Job(level) => settings.frequency_hz = Some(hertz(level)),
            BaseLevels::Phases { outside, own } => {
                settings.frequency_hz = Some(hertz(*outside));
                for (phase, level) in phases_of(&findings.study.program.graph).into_iter().zip(own) {
                    let ((file, line), name, span) = (findings.study.sources.line(phase.span), phase.name, phase.span);
                    settings.phases.extend(level.map(|level| PhaseLevel {
                        name,
                        span,
                        file,
                        line,
                        frequency_hz: hertz(level),
                    }));
                }
            }
            BaseLevels::Ranks(each) => {
                settings.ranks.extend(runs(each).map(|(first, last, level)| RankLevel {
                    first,
                    last,
                    frequency_hz: hertz(level),
                }));
            }
        }
        for (rank, paces) in plan.tasks.iter().flat_map(|paces| paces.ranks.iter().enumerate()) {
            let home = TaskLevels::at(plan.base.first_level(rank));
            settings.paced_tasks += paces.iter().filter(|&&pace| pace != home).count();
        }
        settings
    }
}

/// The first and last place of each run of equal levels, and its level.
pub fn runs(levels: &[u8]) -> impl Iterator<Item = (usize, usize, u8)> + Clone {
    levels.chunk_by(|a, b| a == b).scan(0, |next, run| {
        *next += run.len();
        Some((*next - run.len(), *next - 1, run[0]))
    })
}

/// `3` or `3-7`
pub fn range(first: usize, last: usize) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}
