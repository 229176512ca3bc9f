//! `superstep forecast`

use std::path::PathBuf;

use superstep_core::units::Dimension;

use crate::Monitor;
use crate::cli::input::ModelArgs;
use crate::cli::output::{self, Format, Kind};
use crate::cli::render::forecast as render;
use crate::cli::{Failure, diagnostics, refusal, values};
use crate::forecast::{self, Options, Runs};

/// Forecast a larger run from a few timings, with no model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    superstep forecast examples/timings.csv --nodes 64,128,256\n  \
    sacct --parsable2 --format JobID,JobName,NNodes,ElapsedRaw,ConsumedEnergyRaw,State | superstep forecast - --deadline 12h")]
pub struct Args {
    /// CSV with `nodes` or `ranks` and `time_s` or a rate such as `ns/day`; the output of `sacct`; or - for standard input
    #[arg(required = true, value_name = "RUNS")]
    runs: Vec<PathBuf>,

    /// The numbers of nodes to forecast [default: doublings of the largest run]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = values::ranks)]
    nodes: Vec<u32>,

    /// Or the numbers of ranks
    #[arg(short = 'p', long, value_name = "N,...", value_delimiter = ',', value_parser = values::ranks)]
    ranks: Vec<u32>,

    /// How many times a timed run's work the real run does. For a rate, how many of its units, such as ns
    #[arg(long, value_name = "N")]
    work: Option<f64>,

    /// Find the cheapest size that takes at most this long
    #[arg(long, value_name = "TIME", value_parser = |text: &str| values::positive(text, Dimension::TIME), help_heading = "Questions")]
    deadline: Option<f64>,

    /// Find the fastest size with at least this efficiency
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, help_heading = "Questions")]
    min_efficiency: Option<f64>,

    /// Give the totals for so many runs
    #[arg(long, value_name = "RUNS", value_parser = values::count, help_heading = "Questions")]
    campaign: Option<u64>,

    /// Use only the runs with this name, in which * stands for any text
    #[arg(long, value_name = "NAME", help_heading = "About the runs")]
    job: Option<String>,

    /// Use only the runs with so many threads a rank
    #[arg(long, value_name = "N", value_parser = values::ranks, help_heading = "About the runs")]
    threads: Option<u32>,

    /// Use only the runs with this size of problem
    #[arg(long, value_name = "N", help_heading = "About the runs")]
    size: Option<f64>,

    /// The problem grew with the nodes
    #[arg(long, help_heading = "About the runs")]
    weak: bool,

    /// For runs that give only their ranks
    #[arg(long, value_name = "N", value_parser = values::ranks, help_heading = "About the runs")]
    ranks_per_node: Option<u32>,

    /// The cores that a node is charged as [default: those that the largest run used]
    #[arg(long, value_name = "N", value_parser = values::ranks, help_heading = "About the runs")]
    cores_per_node: Option<u32>,

    /// Show this model's prediction beside the forecast
    #[arg(long, value_name = "MODEL", help_heading = "With a model")]
    beside: Option<PathBuf>,

    /// Its program, where the file has several
    #[arg(long, value_name = "NAME", requires = "beside", help_heading = "With a model")]
    program: Option<String>,

    /// Its machine
    #[arg(short, long, value_name = "NAME|FILE", requires = "beside", help_heading = "With a model")]
    machine: Option<String>,

    /// Set one of its params, or a machine setting
    #[arg(long, value_name = "NAME=EXPR", requires = "beside", help_heading = "With a model")]
    set: Vec<String>,

    /// Use the values that `fit --out` wrote
    #[arg(long, value_name = "FILE", requires = "beside", help_heading = "With a model")]
    fitted: Option<PathBuf>,

    /// Draw the runs, the curve and its range
    #[arg(short, long, value_name = "FILE.html")]
    out: Option<PathBuf>,

    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let page = args.out.as_deref();
    let ending = page.and_then(|path| path.extension()).map(|ending| ending.to_ascii_lowercase());
    if ending.is_some_and(|ending| ending != "html" && ending != "htm") {
        return Err(refusal("the page is HTML, so its file must end in `.html`", "for JSON or CSV, use `--format`"));
    }
    let flags = ModelArgs {
        program: args.program.clone(),
        machine: args.machine.clone(),
        set: args.set.clone(),
        fitted: args.fitted.clone(),
        ..ModelArgs::default()
    };
    let report = forecast::run(&Options {
        runs: args.runs.iter().map(|path| Runs::argument(path)).collect::<Result<_, _>>()?,
        nodes: args.nodes.clone(),
        ranks: args.ranks.clone(),
        job: args.job.clone(),
        threads: args.threads,
        size: args.size,
        weak: args.weak,
        ranks_per_node: args.ranks_per_node,
        cores_per_node: args.cores_per_node,
        work: args.work,
        deadline: args.deadline,
        min_efficiency: args.min_efficiency,
        campaign: args.campaign,
        model: args.beside.as_ref().map(|file| flags.model_and_machine(file)).transpose()?,
        monitor: Monitor::default(),
    })?;
    diagnostics::warn(&report.warnings);
    if page.is_some() {
        output::to_file(page, Kind::Other, &report.inputs, |out| Ok(render::page(out, &report)?))?;
    }
    Ok(output::report_beside(page, |out| render::write(out, args.format, &report))?)
}
