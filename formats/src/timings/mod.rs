//! Timed runs as users have them: a table with a row for each, or Slurm's accounting.

mod names;
mod rate;
pub(crate) mod sacct;
pub(crate) mod table;

use std::sync::Arc;

use superstep_core::units::counted;
use superstep_core::{Code, Diagnostic, Source};

pub use self::names::choose_job;
pub use self::rate::RateUnit;

/// One run of a program. What its file does not say is absent.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// The file.
    pub file: Arc<str>,
    /// Its line there.
    pub line: usize,
    /// The name of its job or program.
    pub name: Option<Arc<str>>,
    /// From `sacct`, the program of its longest step.
    pub program: Option<Arc<str>>,
    /// From `sacct`, its partition.
    pub partition: Option<Arc<str>>,
    /// Above zero. For a rate, the time for one unit of work.
    pub seconds: f64,
    /// Above zero, and of all nodes.
    pub joules: Option<f64>,
    /// Its nodes.
    pub nodes: Option<u32>,
    /// Its ranks.
    pub ranks: Option<u32>,
    /// The threads of each rank.
    pub threads: Option<u32>,
    /// The cores of all its nodes.
    pub cores: Option<u32>,
    /// The size of its problem, in the user's own terms.
    pub size: Option<f64>,
    /// The clock that was asked for.
    pub hertz: Option<f64>,
    /// Whether its heading says that this clock is a GPU's.
    pub is_gpu: bool,
}

impl Timing {
    /// Its file and line.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// The runs of one file.
pub struct Timings {
    /// In the file's order.
    pub runs: Vec<Timing>,
    /// That of the rate which stood in place of a time, if one did.
    pub rate: Option<RateUnit>,
}

/// Reads a file of either kind.
///
/// # Errors
/// It has no column of times or rates, two columns mean the same, or a cell cannot be used.
pub fn read(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Timings, Diagnostic> {
    match sacct::read(source, &|_| false, warnings)? {
        Some(runs) => Ok(Timings { runs, rate: None }),
        None => table::read(source, warnings),
    }
}

const UNFINISHED: &str = "left out that did not complete";

/// The warning that names some runs or jobs of a file, if there are any, and says `what` became of them.
fn remark(file: &str, named: &[String], noun: &str, what: &str) -> Option<Diagnostic> {
    let message = || format!("{file}: {} {what}: {}", counted(named.len() as u64, noun), some_of(named));
    (!named.is_empty()).then(|| Diagnostic::warning(Code::File, message()))
}

/// The first few of many things, and how many more there are.
fn some_of(all: &[String]) -> String {
    const SHOWN: usize = 8;
    match all.split_at_checked(SHOWN) {
        Some((first, others @ [_, ..])) => format!("{} and {} more", first.join(", "), others.len()),
        _ => all.join(", "),
    }
}
