//! HPL's input file, its output, and CSV files of runs, told apart by their content.

mod dat;
mod output;
mod table;

use std::path::PathBuf;

use superstep_calibration::hpl::Problem;
use superstep_core::{Code, Diagnostic, Source, Sources, limits};

pub use self::table::gammas;
use crate::cli::{Failure, diagnostics};
use crate::files;

/// A run, planned or timed.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its `ranks_per_node` is 0 until something says.
    pub problem: Problem,
    /// HPL's code for its other settings, such as `WR11C2R4`.
    pub variant: String,
    pub seconds: Option<f64>,
    /// The file and line.
    pub place: String,
}

impl Run {
    /// `sizes` are `N`, `NB`, `P` and `Q`.
    pub fn new([n, nb, p, q]: [u32; 4], depth: u32, is_column_major: bool, place: String) -> Result<Run, Diagnostic> {
        let problem = Problem { n, nb, p, q, ranks_per_node: 0, depth, is_column_major };
        if problem.ranks() > limits::RANKS.into() {
            return Err(Diagnostic::error(
                Code::Limit,
                format!("{place}: a grid of {p} x {q} has more than {} ranks", limits::RANKS),
            ));
        }
        Ok(Run { problem, variant: String::new(), seconds: None, place })
    }

    /// Takes the time from the score, which has more digits. It warns where the two do not agree.
    fn set_time(&mut self, seconds: Option<f64>, gflops: Option<f64>, warnings: &mut Vec<Diagnostic>) {
        let from_score = gflops.map(|gflops| self.problem.flop() / (gflops * 1e9));
        if let Some((seconds, from_score)) = seconds.zip(from_score).filter(|(a, b)| (a - b).abs() > 0.05 * b + 0.01) {
            let message = format!(
                "{}: the time is {seconds} s, and the score makes it {from_score:.2} s; the score is taken",
                self.place
            );
            warnings.push(Diagnostic::warning(Code::File, message));
        }
        self.seconds = from_score.or(seconds);
    }
}

/// The depth of look-ahead in a code such as `WR11C2R4`, and whether it is column-major. HPL 1.0's has no `R` or `C`.
fn decode(variant: &str) -> Option<(u32, bool)> {
    let rest = variant.strip_prefix('W')?;
    let depth = rest.strip_prefix(['R', 'C']).unwrap_or(rest).chars().next()?.to_digit(10)?;
    Some((depth, rest.starts_with('C')))
}

pub fn runs(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Run>, Diagnostic> {
    let runs = match () {
        () if table::is_table(source) => table::runs(source, warnings)?,
        () if output::is_output(source) => output::runs(source, warnings)?,
        () => dat::runs(source)?,
    };
    let nothing = || Diagnostic::error(Code::File, format!("{} holds no run of HPL that finished", source.name()));
    Some(runs).filter(|runs| !runs.is_empty()).ok_or_else(nothing)
}

/// The runs of all the files, in order. It shows any warnings.
pub fn files(paths: &[PathBuf], sources: &mut Sources) -> Result<Vec<Run>, Failure> {
    let mut all = Vec::new();
    for path in paths {
        let (source, mut warnings) = (files::text(path)?, Vec::new());
        sources.add(&source);
        let found = runs(&source, &mut warnings);
        warnings.truncate(limits::ERRORS);
        diagnostics::show(&warnings, sources);
        all.extend(found?);
    }
    Ok(all)
}

/// Gives `ranks_per_node` to the runs whose files do not say. A flag that contradicts a file is refused.
pub fn place(runs: &mut [Run], flag: Option<u32>, otherwise: u32) -> Result<(), Diagnostic> {
    for Run { problem, place, .. } in runs {
        match (problem.ranks_per_node, flag) {
            (0, flag) => problem.ranks_per_node = flag.unwrap_or(otherwise),
            (own, Some(given)) if own != given && problem.ranks() > own.min(given).into() => {
                let error = Diagnostic::error(
                    Code::Value,
                    format!("{place}: this run has {own} ranks a node, and not {given}"),
                );
                return Err(error.help("leave out `--ranks-per-node`"));
            }
            _ => {}
        }
    }
    Ok(())
}
