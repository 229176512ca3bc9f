//! `superstep export`

use std::path::PathBuf;

use clap::ValueEnum;
use superstep_analyzer::{CostModel, Meter};
use superstep_core::{Code, Diagnostic};

use super::input::{ModelArgs, ModelName};
use super::progress::Progress;
use super::{Failure, diagnostics, output};

/// Write a model in another tool's format
#[derive(clap::Args)]
#[command(after_help = "Example:\n  superstep export examples/jacobi.bsp -p 16 --to goal --out jacobi.goal")]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// The format
    #[arg(long, value_enum)]
    to: Target,

    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// A schedule for LogGOPSim's txt2bin
    Goal,
    /// The text of the model, which for Rust shows what was read
    Bsp,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    match args.to {
        Target::Goal => goal(args),
        Target::Bsp => text(args),
    }
}

fn text(args: &Args) -> Result<(), Failure> {
    if let Some(flag) = args.model.first_about_a_run().or(args.model.seed.map(|_| "--seed")) {
        let error = Diagnostic::error(Code::Value, format!("`{flag}` does not change the text of a model"));
        return Err(error.help("leave it out").into());
    }
    let (document, program, _) = args.model.open(&args.file)?;
    let module = &document.module;
    if let Some(name) = program.filter(|name| module.programs().all(|known| known != name)) {
        return Err(module.lacks("program", &name, module.programs()).into());
    }
    let text = module.root_source().map_or("", |root| root.text());
    output::to_file(args.out.as_deref(), module.sources(), |out| Ok(out.write_all(text.as_bytes())?))
}

fn goal(args: &Args) -> Result<(), Failure> {
    if args.model.model == Some(ModelName::Bsp) {
        let error = Diagnostic::error(Code::Value, "a GOAL schedule lists the messages of `loggp`");
        return Err(error.help("leave out `--model bsp`").into());
    }
    let (model, study) = args.model.load(&args.file)?;
    let mut job = study.job();
    job.options.model = Some(CostModel::LogGp);
    let prediction = job.predict(&Meter::new(model.limits, &|_| {})).map_err(|error| study.error(*error))?;
    diagnostics::show(&args.model.warnings(&study, &prediction), &study.sources);

    output::to_file(args.out.as_deref(), &study.sources, |out| {
        let (progress, mut failure) = (Progress::new("exporting"), None);
        let mut write = |text: &[u8]| {
            out.write_all(text).map_err(|error| {
                failure = Some(error);
                Box::new(Diagnostic::error(Code::File, "cannot write"))
            })
        };
        let outcome = job.write_goal(&prediction, model.limits, &|done| progress.report(done), &mut write);
        outcome.map_err(|error| failure.map_or_else(|| study.error(*error).into(), Failure::Output))
    })
}
