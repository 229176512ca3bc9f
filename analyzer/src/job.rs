//! A program on a machine, and the questions that can be asked about it.

use superstep_core::expr::Operand;
use superstep_core::graph::{Program, ValueKind};
use superstep_core::machine::MachineSpec;
use superstep_core::{Code, Diagnostic};

use crate::base::checks::{idle_assignment, within_rank_limit};
use crate::base::quota::Quota;
use crate::eval::{Evaluator, Givens, Need};
use crate::logbook::RankTrace;
use crate::machine::{self, Machine};
use crate::power::plan::{BaseLevels, Plan};
use crate::timeline::{Plain, Timeline};
use crate::walk::{Course, Outline, Walk, WhatIf};
use crate::{CriticalPath, Listing, Prediction, Result, Window, checkpointing, unfolded};

/// How communication is costed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostModel {
    /// By supersteps.
    Bsp,
    /// By messages.
    LogGp,
}

impl CostModel {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            CostModel::Bsp => "bsp",
            CostModel::LogGp => "loggp",
        }
    }
}

/// The choices that neither the program nor the machine makes.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The cost model, where the machine allows both.
    pub model: Option<CostModel>,
    /// Fixes the random draws.
    pub seed: u64,
    /// Whether to take the exact shortcuts. Only tests do without.
    pub shortcuts: bool,
    /// Whether `every auto` writes. A caller that will choose the period itself needs no `failures` for it.
    pub writes_auto: bool,
    /// A change to make to the program.
    pub what_if: Option<WhatIf>,
}

impl Default for Options {
    fn default() -> Self {
        Options { model: None, seed: 0, shortcuts: true, writes_auto: true, what_if: None }
    }
}

/// A program on a machine.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The program.
    pub program: &'a Program,
    /// The machine.
    pub machine: &'a MachineSpec,
    /// The rest.
    pub options: Options,
    /// The frequency plan to follow, if any.
    pub plan: Option<&'a Plan>,
}

impl<'a> Job<'a> {
    /// The program as it is written.
    pub fn new(program: &'a Program, machine: &'a MachineSpec, options: Options) -> Job<'a> {
        Job { program, machine, options, plan: None }
    }
}

impl Job<'_> {
    /// Predicts time and energy.
    ///
    /// # Errors
    /// A value is out of range, the machine lacks a setting, or the quota runs out.
    pub fn predict(&self, quota: &Quota<'_>) -> Result<Prediction> {
        self.walk(&Plain, quota, |course, mut walk| {
            // First, so that a param which only a limit reads counts as used.
            let limits = self.program.budgets.iter().map(|budget| {
                walk.evaluator.agreed(budget.limit, Need::NotNegative("the limit", budget.metric.dimension()))
            });
            let limits = limits.collect::<Result<_>>()?;
            let idle_params = self.idle_params(&walk.evaluator);
            let mut prediction = Prediction::new(self, &course, walk, limits)?;
            prediction.warnings.extend(idle_params.into_iter().chain(course.machine.idle_assignments()));
            Ok(prediction)
        })
    }

    /// The prediction of the program as written, for a caller to whom every level and the switch time matter.
    ///
    /// # Errors
    /// As [`Job::predict`].
    pub fn baseline_for_plans(&self, quota: &Quota<'_>) -> Result<Prediction> {
        Job { plan: Some(&BaseLevels::AsWritten.into()), ..*self }.predict(quota)
    }

    /// A warning for each `param` set from outside that the run did not read, or that has the file's own value.
    fn idle_params(&self, evaluator: &Evaluator<'_>) -> Vec<Diagnostic> {
        let used = evaluator.used();
        let warnings = self.program.params.iter().filter_map(|param| {
            let (old, new) = (param.replaced?, param.value.expr);
            let is_same = !matches!(param.kind, ValueKind::Text(_)) && evaluator.are_equal(old, new);
            idle_assignment(&param.name, param.value.span, is_same, used[new.index()])
        });
        warnings.collect()
    }

    /// Unfolds the graph into a node for each rank and task, and finds its longest path and each row's slack.
    ///
    /// # Errors
    /// As [`Job::predict`], or the graph would be too large.
    pub fn critical_path(&self, prediction: &Prediction, quota: &Quota<'_>) -> Result<CriticalPath> {
        let recorder = unfolded::Recorder::new(prediction, None, quota)?;
        let ends = self.walk(&recorder, quota, |_, walk| Ok(walk.state.cpu))?;
        Ok(recorder.critical_path(&ends, prediction))
    }

    /// Unfolds the graph and lists what falls in a window, unless that is more than `most` tasks and messages. With
    /// `links` it says what each task waits for, and without it lists the messages.
    ///
    /// # Errors
    /// As [`Job::critical_path`].
    pub fn listing(
        &self,
        prediction: &Prediction,
        window: &Window,
        (most, links): (usize, bool),
        quota: &Quota<'_>,
    ) -> Result<Option<Listing>> {
        let list = |stop: Option<&Window>, quota: &Quota<'_>| {
            let recorder = unfolded::Recorder::new(prediction, stop, quota)?;
            let recorder = if links { recorder } else { recorder.with_messages(window) };
            let ends = self.walk(&recorder, quota, |_, walk| Ok(walk.state.cpu));
            let ends = ends.map(Some).or_else(|error| if recorder.is_past_window() { Ok(None) } else { Err(error) })?;
            Ok(recorder.listing(ends.as_deref(), window, (most, links)))
        };
        // The start of a run that is too large can still be shown.
        let may_stop = |error: &Diagnostic| error.code == Code::Limit && *window.times.end() < prediction.time;
        list(None, quota).or_else(|error: Box<Diagnostic>| {
            if may_stop(&error) { quota.afresh(|quota| list(Some(window), quota)) } else { Err(error) }
        })
    }

    /// What each of these few ranks does, in order.
    ///
    /// # Errors
    /// As [`Job::predict`].
    pub fn rank_traces(&self, ranks: &[u32], quota: &Quota<'_>) -> Result<Vec<RankTrace>> {
        let aside = Aside { logged: ranks, ..Aside::default() };
        self.walk_aside(aside, &Plain, quota, |_, walk| {
            Ok(walk.ledger.logbook.map(|book| book.logs).unwrap_or_default())
        })
    }

    /// The value of one of the machine's settings or `let`s, if that is one number in a run on so many ranks.
    ///
    /// # Errors
    /// `ranks_per_node` is out of range.
    pub fn machine_value(&self, value: Operand, ranks: u32, quota: &Quota<'_>) -> Result<Option<f64>> {
        let per_node = machine::ranks_per_node(self.machine, quota)?;
        let givens = Givens { ranks_per_node: per_node.into(), nodes_used: ranks.div_ceil(per_node).into(), seed: 0 };
        Ok(Evaluator::new(&self.machine.exprs, givens, quota)?.constant(value.expr))
    }

    /// The program's constants worked out, and the machine's `ranks_per_node`, which they may use.
    pub fn evaluator<'e>(&'e self, quota: &'e Quota<'e>) -> Result<(Evaluator<'e>, u32)> {
        let ranks_per_node = machine::ranks_per_node(self.machine, quota)?;
        let givens = Givens { ranks_per_node: ranks_per_node.into(), nodes_used: f64::NAN, seed: self.options.seed };
        Ok((Evaluator::new(&self.program.exprs, givens, quota)?, ranks_per_node))
    }

    /// The program's constants, its number of ranks, and the machine at that size.
    pub fn bind<'e>(&'e self, quota: &'e Quota<'e>) -> Result<(Evaluator<'e>, u32, Machine<'e>)> {
        let (p, (mut evaluator, ranks_per_node)) = (self.program.ranks, self.evaluator(quota)?);
        let ranks = within_rank_limit(evaluator.agreed(p, Need::Whole("`p`", 1.0))?, "p", p.span)?;
        Ok((evaluator, ranks, Machine::new(self.machine, ranks_per_node, (ranks, p.span), quota)?))
    }

    /// See [`Prediction::params`].
    pub fn param_values(&self, evaluator: &Evaluator<'_>) -> Vec<Option<f64>> {
        self.program.params.iter().map(|param| evaluator.constant(param.value.expr)).collect()
    }

    /// Walks the program on `timeline`, and hands the finished walk to `finish`.
    pub fn walk<T: Timeline, R>(
        &self,
        timeline: &T,
        quota: &Quota<'_>,
        finish: impl for<'w> FnOnce(Course<'w>, Walk<'w, T>) -> Result<R>,
    ) -> Result<R> {
        self.walk_aside(Aside::default(), timeline, quota, finish)
    }

    /// As [`Job::walk`], for a planner or a timeline.
    pub fn walk_aside<T: Timeline, R>(
        &self,
        Aside { outline, keeps_workload, logged }: Aside<'_>,
        timeline: &T,
        quota: &Quota<'_>,
        finish: impl for<'w> FnOnce(Course<'w>, Walk<'w, T>) -> Result<R>,
    ) -> Result<R> {
        let (evaluator, ranks, machine) = self.bind(quota)?;
        let (program, machine) = (self.program, &machine);
        let model = machine.cost_model(self.options.model)?;
        let Options { shortcuts, what_if, .. } = self.options;
        // The passes between checkpoints are those of the program as written, under any plan.
        let course = Course {
            program,
            machine,
            quota,
            model,
            ranks,
            shortcuts,
            what_if,
            cadences: &[],
            plan: None,
            outline: None,
            keeps_workload: false,
            logged: &[],
        };
        let cadences = checkpointing::cadences(&course, self.options.writes_auto, || {
            Walk::run(course, self.evaluator(quota)?.0, &Plain)
        })?;
        let course = Course { cadences: &cadences, plan: self.plan, outline, keeps_workload, logged, ..course };
        let walk = Walk::run(course, evaluator, timeline).map_err(|mut error| {
            if error.fix.is_some() && error.code == Code::Limit && ranks > 1000 && !ranks.is_power_of_two() {
                error.help = Some("a power of two that fills whole nodes is often far quicker to analyze".to_string());
            }
            error
        });
        finish(course, walk?)
    }
}

/// What a planner or a timeline asks of a walk besides its result.
#[derive(Clone, Copy, Default)]
pub struct Aside<'a> {
    pub outline: Option<&'a Outline>,
    pub keeps_workload: bool,
    pub logged: &'a [u32],
}
