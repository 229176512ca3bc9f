//! For how long, and with what period, the passes of a loop do the same things.
//!
//! This reads only how the operands depend on the pass. Whether the *clocks* repeat is for `skip` to find out.

use std::rc::Rc;

use foldhash::HashMap;
use superstep_core::expr::{Binary, EXACT, ExprId, Input, Op, Unary};
use superstep_core::graph::{Checkpoint, Every, Task};

use super::Walk;
use super::skip::Loop;
use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::Values;
use crate::timeline::{Timeline, min};

/// The parts of a loop's body that bear on its forecast.
pub struct Shape {
    /// The expressions that depend on the pass, arguments first.
    moving: Vec<ExprId>,
    /// Those among them that statements use.
    operands: Vec<ExprId>,
    checkpoints: Vec<Checkpoint>,
}

/// From some pass on, each of the next `passes` does what the one `period` before it did.
pub struct Forecast {
    pub period: u64,
    pub passes: u64,
    /// The length of each cycle that the period was made from.
    pub cycles: Vec<u64>,
}

/// How a value changes from pass to pass, while the forecast holds.
#[derive(Clone, Copy, PartialEq)]
enum Trend {
    Fixed,
    /// It repeats with the forecast's period.
    Cyclic,
    /// It changes by this much a pass, on every rank.
    Linear(f64),
    Irregular,
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The least common multiple, or `u64::MAX`, which is longer than any loop.
pub fn lcm(a: u64, b: u64) -> u64 {
    if a.max(b) == u64::MAX { u64::MAX } else { (a / gcd(a, b)).saturating_mul(b) }
}

/// One forecast in the making.
struct Reading<'r, 'a, T: Timeline> {
    walk: &'r mut Walk<'a, T>,
    looping: &'r Loop<'r>,
    shape: &'r Shape,
    /// Each value's trend, and for how many passes that holds.
    trends: HashMap<ExprId, (Trend, u64)>,
    /// For how many passes the trend being worked out holds.
    horizon: u64,
    forecast: Forecast,
    longest_cycle: u64,
    /// The pass after the last one that is asked about.
    end: u64,
}

impl<'a, T: Timeline> Walk<'a, T> {
    /// The forecast for `passes`, unless they are irregular. Cycles longer than `longest_cycle` are left out of the
    /// period, and the forecast then ends where one of them next changes anything.
    pub(super) fn forecast(
        &mut self,
        looping: &Loop<'_>,
        passes: &std::ops::Range<u64>,
        longest_cycle: u64,
    ) -> Result<Option<Forecast>> {
        let (shape, exprs) = (self.shape(looping)?, &self.course.program.exprs);
        self.course.quota.spend(steps::SETUP / 4 + 4 * steps::ROUTING * shape.moving.len() as u64)?;
        self.set_pass(passes.start);
        let is_whole = self.course.outline.is_none();
        let forecast = Forecast { period: 1, passes: passes.end - passes.start, cycles: Vec::new() };
        let mut reading = Reading {
            walk: self,
            looping,
            shape: &shape,
            trends: HashMap::default(),
            horizon: 0,
            forecast,
            longest_cycle,
            end: passes.end,
        };
        for &id in &shape.moving {
            reading.horizon = reading.shortest_horizon(exprs.arguments(id));
            let trend = reading.trend_of(id)?;
            reading.trends.insert(id, (trend, reading.horizon));
        }
        for checkpoint in shape.checkpoints.iter().filter(|_| is_whole) {
            // Only a hint: the counts themselves decide how far a jump may go.
            let every = match checkpoint.every {
                Every::Passes(every) => reading.whole_constant(every.expr)?,
                _ => reading.walk.course.cadences.get(checkpoint.statement).copied().flatten(),
            };
            every.map(|every| reading.admit_cycle(every));
        }
        let repeats =
            shape.operands.iter().all(|&operand| matches!(reading.trend(operand), Trend::Fixed | Trend::Cyclic));
        reading.forecast.passes = reading.forecast.passes.min(reading.shortest_horizon(&shape.operands));
        Ok(repeats.then_some(reading.forecast))
    }

    fn shape(&mut self, looping: &Loop<'_>) -> Result<Rc<Shape>> {
        if let Some(known) = self.loop_shapes.get(&looping.node) {
            return Ok(known.clone());
        }
        let (graph, exprs, depth) = (self.graph, &self.course.program.exprs, self.evaluator.passes.len() as u16);
        let body = || graph.within(looping.node).skip(1);
        let mut operands: Vec<ExprId> = body().flat_map(|node| graph.operands(node)).collect();
        let candidates = exprs.ancestry(operands.iter().copied(), |id| exprs[id].reach.loop_depth >= depth);
        self.course.quota.spend(4 * steps::ROUTING * (candidates.len() + graph.extent(looping.node).len()) as u64)?;
        let mut moving = Vec::new();
        for id in candidates {
            let is_pass = matches!(exprs[id].op, Op::Input(Input::Pass(of)) if of == depth);
            if is_pass || exprs.arguments(id).iter().any(|argument| moving.binary_search(argument).is_ok()) {
                moving.push(id);
            }
        }
        operands.retain(|operand| moving.binary_search(operand).is_ok());
        let checkpoints = body().filter_map(|node| match &graph[node].task {
            Task::Checkpoint(checkpoint) => Some(Checkpoint::clone(checkpoint)),
            _ => None,
        });
        let shape = Rc::new(Shape { moving, operands, checkpoints: checkpoints.collect() });
        let bytes = 100 + 4 * (shape.moving.len() + shape.operands.capacity()) + size_of_val(&shape.checkpoints[..]);
        self.course.quota.grow(&mut self.memory, bytes)?;
        self.loop_shapes.insert(looping.node, shape.clone());
        Ok(shape)
    }
}

impl<T: Timeline> Reading<'_, '_, T> {
    fn trend(&self, id: ExprId) -> Trend {
        self.trends.get(&id).map_or(Trend::Fixed, |&(trend, _)| trend)
    }

    fn shortest_horizon(&self, ids: &[ExprId]) -> u64 {
        ids.iter().filter_map(|id| self.trends.get(id)).map(|&(_, horizon)| horizon).min().unwrap_or(u64::MAX)
    }

    fn slope(&self, id: ExprId) -> Option<f64> {
        match self.trend(id) {
            Trend::Fixed => Some(0.0),
            Trend::Linear(slope) => Some(slope),
            Trend::Cyclic | Trend::Irregular => None,
        }
    }

    /// The value in the first pass, unless it depends on a loop or `split` inside the body, or has a fault.
    fn value(&mut self, id: ExprId) -> Result<Option<Values>> {
        let evaluator = &mut self.walk.evaluator;
        let is_known = evaluator.can_evaluate(self.walk.course.program.exprs[id].reach);
        let values = is_known.then(|| evaluator.unchecked(id, self.looping.ranks.members())).transpose()?;
        Ok(values.filter(|values| values.distinct().iter().all(|value| value.is_finite())))
    }

    fn constant(&mut self, id: ExprId) -> Result<Option<f64>> {
        Ok(if self.trend(id) == Trend::Fixed { self.value(id)?.and_then(|values| values.same()) } else { None })
    }

    fn whole_constant(&mut self, id: ExprId) -> Result<Option<u64>> {
        Ok(self
            .constant(id)?
            .filter(|value| value.fract() == 0.0 && (1.0..=EXACT).contains(value))
            .map(|value| value as u64))
    }

    /// Makes a cycle part of the period, unless it is too long for this forecast.
    fn admit_cycle(&mut self, length: u64) -> bool {
        if length <= self.longest_cycle {
            self.forecast.cycles.push(length);
            self.forecast.period = lcm(self.forecast.period, length);
        }
        length <= self.longest_cycle
    }

    /// Ends the trend before a value of about `size` has moved by `gap`, if it is moving that way.
    fn end_before(&mut self, gap: f64, slope: f64, size: f64) {
        let passes = gap / slope;
        let rounding = 1.0 + 1e-14 * (passes.abs() + (size / slope).abs());
        if passes > 0.5 - rounding {
            self.horizon = self.horizon.min(((passes - rounding) as u64).max(1));
        }
    }

    fn trend_of(&mut self, id: ExprId) -> Result<Trend> {
        let exprs = &self.walk.course.program.exprs;
        let arguments = exprs.arguments(id);
        let trends: Vec<Trend> = arguments.iter().map(|&argument| self.trend(argument)).collect();
        let all_are = |kinds: &[Trend]| trends.iter().all(|trend| kinds.contains(trend));
        let trend = match (&exprs[id].op, arguments) {
            (Op::Input(_), _) => Some(Trend::Linear(1.0)),
            (Op::Binary(Binary::Remainder), &[a, b]) if self.is_cyclic_quotient(a, b)? => Some(Trend::Cyclic),
            _ if all_are(&[Trend::Fixed]) => Some(Trend::Fixed),
            _ if all_are(&[Trend::Fixed, Trend::Cyclic]) => Some(Trend::Cyclic),
            (&Op::Unary(op), &[x]) => self.unary(op, x)?,
            (&Op::Binary(op), &[a, b]) => self.binary(id, op, a, b)?,
            (Op::Select, &[condition, then, otherwise]) => {
                self.constant(condition)?.map(|holds| self.trend(if holds == 0.0 { otherwise } else { then }))
            }
            _ => None,
        };
        Ok(match trend {
            Some(Trend::Linear(slope)) if !slope.is_normal() => Trend::Irregular,
            other => other.unwrap_or(Trend::Irregular),
        })
    }

    fn unary(&mut self, op: Unary, x: ExprId) -> Result<Option<Trend>> {
        let Some(slope) = self.slope(x) else { return Ok(None) };
        Ok(match op {
            Unary::Negate => Some(Trend::Linear(-slope)),
            Unary::Whole | Unary::Floor | Unary::Ceil if slope.fract() == 0.0 => Some(Trend::Linear(slope)),
            Unary::Floor | Unary::Ceil => self.value(x)?.map(|values| {
                for &value in values.distinct() {
                    self.end_before(if slope > 0.0 { value.ceil() } else { value.floor() } - value, slope, value);
                }
                Trend::Fixed
            }),
            _ => None,
        })
    }

    fn binary(&mut self, id: ExprId, op: Binary, a: ExprId, b: ExprId) -> Result<Option<Trend>> {
        let Some((left, right)) = self.slope(a).zip(self.slope(b)) else { return Ok(None) };
        // Fractional slopes that cancel leave rounding errors that change from pass to pass.
        let sum = |slope: f64| if slope == 0.0 && left.fract() == 0.0 { Trend::Fixed } else { Trend::Linear(slope) };
        let product =
            |slope: f64, factor: f64| if factor == 0.0 { Trend::Fixed } else { Trend::Linear(slope * factor) };
        Ok(match op {
            Binary::Add => Some(sum(left + right)),
            Binary::Subtract => Some(sum(left - right)),
            Binary::Multiply if right == 0.0 => self.constant(b)?.map(|factor| product(left, factor)),
            Binary::Multiply => self.constant(a)?.map(|factor| product(right, factor)),
            Binary::Divide => self.constant(b)?.map(|divisor| Trend::Linear(left / divisor)),
            Binary::Remainder if !self.is_exact(left) || right != 0.0 => None,
            Binary::Remainder => self.remainder(id, a, left, b)?,
            Binary::Min | Binary::Max => self.difference(a, b, left - right)?.and_then(|differences| {
                let takes_left = differences.map(|difference| f64::from((difference < 0.0) == (op == Binary::Min)));
                Values::of(takes_left.distinct().to_vec())
                    .same()
                    .map(|left| self.trend(if left == 1.0 { a } else { b }))
            }),
            _ if op.is_comparison() => self.difference(a, b, left - right)?.map(|_| Trend::Fixed),
            _ => None,
        })
    }

    /// `a - b` in the first pass. The trend ends before that changes sign.
    fn difference(&mut self, a: ExprId, b: ExprId, slope: f64) -> Result<Option<Values>> {
        let Some((a, b)) = self.value(a)?.zip(self.value(b)?).filter(|_| slope != 0.0) else { return Ok(None) };
        for position in 0..a.distinct().len().max(b.distinct().len()) {
            self.end_before(b.at(position) - a.at(position), slope, a.at(position));
        }
        Ok(Some(a.zip(&b, |a, b| a - b)))
    }

    /// Whether a value with this slope stays a whole number that an `f64` can hold.
    fn is_exact(&self, slope: f64) -> bool {
        slope.fract() == 0.0 && slope.abs() * self.end as f64 <= EXACT / 2.0
    }

    /// Whether `quotient % modulus` is `floor(x / k) % modulus`, which repeats as `x % (k * modulus)` does, and that
    /// cycle is part of the period.
    fn is_cyclic_quotient(&mut self, quotient: ExprId, modulus: ExprId) -> Result<bool> {
        let exprs = &self.walk.course.program.exprs;
        let (Op::Unary(Unary::Floor), &[ratio]) = (&exprs[quotient].op, exprs.arguments(quotient)) else {
            return Ok(false);
        };
        let (Op::Binary(Binary::Divide), &[x, k]) = (&exprs[ratio].op, exprs.arguments(ratio)) else {
            return Ok(false);
        };
        let Some(slope) = self.slope(x).filter(|&slope| slope != 0.0 && self.is_exact(slope)) else { return Ok(false) };
        let length =
            self.whole_constant(k)?.zip(self.whole_constant(modulus)?).and_then(|(k, modulus)| k.checked_mul(modulus));
        let is_cyclic = length.is_some_and(|length| self.admit_cycle(length / gcd(length, slope.abs() as u64)));
        if is_cyclic {
            self.horizon = self.shortest_horizon(&[x, k, modulus]);
        }
        Ok(is_cyclic)
    }

    fn remainder(&mut self, id: ExprId, a: ExprId, slope: f64, modulus: ExprId) -> Result<Option<Trend>> {
        let Some(modulus) = self.whole_constant(modulus)? else {
            let common = self.walk.common_multiple(self.looping, id, modulus, &self.shape.moving)?;
            return Ok(common.filter(|&length| self.admit_cycle(length)).map(|_| Trend::Cyclic));
        };
        if self.admit_cycle(modulus / gcd(modulus, slope.abs() as u64)) {
            return Ok(Some(Trend::Cyclic));
        }
        Ok(self.value(a)?.map(|values| {
            let modulus = modulus as f64;
            let to_wrap =
                |value: &f64| if slope > 0.0 { modulus - value.rem_euclid(modulus) } else { value.rem_euclid(modulus) };
            let nearest = values.distinct().iter().map(to_wrap).fold(f64::INFINITY, min);
            self.end_before(nearest, slope.abs(), modulus);
            Trend::Linear(slope)
        }))
    }
}
