//! `superstep plan`

mod cautions;
mod emit;
mod json;
mod section;
mod settings;
mod text;

use std::path::PathBuf;

use clap::ValueEnum;
use superstep_analyzer::Prediction;
use superstep_analyzer::power::plan::Scope;
use superstep_optimizer::advice::share_saved;
use superstep_optimizer::dvfs::{Bound, Goal, Objective, Planner, Point, Trial};

use self::emit::Tool;
pub use self::section::section;
use super::input::ModelArgs;
use super::output::{self, Format};
use super::progress::Progress;
use super::refusal;
use super::values;
use super::{Failure, diagnostics};
use crate::Watts;
use crate::study::Study;

pub const DEFAULT_SLOWDOWN: f64 = 0.02;

/// Find the frequencies that save most energy, and a bound that no plan can beat
///
/// Nothing is ever set on this computer.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  superstep plan examples/uneven.bsp --max-slowdown 2%\n  superstep plan examples/uneven.bsp --emit cpupower"
)]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// How much longer the run may take [default: 2%, or no limit for the other objectives]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, allow_hyphen_values = true)]
    max_slowdown: Option<f64>,

    /// What gets a level of its own [default: all four, side by side]
    #[arg(long, value_enum)]
    scope: Option<ScopeName>,

    /// What to make least [default: energy, or time with --power-cap]
    #[arg(long, value_enum)]
    objective: Option<ObjectiveName>,

    /// The most that the mean power of the whole job may be
    #[arg(long, value_name = "POWER", value_parser = values::positive_power, required_if_eq("objective", "time"), allow_hyphen_values = true)]
    power_cap: Option<f64>,

    /// Also show the least energy at several slowdowns, up to --max-slowdown if that is given
    #[arg(long)]
    frontier: bool,

    /// Write the plan, for `analyze --plan`
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Print the commands that apply the plan, as a shell script
    #[arg(long, value_enum, value_name = "TOOL", conflicts_with = "frontier")]
    emit: Option<Tool>,

    /// How to print the result. CSV is one table: the scopes, or with --frontier the curve
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScopeName {
    /// One level for the run
    Job,
    /// One for each phase, superstep and collective
    Phase,
    /// One for each rank
    Rank,
    /// Each task and wait of each rank, which shows what the others leave unsaved
    Task,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ObjectiveName {
    Energy,
    /// Energy times time
    #[value(alias = "energy-delay")]
    Edp,
    /// Time, under --power-cap
    Time,
}

/// The best plan of one scope.
struct Outcome {
    scope: Scope,
    trial: Trial,
    /// For plans within the deadline; or, for another objective than energy, that end as soon as this one.
    bound: Bound,
}

/// All that was asked for.
struct Findings<'a> {
    study: &'a Study,
    baseline: &'a Prediction,
    goal: Goal,
    slowdown: Option<f64>,
    outcomes: Vec<Outcome>,
    /// The place among those of the plan to use.
    lead: usize,
    /// For each slowdown, the least energy in each scope.
    frontier: Vec<(f64, Vec<Outcome>)>,
}

impl Findings<'_> {
    fn lead(&self) -> &Outcome {
        &self.outcomes[self.lead]
    }

    fn energy_saved(&self, joules: f64) -> f64 {
        share_saved(Point::of(self.baseline).energy, joules)
    }

    fn time_lost(&self, point: Point) -> f64 {
        0.0 - share_saved(self.baseline.time, point.time)
    }
}

impl Outcome {
    /// By what share its energy is above the bound.
    fn gap(&self) -> Option<f64> {
        let energy = self.trial.point.energy;
        Some(if energy > self.bound.energy { energy / self.bound.energy - 1.0 } else { 0.0 })
            .filter(|gap| gap.is_finite())
    }
}

impl Args {
    fn objective(&self) -> Result<Objective, Failure> {
        match (self.objective, self.power_cap) {
            (None | Some(ObjectiveName::Time), Some(watts)) => Ok(Objective::TimeUnderCap(watts)),
            (_, Some(_)) => Err(refusal("`--power-cap` asks for the least time", "leave out `--objective`")),
            (Some(ObjectiveName::Edp), None) => Ok(Objective::EnergyDelay),
            _ => Ok(Objective::Energy),
        }
    }

    fn scopes(&self) -> Result<Vec<Scope>, Failure> {
        let can_apply = |scope: &Scope| self.emit.is_none_or(|tool| tool.can_apply(*scope));
        let named = self.scope.map(|name| match name {
            ScopeName::Job => Scope::Job,
            ScopeName::Phase => Scope::Phase,
            ScopeName::Rank => Scope::Rank,
            ScopeName::Task => Scope::Task,
        });
        match named {
            None => Ok(Scope::ALL.into_iter().filter(can_apply).collect()),
            Some(scope) if can_apply(&scope) => Ok(vec![scope]),
            Some(scope) => Err(refusal(
                format!("this tool cannot apply a `{}` plan", scope.name()),
                "`slurm` applies `job` plans, and `likwid`, `cpupower` and `geopm` apply `job` and `rank` plans",
            )),
        }
    }

    fn frontier(&self) -> Vec<f64> {
        match self.max_slowdown {
            _ if !self.frontier => Vec::new(),
            Some(0.0) => vec![0.0],
            Some(most) => [0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0].map(|part| part * most).to_vec(),
            None => vec![0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
        }
    }

    fn check_outputs(&self) -> Result<(), Failure> {
        if self.emit.is_some() && matches!(self.format, Format::Csv | Format::Markdown) {
            return Err(refusal(
                "`--emit` prints a script, which is no table",
                "use `--format text` or `--format json`",
            ));
        }
        if self.out.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return Err(refusal("the report goes to standard output, so the plan cannot", "give `--out` a file"));
        }
        Ok(())
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (objective, scopes, slowdowns) = (args.objective()?, args.scopes()?, args.frontier());
    args.check_outputs()?;
    let (model, study) = args.model.load(&args.file)?;
    let progress = Progress::new("planning");
    let report = |done| progress.report(done);
    let mut planner = Planner::new(study.job(), model.limits, &report).map_err(|error| study.error(*error))?;
    let slowdown = args.max_slowdown.or((objective == Objective::Energy).then_some(DEFAULT_SLOWDOWN));
    let time = planner.baseline.time;
    let deadline = |slowdown: Option<f64>| slowdown.map_or(f64::INFINITY, |slowdown| time * (1.0 + slowdown));
    let goal = Goal { objective, deadline: deadline(slowdown) };

    let rounds = (slowdowns.len() + 1) as f64;
    let least_energy = |(at, &slowdown): (usize, &f64)| {
        let goal = Goal { objective: Objective::Energy, deadline: deadline(Some(slowdown)) };
        (slowdown, search(&mut planner, &scopes, &goal, |done| (at as f64 + done) / rounds))
    };
    let frontier = slowdowns.iter().enumerate().map(least_energy).collect();
    let outcomes = search(&mut planner, &scopes, &goal, |done| (rounds - 1.0 + done) / rounds);
    progress.finish();

    diagnostics::show(&args.model.warnings(&study, &planner.baseline), &study.sources);
    diagnostics::show(&cautions::about_the_search(&planner), &study.sources);
    let lead = lead(&outcomes, &goal)?;
    let findings = Findings { study: &study, baseline: &planner.baseline, goal, slowdown, outcomes, lead, frontier };
    diagnostics::show(&cautions::about_the_plan(&model, &findings), &study.sources);
    if let Some(path) = &args.out {
        crate::plan::Plan::new(&study, findings.baseline, &findings.lead().trial).save(path)?;
    }
    let script = args.emit.map(|tool| emit::script(tool, &findings));
    Ok(output::to_stdout(|out| match (args.format, script) {
        (Format::Json, script) => output::json(out, &json::report(&findings, script)),
        (_, Some(script)) => out.write_all(script.as_bytes()),
        (Format::Csv, None) => json::write_csv(out, &findings),
        (format, None) => text::write(out, format, &findings),
    })?)
}

/// `overall` turns the share of this search that is done into a share of all the work.
fn search(planner: &mut Planner<'_>, scopes: &[Scope], goal: &Goal, overall: impl Fn(f64) -> f64) -> Vec<Outcome> {
    let mut outcomes: Vec<Outcome> = Vec::new();
    for (at, &scope) in scopes.iter().enumerate() {
        planner.note_progress(overall(at as f64 / scopes.len() as f64));
        let trial = planner.plan(scope, goal);
        let bound = planner.bound(if goal.objective == Objective::Energy { goal.deadline } else { trial.point.time });
        outcomes.push(Outcome { scope, trial, bound });
    }
    outcomes
}

/// The best of the plans that can be applied, or the only one asked for.
fn lead(outcomes: &[Outcome], goal: &Goal) -> Result<usize, Failure> {
    let point = |at: usize| outcomes[at].trial.point;
    let applicable = outcomes.iter().take_while(|outcome| outcome.scope != Scope::Task);
    let lead = goal.best_of(&applicable.map(|outcome| outcome.trial.point).collect::<Vec<_>>());
    let Some(lead) = [lead, outcomes.len() - 1].into_iter().find(|&at| goal.allows(point(at))) else {
        let message =
            format!("no plan was found within the power cap; the nearest draws {}", Watts(point(lead).mean_power()));
        let help = if goal.deadline.is_finite() { "raise the cap or `--max-slowdown`" } else { "raise the cap" };
        return Err(refusal(&message, format!("{help}, or use fewer nodes; the cap is for the whole job")));
    };
    Ok(lead)
}
