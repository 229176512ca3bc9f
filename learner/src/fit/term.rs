//! The products of params and ranks that a size or a time may follow.

use super::{map, plus, zip};
use crate::grid::Grid;
use crate::points::{Param, Points};

/// What it adds to name a param that never varies, whose value may be in the figure by chance.
const FIXED: f64 = 1.5;
/// Longer products are not tried.
const LONGEST: f64 = 7.0;

#[derive(Clone)]
pub struct Term {
    /// What follows the constant, such as ` * n^2 / p`.
    pub text: String,
    pub length: f64,
    pub values: Vec<f64>,
    /// Whether it differs from a shorter one by so little that only exact figures can tell them apart.
    pub is_fine: bool,
}

impl Term {
    fn new(text: String, length: f64, values: Vec<f64>) -> Term {
        Term { text, length, values, is_fine: false }
    }

    fn times(&self, other: &Term) -> Term {
        Term {
            text: format!("{}{}", self.text, other.text),
            length: self.length + other.length,
            values: zip(&self.values, &other.values, |a, b| a * b),
            is_fine: self.is_fine || other.is_fine,
        }
    }
}

/// Every term that is tried, with its value in each run.
pub struct Terms {
    pub(super) all: Vec<Term>,
}

fn powers(param: &Param<'_>) -> Vec<Term> {
    let (name, fixed) = (param.name, if param.varies() { 0.0 } else { FIXED });
    let term =
        |text, length: f64, value: &dyn Fn(f64) -> f64| Term::new(text, length + fixed, map(&param.values, value));
    let mut all = vec![
        term(format!(" * {name}"), 1.0, &|x| x),
        term(format!(" * {name}^2"), 1.2, &|x| x * x),
        term(format!(" * {name}^3"), 1.4, &|x| x.powi(3)),
        term(format!(" * {name} * log2({name})"), 3.0, &|x| x * x.log2()),
        term(format!(" * sqrt({name})"), 3.0, &f64::sqrt),
        term(format!(" / {name}"), 3.0, &f64::recip),
        term(format!(" * {name}^4"), 3.5, &|x| x.powi(4)),
        term(format!(" * 2^{name}"), 3.5, &f64::exp2),
    ];
    for (offset, power) in [2.0, -2.0, 1.0, -1.0, 4.0].into_iter().flat_map(|offset| [(offset, 1), (offset, 2)]) {
        let text = format!(" * ({name}{}){}", plus(offset, |value| value.to_string()), ["", "^2"][power as usize - 1]);
        all.push(Term { is_fine: true, ..term(text, 2.5, &|x| (x + offset).powi(power)) });
    }
    all
}

/// The products of no param, of one, of two, and of three plain ones.
pub(super) fn of_params(points: &Points<'_>) -> Vec<Term> {
    let powers: Vec<Vec<Term>> = points.params().iter().map(powers).collect();
    let mut all = vec![Term::new(String::new(), 0.0, points.each(|_| 1.0))];
    all.extend(powers.iter().flatten().cloned());
    for (first, own) in powers.iter().enumerate() {
        for (second, others) in powers.iter().enumerate().skip(first + 1) {
            let pairs = own.iter().flat_map(|one| others.iter().map(move |other| (one, other)));
            let short = pairs.filter(|(one, other)| one.length + other.length <= LONGEST - 2.0);
            all.extend(short.map(|(one, other)| one.times(other)));
            all.extend(powers[second + 1..].iter().map(|third| own[0].times(&others[0]).times(&third[0])));
        }
    }
    all.retain(|term| term.values.iter().all(|value| (0.0..1e60).contains(value)));
    all
}

fn of_ranks(points: &Points<'_>, grid: &Grid) -> Vec<Term> {
    let ranks = points.ranks();
    let term = |text: &str, length, value: fn(f64) -> f64| Term::new(text.into(), length, map(&ranks, value));
    let mut all = vec![
        term("", 0.0, |_| 1.0),
        term(" / p", 0.3, f64::recip),
        term(" / p^2", 2.0, |p| p.powi(-2)),
        term(" * p", 2.0, |p| p),
    ];
    for (name, sides) in grid.sides(points) {
        all.push(Term::new(format!(" / {name}"), 2.0, map(&sides, f64::recip)));
        all.push(Term::new(format!(" / (p * {name})"), 3.0, zip(&ranks, &sides, |p, side| (p * side).recip())));
        all.push(Term::new(format!(" * {name} / p"), 3.0, zip(&ranks, &sides, |p, side| side / p)));
        all.push(Term::new(format!(" * {name}"), 3.0, sides));
    }
    all.extend([
        term(" / sqrt(p)", 3.0, |p| p.powf(-0.5)),
        term(" / p^(2 / 3)", 3.0, |p| p.powf(-2.0 / 3.0)),
        term(" * log2(p)", 3.5, f64::log2),
        term(" * p^2", 4.0, |p| p * p),
    ]);
    all
}

/// A param's share of a rank, rounded as programs do.
fn shares(points: &Points<'_>, grid: &Grid) -> Vec<Term> {
    let divisors = [vec![("p".to_string(), points.ranks())], grid.sides(points)].concat();
    let mut all = Vec::new();
    for (param, (by, divisor)) in points.params().iter().flat_map(|param| divisors.iter().map(move |by| (param, by))) {
        for (name, round) in [("floor", f64::floor as fn(f64) -> f64), ("ceil", f64::ceil)] {
            let values = zip(&param.values, divisor, |x, by| round(x / by));
            let share = Term::new(format!(" * {name}({} / {by})", param.name), 3.5, values);
            let squared = Term::new(format!("{}^2", share.text), 4.0, map(&share.values, |x| x * x));
            let row = share.times(&Term::new(format!(" * {}", param.name), 1.0, param.values.clone()));
            all.extend([share, squared, row].map(|term| Term { is_fine: true, ..term }));
        }
    }
    all.retain(|term| term.values.iter().all(|value| *value >= 0.0));
    all
}

impl Terms {
    pub fn new(points: &Points<'_>, grid: &Grid) -> Terms {
        let of_ranks = of_ranks(points, grid);
        let mut all = Vec::new();
        for term in of_params(points) {
            let short = of_ranks.iter().filter(|other| term.length + other.length <= LONGEST);
            all.extend(short.map(|other| term.times(other)));
        }
        all.extend(shares(points, grid));
        Terms { all }
    }
}
