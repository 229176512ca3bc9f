//! `superstep hpl predict`

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::Serialize;
use superstep_calibration::fitting::Errors;
use superstep_calibration::hpl::Problem;
use superstep_core::Sources;

use super::basis::{Basis, BasisArgs};
use super::read::{self, Run};
use super::report::{Row, WhatIf};
use crate::cli::Failure;
use crate::cli::output::{self, Format};
use crate::cli::render::page::{Page, counted, time};
use crate::cli::values;
use crate::records::{Accuracy, SCHEMA};

/// Scores within this share of the prediction are normal, however tight a fit is.
const NORMAL: f64 = 0.1;
/// Rows beyond these are left to the JSON.
const MOST_ROWS: usize = 60;

/// Predict the time and score of runs, and what an upgrade would buy
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    superstep hpl predict HPL.dat --machine archer2\n  \
    superstep hpl predict -N 200000 --nb 256 -P 16 -Q 32 --fitted cluster.json")]
pub struct Args {
    /// An HPL.dat, HPL's output, or CSV with the columns N, NB, P and Q
    #[arg(required_unless_present = "n", conflicts_with_all = ["n", "nb", "p", "q", "depth", "column_major"])]
    runs: Vec<PathBuf>,

    /// The order of the matrix, for one run in place of a file
    #[arg(short = 'N', long, value_parser = super::order, requires_all = ["nb", "p", "q"])]
    n: Option<u32>,

    /// Its block size
    #[arg(long, value_parser = super::order)]
    nb: Option<u32>,

    /// The rows of its grid
    #[arg(short = 'P', long, value_parser = values::ranks)]
    p: Option<u32>,

    /// The columns of its grid
    #[arg(short = 'Q', long, value_parser = values::ranks)]
    q: Option<u32>,

    /// Its depth of look-ahead [default: 1]
    #[arg(long)]
    depth: Option<u32>,

    /// Its ranks are placed column by column
    #[arg(long)]
    column_major: bool,

    #[command(flatten)]
    basis: BasisArgs,

    /// How to print the result. CSV is the runs
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    machine: &'a str,
    rows: Vec<Row>,
    total_time_s: f64,
    /// Of the times, where the runs were measured.
    accuracy: Option<Accuracy>,
    /// The row with the best score, which the what-ifs start from.
    best: usize,
    what_ifs: Vec<WhatIf>,
}

fn with_measurement(mut row: Row, run: &Run) -> Row {
    (row.variant, row.measured_gflops) =
        (run.variant.clone(), run.seconds.map(|seconds| run.problem.flop() / seconds / 1e9));
    let low = (row.gflops * (1.0 - NORMAL)).min(row.gflops_low.unwrap_or(f64::INFINITY));
    let high = (row.gflops * (1.0 + NORMAL)).max(row.gflops_high.unwrap_or(0.0));
    row.verdict = row.measured_gflops.map(|measured| match measured {
        _ if measured < low => "slow",
        _ if measured > high => "fast",
        _ => "normal",
    });
    row
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut runs = read::files(&args.runs, &mut Sources::default())?;
    if let (Some(n), Some(nb), Some(p), Some(q)) = (args.n, args.nb, args.p, args.q) {
        runs.push(Run::new([n, nb, p, q], args.depth.unwrap_or(1), args.column_major, "-P, -Q".to_string())?);
    }
    let basis = args.basis.load()?;
    read::place(&mut runs, args.basis.ranks_per_node, basis.ranks_per_node)?;
    basis.warn(runs.iter().map(|run| &run.problem))?;
    let (mut known, mut rows) = (BTreeMap::<Problem, Row>::new(), Vec::new());
    for run in &runs {
        let row = known.get(&run.problem).cloned().map_or_else(|| Row::new(&run.problem, &basis), Ok)?;
        rows.push(with_measurement(known.entry(run.problem).or_insert(row).clone(), run));
    }
    let best = (0..rows.len()).rev().max_by(|&a, &b| rows[a].gflops.total_cmp(&rows[b].gflops)).unwrap_or(0);
    let report = Report {
        schema: SCHEMA,
        machine: &basis.name,
        total_time_s: rows.iter().map(|row| row.time_s).sum(),
        accuracy: Errors::of(rows.iter().filter_map(|row| Some(row.measured_gflops? / row.gflops))).map(Accuracy::new),
        best,
        what_ifs: WhatIf::ranked(&rows[best], &basis),
        rows,
    };
    Ok(output::to_stdout(|out| match args.format {
        Format::Json => output::json(out, &report),
        Format::Csv => Row::write_csv(out, &report.rows),
        format => text(&mut Page { out, format }, &report, &basis),
    })?)
}

fn text(page: &mut Page<'_>, report: &Report<'_>, basis: &Basis<'_>) -> io::Result<()> {
    let Report { rows, best, .. } = report;
    page.title(&match rows.len() {
        1 => format!("HPL on {}", report.machine),
        count => format!(
            "HPL on {}: the best of {}, which take {} in all",
            report.machine,
            counted(count as u64, "run"),
            time(report.total_time_s)
        ),
    })?;
    rows[*best].write_details(page, basis)?;
    WhatIf::write(page, &report.what_ifs)?;
    if rows.len() > 1 || report.accuracy.is_some() {
        // Planned runs that differ only in what the model does not tell apart share a row.
        let groups =
            || rows.chunk_by(|a, b| a.problem == b.problem && a.measured_gflops.or(b.measured_gflops).is_none());
        Row::write_table(page, groups().take(MOST_ROWS).map(|alike| (&alike[0], alike.len())))?;
        let more = (groups().count() > MOST_ROWS)
            .then(|| format!("`--format csv` has all {}.", counted(rows.len() as u64, "run")));
        let accuracy = report.accuracy.map(|accuracy| format!("The measured times are predicted with {accuracy}."));
        page.lines(&more.into_iter().chain(accuracy).collect::<Vec<_>>())?;
    }
    Ok(())
}
