//! `superstep compare`

use std::io::ErrorKind;
use std::path::PathBuf;

use crate::cli::input::ModelArgs;
use crate::cli::output::{self, Format};
use crate::cli::progress::Progress;
use crate::cli::{Failure, diagnostics, render, values};
use crate::compare::{self, Options};

/// The exit code, as for a failed `check`.
const DIFFERS: u8 = 3;

/// Set a model beside recorded runs of its program, and fail if their messages or collectives differ
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    superstep record --out run16 --param n=720 -- mpirun -n 16 ./app 720\n  \
    superstep compare app.bsp run16")]
#[command(mut_arg("ranks", |flag| flag.hide(true)), mut_arg("nodes", |flag| flag.hide(true)))]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    /// Folders that `record` wrote. Each gives the ranks and the params
    #[arg(required = true, value_name = "DIR")]
    recordings: Vec<PathBuf>,

    #[command(flatten)]
    model: ModelArgs,

    /// How far counts and bytes may differ [default: 5%]
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, allow_hyphen_values = true)]
    tolerance: Option<f64>,

    /// Judge the time too, or the mean compute if the ranks shared cores
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, allow_hyphen_values = true)]
    time_tolerance: Option<f64>,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (model, machine) = args.model.model_and_machine(&args.file)?;
    let progress = Progress::new("comparing");
    let (mut reports, count) = (Vec::new(), args.recordings.len() as f64);
    for (done, folder) in args.recordings.iter().enumerate() {
        let monitor = progress.monitor().part(done as f64 / count, (done + 1) as f64 / count);
        let options = Options { tolerance: args.tolerance, time_tolerance: args.time_tolerance, monitor };
        reports.push(compare::run(&model, &machine, folder, &options)?);
    }
    progress.finish();
    let mut warnings: Vec<crate::Message> = Vec::new();
    for warning in reports.iter().flat_map(|report| &report.warnings) {
        if warnings.iter().all(|known| known.to_string() != warning.to_string()) {
            warnings.push(warning.clone());
        }
    }
    diagnostics::warn(&warnings);

    let agrees = reports.iter().all(|report| report.agrees);
    match output::to_stdout(|out| render::compare::write(out, args.format, &reports, agrees)) {
        // A reader that stops early, such as `head`, must not turn a failure into a pass.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ if agrees => Ok(()),
        _ => Err(Failure::Verdict(DIFFERS)),
    }
}
