//! `superstep export`

mod dot;
mod trace;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::ValueEnum;
use superstep_analyzer::{CostModel, Prediction, Quota, Window};
use superstep_core::graph::NodeId;
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};

use super::input::{ModelArgs, ModelName};
use super::page::{counted, time};
use super::progress::Progress;
use super::{Failure, diagnostics, output};
use crate::Model;
use crate::study::Study;

/// Write a model in another tool's format
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  superstep export examples/jacobi.bsp --to dot | dot -Tsvg > jacobi.svg\n  \
    superstep export examples/jacobi.bsp -p 16 --set iterations=10 --to trace --out trace.json")]
pub struct Args {
    /// A .bsp file, a .rs file, a crate's folder, or - for standard input
    file: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    /// The format
    #[arg(long, value_enum)]
    to: Target,

    /// For dot: a node for each rank's each task, with the critical path and the slack
    #[arg(long)]
    unfolded: bool,

    /// For a trace or an unfolded graph: only these ranks, both ends included
    #[arg(long, value_name = "A..B", value_parser = |text: &str| range(text, Dimension::NONE))]
    only_ranks: Option<RangeInclusive<f64>>,

    /// For the same: only this part of the run, such as 0..20ms
    #[arg(long, value_name = "FROM..TO", value_parser = |text: &str| range(text, Dimension::TIME))]
    between: Option<RangeInclusive<f64>>,

    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// The dependency graph, for Graphviz
    Dot,
    /// A timeline with its messages, for Perfetto
    Trace,
    /// A schedule for LogGOPSim's txt2bin
    Goal,
    /// The text of the model, which for Rust shows what was read
    Bsp,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let is_narrowed = args.only_ranks.is_some() || args.between.is_some();
    match args.to {
        Target::Dot if args.unfolded => unfolded(args),
        _ if args.unfolded => Err(Diagnostic::error(Code::Value, "`--unfolded` is for `--to dot`").into()),
        Target::Trace => unfolded(args),
        _ if is_narrowed => {
            let error = Diagnostic::error(
                Code::Value,
                "`--only-ranks` and `--between` narrow a run, which this format does not show",
            );
            Err(error.help("use `--to trace`, or `--to dot --unfolded`").into())
        }
        Target::Dot => folded(args),
        Target::Goal => goal(args),
        Target::Bsp => text(args),
    }
}

fn range(text: &str, dimension: Dimension) -> Result<RangeInclusive<f64>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str| match dimension {
        Dimension::NONE => {
            text.trim().parse::<u32>().map(f64::from).map_err(|_| "expected ranks such as `0..15`".to_string())
        }
        _ if text.trim().parse::<f64>().is_ok_and(|number| number != 0.0) => {
            Err("each end needs its unit, as in `10ms..20ms`".to_string())
        }
        _ => units::parse(text, dimension),
    };
    Some(end(first)?..=end(last.trim_start_matches('='))?)
        .filter(|range| !range.is_empty())
        .ok_or("it ends before it starts".into())
}

/// What reports call a statement.
fn name_of(prediction: &Prediction, site: NodeId) -> &str {
    prediction.row_of(site).map_or("compute", |row| &prediction.rows[row].name)
}

fn predict(
    args: &Args,
    (model, study): (&Model, &Study),
    cost_model: Option<CostModel>,
) -> Result<Prediction, Failure> {
    let mut job = study.job();
    job.options.model = cost_model.or(job.options.model);
    let prediction = job.predict(&Quota::new(model.limits, &|_| {})).map_err(|error| study.error(*error))?;
    diagnostics::show(&args.model.warnings(study, &prediction), &study.sources);
    Ok(prediction)
}

fn folded(args: &Args) -> Result<(), Failure> {
    let (model, study) = args.model.load(&args.file)?;
    let count = study.program.graph.node_count();
    if count > dot::MOST_NODES {
        let error = Diagnostic::error(
            Code::Limit,
            format!("the graph has {count} statements, and the most that is drawn is {}", dot::MOST_NODES),
        );
        return Err(error.help("each call of a phase counts again: export a program that calls only some").into());
    }
    let prediction = predict(args, (&model, &study), None)?;
    output::to_file(args.out.as_deref(), &study.sources, |out| Ok(dot::folded(out, &study, &prediction)?))
}

fn unfolded(args: &Args) -> Result<(), Failure> {
    let (model, study) = args.model.load(&args.file)?;
    let (prediction, progress) = (predict(args, (&model, &study), None)?, Progress::new("unfolding"));
    let ranks = args.only_ranks.as_ref().map_or(0..=u32::MAX, |range| *range.start() as u32..=*range.end() as u32);
    let window = Window { ranks, times: args.between.clone().unwrap_or(0.0..=f64::INFINITY) };
    if *window.ranks.start() >= prediction.ranks || *window.times.start() > prediction.time {
        let message = format!(
            "that is outside the run, which has {} and takes {}",
            counted(prediction.ranks, "rank"),
            time(prediction.time)
        );
        return Err(Diagnostic::error(Code::Value, message).into());
    }
    let (most, what) =
        if args.unfolded { (dot::MOST_NODES, "tasks") } else { (trace::MOST_EVENTS, "tasks and messages") };
    let listing = study.job().listing(
        &prediction,
        &window,
        (most, args.unfolded),
        &Quota::new(model.limits, &|done| progress.report(done)),
    );
    progress.finish();
    let advised = |error: Diagnostic| match error.code {
        Code::Limit => error.help(
            "use fewer ranks with `-p` or fewer passes with `--set`, or show only its start with `--between 0..TIME`",
        ),
        _ => error,
    };
    let listing = listing.map_err(|error| study.error(advised(*error)))?.ok_or_else(|| {
        let help = format!("use fewer ranks with `-p` or fewer passes with `--set`, or show a part: `--only-ranks 0..3 --between 0..{}`", time(prediction.time / 100.0).replace(' ', ""));
        Diagnostic::error(Code::Limit, format!("this would have more than {most} {what}")).help(help)
    })?;
    if !listing.is_of_whole_run {
        diagnostics::note("the run is too large to unfold to its end, so this has no critical path or slack");
    }
    let write = if args.unfolded { dot::unfolded } else { trace::write };
    output::to_file(args.out.as_deref(), &study.sources, |out| Ok(write(out, (&study, &prediction), &listing)?))
}

fn text(args: &Args) -> Result<(), Failure> {
    if let Some(flag) = args.model.first_about_a_run().or(args.model.seed.map(|_| "--seed")) {
        let error = Diagnostic::error(Code::Value, format!("`{flag}` does not change the text of a model"));
        return Err(error.help("leave it out").into());
    }
    let model = args.model.open(&args.file)?;
    let module = &model.document()?.module;
    if let Some(name) = model.program.clone().filter(|name| module.programs().all(|known| known != name)) {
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
    let prediction = predict(args, (&model, &study), job.options.model)?;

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
