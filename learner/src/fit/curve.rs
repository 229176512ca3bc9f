//! Sizes and times: a constant times one term, and perhaps another constant.

use std::ops::RangeInclusive;

use superstep_core::units::{Dimension, literal};

use super::term::{Term, Terms};
use super::{Line, bytes, distinct, known, length_of_bytes, plus, score};
use crate::numbers::{agree, least, mean};

/// What it adds to a formula's length to have a second constant.
const OFFSET: f64 = 2.5;
/// Longer formulas are not believed if they have as many constants as there are figures.
const LONGEST_UNPROVED: f64 = 9.0;
/// That of `n^3 / p`. No longer term is a plain power of one size, shared out or not.
const LONGEST_PLAIN: f64 = 1.7;
/// Times do not rule out a term whose error is at most so many times that of the best.
const RIVAL_ERROR: f64 = 1.5;
/// What it adds to a formula's length to leave a run out. A second constant is the likelier reason for a slow run.
const LEFT_OUT: f64 = OFFSET + 0.5;
/// That run must be so many times as slow as the formula, and the others must be within this error of it.
const DISTURBED: f64 = 1.5;
const CALM: f64 = 0.1;
/// Fewer runs cannot outvote one, and among more it does little harm.
const RUNS_TO_OUTVOTE: RangeInclusive<usize> = 4..=12;

/// A fitted size or time.
#[derive(Clone)]
pub struct Curve {
    pub text: String,
    /// Its term alone.
    pub term: String,
    /// The root mean square of its relative errors, which is 0 only if it is exact.
    pub error: f64,
    /// A term with another power of its param, if one comes nearly as close.
    pub rival: Option<String>,
    /// The run that was left out, if one was.
    pub outlier: Option<Outlier>,
    is_sum: bool,
}

/// A run that is far slower than the formula which all the others follow.
#[derive(Clone, Copy)]
pub struct Outlier {
    pub run: usize,
    /// Its time over the formula's.
    pub ratio: f64,
}

/// How to judge the formulas for a time.
pub struct Judgement<'j> {
    /// Each error counts as a share of no less than its run's.
    pub floor: &'j [f64],
    /// Errors below this say nothing.
    pub noise: f64,
    /// What to add to each term's length.
    pub prior: &'j dyn Fn(&str) -> f64,
    /// Whether a run may be left out.
    pub is_spare: &'j dyn Fn(usize) -> bool,
}

impl Judgement<'_> {
    /// Work mostly is a power of the size, shared out or not, and a rarer term is seldom more than noise.
    fn length(&self, term: &Term) -> f64 {
        term.length + (term.length - LONGEST_PLAIN).max(0.0) + (self.prior)(&term.text)
    }
}

impl Curve {
    fn new(text: String, term: &str, error: f64) -> Curve {
        Curve { text, term: term.to_string(), error, rival: None, outlier: None, is_sum: false }
    }

    /// Its text with a factor after it, such as ` * 2^k`.
    pub fn scaled(&self, factor: &str) -> String {
        if self.is_sum && !factor.is_empty() { format!("({}){factor}", self.text) } else { self.text.clone() + factor }
    }
}

impl Terms {
    /// A size in bytes.
    pub fn size(&self, series: &[Option<f64>]) -> Curve {
        let known = known(series);
        if known.iter().all(|(_, size)| *size == 0.0) {
            return Curve::new(bytes(0.0), "", 0.0);
        }
        let known = &known;
        let exact = self.all.iter().flat_map(|term| {
            Line::exact(&term.values, known).filter(|line| line.offset >= -8.0 * line.slope).filter_map(move |line| {
                let offset = if line.offset == 0.0 { 0.0 } else { OFFSET + length_of_bytes(line.offset) };
                let length = term.length + length_of_bytes(line.slope) + offset;
                // Any two figures lie on a line, so they prove it only if it is short.
                let is_proved = line.offset == 0.0 || distinct(&term.values, known) > 2 || length <= LONGEST_UNPROVED;
                is_proved.then_some((length, (term, line, 0.0)))
            })
        });
        let floor = vec![0.1 * mean(known.iter().map(|(_, size)| *size)); series.len()];
        let best = least(exact).or_else(|| self.closest(known, &floor, 0.0, |term| term.length));
        curve(best, known, bytes)
    }

    /// A time in seconds.
    pub fn time(&self, series: &[Option<f64>], judgement: &Judgement<'_>) -> Curve {
        let (&Judgement { floor, noise, .. }, mut known) = (judgement, known(series));
        let (mut best, mut outlier) = (self.closest(&known, floor, noise, |term| judgement.length(term)), None);
        if let Some((of_all, _)) = best.filter(|(_, (.., error))| *error > CALM)
            && let Some((own, (fit, found))) = self.without_one(&known, judgement).filter(|(own, _)| *own < of_all)
        {
            known.retain(|&(run, _)| run != found.run);
            (best, outlier) = (Some((own, fit)), Some(found));
        }
        let rival = best.and_then(|(_, (own, _, error))| {
            let stem =
                |term: &Term| (term.length <= LONGEST_PLAIN).then(|| term.text.replace("^2", "").replace("^3", ""));
            let is_kin = |other: &&Term| other.text != own.text && stem(own).is_some() && stem(other) == stem(own);
            let errors = self.all.iter().filter(is_kin).filter_map(|other| {
                Line::closest(&other.values, &known, floor).next().map(|(_, error)| (error, other))
            });
            least(errors).filter(|(other, _)| other + noise <= RIVAL_ERROR * (error + noise))
        });
        let rival = rival.map(|(_, term)| term.text.clone());
        Curve { rival, outlier, ..curve(best, &known, |seconds| literal(seconds, Dimension::TIME, 3)) }
    }

    /// The best fit that leaves out a run which another job may have slowed, with its score.
    fn without_one(&self, known: &[(usize, f64)], judgement: &Judgement<'_>) -> Option<(f64, (Fit<'_>, Outlier))> {
        let &Judgement { floor, noise, is_spare, .. } = judgement;
        let spare = known.iter().filter(|(run, _)| RUNS_TO_OUTVOTE.contains(&known.len()) && is_spare(*run));
        least(spare.filter_map(|&(run, seconds)| {
            let others: Vec<_> = known.iter().copied().filter(|own| own.0 != run).collect();
            let (_, fit @ (term, line, error)) = self.closest(&others, floor, noise, |term| judgement.length(term))?;
            let ratio = seconds / line.at(term.values[run]).max(floor[run]);
            // The run with the most work may be slow for having outgrown a cache, as larger ones will be.
            let has_less_work = others.iter().any(|&(other, _)| term.values[other] >= term.values[run]);
            let score = score(error + noise, judgement.length(term) + LEFT_OUT, known.len());
            let is_disturbed = line.offset == 0.0 && error <= CALM && ratio >= DISTURBED && has_less_work;
            is_disturbed.then_some((score, (fit, Outlier { run, ratio })))
        }))
    }

    fn closest(
        &self,
        known: &[(usize, f64)],
        floor: &[f64],
        noise: f64,
        length: impl Fn(&Term) -> f64,
    ) -> Option<Best<'_>> {
        let length = &length;
        least(self.all.iter().filter(|term| !term.is_fine).flat_map(|term| {
            Line::closest(&term.values, known, floor).map(move |(line, error)| {
                let length = length(term) + if line.offset == 0.0 { 0.0 } else { OFFSET };
                (score(error + noise, length, known.len()), (term, line, error.max(f64::MIN_POSITIVE)))
            })
        }))
    }
}

/// A term and a line, and their error.
type Fit<'a> = (&'a Term, Line, f64);

/// With its score.
type Best<'a> = (f64, Fit<'a>);

fn curve(best: Option<Best<'_>>, known: &[(usize, f64)], show: impl Fn(f64) -> String) -> Curve {
    let Some((_, (term, line, error))) = best else {
        let constant = mean(known.iter().map(|(_, value)| *value)).max(0.0);
        let is_exact = known.iter().all(|(_, value)| agree(*value, constant));
        return Curve::new(show(constant), "", f64::from(!is_exact));
    };
    let text = format!("{}{}{}", show(line.slope), term.text, plus(line.offset, &show));
    match line.offset {
        ..0.0 => Curve::new(format!("max(0 B, {text})"), &term.text, error),
        offset => Curve { is_sum: offset > 0.0, ..Curve::new(text, &term.text, error) },
    }
}
