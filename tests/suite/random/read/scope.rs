//! Names and expressions.

use std::collections::BTreeMap;

use superstep_core::expr::{Binary, Unary};
use superstep_core::syntax::ast::{self, ExprKind};

use crate::random::program::{Env, Expr};

/// What is known at one place in a text.
#[derive(Clone, Default)]
pub struct Scope {
    /// Each with the number of splits around its declaration.
    names: BTreeMap<String, (Expr, usize)>,
    /// How many of each stand around this place.
    pub splits: usize,
    pub loops: usize,
}

/// An expression that is never written out again.
pub fn unwritten(value: impl Fn(&Env) -> f64 + 'static) -> Expr {
    Expr::new("", value)
}

impl Scope {
    pub fn bind(&mut self, name: &str, value: Expr) {
        self.names.insert(name.to_string(), (value, self.splits));
    }

    pub fn constant(&self, expr: &ast::Expr) -> f64 {
        self.expr(expr).at(&Env::default())
    }

    pub fn expr(&self, expr: &ast::Expr) -> Expr {
        match &expr.kind {
            ExprKind::Number(value, _) => Expr::constant(*value),
            ExprKind::Truth(holds) => Expr::constant(f64::from(*holds)),
            ExprKind::Name(name) => self.name(name),
            ExprKind::Call(function, arguments) => self.call(&function.text, arguments),
            ExprKind::Index(array, index) => {
                let (array, index) = (self.array(array), self.expr(index));
                unwritten(move |env| array[index.at(env) as usize].at(env))
            }
            ExprKind::Unary(Unary::Negate, x) => self.expr(x).map("", |x, _| -x),
            ExprKind::Unary(Unary::Not, x) => self.expr(x).map("", |x, _| f64::from(x == 0.0)),
            ExprKind::Chain(first, others) => others.iter().fold(self.expr(first), |left, &(operator, ref right)| {
                let right = self.expr(right);
                unwritten(move |env| apply(operator, left.at(env), right.at(env)))
            }),
            ExprKind::If(arms, otherwise) => arms.iter().rfold(self.expr(otherwise), |otherwise, (condition, then)| {
                let (condition, then) = (self.expr(condition), self.expr(then));
                unwritten(move |env| if condition.at(env) != 0.0 { then.at(env) } else { otherwise.at(env) })
            }),
            other => unimplemented!("{other:?}"),
        }
    }

    pub fn array(&self, expr: &ast::Expr) -> Vec<Expr> {
        match &expr.kind {
            ExprKind::Array(elements) => elements.iter().map(|element| self.expr(element)).collect(),
            ExprKind::Call(function, arguments) if function.text == "dims" => {
                let axes = self.constant(&arguments[1]) as usize;
                let side = |axis: usize| self.expr(&arguments[0]).map("", move |n, _| dims(n, axes)[axis]);
                (0..axes).map(side).collect()
            }
            other => unimplemented!("{other:?}"),
        }
    }

    fn name(&self, name: &str) -> Expr {
        match (self.names.get(name).cloned(), name) {
            (Some((value, splits)), _) => {
                // It keeps the `rank` and `p` of the group in which it was declared.
                let entered = self.splits - splits;
                unwritten(move |env| value.at((0..entered).fold(env, |env, _| env.outer.as_deref().unwrap())))
            }
            (None, "rank") => unwritten(|env| env.rank),
            (None, "p") => unwritten(Env::p),
            (None, "group") => unwritten(|env| env.group),
            (None, other) => unimplemented!("`{other}`"),
        }
    }

    fn call(&self, function: &str, arguments: &[ast::Expr]) -> Expr {
        if let "coord" | "neighbor" = function {
            return self.on_grid(arguments);
        }
        let apply: fn(&[f64]) -> f64 = match function {
            "abs" => |x| x[0].abs(),
            "ceil" => |x| x[0].ceil(),
            "floor" => |x| x[0].floor(),
            "log2" => |x| x[0].log2(),
            "sqrt" => |x| x[0].sqrt(),
            "min" => |x| x.iter().copied().fold(f64::INFINITY, f64::min),
            "xor" => |x| (x[0] as u64 ^ x[1] as u64) as f64,
            other => unimplemented!("`{other}`"),
        };
        let arguments: Vec<Expr> = arguments.iter().map(|argument| self.expr(argument)).collect();
        unwritten(move |env| apply(&arguments.iter().map(|argument| argument.at(env)).collect::<Vec<_>>()))
    }

    /// `coord(shape, axis)`, or with a third argument `neighbor(shape, axis, step)`.
    fn on_grid(&self, arguments: &[ast::Expr]) -> Expr {
        let shape = self.array(&arguments[0]);
        let axis = self.constant(&arguments[1]) as usize;
        let step = arguments.get(2).map(|step| self.constant(step));
        unwritten(move |env| {
            let side = shape[axis].at(env);
            let stride: f64 = shape[axis + 1..].iter().map(|side| side.at(env)).product();
            let coordinate = (env.rank / stride).floor() % side;
            step.map_or(coordinate, |step| env.rank + ((coordinate + step).rem_euclid(side) - coordinate) * stride)
        })
    }
}

fn apply(operator: Binary, a: f64, b: f64) -> f64 {
    match operator {
        Binary::Or => f64::from(a != 0.0 || b != 0.0),
        Binary::And => f64::from(a != 0.0 && b != 0.0),
        Binary::Equal => f64::from(a == b),
        Binary::NotEqual => f64::from(a != b),
        Binary::Less => f64::from(a < b),
        Binary::LessOrEqual => f64::from(a <= b),
        Binary::Greater => f64::from(a > b),
        Binary::GreaterOrEqual => f64::from(a >= b),
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::Remainder => a.rem_euclid(b),
        Binary::Power => a.powf(b),
        Binary::Min | Binary::Max | Binary::Xor => unreachable!("these are written as calls"),
    }
}

/// `n` as so many factors, largest first, with the first as small as it can be, then the second.
fn dims(n: f64, axes: usize) -> Vec<f64> {
    if axes == 1 {
        return vec![n];
    }
    let factors = (1..=n as u32).map(f64::from).filter(|factor| n % factor == 0.0);
    let mut shapes = factors.map(|first| [vec![first], dims(n / first, axes - 1)].concat());
    shapes.find(|shape| shape[0] >= shape[1]).unwrap()
}
