//! `superstep hpl`

mod fit;
mod platform;
mod predict;
mod tune;

use std::path::PathBuf;

use crate::Message;
use crate::cli::{Failure, diagnostics, input};
use crate::hpl::Runs;

/// Predict HPL's score, fit a cluster to its runs, and choose N, NB, P and Q
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    superstep hpl fit HPL.out --link 100Gbit/s --ranks-per-node 128 --out cluster.json\n  \
    superstep hpl tune --fitted cluster.json --nodes 8 --memory 256GiB --out HPL.dat")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Predict(predict::Args),
    Fit(fit::Args),
    Tune(tune::Args),
}

pub fn run(args: &Args) -> Result<(), Failure> {
    match &args.command {
        Command::Predict(args) => predict::run(args),
        Command::Fit(args) => fit::run(args),
        Command::Tune(args) => tune::run(args),
    }
}

/// The runs in the files. It shows their warnings at once, since they may explain an error that follows.
fn read_runs(paths: &[PathBuf]) -> Result<Runs, Failure> {
    let runs = Runs::read(paths.iter().map(|path| input::text(path)))?;
    diagnostics::warn(runs.warnings());
    Ok(runs)
}

/// Shows a result's warnings, but for those that [`read_runs`] has shown.
fn warn_of_others(warnings: &[Message], runs: &Runs) {
    diagnostics::warn(&warnings[runs.warnings().len()..]);
}
