//! The flags of `superstep checkpoint`.

use std::path::PathBuf;

use clap::ValueEnum;
use superstep_core::units::{self, Dimension};

use crate::cli::input::ModelArgs;
use crate::cli::output::Format;
use crate::cli::values;

/// Find how often to checkpoint, for least time and for least energy
///
/// A period includes its write. With FILE, the figures come from the program and its machine, and a flag replaces one.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  superstep checkpoint --mtbf 3h --write-time 40s --work 2day\n  superstep checkpoint examples/exascale.bsp"
)]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    pub(super) file: Option<PathBuf>,

    /// How long a checkpoint takes to write
    #[arg(long, value_name = "TIME", value_parser = positive_time, required_unless_present = "file", allow_hyphen_values = true)]
    pub(super) write_time: Option<f64>,

    /// The mean time between failures of the whole job
    #[arg(long, value_name = "TIME", value_parser = positive_time, required_unless_present = "file", allow_hyphen_values = true)]
    pub(super) mtbf: Option<f64>,

    /// How long reading a checkpoint back takes [default: as long as a write]
    #[arg(long, value_name = "TIME", value_parser = time, allow_hyphen_values = true)]
    pub(super) recovery: Option<f64>,

    /// How long the machine is down after a failure [default: 0]
    #[arg(long, value_name = "TIME", value_parser = time, allow_hyphen_values = true)]
    pub(super) downtime: Option<f64>,

    /// The share of a write during which work goes on, from 0 to 1 [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = share, allow_hyphen_values = true)]
    pub(super) overlap: Option<f64>,

    /// How long the job would take with no checkpoint and no failure
    #[arg(long, value_name = "TIME", value_parser = positive_time, conflicts_with = "file", allow_hyphen_values = true)]
    pub(super) work: Option<f64>,

    /// The power that is always drawn
    #[arg(long, value_name = "POWER", value_parser = power)]
    pub(super) static_power: Option<f64>,

    /// The power on top of that while computing
    #[arg(long, value_name = "POWER", value_parser = power)]
    pub(super) compute_power: Option<f64>,

    /// The power on top while writing or reading back
    #[arg(long, value_name = "POWER", value_parser = power)]
    pub(super) io_power: Option<f64>,

    /// The power on top while down
    #[arg(long, value_name = "POWER", value_parser = power)]
    pub(super) down_power: Option<f64>,

    /// The formula to lead with
    #[arg(long, value_enum, default_value = "exact")]
    pub(super) formula: FormulaName,

    /// Choose the period that uses least energy within this much of the least time, such as 5%
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, allow_hyphen_values = true)]
    pub(super) max_slowdown: Option<f64>,

    /// Simulate N jobs at the chosen period, for the mean and the 5th and 95th percentiles
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub(super) simulate: Option<u64>,

    /// Simulate Weibull failures of this shape; below 1 they come in bursts [default: exponential]
    #[arg(long, value_name = "SHAPE", value_parser = shape, requires = "simulate")]
    pub(super) weibull: Option<f64>,

    /// Print only the chosen period, in seconds
    #[arg(short, long, conflicts_with_all = ["format", "simulate"])]
    pub(super) quiet: bool,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,

    #[command(flatten, next_help_heading = "With FILE")]
    pub(super) model: ModelArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FormulaName {
    /// Exact for exponential failures
    Exact,
    /// That of Aupy et al., for periods well below the MTBF
    FirstOrder,
}

fn time(text: &str) -> Result<f64, String> {
    units::parse(text, Dimension::TIME)
}

fn positive_time(text: &str) -> Result<f64, String> {
    values::positive(text, Dimension::TIME)
}

fn power(text: &str) -> Result<f64, String> {
    units::parse(text, Dimension::POWER)
}

fn share(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().or_else(|| values::percentage(text).ok());
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| "expected a share from 0 to 1".to_string())
}

fn shape(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|shape| (0.1..=10.0).contains(shape))
        .ok_or_else(|| "expected a number from 0.1 to 10".to_string())
}
