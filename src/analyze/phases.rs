//! A run's cost by phase, and its critical path through them.

use serde::Serialize;
use superstep_analyzer::{CriticalPath, Limiter, PathStep, Row};

use super::ranks::Activities;
use crate::study::Study;
use crate::wording;

/// A phase or a statement with a cost of its own, over all its passes. Its times are means over all ranks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Phase {
    /// Its own name, or its statement's word, such as `allreduce`.
    pub name: String,
    /// What it is, such as `phase`, `superstep` or `collective`.
    pub kind: &'static str,
    /// The file that it is written in.
    pub file: String,
    /// The line that it is written on.
    pub line: usize,
    /// Both, as reports word them.
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line shows it"))]
    pub(crate) place: String,
    /// The index of the phase that holds it, whose figures include its own.
    pub parent: Option<usize>,
    /// How many phases hold it.
    pub depth: usize,
    /// A collective's algorithm, or its several with commas between.
    pub algorithm: Option<String>,
    /// The ranks in a collective's largest group. Outside a `split` that is all of them.
    pub group_size: Option<u32>,
    /// Those in its smallest.
    pub min_group_size: Option<u32>,
    /// All its time.
    pub time_s: f64,
    /// That as a share of the run's, from 0 to 1.
    pub share: f64,
    /// What the time goes on.
    #[serde(flatten)]
    pub activities: Activities,
    /// How long its collectives run beside their `while` blocks. That time is the blocks', and is not in `time_s`.
    pub hidden_s: f64,
    /// What all ranks draw in it, if the machine has frequency levels.
    pub energy_j: Option<f64>,
    /// The messages sent in it.
    pub messages: u128,
    /// The data in them.
    pub bytes: f64,
    /// What most of its time goes on, such as `latency` or `memory bandwidth`.
    pub limited_by: Option<&'static str>,
    /// How much it matters to the run time, if the critical path was asked for.
    #[serde(flatten)]
    pub slack: Option<Slack>,
}

/// How much a phase matters to the run time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Slack {
    /// How much of the critical path lies in it.
    pub critical_s: f64,
    /// The least that one of its tasks could be delayed without delaying the run, if it has any tasks.
    pub slack_s: Option<f64>,
    /// The most.
    pub max_slack_s: Option<f64>,
}

/// A stay of the critical path on one rank, in one phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The index of the phase.
    pub phase: usize,
    /// The phase's name.
    pub name: String,
    /// The phase's line.
    pub line: usize,
    /// The rank. A message in flight counts as its sender's.
    pub rank: u32,
    /// When it starts.
    pub start_s: f64,
    /// How long it lasts.
    pub duration_s: f64,
}

impl Phase {
    pub(super) fn new(study: &Study, row: &Row, share: f64) -> Phase {
        let (file, line) = study.sources.line(row.span);
        let algorithms: Vec<&str> = row.algorithms.iter().map(|algorithm| algorithm.name()).collect();
        Phase {
            name: row.name.clone(),
            kind: row.kind.name(),
            file: file.to_string(),
            line,
            place: wording::place(study, row.span),
            parent: row.parent,
            depth: row.depth,
            algorithm: (!algorithms.is_empty()).then(|| algorithms.join(", ")),
            group_size: row.group_sizes.as_ref().map(|sizes| *sizes.end()),
            min_group_size: row.group_sizes.as_ref().map(|sizes| *sizes.start()),
            time_s: row.time(),
            share,
            activities: Activities::new(row.parts),
            hidden_s: row.hidden,
            energy_j: row.energy,
            messages: row.messages,
            bytes: row.bytes,
            limited_by: row.limiter.map(Limiter::name),
            slack: None,
        }
    }
}

/// The bytes of a path, and of its steps as [`mark_critical_path`] lists them.
pub(super) fn memory_for_path(phases: &[Phase], path: &CriticalPath) -> usize {
    const LEAST_ALLOCATION: usize = 32;
    let names: usize = path.steps.iter().map(|step| LEAST_ALLOCATION + phases[step.row].name.len()).sum();
    names + (size_of::<PathStep>() + size_of::<Step>()) * path.steps.len()
}

/// Gives each phase its slack, and lists the path's steps.
pub(super) fn mark_critical_path(phases: &mut [Phase], path: &CriticalPath) -> Vec<Step> {
    for (phase, row) in phases.iter_mut().zip(&path.rows) {
        let (slack_s, max_slack_s) = row.slack.unzip();
        phase.slack = Some(Slack { critical_s: row.on_path, slack_s, max_slack_s });
    }
    let step = |step: &PathStep| Step {
        phase: step.row,
        name: phases[step.row].name.clone(),
        line: phases[step.row].line,
        rank: step.rank,
        start_s: step.start,
        duration_s: step.duration,
    };
    path.steps.iter().map(step).collect()
}
