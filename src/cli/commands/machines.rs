//! `superstep machines`

use serde::Serialize;
use superstep_analyzer::presets;

use super::output::{self, Format};
use super::{Failure, table};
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
    machines: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    summary: &'static str,
    source: &'static str,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let named = args.name.as_deref().map(crate::machine::preset).transpose()?;
    let shown = named.as_ref().map_or(&presets::ALL[..], std::slice::from_ref);
    Ok(output::to_stdout(|out| match (args.format, named) {
        (Format::Json, _) => {
            let entries =
                shown.iter().map(|preset| Entry { name: preset.name, summary: preset.summary(), source: preset.text });
            output::json(out, &Listing { schema: SCHEMA, machines: entries.collect() })
        }
        (Format::Text, Some(preset)) => out.write_all(preset.text.as_bytes()),
        (Format::Markdown, Some(preset)) => writeln!(out, "```rust\n{}```", preset.text),
        (format, _) => {
            let rows = shown.iter().map(|preset| vec![preset.name.to_string(), preset.summary().to_string()]);
            table::write(out, format, &["<name", "<summary"], rows)
        }
    })?)
}
