//! `superstep hpl fit`

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde::Serialize;
use superstep_calibration::fitting::Errors;
use superstep_calibration::hpl::{self, Constant, Timed};
use superstep_core::{Code, Diagnostic, Sources};

use super::read;
use super::report::{Settings, score};
use super::stored::Fit;
use crate::cli::output::{self, Format};
use crate::cli::render::page::{self, Page, counted, time};
use crate::cli::render::table;
use crate::cli::values;
use crate::cli::{Failure, diagnostics};
use crate::records::{Accuracy, SCHEMA};

const USUAL_LINK: f64 = 100e9 / 8.0;
/// Of more residuals than these, the worst are shown.
const MOST_ROWS: usize = 20;

/// Fit a cluster's constants to its own runs of HPL
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  superstep hpl fit slurm-*.out --link 100Gbit/s --ranks-per-node 128 --out cluster.json"
)]
pub struct Args {
    /// HPL's output, or CSV with the columns N, NB, P, Q, and gflops or time_s
    #[arg(required = true)]
    runs: Vec<PathBuf>,

    /// The nominal rate of a node's link, which the fit starts from [default: 100Gbit/s]
    #[arg(long, value_name = "RATE", value_parser = values::positive_rate)]
    link: Option<f64>,

    /// How many ranks were on a node, which HPL does not print [default: 1]
    #[arg(long, value_name = "N", value_parser = values::ranks)]
    ranks_per_node: Option<u32>,

    /// The file to write, for --fitted
    #[arg(short, long, value_name = "FILE.json")]
    out: Option<PathBuf>,

    /// How to print the result. CSV is the residuals
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    schema: u32,
    values: Vec<crate::Constant>,
    /// The block size at which the update is fastest, where several were run.
    best_nb: Option<u32>,
    fitted: Option<Accuracy>,
    held_out: Option<Accuracy>,
    rows: Vec<Residual>,
}

#[derive(Serialize)]
struct Residual {
    #[serde(flatten)]
    settings: Settings,
    measured_time_s: f64,
    measured_gflops: f64,
    time_s: f64,
    held_out_time_s: Option<f64>,
}

impl Args {
    fn timed_runs(&self, sources: &mut Sources) -> Result<Vec<Timed>, Failure> {
        let mut runs = read::files(&self.runs, sources)?;
        let is_unplaced = self.ranks_per_node.is_none()
            && runs.iter().any(|run| run.problem.ranks_per_node == 0 && run.problem.ranks() > 1);
        read::place(&mut runs, self.ranks_per_node, 1)?;
        let guesses = [
            (
                is_unplaced,
                "each rank is taken to have had a node to itself",
                "HPL does not print the ranks on a node: give `--ranks-per-node N`",
            ),
            (
                self.link.is_none(),
                "the network is taken to be 100 Gbit/s until the runs show otherwise",
                "give `--link RATE`",
            ),
        ];
        let guesses = guesses.into_iter().filter(|(applies, ..)| *applies);
        diagnostics::show(
            &guesses.map(|(_, guess, help)| Diagnostic::warning(Code::Value, guess).help(help)).collect::<Vec<_>>(),
            sources,
        );
        let timed = |run: &read::Run| {
            let error = || Diagnostic::error(Code::File, format!("{}: this run has no measured time", run.place));
            let seconds =
                run.seconds.ok_or_else(|| error().help("give HPL's output, or CSV with `gflops` or `time_s`"))?;
            Ok(Timed { problem: run.problem, seconds })
        };
        runs.iter().map(timed).collect()
    }
}

/// For each run of the largest quarter of the matrices, its time as a fit to the others predicts it.
fn held_out(runs: &[Timed], link: f64) -> Vec<Option<f64>> {
    let orders: Vec<u32> = runs.iter().map(|run| run.problem.n).collect::<BTreeSet<_>>().into_iter().collect();
    let first_held = orders[orders.len() - orders.len().div_ceil(4)];
    let smaller: Vec<Timed> = runs.iter().filter(|run| run.problem.n < first_held).copied().collect();
    let fitted = hpl::fit(&smaller, link);
    let predict = |run: &Timed| {
        Some(fitted.as_ref().filter(|_| run.problem.n >= first_held)?.cluster.predict(&run.problem).time())
    };
    runs.iter().map(predict).collect()
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (mut sources, link) = (Sources::default(), args.link.unwrap_or(USUAL_LINK));
    let runs = args.timed_runs(&mut sources)?;
    let absurd = || {
        Diagnostic::error(Code::Value, "no constants give these times").help("check their units, and that of `--link`")
    };
    let fitted = hpl::fit(&runs, link).ok_or_else(absurd)?;
    let fit = Fit::new(&fitted, &runs, link);
    if let Some(path) = &args.out {
        output::to_file(Some(path), &sources, |out| Ok(output::json(out, &fit)?))?;
    }
    let residual = |((run, error), held_out_time_s): ((&Timed, &f64), Option<f64>)| Residual {
        settings: (&run.problem).into(),
        measured_time_s: run.seconds,
        measured_gflops: run.problem.flop() / run.seconds / 1e9,
        time_s: run.seconds * error.exp(),
        held_out_time_s,
    };
    let rows: Vec<Residual> =
        runs.iter().zip(&fitted.solution.errors).zip(held_out(&runs, link)).map(residual).collect();
    let per_flop = |nb: &u32| fitted.cluster.per_flop(*nb);
    let report = Report {
        schema: SCHEMA,
        values: crate::Constant::all(&Constant::ALL.map(Constant::symbol), &fitted.solution),
        best_nb: fit
            .block_sizes
            .iter()
            .copied()
            .min_by(|a, b| per_flop(a).total_cmp(&per_flop(b)))
            .filter(|_| fit.block_sizes.len() > 1),
        fitted: Errors::of(rows.iter().map(|row| row.time_s / row.measured_time_s)).map(Accuracy::new),
        held_out: Errors::of(rows.iter().filter_map(|row| Some(row.held_out_time_s? / row.measured_time_s)))
            .map(Accuracy::new),
        rows,
    };
    Ok(output::report_beside(args.out.as_deref(), |out| match args.format {
        Format::Json => output::json(out, &report),
        Format::Csv => {
            let keys =
                [&Settings::KEYS[..], &["measured_time_s", "measured_gflops", "time_s", "held_out_time_s"]].concat();
            table::write(out, Format::Csv, &keys, report.rows.iter().map(|row| table::cells(row, &keys)))
        }
        format => text(&mut Page { out, format }, &report, args),
    })?)
}

fn text(page: &mut Page<'_>, report: &Report, args: &Args) -> io::Result<()> {
    page.title(&format!("HPL: {} constants from {}", report.values.len(), counted(report.rows.len() as u64, "run")))?;
    let sentences = [
        report.fitted.map(|accuracy| format!("The fit has {accuracy}.")),
        Some(
            report
                .held_out
                .map_or("With one size of matrix, nothing can be held out to test the fit.".into(), |accuracy| {
                    format!("Held out of the fit, the largest runs are predicted with {accuracy}.")
                }),
        ),
        report
            .best_nb
            .map(|nb| format!("The update is fastest at NB = {nb}. `hpl tune` weighs that against the panels' cost.")),
    ];
    page.lines(&sentences.into_iter().flatten().collect::<Vec<_>>())?;
    crate::cli::render::constants::write(page, &report.values)?;

    let mut rows: Vec<&Residual> = report.rows.iter().collect();
    if rows.len() > MOST_ROWS {
        let size = |row: &Residual| (row.time_s / row.measured_time_s).ln().abs();
        rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
        rows.truncate(MOST_ROWS / 2);
        page.paragraph(&format!("These are the {} worst. `--format csv` has them all.", rows.len()))?;
    }
    let cells = |row: &&Residual| {
        let error = |predicted| page::error(predicted, row.measured_time_s);
        let figures = [
            score(row.measured_gflops),
            time(row.measured_time_s),
            time(row.time_s),
            error(row.time_s),
            row.held_out_time_s.map(error).unwrap_or_default(),
        ];
        row.settings.cells().into_iter().chain(figures).collect()
    };
    let headings = [&Settings::HEADINGS[..], &["Gflop/s", "measured", "fitted", "error", "held out"]].concat();
    page.table_without_empty_columns(&headings, rows.iter().map(cells).collect())?;
    page.paragraph(&page::how_to_use_fit(args.out.as_deref()))
}
