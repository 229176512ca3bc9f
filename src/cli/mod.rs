//! The command line. It is public only so that the binary can call it.

mod advise;
mod analyze;
mod checkpoint;
mod collective;
mod diagnostics;
mod export;
mod input;
mod machines;
mod output;
mod page;
mod plan;
mod progress;
mod rust;
mod table;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use superstep_core::{Code, Diagnostic, on_deep_stack};

use crate::Error;
use crate::files::cause;

/// Predicts the time and energy of a parallel program before it runs
#[derive(Parser)]
#[command(name = "superstep", version, after_help = "Start with:\n  superstep analyze examples/jacobi.bsp")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Analyze(analyze::Args),
    Plan(plan::Args),
    Advise(advise::Args),
    Collective(collective::Args),
    Checkpoint(Box<checkpoint::Args>),
    Export(export::Args),
    Machines(machines::Args),
}

/// Why a command did not finish.
enum Failure {
    Input(Error),
    /// Writing to standard output failed.
    Output(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Input(error)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Input(Error::unplaced(diagnostic))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = on_deep_stack(|| match &cli.command {
        Command::Analyze(args) => analyze::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Advise(args) => advise::run(args),
        Command::Collective(args) => collective::run(args),
        Command::Checkpoint(args) => checkpoint::run(args),
        Command::Export(args) => export::run(args),
        Command::Machines(args) => machines::run(args),
    });
    let error = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => {
            Error::unplaced(Diagnostic::error(Code::File, format!("cannot write the result: {}", cause(&error))))
        }
        Err(Failure::Input(error)) => error,
    };
    diagnostics::show(&error.diagnostics, &error.sources);
    ExitCode::FAILURE
}
