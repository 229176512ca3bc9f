//! `superstep completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::{Cli, Failure, output};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep completions bash > ~/.local/share/bash-completion/completions/superstep")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "superstep", &mut script);
    Ok(output::to_stdout(|out| out.write_all(&script))?)
}
