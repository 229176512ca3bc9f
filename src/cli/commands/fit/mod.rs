//! `superstep fit`

mod free;
mod recorded;
mod report;
mod runs;
mod stored;
mod trial;

use std::path::PathBuf;

use superstep_calibration::fitting::Solution;
use superstep_core::{Code, Diagnostic};

use self::free::Free;
use self::runs::Run;
use self::trial::Trial;
use super::input::ModelArgs;
use super::output::{self, Format};
use super::page::counted;
use super::progress::Progress;
use super::{Failure, diagnostics};
use crate::study::Study;
use superstep_formats::fit::Fit;

/// Fit params and machine settings to measured times and energies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    superstep fit examples/jacobi.bsp examples/jacobi_runs.csv --free machine.memory_bandwidth --out fit.json\n  \
    superstep analyze examples/jacobi.bsp --fitted fit.json -p 8192")]
#[command(mut_arg("fitted", |flag| flag.hide(true)))]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    /// CSV with a column for `p` and each param that varies, and `time_s` or `energy_j`; or the folder that the feature
    /// `measure` wrote
    #[arg(required = true, value_name = "RUNS.csv")]
    runs: Vec<PathBuf>,

    /// A param, or a machine's setting or `let`, to find. `--set` gives it another start
    #[arg(long, required = true, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    free: Vec<String>,

    #[command(flatten)]
    model: ModelArgs,

    /// The file to write, for `--fitted`
    #[arg(short, long, value_name = "FILE.json")]
    out: Option<PathBuf>,

    /// How to print the result. CSV is the residuals
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

struct Findings<'a> {
    fit: Fit,
    free: &'a [Free],
    runs: &'a [Run],
    solution: Solution,
    /// The last runs' predictions over their measurements, from a fit to the others.
    held_out: Option<Vec<f64>>,
    out: Option<&'a std::path::Path>,
}

fn distinct_measurements(runs: &[Run]) -> usize {
    runs.iter().map(Run::distinct_measurements).sum()
}

pub fn run(args: &Args) -> Result<(), Failure> {
    if args.model.fitted.as_ref().map(crate::fit::Fit::open).transpose()?.is_some() {
        let error = Diagnostic::error(Code::Value, "a fit cannot start from another");
        return Err(error.help("leave out `--fitted`, and give values that are known with `--set`").into());
    }
    let (model, machine) = args.model.model_and_machine(&args.file)?;
    let study = Study::new(&model, &machine)?;
    let (mut sources, mut warnings) = (study.sources.clone(), Vec::new());
    let runs = runs::read(&args.runs, &study, &mut sources, &mut warnings);
    diagnostics::show(&warnings, &study.sources);
    let mut runs = runs?;
    for setting in model.settings.iter().filter(|setting| runs.iter().all(|run| run.gives(setting.name()))) {
        let message = format!("`{}` changes nothing, since every run gives its own", setting.text);
        diagnostics::show(&[Diagnostic::warning(Code::Unused, message)], &study.sources);
    }

    let progress = Progress::new("fitting");
    let trial = Trial { model: &model, machine: &machine, progress: &progress };
    let starts = trial.survey(&mut runs)?;
    let free = free::resolve(&args.free, &runs, &starts)?;
    let (needed, given) = (free.len() + 1, distinct_measurements(&runs));
    if given < needed {
        let (constants, given) =
            (counted(free.len() as u64, "constant"), counted(given as u64, "different measurement"));
        let error = Diagnostic::error(
            Code::Value,
            format!("fitting {constants} takes at least {needed}, and the runs have {given}"),
        );
        return Err(error
            .help("time other sizes or numbers of ranks, since repeats do not count, or free fewer")
            .into());
    }
    let solution = trial.solve(&free, &runs)?;
    // The largest quarter, or as much of it as leaves enough to fit.
    let kept = (runs.len() - runs.len().div_ceil(4)..runs.len())
        .find(|&kept| distinct_measurements(&runs[..kept]) >= free.len());
    let held_out = kept.and_then(|kept| {
        let smaller = trial.solve(&free, &runs[..kept]).ok()?;
        Some(trial.errors(&free, &smaller.values, &runs[kept..]).ok()?.into_iter().map(f64::exp).collect())
    });
    progress.finish();

    let fit = stored::new(
        (&model, &machine),
        &free,
        (&runs, &starts),
        &solution,
        trial.time(&free, &solution.values, &runs[0])?,
    );
    if let Some(path) = &args.out {
        output::to_file(Some(path), &sources, |out| Ok(output::json(out, &fit)?))?;
    }
    let findings = Findings { fit, free: &free, runs: &runs, solution, held_out, out: args.out.as_deref() };
    Ok(output::report_beside(args.out.as_deref(), |out| report::write(out, args.format, &findings))?)
}
