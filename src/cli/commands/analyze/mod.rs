//! `superstep analyze`

mod json;
mod text;

use std::path::PathBuf;

use superstep_analyzer::power::plan::{Plan, Scope};
use superstep_analyzer::{CriticalPath, Job, Prediction, Quota, Samples, Verdict};
use superstep_core::{Code, Diagnostic};

use super::input::ModelArgs;
use super::output::{self, Format};
use super::page::Page;
use super::progress::Progress;
use super::values;
use super::{Failure, diagnostics};
use crate::Model;
use crate::cli::render::subject::Subject;
use crate::fit::Trust;
use crate::study::Study;

/// Predict how long a program takes, how much energy it uses, and why
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep analyze examples/jacobi.bsp -p 1024 --set n=32768 -m taurus")]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// Follow a frequency plan that `plan --out` wrote
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,

    /// Show every rank
    #[arg(long)]
    per_rank: bool,

    /// Show the chain of tasks that sets the run time, and each phase's slack
    #[arg(long)]
    critical_path: bool,

    /// Run N seeds of a model with random draws, for the median and the 95th percentile
    #[arg(long, value_name = "N", value_parser = values::count)]
    samples: Option<u64>,

    /// How to print the result. CSV is one table: the phases, or with --per-rank the ranks
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// All that was asked for.
pub struct Analysis<'a> {
    study: &'a Study,
    prediction: Prediction,
    /// For each budget, its verdict or why there is none.
    verdicts: Vec<Result<Verdict, String>>,
    critical_path: Option<CriticalPath>,
    samples: Option<Samples>,
    per_rank: bool,
    /// The scope of the plan that was followed.
    plan: Option<Scope>,
    trust: Option<Trust>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    if args.format == Format::Csv && (args.samples.is_some() || args.per_rank && args.critical_path) {
        let error = Diagnostic::error(Code::Value, "CSV holds one table, which cannot show all that is asked for");
        return Err(error.help("use `--format json`").into());
    }
    let (model, study) = args.model.load(&args.file)?;
    let mut warnings = Vec::new();
    let analysis = analyze(args, &model, &study, &mut warnings);
    diagnostics::show(&warnings, &study.sources);
    let mut analysis = analysis.map_err(|error| study.error(*error))?;
    analysis.trust = Trust::of(&study, &analysis.prediction, model.limits);
    Ok(output::to_stdout(|out| match args.format {
        Format::Json => output::json(out, &json::report(&analysis)),
        Format::Csv => json::write_csv(out, &analysis),
        format => text::write(&mut Page { out, format }, &analysis),
    })?)
}

fn analyze<'a>(
    args: &Args,
    model: &Model,
    study: &'a Study,
    warnings: &mut Vec<Diagnostic>,
) -> superstep_analyzer::Result<Analysis<'a>> {
    let progress = Progress::new("analyzing");
    let report = |done| progress.report(done);
    let quota = Quota::new(model.limits, &report);
    let (plan, prediction) = match &args.plan {
        Some(path) => {
            let plan = crate::plan::Plan::open(path).map_err(|error| error.diagnostics[0].clone())?;
            let replay = plan.replay(study, &quota)?;
            warnings.extend(replay.warning);
            (Some(replay.plan), replay.prediction)
        }
        None => (None, study.job().predict(&quota)?),
    };
    let job = Job { plan: plan.as_ref(), ..study.job() };
    warnings.extend(args.model.warnings(study, &prediction));
    warnings.extend(
        args.samples.and_then(|_| crate::study::needs_draws(crate::Remedy::UnsetOption("samples"), &prediction)),
    );

    if let Some(Err(why)) = prediction.exposure.expected() {
        warnings.push(
            Diagnostic::warning(Code::Value, format!("there is no expected cost with failures: {why}"))
                .help("`superstep checkpoint` finds a period"),
        );
    }

    let critical_path = args.critical_path.then(|| job.critical_path(&prediction, &quota)).transpose()?;
    let samples = args.samples.map(|count| {
        let distinct = if prediction.is_random { count } else { 1 };
        job.samples(distinct, model.limits, &report).map(|samples| Samples { count, ..samples })
    });
    let samples = samples.transpose()?;

    let verdicts = verdicts(job, (model, study), &prediction, &quota);
    Ok(Analysis {
        study,
        prediction,
        verdicts,
        critical_path,
        samples,
        per_rank: args.per_rank,
        plan: plan.as_ref().map(Plan::scope),
        trust: None,
    })
}

fn verdicts(
    job: Job<'_>,
    (model, study): (&Model, &Study),
    prediction: &Prediction,
    quota: &Quota<'_>,
) -> Vec<Result<Verdict, String>> {
    let origin = study.origin();
    let verdict = |index| job.verdict(index, Some(prediction), origin, quota).map_err(|error| error.message);
    (0..study.program.budgets.len()).map(verdict).collect()
}

impl<'a> Analysis<'a> {
    /// The plain analysis, for a report.
    pub fn of(&Subject { model, study, prediction, .. }: &Subject<'a>) -> Analysis<'a> {
        let verdicts = verdicts(study.job(), (model, study), prediction, &Quota::new(model.limits, &|_| {}));
        let trust = Trust::of(study, prediction, model.limits);
        Analysis {
            study,
            prediction: prediction.clone(),
            verdicts,
            critical_path: None,
            samples: None,
            per_rank: false,
            plan: None,
            trust,
        }
    }

    /// A row's algorithms, if it has any.
    fn algorithm(&self, row: usize) -> Option<String> {
        let names: Vec<&str> = self.prediction.rows[row].algorithms.iter().map(|algorithm| algorithm.name()).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    /// `seconds` as a share of the run.
    fn share(&self, seconds: f64) -> f64 {
        if self.prediction.time > 0.0 { seconds / self.prediction.time } else { 0.0 }
    }
}
