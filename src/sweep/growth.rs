//! Whether the problem of a series grows with its ranks, and by how much. `docs/scaling.md` has the rules.

use superstep_analyzer::{Limits, Prediction};
use superstep_core::graph::ValueKind;
use superstep_core::units;

use super::Scaling;
use crate::axis::Point;
use crate::study::Study;
use crate::{Error, Machine, Model};

/// A problem is fixed if at least this share of one rank's work is divided among more.
const DIVIDED: f64 = 0.25;
/// Params that raise the work by less than this power of `p` are an overhead, and no larger problem.
const LEAST_POWER: f64 = 0.2;
/// How far random draws may move the mean work of a rank.
const NOISE: f64 = 0.1;
/// The same against a lone rank, which may make only one draw.
const LONE_NOISE: f64 = 0.5;

/// What a run has to do, whatever its ranks contend for.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    ranks: u32,
    pub threads_per_rank: u32,
    /// See [`Prediction::work`].
    seconds: f64,
    bytes: f64,
    is_random: bool,
    params: Vec<Option<f64>>,
}

impl Problem {
    pub fn of(prediction: &Prediction) -> Problem {
        let &Prediction { ranks, threads_per_rank, work: seconds, bytes, is_random, .. } = prediction;
        Problem { ranks, threads_per_rank, seconds, bytes, is_random, params: prediction.params.clone() }
    }
}

/// The base of a series, which the others are compared with.
pub struct Base<'a> {
    /// With the values of the base's point.
    pub model: Model,
    pub machine: &'a Machine,
    pub problem: &'a Problem,
    pub limits: Limits<'a>,
}

impl Base<'_> {
    /// Which kind of scaling leads to `larger`, which has more ranks.
    pub fn scaling(&self, larger: &Problem) -> Result<Scaling, Error> {
        // The sides of a grid of ranks rise too, and can give the base work that no real run has.
        let measured = self.work(larger) / self.work(self.problem);
        let enough = self.times_the_ranks(larger).powf(LEAST_POWER);
        if measured >= enough && self.growth(self.risen_params(larger)?).is_some_and(|growth| growth >= enough) {
            return Ok(Scaling::Weak);
        }
        // By the base, what is divided may already be too small to see.
        let is_divided_by_now = || {
            let lone = (self.problem.ranks > 1).then(|| self.with(Point::new(), 1)).flatten();
            lone.is_some_and(|lone| self.is_divided(&lone, self.problem, LONE_NOISE))
        };
        let is_fixed = self.is_divided(self.problem, larger, NOISE) || is_divided_by_now();
        Ok(if is_fixed { Scaling::Strong } else { Scaling::Weak })
    }

    /// How many times the base's share of the problem a rank of `larger` has. What its params do not account for is
    /// overhead, and does not count.
    pub fn share(&self, larger: &Problem) -> Result<f64, Error> {
        let times = self.times_the_ranks(larger);
        let measured = self.work(larger) / self.work(self.problem) / times;
        if !measured.is_normal() || (measured - 1.0).abs() < 1e-9 {
            return Ok(1.0);
        }
        let risen = self.risen_params(larger)?;
        if risen.is_empty() {
            return Ok(1.0);
        }
        let growth = if measured > 1.0 { self.growth(risen) } else { None };
        Ok(growth.map_or(measured, |growth| (growth / times).clamp(1.0, measured)))
    }

    fn times_the_ranks(&self, other: &Problem) -> f64 {
        f64::from(other.ranks) / f64::from(self.problem.ranks)
    }

    /// A program that computes nothing is judged by what it sends.
    fn work(&self, problem: &Problem) -> f64 {
        if self.problem.seconds > 0.0 { problem.seconds } else { problem.bytes }
    }

    /// Takes a rank's work to be `divided / p + own`, as Amdahl does, so that the answer holds where `own` has come to
    /// outweigh the rest.
    fn is_divided(&self, smaller: &Problem, larger: &Problem, noise: f64) -> bool {
        let [(few, before), (many, after)] =
            [smaller, larger].map(|run| (f64::from(run.ranks), self.work(run) / f64::from(run.ranks)));
        let divided = (before - after) / (1.0 / few - 1.0 / many);
        let own = before - divided / few;
        let noise = if larger.is_random { noise } else { 1e-9 };
        after < before * (1.0 - noise) && divided >= DIVIDED * (divided + own)
    }

    /// The params that are greater in `larger`, with their values there.
    fn risen_params(&self, larger: &Problem) -> Result<Point, Error> {
        let study = Study::new(&self.model, self.machine)?;
        let params = study.program.params.iter().zip(self.problem.params.iter().zip(&larger.params));
        let risen = params.filter_map(|(param, values)| match (&param.kind, values) {
            (&ValueKind::Number(dimension), (Some(before), &Some(after))) if after > *before && param.name != "p" => {
                Some((param.name.clone(), units::literal(after, dimension, 15)))
            }
            _ => None,
        });
        Ok(risen.collect())
    }

    /// How many times its work the base has with these values, on its own ranks. It may be unable to run with them, as
    /// with the sides of a larger grid of ranks.
    fn growth(&self, values: Point) -> Option<f64> {
        if values.is_empty() {
            return None;
        }
        let grown = self.with(values, self.problem.ranks)?;
        Some(self.work(&grown) / self.work(self.problem)).filter(|growth| growth.is_finite())
    }

    /// The base with other values and ranks, if it can run so.
    fn with(&self, mut values: Point, ranks: u32) -> Option<Problem> {
        values.push(("p".to_string(), ranks.to_string()));
        let (_, prediction) = Study::at_run(&self.model, self.machine, values, self.limits).ok()?;
        Some(Problem::of(&prediction))
    }
}
