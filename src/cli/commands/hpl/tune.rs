//! `superstep hpl tune`

use std::io;
use std::path::PathBuf;

use serde::Serialize;
use superstep_calibration::hpl::{Problem, Room, grids, largest_order};
use superstep_core::limits;
use superstep_core::units::Dimension;

use super::basis::{Basis, BasisArgs};
use super::dat;
use super::report::{Row, WhatIf};
use crate::Bytes;
use crate::cli::Failure;
use crate::cli::output::{self, Format};
use crate::cli::refusal;
use crate::cli::render::page::{Page, allowance, counted, time};
use crate::cli::values;
use crate::records::SCHEMA;

/// Where nothing has been measured.
const USUAL_NB: u32 = 192;
const SCAN: [u32; 12] = [64, 96, 128, 160, 192, 224, 240, 256, 320, 384, 448, 512];
/// A scan's matrix has about this many rows for each row or column of ranks, so that each gets several large blocks.
const SCAN_ROWS: f64 = 4000.0;
const RUNNERS_UP: usize = 5;

/// Choose N, NB, P and Q, and write an HPL.dat
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    superstep hpl tune --scan --ranks-per-node 128 --memory 256GiB --out HPL.dat\n  \
    superstep hpl tune --fitted cluster.json --nodes 8 --memory 256GiB --out HPL.dat")]
pub struct Args {
    /// How many nodes the run has
    #[arg(long, value_name = "N", value_parser = values::ranks, required_unless_present = "scan", conflicts_with = "scan")]
    nodes: Option<u32>,

    /// A node's memory: 256GiB
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| values::positive(text, Dimension::DATA))]
    memory: f64,

    /// The share of it to leave for the system and MPI
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage, default_value = "15%")]
    headroom: f64,

    /// The order of the matrix, which is rounded down to whole blocks [default: the largest that fits]
    #[arg(short = 'N', long, value_parser = super::order)]
    n: Option<u32>,

    /// The longest that the run may take, such as `90min` or `1:30:00`
    #[arg(long, value_name = "TIME", value_parser = |text: &str| values::positive(text, Dimension::TIME), conflicts_with = "scan")]
    max_time: Option<f64>,

    /// The block sizes to choose from [default: those of --gamma, or else of the fitted runs]
    #[arg(long, value_name = "NB,...", value_parser = super::order, value_delimiter = ',')]
    nb: Vec<u32>,

    /// Write a short scan of block sizes on one node, whose output `hpl fit` reads
    #[arg(long)]
    scan: bool,

    #[command(flatten)]
    basis: BasisArgs,

    /// The file to write. It serves as hpcc's hpccinf.txt too
    #[arg(short, long, value_name = "HPL.dat")]
    out: Option<PathBuf>,

    /// How to print the result. CSV is the best settings and the next best
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    machine: &'a str,
    #[serde(flatten)]
    best: Option<Row>,
    /// The best first, or the runs of a scan.
    rows: Vec<Row>,
    what_ifs: Vec<WhatIf>,
}

impl Args {
    fn room(&self) -> Room {
        Room { memory: self.memory * (1.0 - self.headroom), time: self.max_time }
    }

    /// The block sizes to choose from. Where nothing tells their speeds apart, the smallest would always win.
    fn blocks(&self, basis: &Basis<'_>) -> Vec<u32> {
        let measured = basis.measured_blocks();
        let offered = if self.nb.is_empty() { &measured } else { &self.nb };
        let usual = offered.iter().copied().min_by_key(|nb| nb.abs_diff(USUAL_NB)).unwrap_or(USUAL_NB);
        if measured.len() > 1 { offered.clone() } else { vec![usual] }
    }

    fn too_large(&self, largest: Option<u32>) -> Failure {
        let limit = self.max_time.map(|seconds| format!(", in {}", time(seconds))).unwrap_or_default();
        let room = format!("{} a node with {} left free{limit}", Bytes(self.memory), allowance(self.headroom));
        let flags = if self.max_time.is_some() { "`--max-time` or `--memory`" } else { "`--memory`" };
        match largest.zip(self.n) {
            Some((largest, n)) => refusal(
                format!("N = {n} does not fit {room}; the largest that does is {largest}"),
                format!("leave out `-N`, use more nodes, or raise {flags}"),
            ),
            None => refusal(format!("not one block fits {room}"), format!("check `--headroom` and {flags}")),
        }
    }

    /// Each grid and block size that fits, with its largest matrix or the one asked for, the best first.
    fn candidates(&self, ranks: u32, blocks: &[u32], basis: &Basis<'_>) -> Result<Vec<Problem>, Failure> {
        let (mut scored, mut largest) = (Vec::new(), None);
        for ((p, q), &nb) in grids(ranks).into_iter().flat_map(|grid| blocks.iter().map(move |nb| (grid, nb))) {
            let mut problem =
                Problem { n: nb, nb, p, q, ranks_per_node: basis.ranks_per_node, depth: 1, is_column_major: false };
            let cluster = basis.figures(&problem)?.cluster;
            let most = largest_order(&problem, self.room(), &cluster);
            largest = largest.max(most);
            problem.n = self.n.map_or(most.unwrap_or(0), |n| n / nb * nb);
            if problem.n > 0 && most.is_some_and(|most| problem.n <= most) {
                scored.push((cluster.score(&problem), problem));
            }
        }
        if let Some(n) = self.n.filter(|n| blocks.iter().all(|nb| n < nb)) {
            return Err(refusal(format!("N = {n} is less than one block"), "give a smaller `--nb`"));
        }
        if scored.is_empty() || self.n > largest {
            return Err(self.too_large(largest));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().map(|(_, problem)| problem).collect())
    }

    fn scan_runs(&self, basis: &Basis<'_>) -> Result<Vec<Problem>, Failure> {
        let (blocks, (p, q)) = (if self.nb.is_empty() { &SCAN[..] } else { &self.nb }, grids(basis.ranks_per_node)[0]);
        if blocks.len() > dat::MOST_VALUES {
            return Err(refusal(
                format!("HPL takes at most {} block sizes", dat::MOST_VALUES),
                "give fewer with `--nb`",
            ));
        }
        let nb = blocks.iter().copied().max().unwrap_or(USUAL_NB);
        let widest =
            Problem { n: nb, nb, p, q, ranks_per_node: basis.ranks_per_node, depth: 1, is_column_major: false };
        let largest = largest_order(&widest, self.room(), &basis.figures(&widest)?.cluster);
        let usual = (SCAN_ROWS * f64::from(basis.ranks_per_node).sqrt() / 1000.0).round() as u32 * 1000;
        let n = largest.and_then(|largest| self.n.map_or(Some(usual.min(largest)), |n| (n <= largest).then_some(n)));
        let n = n.ok_or_else(|| self.too_large(largest))?;
        Ok(blocks.iter().map(|&nb| Problem { n, nb, ..widest }).collect())
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let basis = args.basis.load()?;
    let ranks = args.nodes.unwrap_or(1).checked_mul(basis.ranks_per_node).filter(|&ranks| ranks <= limits::RANKS);
    let ranks =
        ranks.ok_or_else(|| refusal(format!("that is more than {} ranks", limits::RANKS), "use fewer nodes"))?;
    let mut problems = match args.scan {
        true => args.scan_runs(&basis)?,
        false => args.candidates(ranks, &args.blocks(&basis), &basis)?,
    };
    problems.truncate(if args.scan { dat::MOST_VALUES } else { 1 + RUNNERS_UP });
    basis.warn(problems.iter())?;
    let rows = problems.iter().map(|problem| Row::new(problem, &basis)).collect::<Result<Vec<_>, _>>()?;
    if let Some(path) = &args.out {
        let blocks: Vec<u32> =
            problems[..if args.scan { problems.len() } else { 1 }].iter().map(|problem| problem.nb).collect();
        output::to_file(Some(path), &basis.sources, |out| Ok(dat::write(out, &problems[0], &blocks)?))?;
    }
    let best = (!args.scan).then(|| rows[0].clone());
    let what_ifs = best.as_ref().map(|best| WhatIf::ranked(best, &basis)).unwrap_or_default();
    let report = Report { schema: SCHEMA, machine: &basis.name, best, rows, what_ifs };
    Ok(output::report_beside(args.out.as_deref(), |out| match args.format {
        Format::Json => output::json(out, &report),
        Format::Csv => Row::write_csv(out, &report.rows),
        format => text(&mut Page { out, format }, &report, (args, &basis), ranks),
    })?)
}

fn text(page: &mut Page<'_>, report: &Report<'_>, (args, basis): (&Args, &Basis<'_>), ranks: u32) -> io::Result<()> {
    let (name, ranks, mut notes) = (report.machine, counted(ranks, "rank"), Vec::new());
    if let Some(best) = &report.best {
        page.title(&format!("HPL on {name}: the best settings for {ranks}"))?;
        best.write_details(page, basis)?;
        WhatIf::write(page, &report.what_ifs)?;
        let unknown = "Nothing here shows which NB suits your BLAS. `--scan` writes a short run that measures it.";
        notes.extend((args.nb.len() != 1 && basis.measured_blocks().len() < 2).then(|| unknown.to_string()));
    } else {
        let seconds = report.rows.iter().map(|row| row.time_s).sum();
        page.title(&format!("HPL on {name}: a scan of block sizes on {ranks}, in about {}", time(seconds)))?;
        notes.push("Run it on one node, and give its output to `superstep hpl fit`, with any larger runs.".to_string());
    }
    Row::write_table(page, report.rows.iter().map(|row| (row, 1)))?;
    notes.push(
        args.out
            .as_ref()
            .map_or("`--out HPL.dat` writes it.".to_string(), |path| format!("It is written to {}.", path.display())),
    );
    page.lines(&notes)
}
