//! `superstep fit`

use std::path::PathBuf;

use crate::cli::input::ModelArgs;
use crate::cli::output::{self, Format, Kind};
use crate::cli::progress::Progress;
use crate::cli::{Failure, diagnostics, render};
use crate::fit::{self, Fit, Options, Runs};

/// Fit params and machine settings to measured times and energies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    superstep fit examples/jacobi.bsp examples/jacobi_runs.csv --free machine.memory_bandwidth --out fit.json\n  \
    superstep analyze examples/jacobi.bsp --fitted fit.json -p 8192")]
#[command(mut_arg("fitted", |flag| flag.hide(true)))]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    /// CSV with a column for `p` and each param that varies, and `time_s` or `energy_j`; the output of `sacct`; or the
    /// folder that the feature `measure` wrote
    #[arg(required = true, value_name = "RUNS.csv")]
    runs: Vec<PathBuf>,

    /// A param, or a machine's setting or `let`, to find. `--set` gives it another start
    #[arg(long, required = true, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    free: Vec<String>,

    /// Use only the jobs of `sacct` with this name, in which * stands for any text
    #[arg(long, value_name = "NAME")]
    job: Option<String>,

    #[command(flatten)]
    model: ModelArgs,

    /// The file to write, for `--fitted`
    #[arg(short, long, value_name = "FILE.json")]
    out: Option<PathBuf>,

    /// How to print the result. CSV is the residuals
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    if args.model.fitted.as_ref().map(Fit::open).transpose()?.is_some() {
        return Err(fit::already_fitted().into());
    }
    let (model, machine) = args.model.model_and_machine(&args.file)?;
    let (saved, kind) = (args.out.as_deref(), Kind::Stored(&superstep_formats::fit::Fit::FORMAT));
    output::check(saved, kind, &model, &machine)?;
    let runs = args.runs.iter().map(|path| Runs::argument(path)).collect::<Result<_, _>>()?;
    let progress = Progress::new("fitting");
    let report = fit::run(
        &model,
        &machine,
        &Options { runs, free: args.free.clone(), job: args.job.clone(), monitor: progress.monitor() },
    )?;
    progress.finish();
    diagnostics::warn(&report.warnings);

    if saved.is_some() {
        output::to_file(saved, kind, &report.fit.inputs, |out| Ok(output::json(out, &report.fit)?))?;
    }
    Ok(output::report_beside(saved, |out| render::fit::write(out, args.format, &report, saved))?)
}
