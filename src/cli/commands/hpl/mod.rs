//! `superstep hpl`

mod basis;
mod dat;
mod fit;
mod predict;
pub(super) mod read;
mod report;
mod stored;
mod tune;

use super::Failure;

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

/// A size of a matrix or a block, which HPL holds in a C `int`.
fn order(text: &str) -> Result<u32, String> {
    let fits = i32::try_from(super::values::count(text)?).map(i32::unsigned_abs);
    fits.map_err(|_| format!("HPL takes at most {}", i32::MAX))
}
