//! A program on a machine, and the questions that can be asked about it. This is the way into the analyzer.
//!
//! ```
//! let text = "program ring {
//!                 param p = 4;
//!                 repeat 100 { superstep { compute 2 s; send 8 B to (rank + 1) % p; } }
//!             }
//!             machine lab { bsp { g = 0.5 s/B; l = 1 s; } }";
//! let prediction = superstep_analyzer::job::with_text(text, |job, quota| job.predict(quota))?;
//! assert_eq!(prediction.time, 100.0 * (2.0 + 8.0 * 0.5 + 1.0));
//! assert_eq!(prediction.messages, 100 * 4);
//! # Ok::<(), Box<superstep_core::Diagnostic>>(())
//! ```

mod budget;
mod campaign;
mod periods;
mod requirement;
mod samples;
mod too_long;
mod traces;
mod values;

use superstep_core::expr::Operand;
use superstep_core::graph::{Program, Task, ValueKind};
use superstep_core::machine::MachineSpec;
use superstep_core::{Code, Diagnostic, LoadedFile, Module, NoFiles, Severity, Source};

pub use self::budget::{Origin, Verdict};
pub use self::samples::Samples;
pub use self::values::{Evaluated, MOST_ELEMENTS};
use crate::base::checks::{idle_assignment, within_rank_limit};
use crate::base::quota::{Limits, Quota};
use crate::campaign::best_counts;
use crate::checkpointing::Aim;
use crate::eval::{Evaluator, Givens, Need};
use crate::fast::Relaxation;
use crate::machine::{self, CostModel, Machine};
use crate::placement::{Layout, Placement};
use crate::power::Power;
use crate::power::plan::{BaseLevels, Plan};
use crate::results::{Prediction, RequirementVerdict};
use crate::state::{Logged, Observer, OtherWrites, Outcome, RunConfig, WhatIf};
use crate::time::{Knee, Plain};
use crate::{Result, checkpointing, sim};

/// The choices that neither the program nor the machine makes.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The cost model, where the machine allows both.
    pub model: Option<CostModel>,
    /// Fixes the random draws.
    pub seed: u64,
    /// Whether to take the exact shortcuts. Only tests and the meter of peak power do without.
    pub shortcuts: bool,
    /// Whether what is too long to walk exactly may be estimated. The caller must then show [`Prediction::estimate`].
    pub estimates: bool,
    /// What is too long then is what takes more steps than this, or than the cap. A search lowers it to screen candidates.
    pub most_exact_work: u64,
    /// Whether `every auto` writes. A caller that will choose the period itself needs no `failures` for it.
    pub writes_auto: bool,
    /// A change to make to the program.
    pub what_if: Option<WhatIf>,
    /// Figures to take in place of those of its writes.
    pub writes: OtherWrites,
    /// A knee to take in place of the machine's.
    pub knee: Option<Knee>,
    /// A `placement` to take in place of the machine's.
    pub layout: Option<Layout>,
    /// The size of a tier, and how many times its bandwidth to take.
    pub faster_tier: Option<(u32, f64)>,
    /// A clock that becomes a level too, if it lies between two of the machine's.
    pub extra_level: Option<f64>,
    /// How many nodes of the unfolded graph to hold at once. A run with over twice as many has its loops folded. Only tests
    /// change it.
    pub segment: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            model: None,
            seed: 0,
            shortcuts: true,
            estimates: false,
            most_exact_work: u64::MAX,
            writes_auto: true,
            what_if: None,
            writes: OtherWrites::default(),
            knee: None,
            layout: None,
            faster_tier: None,
            extra_level: None,
            segment: 8_000_000,
        }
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

/// What a planner or a trace asks of a run besides its clocks.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// To simulate this in place of the whole run.
    pub relaxation: Option<&'a Relaxation>,
    /// To sum up what each rank has to do.
    pub keeps_workload: bool,
    /// To keep a trace of each of these ranks.
    pub traced: &'a [u32],
}

/// Asks about the only program and the first machine of a text, under the default options and limits.
///
/// # Errors
/// The first mistake in the text, or the error that `ask` gives.
pub fn with_text<R>(text: &str, ask: impl FnOnce(Job<'_>, &Quota<'_>) -> Result<R>) -> Result<R> {
    let first = |mut errors: Vec<Diagnostic>| errors.swap_remove(0);
    let file = LoadedFile { source: Source::new("<text>", text), identity: String::new() };
    let module = Module::load(file, &NoFiles).map_err(|(errors, _)| first(errors))?;
    let (program, _) = module.program(module.only_program()?, &[], &NoFiles).map_err(first)?;
    let machine = module.machine(module.machines().next().unwrap_or_default(), &[], &NoFiles).map_err(first)?;
    ask(Job::new(&program, &machine, Options::default()), &Quota::new(Limits::default(), &|_| {}))
}

impl<'a> Job<'a> {
    /// The program as it is written.
    pub fn new(program: &'a Program, machine: &'a MachineSpec, options: Options) -> Job<'a> {
        Job { program, machine, options, plan: None }
    }

    /// The same job, as if the machine had this knee.
    pub fn with_knee(self, knee: Knee) -> Job<'a> {
        Job { options: Options { knee: Some(knee), ..self.options }, ..self }
    }

    /// Predicts time and energy.
    ///
    /// # Errors
    /// A value is out of range, the machine lacks a setting, or the quota runs out.
    pub fn predict(&self, quota: &Quota<'_>) -> Result<Prediction> {
        self.simulate_then(&Plain, Extras::default(), true, quota, |config, outcome, mut evaluator| {
            // First, so that a param which only a limit reads counts as used.
            let limits = self.program.budgets.iter().map(|budget| {
                evaluator.agreed(budget.limit, Need::NotNegative("the limit", budget.metric.dimension()))
            });
            let limits = limits.collect::<Result<_>>()?;
            let requirements = RequirementVerdict::all(self.program, &mut evaluator)?;
            let idle_params = self.idle_params(&evaluator);
            let mut prediction = Prediction::new(config, outcome, &evaluator, limits)?;
            let unmet = requirements.iter().filter_map(|verdict| verdict.complaint(self.program, Severity::Warning));
            prediction.warnings.extend(unmet);
            prediction.requirements = requirements;
            prediction.warnings.extend(idle_params.into_iter().chain(config.machine.idle_assignments()));
            prediction.settings_read = config.machine.settings_read();
            prediction.warnings.extend(config.machine.doubt_about_tiers(config.model));
            prediction.warnings.extend(config.machine.extrapolations());
            prediction.warnings.extend(config.machine.doubts_about_threads(self.program));
            prediction.warnings.extend(config.machine.doubt_about_placement(config.model));
            prediction.warnings.extend(prediction.estimate.map(|estimate| estimate.warning(prediction.time)));
            Ok(prediction)
        })
        .map_err(|error| self.blame_requirement(error, quota))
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

    /// The machine, with the run placed on it.
    ///
    /// # Errors
    /// `p` or a setting is out of range.
    pub fn machine<'e>(&'e self, quota: &'e Quota<'e>) -> Result<Machine<'e>> {
        Ok(self.bind(quota)?.1)
    }

    /// The same, and the value of each `param` that is one number.
    ///
    /// # Errors
    /// As [`Job::machine`].
    pub fn machine_and_params<'e>(&'e self, quota: &'e Quota<'e>) -> Result<(Machine<'e>, Vec<Option<f64>>)> {
        let (evaluator, machine) = self.bind(quota)?;
        Ok((machine, evaluator.constants(&self.program.params)))
    }

    /// The value of one of the machine's settings or `let`s, if that is one number in a run on so many ranks.
    ///
    /// # Errors
    /// `ranks_per_node` is out of range.
    pub fn machine_value(&self, value: Operand, ranks: u32, quota: &Quota<'_>) -> Result<Option<f64>> {
        let placement = Placement::new(ranks, machine::ranks_per_node(self.machine, quota)?);
        Ok(Evaluator::new(&self.machine.exprs, Givens::of_machine(placement), quota)?.constant(value.expr))
    }

    /// The program's constants worked out, and the machine's `ranks_per_node`, which they may use.
    fn evaluator<'e>(&'e self, quota: &'e Quota<'e>) -> Result<(Evaluator<'e>, u32)> {
        let ranks_per_node = machine::ranks_per_node(self.machine, quota)?;
        let threads_per_rank = Some(machine::threads_per_rank(self.machine, ranks_per_node, quota)?);
        let givens =
            Givens { ranks_per_node: Some(ranks_per_node), threads_per_rank, placement: None, seed: self.options.seed };
        Ok((Evaluator::new(&self.program.exprs, givens, quota)?, ranks_per_node))
    }

    /// The program's constants, and the machine with its ranks placed on it.
    fn bind<'e>(&'e self, quota: &'e Quota<'e>) -> Result<(Evaluator<'e>, Machine<'e>)> {
        let (mut evaluator, ranks_per_node) = self.evaluator(quota)?;
        let p = self.program.ranks;
        let ranks = within_rank_limit(evaluator.agreed(p, Need::Whole("`p`", 1.0))?, "p", p.span)?;
        let machine = Machine::new(self.machine, Placement::new(ranks, ranks_per_node), p.span, quota)?;
        let Options { knee, layout, extra_level, .. } = self.options;
        let machine = machine
            .assuming(knee)
            .with_layout(layout)
            .with_level(extra_level)
            .with_faster_tier(self.options.faster_tier);
        Ok((evaluator.placed(machine.placement()), machine))
    }

    /// Simulates the run on the clocks of an observer.
    ///
    /// # Errors
    /// As [`Job::predict`], or the observer's.
    pub fn simulate<T: Observer>(
        &self,
        observer: &T,
        extras: Extras<'_>,
        quota: &Quota<'_>,
    ) -> Result<Outcome<T::Time>> {
        self.simulate_then(observer, extras, false, quota, |_, outcome, _| Ok(outcome))
    }

    /// A run that follows no plan and keeps nothing, in which `every auto` does not write.
    fn as_written<'r>(
        &'r self,
        machine: &'r Machine<'r>,
        power: &'r Power,
        quota: &'r Quota<'r>,
    ) -> Result<RunConfig<'r>> {
        let model = machine.cost_model(self.options.model)?;
        Ok(RunConfig {
            program: self.program,
            machine,
            power,
            placement: machine.placement(),
            tiers: machine.tiers_under(model),
            quota,
            model,
            shortcuts: self.options.shortcuts,
            estimates: self.options.estimates,
            most_exact_work: u64::MAX,
            cadences: &[],
            schedules: &[],
            logged: None,
            plan: None,
            what_if: self.options.what_if,
            writes: self.options.writes,
            has_activity: self.program.graph.has_activity() || machine.threads_per_rank() > 1,
            keeps_workload: false,
            traced: &[],
        })
    }

    /// Whether nothing but messages depends on the rank, so that one node may stand for all.
    fn treats_ranks_alike(&self) -> bool {
        let graph = &self.program.graph;
        graph.nodes().all(|node| matches!(graph[node].task, Task::Transfer) || !self.program.varies_by_rank(node))
    }

    /// A run that only serves to decide which passes write.
    fn survey<'r>(&'r self, config: RunConfig<'r>) -> Result<Outcome<f64>> {
        Ok(sim::simulate(config, self.evaluator(config.quota)?.0, &Plain, None)?.0)
    }

    /// As [`Job::simulate`], for a caller that needs the machine and the evaluator afterwards.
    fn simulate_then<T: Observer, R>(
        &self,
        observer: &T,
        Extras { relaxation, keeps_workload, traced }: Extras<'_>,
        keeps_timeline: bool,
        quota: &Quota<'_>,
        finish: impl for<'r> FnOnce(&RunConfig<'r>, Outcome<T::Time>, Evaluator<'r>) -> Result<R>,
    ) -> Result<R> {
        let (evaluator, machine) = self.bind(quota)?;
        let power = Power::of(&machine);
        let as_written = self.as_written(&machine, &power, quota)?;
        // The passes that write are those of the program as written, under any plan and for any observer.
        let cadences = if self.options.writes_auto {
            checkpointing::cadences(
                &as_written,
                |config| self.survey(config),
                |counts, quota| self.timeline_with(counts, quota),
                |periods| best_counts(periods, Aim::Time, machine.queue()?.and_then(|queue| queue.limit), quota),
            )?
        } else {
            Vec::new()
        };
        let as_written = RunConfig { cadences: &cadences, ..as_written };
        let has_own_clock = relaxation.is_some() || self.plan.is_none() && !T::SEES_ALL;
        let schedules = if has_own_clock {
            Vec::new()
        } else {
            checkpointing::schedules(&as_written, |config| self.survey(config))?
        };
        let is_read = keeps_timeline && (machine.has_failures() || machine.has_queue() || !self.options.writes_auto);
        let logged = is_read.then_some(Logged::RestartPoints);
        let most_exact_work = self.options.most_exact_work;
        let config = RunConfig {
            schedules: &schedules,
            logged,
            plan: self.plan,
            most_exact_work,
            keeps_workload,
            traced,
            ..as_written
        };
        let (outcome, evaluator) = sim::simulate(config, evaluator, observer, relaxation).map_err(|mut error| {
            if error.fix.is_some()
                && error.code == Code::Limit
                && config.ranks() > 1000
                && !config.ranks().is_power_of_two()
                && self.treats_ranks_alike()
            {
                error.help = Some("a power of two that fills whole nodes is often far quicker to analyze".to_string());
            }
            error
        })?;
        finish(&config, outcome, evaluator)
    }
}
