//! `superstep collective`

use clap::builder::{PossibleValuesParser, TypedValueParser};
use superstep_core::quantity;
use superstep_core::units::Dimension;

use crate::Bytes;
use crate::cli::input::ModelArgs;
use crate::cli::output::{self, Format};
use crate::cli::progress::Progress;
use crate::cli::{Failure, diagnostics, render, values};
use crate::collective::{self, Operation, Options};

/// Compare the algorithms for one collective, by time and by energy
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep collective allreduce --size 1MiB -p 64")]
#[command(mut_arg("program", |flag| flag.hide(true)), mut_arg("seed", |flag| flag.hide(true)))]
#[command(mut_arg("machine", |flag| flag.help("A built-in machine, or a file [default: generic]")))]
#[command(mut_arg("ranks", |flag| flag.help("The number of ranks [default: 64]")))]
pub struct Args {
    /// The collective
    #[arg(value_parser = operation())]
    operation: Operation,

    /// Its size as in MPI: the whole vector, or one block for gather, scatter, allgather and alltoall
    #[arg(long, value_name = "SIZE", value_parser = size, allow_hyphen_values = true)]
    size: Option<f64>,

    /// How fast a rank would compress [default: 1GB/s]
    #[arg(long, value_name = "RATE", value_parser = values::positive_rate)]
    compress_rate: Option<f64>,

    #[command(flatten)]
    model: ModelArgs,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn operation() -> impl TypedValueParser<Value = Operation> {
    PossibleValuesParser::new(Operation::ALL.iter().map(|operation| operation.name())).try_map(|name| {
        Operation::ALL.iter().copied().find(|known| known.name() == name).ok_or("there is no such collective")
    })
}

fn size(text: &str) -> Result<f64, String> {
    quantity::parse(text, Dimension::DATA)
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let progress = Progress::new("comparing");
    let options = Options {
        size: args.size.map(Bytes),
        compress_rate: args.compress_rate,
        monitor: progress.monitor(),
        ..Options::default()
    };
    // The flags that every command shares are applied to the model, as they are there.
    let mut model = collective::program(args.operation, &options)?;
    if let Some(name) = &args.model.program {
        model = model.program(name);
    }
    let (model, machine) = args.model.apply(model)?;
    let report = collective::compare(&model, &machine, &options)?;
    progress.finish();
    diagnostics::warn(&report.warnings);
    Ok(output::to_stdout(|out| render::collective::write(out, args.format, &report))?)
}
