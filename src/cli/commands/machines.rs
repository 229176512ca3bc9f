//! `superstep machines`

use serde::Serialize;

use crate::BuiltinMachine;
use crate::cli::Failure;
use crate::cli::output::{self, Format};
use crate::cli::render::table;
use crate::records::SCHEMA;

/// List the built-in machines, or print one
#[derive(clap::Args)]
#[command(after_help = "Example, to start your own from one:\n  superstep machines taurus > mine.bsp")]
pub struct Args {
    /// The machine to print as .bsp text
    name: Option<String>,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Listing {
    schema: u32,
    machines: Vec<BuiltinMachine>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let named = args.name.as_deref().map(BuiltinMachine::find).transpose()?;
    let machines = || named.map_or_else(|| BuiltinMachine::all().collect(), |machine| vec![machine]);
    Ok(output::to_stdout(|out| match (args.format, named) {
        (Format::Json, _) => output::json(out, &Listing { schema: SCHEMA, machines: machines() }),
        (Format::Text, Some(machine)) => out.write_all(machine.source.as_bytes()),
        (Format::Markdown, Some(machine)) => writeln!(out, "```rust\n{}```", machine.source),
        (format, _) => {
            let rows = machines().into_iter().map(|machine| vec![machine.name.into(), machine.summary.into()]);
            table::write(out, format, &["<name", "<summary"], rows)
        }
    })?)
}
