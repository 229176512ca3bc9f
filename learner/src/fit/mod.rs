//! Formulas for a figure that each run gives: a count, a size or a time.
//!
//! Each formula has a length, which grows with its terms and with the digits of its constants. Of those that are exact
//! the shortest is taken. If none is, a longer one must be much closer than a shorter one.

mod count;
mod curve;
mod halo;
mod passes;
mod term;

pub use self::count::{Counts, Timing};
pub use self::curve::{Curve, Judgement, Outlier};
pub use self::halo::{Face, HaloSize, HaloSizes};
pub use self::passes::{Count, Guard, Passes};
pub use self::term::Terms;
use crate::numbers::{agree, mean};

/// The runs that show a figure, and the figure in each.
fn known(series: &[Option<f64>]) -> Vec<(usize, f64)> {
    series.iter().enumerate().filter_map(|(run, value)| Some((run, (*value)?))).collect()
}

fn is_whole(value: f64) -> bool {
    agree(value, value.round()) || value.abs() < 1e-9
}

/// What a constant in bytes adds to a formula's length. A few words are the likeliest.
fn length_of_bytes(bytes: f64) -> f64 {
    let bytes = bytes.abs();
    match bytes {
        _ if bytes > 0.0 && bytes < 1e-3 => 8.0 - bytes.log2(),
        _ if is_whole(bytes / 4.0) => 0.5 * (bytes / 8.0).max(1.0).log2(),
        _ if is_whole(bytes) => 1.5 + 0.5 * bytes.log2(),
        _ if is_whole(bytes * 64.0) => 3.0 + 0.5 * bytes.max(1.0).log2(),
        _ => 8.0 + 0.5 * bytes.max(1.0).log2(),
    }
}

/// Lower is better. With few figures, many formulas come close by chance, so length counts for more.
fn score(error: f64, length: f64, figures: usize) -> f64 {
    (error + 0.01).ln() + length * (1.5 / figures as f64).clamp(0.15, 0.6)
}

/// `figure = slope * term + offset`.
#[derive(Clone, Copy)]
struct Line {
    slope: f64,
    offset: f64,
}

impl Line {
    fn at(self, term: f64) -> f64 {
        self.slope * term + self.offset
    }

    /// The lines on which all figures lie: the one through zero, and the one through two values of the term.
    fn exact(term: &[f64], known: &[(usize, f64)]) -> impl Iterator<Item = Line> {
        let (x, y) = (term[known[0].0], known[0].1);
        let proportional = known.iter().find(|(run, _)| term[*run] != 0.0);
        let proportional = proportional.map(|&(run, y)| Line { slope: y / term[run], offset: 0.0 });
        let shifted = known.iter().find(|(run, _)| !agree(term[*run], x)).map(|&(run, other)| {
            let slope = (other - y) / (term[run] - x);
            Line { slope, offset: y - slope * x }
        });
        let holds = move |line: &Line| line.slope > 0.0 && known.iter().all(|&(run, y)| agree(line.at(term[run]), y));
        proportional.into_iter().chain(shifted.filter(|line| line.offset.abs() > 1e-6)).filter(holds)
    }

    /// The closest rising lines through zero and above it, with the root mean square of their relative errors. An
    /// error is taken as a share of no less than `floor` of that run.
    fn closest(term: &[f64], known: &[(usize, f64)], floor: &[f64]) -> impl Iterator<Item = (Line, f64)> {
        let scale = move |run: usize, y: f64| y.max(floor[run]).max(f64::MIN_POSITIVE.sqrt());
        let sum = |part: &dyn Fn(f64, f64) -> f64| -> f64 {
            known.iter().map(|&(run, y)| part(term[run], y) / scale(run, y).powi(2)).sum()
        };
        let [n, x, y, xx, xy] =
            [sum(&|_, _| 1.0), sum(&|x, _| x), sum(&|_, y| y), sum(&|x, _| x * x), sum(&|x, y| x * y)];
        let slope = (n * xy - x * y) / (n * xx - x * x);
        let shifted = Line { slope, offset: (y - slope * x) / n };
        let is_determined = distinct(term, known) >= 3 && shifted.offset > 0.0;
        // Least squares of relative errors lies low on noisy figures, and the totals should be kept.
        let proportional = Line { slope: sum(&|_, y| y * y) / xy, offset: 0.0 };
        let proportional = Line { slope: (proportional.slope * xy / xx).sqrt(), ..proportional };
        let error = move |line: Line| {
            mean(known.iter().map(|&(run, y)| ((line.at(term[run]) - y) / scale(run, y)).powi(2))).sqrt()
        };
        let lines = [proportional].into_iter().chain(is_determined.then_some(shifted));
        lines.filter(|line| line.slope > 0.0 && line.slope.is_finite()).map(move |line| (line, error(line)))
    }
}

/// How many values a term has, up to 3.
fn distinct(term: &[f64], known: &[(usize, f64)]) -> usize {
    let mut values = known.iter().map(|(run, _)| term[*run]);
    let Some(first) = values.next() else { return 0 };
    let Some(second) = values.find(|value| !agree(*value, first)) else { return 1 };
    2 + usize::from(values.any(|value| !agree(value, first) && !agree(value, second)))
}

fn map(values: &[f64], change: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().map(|&value| change(value)).collect()
}

fn zip(one: &[f64], other: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    one.iter().zip(other).map(|(&a, &b)| combine(a, b)).collect()
}

/// ` + 2`, ` - 1` or nothing.
fn plus(offset: f64, show: impl Fn(f64) -> String) -> String {
    match offset {
        0.0 => String::new(),
        _ => format!(" {} {}", if offset < 0.0 { '-' } else { '+' }, show(offset.abs())),
    }
}

fn number(value: f64) -> String {
    superstep_core::units::significant(value, 4)
}

/// Exact sizes keep their digits.
fn bytes(value: f64) -> String {
    format!("{} B", superstep_core::units::significant(value, if is_whole(value * 64.0) { 10 } else { 4 }))
}
