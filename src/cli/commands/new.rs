//! `superstep new`

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use superstep_core::{Code, Diagnostic, plain};
use superstep_formats::names;

use crate::cli::{Failure, output};

macro_rules! examples {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../examples/", $name, ".bsp")))),*]
    };
}

/// Each has one program of its name, and starts with the question that it answers.
const EXAMPLES: &[(&str, &str)] = examples![
    "starter",
    "jacobi",
    "conjugate_gradient",
    "multigrid",
    "fft",
    "summa",
    "hpl",
    "sample_sort",
    "wavefront",
    "transformer",
    "barriers",
    "uneven",
    "exascale",
    "inner_product"
];

/// Write a model to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  superstep new demo\n  superstep new solver --from conjugate_gradient")]
pub struct Args {
    /// The model's name. It is written to NAME.bsp, which must not exist
    name: PathBuf,

    /// The example to copy
    #[arg(long, value_name = "EXAMPLE", default_value = EXAMPLES[0].0, value_parser = example_names())]
    from: String,
}

fn example_names() -> PossibleValuesParser {
    let question = |text: &'static str| text.split_inclusive('?').next().unwrap_or_default().trim_start_matches("// ");
    PossibleValuesParser::new(EXAMPLES.iter().map(|&(name, text)| PossibleValue::new(name).help(question(text))))
}

pub fn run(Args { name, from }: &Args) -> Result<(), Failure> {
    let path = if name.extension().is_some_and(|ending| ending == "bsp") {
        name.clone()
    } else {
        name.with_added_extension("bsp")
    };
    let program = names::from_file(&path).unwrap_or_else(|| from.clone());
    let Some(file) = path.file_name() else {
        return Err(Diagnostic::error(Code::Name, format!("`{}` is no name for a file", name.display())).into());
    };
    let text = EXAMPLES.iter().find(|(known, _)| known == from).map_or("", |(_, text)| text);
    let file = plain(&file.to_string_lossy()).into_owned();
    let text = text
        .replacen(&format!("program {from} {{"), &format!("program {program} {{"), 1)
        .replace(&format!("examples/{from}.bsp"), &file);
    output::to_new_file(&path, &text)?;
    let quote = if path.to_string_lossy().contains(' ') { "'" } else { "" };
    Ok(output::to_stdout(|out| {
        writeln!(out, "Wrote {0}. Next:\n  superstep analyze {quote}{0}{quote}", plain(&path.to_string_lossy()))
    })?)
}
