//! HPL's input file, its output, CSV files of runs and of dgemm's speed, and the stored fit.

pub mod dat;
mod output;
pub mod stored;
mod table;

use superstep_calibration::hpl::Problem;
use superstep_core::{Code, Diagnostic, Remedy, Source, limits};

pub use self::table::gammas;
use crate::numbers;

/// The largest size of a matrix or a block, which HPL holds in a C `int`.
pub const MOST_ORDER: u32 = i32::MAX as u32;

/// Reads the size of a matrix or a block.
///
/// # Errors
/// What was expected.
pub fn order(text: &str) -> Result<u32, String> {
    let fits = u32::try_from(numbers::count(text)?).ok().filter(|&size| size <= MOST_ORDER);
    fits.ok_or_else(|| format!("HPL takes at most {MOST_ORDER}"))
}

/// A run, planned or timed.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its `ranks_per_node` is 0 until something says.
    pub problem: Problem,
    /// HPL's code for its other settings, such as `WR11C2R4`.
    pub variant: String,
    /// Its measured time.
    pub seconds: Option<f64>,
    /// The file and line.
    pub place: String,
}

impl Run {
    /// `sizes` are `N`, `NB`, `P` and `Q`.
    ///
    /// # Errors
    /// The grid has too many ranks.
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

/// The depth of look-ahead in a code such as `WR11C2R4`, and whether it is column-major. HPL 1.0's has no `R` or `C`,
/// and AMD's has one more letter after it, as in `WRC07R8C48c`.
fn decode(variant: &str) -> Option<(u32, bool)> {
    let rest = variant.strip_prefix('W')?;
    let from_depth = match rest.strip_prefix(['R', 'C']) {
        // Being long tells AMD's from a word such as `WRF4`.
        Some(own) if own.len() > 6 => own.strip_prefix(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(own),
        own => own.unwrap_or(rest),
    };
    let depth = from_depth.chars().next()?.to_digit(10)?;
    Some((depth, rest.starts_with('C')))
}

/// The runs in an `HPL.dat`, in HPL's output or in a table, which are told apart by their content.
///
/// # Errors
/// The file has a mistake, or no run. The warnings may then say why.
pub fn runs(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Run>, Diagnostic> {
    let runs = if table::is_table(source) {
        table::runs(source, warnings)?
    } else if output::is_output(source) {
        output::runs(source, warnings)?
    } else {
        dat::runs(source)?
    };
    let nothing = || Diagnostic::error(Code::File, format!("{} holds no run of HPL that finished", source.name()));
    Some(runs).filter(|runs| !runs.is_empty()).ok_or_else(nothing)
}

/// Gives `ranks_per_node` to the runs whose files do not say.
///
/// # Errors
/// The number that is `given` contradicts a file.
pub fn place(runs: &mut [Run], given: Option<u32>, otherwise: u32) -> Result<(), Diagnostic> {
    for Run { problem, place, .. } in runs {
        match (problem.ranks_per_node, given) {
            (0, given) => problem.ranks_per_node = given.unwrap_or(otherwise),
            (own, Some(given)) if own != given && problem.ranks() > own.min(given).into() => {
                let error = Diagnostic::error(
                    Code::Value,
                    format!("{place}: this run has {own} ranks a node, and not {given}"),
                );
                return Err(error.remedy("leave out", Remedy::UnsetOption("ranks_per_node")));
            }
            _ => {}
        }
    }
    Ok(())
}
