//! Choosing N, NB, P and Q.

use std::path::Path;

use serde::Serialize;
use superstep_calibration::hpl::{Cluster, Problem, Room, grids, largest_order};
use superstep_core::{Code, Diagnostic, Remedy, Sources, limits};
use superstep_formats::file::{self, Kind};
use superstep_formats::hpl::{MOST_ORDER, dat};

use super::evaluator::Evaluator;
use super::{Platform, Row, WhatIf};
use crate::range::Range;
use crate::records::SCHEMA;
use crate::wording::allowance;
use crate::{Bytes, Error, Message, Monitor, Seconds};

const USUAL_HEADROOM: f64 = 0.15;
/// Where nothing has been measured.
const USUAL_NB: u32 = 192;
const SCAN: [u32; 12] = [64, 96, 128, 160, 192, 224, 240, 256, 320, 384, 448, 512];
/// A scan's matrix has about this many rows for each row or column of ranks, so that each gets several large blocks.
const SCAN_ROWS: f64 = 4000.0;
const RUNNERS_UP: usize = 5;

/// What a run may use. It needs [`memory`](TuneOptions::memory).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TuneOptions {
    /// How many nodes the run has. The default is 1.
    pub nodes: Option<u32>,
    /// A node's memory.
    pub memory: Bytes,
    /// The share of it to leave for the system and MPI. The default is 0.15.
    pub headroom: Option<f64>,
    /// The order of the matrix, which is rounded down to whole blocks. The default is the largest that fits.
    pub n: Option<u32>,
    /// The longest that the run may take.
    pub max_time: Option<Seconds>,
    /// The block sizes to choose from. The default is those whose speed the platform knows.
    pub nb: Vec<u32>,
    /// Plans a short scan of block sizes on one node, whose output [`fit`](super::fit()) reads. It takes neither
    /// `nodes` nor `max_time`.
    pub scan: bool,
    /// Follows the work, and cancels it.
    pub monitor: Monitor,
}

/// What [`tune`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TuneReport {
    schema: u32,
    /// The fit's file, or else the machine's name.
    pub machine: String,
    /// The best settings, unless it is a scan.
    #[serde(flatten)]
    pub best: Option<Row>,
    /// The best and the next best, or the runs of a scan. There is at least one.
    pub rows: Vec<Row>,
    /// What upgrades would do for the best, the largest gain first.
    pub what_ifs: Vec<WhatIf>,
    /// What was guessed, or had no effect.
    pub warnings: Vec<Message>,
    /// Whether the block size was neither given nor chosen by measured speeds.
    #[serde(skip)]
    #[cfg(feature = "cli")]
    pub(crate) is_nb_a_guess: bool,
    #[serde(skip)]
    dat: String,
    /// The files that saving must not replace.
    #[serde(skip)]
    inputs: Sources,
}

impl TuneReport {
    /// The `HPL.dat` for the best settings, or for the scan. It serves as hpcc's `hpccinf.txt` too.
    pub fn dat(&self) -> &str {
        &self.dat
    }

    /// Writes its [`dat`](TuneReport::dat) to a file, whole or not at all. [`Runs::open`](super::Runs::open) reads it.
    ///
    /// # Errors
    /// The file cannot be written, or is one that the platform was read from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        file::write(path.as_ref(), Kind::Other, &self.inputs, |out| out.write_all(self.dat.as_bytes()))
            .map_err(Error::unplaced)
    }
}

/// Chooses the settings with the best score, or plans a scan of block sizes.
///
/// # Errors
/// An option is out of range, no matrix fits, or `platform` is refused as by [`predict`](super::predict()).
pub fn tune(platform: &Platform, options: &TuneOptions) -> Result<TuneReport, Error> {
    options.check()?;
    Evaluator::run(platform, &options.monitor, |evaluator| {
        let problems = if options.scan { scan(evaluator, options) } else { ranked(evaluator, options) }?;
        evaluator.warn_of_unused_settings(problems.iter())?;
        let rows = problems.iter().map(|problem| evaluator.row(problem)).collect::<Result<Vec<_>, _>>()?;
        let best = (!options.scan).then(|| rows[0].clone());
        let to_run = if options.scan { &problems } else { &problems[..1] };
        let blocks: Vec<u32> = to_run.iter().map(|problem| problem.nb).collect();
        let what_ifs = |best: &Row| evaluator.what_ifs(&problems[0], best.gflops, options.room().time);
        Ok(TuneReport {
            schema: SCHEMA,
            machine: evaluator.name.clone(),
            what_ifs: best.as_ref().map(what_ifs).unwrap_or_default(),
            best,
            rows,
            warnings: evaluator.warnings(),
            #[cfg(feature = "cli")]
            is_nb_a_guess: options.nb.len() != 1 && evaluator.basis.measured_blocks().len() < 2,
            dat: dat::text(&problems[0], &blocks),
            inputs: evaluator.sources.clone(),
        })
    })
}

impl TuneOptions {
    fn check(&self) -> Result<(), Error> {
        Range::RANKS.check("nodes", self.nodes.map(f64::from))?;
        Range::Positive.check("memory", self.memory.0)?;
        Range::NotNegative.check("headroom", self.headroom)?;
        Range::Positive.check("max_time", self.max_time.map(|time| time.0))?;
        let order = Range::Between(1.0, MOST_ORDER.into());
        order.check("n", self.n.map(f64::from))?;
        for &nb in &self.nb {
            order.check("nb", f64::from(nb))?;
        }
        let of_a_full_run = self.nodes.map(|_| "nodes").or(self.max_time.map(|_| "max_time"));
        if let Some(option) = of_a_full_run.filter(|_| self.scan) {
            return Err(Error::refusal(
                "a scan is short, and runs on one node",
                "leave out",
                Remedy::UnsetOption(option),
            ));
        }
        Ok(())
    }

    fn headroom(&self) -> f64 {
        self.headroom.unwrap_or(USUAL_HEADROOM)
    }

    fn room(&self) -> Room {
        Room { memory: self.memory.0 * (1.0 - self.headroom()), time: self.max_time.map(|time| time.0) }
    }

    /// The block sizes to choose from. Where nothing tells their speeds apart, the smallest would always win, so it is
    /// the usual one, and larger ones for as long as the update waits for memory.
    fn blocks(&self, measured: &[u32], cluster: &Cluster) -> Vec<u32> {
        let offered = if self.nb.is_empty() { measured } else { &self.nb };
        if measured.len() > 1 {
            return offered.to_vec();
        }
        let offered = if offered.is_empty() { &SCAN[..] } else { offered };
        let usual = offered.iter().copied().min_by_key(|nb| nb.abs_diff(USUAL_NB));
        let larger = |&nb: &u32| offered.iter().copied().filter(|&next| next > nb && cluster.is_memory_bound(nb)).min();
        std::iter::successors(usual, larger).collect()
    }

    /// `largest` is the largest order that fits, if any does.
    fn too_large(&self, largest: Option<u32>) -> Error {
        let limit = self.max_time.map(|time| format!(", in {time}")).unwrap_or_default();
        let room = format!("{} a node with {} left free{limit}", self.memory, allowance(self.headroom()));
        let (error, words) = match largest.zip(self.n) {
            Some((largest, n)) => {
                let message = format!("N = {n} does not fit {room}; the largest that does is {largest}");
                let error = Diagnostic::error(Code::Value, message);
                (error.remedy("leave out", Remedy::UnsetOption("n")), ", use more nodes, or raise")
            }
            None => {
                let error = Diagnostic::error(Code::Value, format!("not one block fits {room}"));
                (error.remedy("check", Remedy::SetOption("headroom")), " and")
            }
        };
        let memory = Remedy::SetOption("memory");
        Error::unplaced(match self.max_time {
            Some(_) => error.and_remedy(words, Remedy::SetOption("max_time")).and_remedy(" or", memory),
            None => error.and_remedy(words, memory),
        })
    }
}

/// A run of a single block, with the usual look-ahead and placement.
fn one_block(nb: u32, (p, q): (u32, u32), ranks_per_node: u32) -> Problem {
    Problem { n: nb, nb, p, q, ranks_per_node, depth: 1, is_column_major: false }
}

/// The best few of the grids and block sizes that fit, each with its largest matrix or the one asked for.
fn ranked(evaluator: &Evaluator<'_>, options: &TuneOptions) -> Result<Vec<Problem>, Error> {
    let ranks = options.nodes.unwrap_or(1).checked_mul(evaluator.ranks_per_node);
    let Some(ranks) = ranks.filter(|&ranks| ranks <= limits::RANKS) else {
        let error = Diagnostic::error(Code::Value, format!("that is more than {} ranks", limits::RANKS));
        return Err(Error::unplaced(error.help("use fewer nodes")));
    };
    let grids = grids(ranks);
    let cluster = evaluator.figures(&one_block(USUAL_NB, grids[0], evaluator.ranks_per_node))?.cluster;
    let blocks = options.blocks(&evaluator.basis.measured_blocks(), &cluster);
    let mut scored = Vec::new();
    let mut largest = None;
    for (done, &grid) in grids.iter().enumerate() {
        options.monitor.report(done as f64 / grids.len() as f64);
        for &nb in &blocks {
            let mut problem = one_block(nb, grid, evaluator.ranks_per_node);
            let cluster = evaluator.figures(&problem)?.cluster;
            let most = largest_order(&problem, options.room(), &cluster);
            largest = largest.max(most);
            problem.n = options.n.map_or(most.unwrap_or(0), |n| n / nb * nb);
            if problem.n > 0 && most.is_some_and(|most| problem.n <= most) {
                scored.push((cluster.score(&problem), problem));
            }
        }
    }
    if let Some(n) = options.n.filter(|n| blocks.iter().all(|nb| n < nb)) {
        return Err(Error::refusal(
            format!("N = {n} is less than one block"),
            "give a smaller",
            Remedy::SetOption("nb"),
        ));
    }
    if scored.is_empty() || options.n > largest {
        return Err(options.too_large(largest));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().take(1 + RUNNERS_UP).map(|(_, problem)| problem).collect())
}

/// One matrix on one node, at each block size.
fn scan(evaluator: &Evaluator<'_>, options: &TuneOptions) -> Result<Vec<Problem>, Error> {
    let blocks = if options.nb.is_empty() { &SCAN[..] } else { &options.nb };
    if blocks.len() > dat::MOST_VALUES {
        return Err(Error::refusal(
            format!("HPL takes at most {} block sizes", dat::MOST_VALUES),
            "give fewer with",
            Remedy::SetOption("nb"),
        ));
    }
    let ranks = evaluator.ranks_per_node;
    let widest = one_block(blocks.iter().copied().max().unwrap_or(USUAL_NB), grids(ranks)[0], ranks);
    let largest = largest_order(&widest, options.room(), &evaluator.figures(&widest)?.cluster);
    let usual = (SCAN_ROWS * f64::from(ranks).sqrt() / 1000.0).round() as u32 * 1000;
    let n = match (options.n, largest) {
        (None, Some(largest)) => usual.min(largest),
        (Some(n), Some(largest)) if n <= largest => n,
        _ => return Err(options.too_large(largest)),
    };
    Ok(blocks.iter().map(|&nb| Problem { n, nb, ..widest }).collect())
}
