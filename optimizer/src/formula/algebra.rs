//! Sums of products, in a normal form: like terms are gathered, and like factors cancel.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

use superstep_core::expr::{Binary, EXACT, Unary, select};

/// A number that can be part of a key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real(pub f64);

impl Eq for Real {}

impl Ord for Real {
    fn cmp(&self, other: &Real) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Real) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What cannot be multiplied out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// `p`, or a param.
    Name(String),
    /// A sum under a power that is not a small whole number.
    Bracket(Sum),
    Unary(Unary, Sum),
    Binary(Binary, Sum, Sum),
    /// 1 where this holds, and otherwise 0.
    Holds(Sum),
    /// An element of `dims(n, d)`.
    Dims(Sum, u32, u32),
    /// One of the machine's settings.
    Setting(&'static str),
    /// The pass of the loop at this depth.
    Pass(u16),
    /// The rank in its group, which only a peer may use.
    Rank,
    /// One visit to the `checkpoint` of this number.
    Visit(usize),
}

/// Each atom, with its power.
pub type Product = BTreeMap<Atom, Real>;

/// Each product, with its coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum(pub BTreeMap<Product, Real>);

impl From<f64> for Sum {
    fn from(number: f64) -> Sum {
        Sum::term(number, Product::new())
    }
}

impl From<Atom> for Sum {
    fn from(atom: Atom) -> Sum {
        Sum::term(1.0, Product::from([(atom, Real(1.0))]))
    }
}

/// Adds to a coefficient or a power, and drops what comes to nothing but rounding.
fn accumulate<K: Ord>(all: &mut BTreeMap<K, Real>, key: K, amount: f64) {
    let total = all.remove(&key).map_or(0.0, |known| known.0) + amount;
    all.extend((total.abs() > 1e-14 * amount.abs() || total.is_nan()).then_some((key, Real(total))));
}

impl Add<&Sum> for Sum {
    type Output = Sum;

    fn add(mut self, other: &Sum) -> Sum {
        other.0.iter().for_each(|(product, coefficient)| accumulate(&mut self.0, product.clone(), coefficient.0));
        self
    }
}

impl Mul<&Sum> for Sum {
    type Output = Sum;

    fn mul(self, other: &Sum) -> Sum {
        let mut all = Sum::default();
        for ((ours, a), (theirs, b)) in self.0.iter().flat_map(|ours| other.0.iter().map(move |theirs| (ours, theirs)))
        {
            let mut product = ours.clone();
            theirs.iter().for_each(|(atom, power)| accumulate(&mut product, atom.clone(), power.0));
            product
                .iter_mut()
                .filter(|(atom, _)| matches!(atom, Atom::Holds(_)))
                .for_each(|(_, power)| power.0 = power.0.min(1.0));
            accumulate(&mut all.0, product, a.0 * b.0);
        }
        all
    }
}

impl Sub<&Sum> for Sum {
    type Output = Sum;

    fn sub(self, other: &Sum) -> Sum {
        self + &other.scaled(-1.0)
    }
}

impl Atom {
    fn parts(&self) -> Vec<&Sum> {
        match self {
            Atom::Bracket(part) | Atom::Unary(_, part) | Atom::Holds(part) | Atom::Dims(part, ..) => vec![part],
            Atom::Binary(_, left, right) => vec![left, right],
            _ => Vec::new(),
        }
    }

    pub fn has(&self, is_wanted: &dyn Fn(&Atom) -> bool) -> bool {
        is_wanted(self) || self.parts().iter().any(|part| part.has(is_wanted))
    }
}

impl Sum {
    pub fn term(coefficient: f64, product: Product) -> Sum {
        Sum((coefficient != 0.0).then_some((product, Real(coefficient))).into_iter().collect())
    }

    pub fn name(name: &str) -> Sum {
        Atom::Name(name.to_string()).into()
    }

    pub fn number(&self) -> Option<f64> {
        self.0.keys().all(Product::is_empty).then(|| self.0.values().next().map_or(0.0, |number| number.0))
    }

    /// The atom that it is, if it is just one.
    pub fn atom(&self) -> Option<&Atom> {
        self.0.keys().next()?.keys().next().filter(|&atom| *self == Sum::from(atom.clone()))
    }

    pub fn scaled(&self, factor: f64) -> Sum {
        Sum::from(factor) * self
    }

    pub fn plus(&self, number: f64) -> Sum {
        Sum::from(number) + self
    }

    pub fn over(self, divisor: &Sum) -> Sum {
        if self == *divisor { 1.0.into() } else { self * &divisor.power(-1.0) }
    }

    pub fn power(&self, exponent: f64) -> Sum {
        let is_whole = exponent.fract() == 0.0;
        match self.0.iter().next() {
            None => 0.0_f64.powf(exponent).into(),
            // A root of a square is not what was squared, if that was negative. Only params are taken not to be.
            Some((product, coefficient))
                if self.0.len() == 1
                    && (is_whole
                        || coefficient.0 > 0.0 && product.keys().all(|atom| matches!(atom, Atom::Name(_)))) =>
            {
                let powers = product
                    .iter()
                    .filter(|_| exponent != 0.0)
                    .map(|(atom, power)| (atom.clone(), Real(power.0 * exponent)));
                Sum::term(libm::pow(coefficient.0, exponent), powers.collect())
            }
            _ if is_whole && (0.0..=4.0).contains(&exponent) && self.0.len() <= 4 => {
                (0..exponent as u32).fold(1.0.into(), |all: Sum, _| all * self)
            }
            _ => Sum::term(1.0, Product::from([(Atom::Bracket(self.clone()), Real(exponent))])),
        }
    }

    /// As [`Sum::power`], but never multiplied out, where each factor's own power might overflow.
    pub fn raised_whole(self, exponent: f64) -> Sum {
        if self.number().is_some() {
            self.power(exponent)
        } else {
            Atom::Binary(Binary::Power, self, exponent.into()).into()
        }
    }

    pub fn has(&self, is_wanted: &dyn Fn(&Atom) -> bool) -> bool {
        self.0.keys().flat_map(Product::keys).any(|atom| atom.has(is_wanted))
    }

    pub fn has_atom(&self, wanted: &Atom) -> bool {
        self.has(&|atom| atom == wanted)
    }

    /// Its atoms, at every depth.
    pub fn size(&self) -> usize {
        self.0
            .keys()
            .flat_map(Product::keys)
            .map(|atom| 1 + atom.parts().iter().map(|part| part.size()).sum::<usize>())
            .sum()
    }

    /// `a` and `b` of `a * atom + b`, if it is of that form.
    pub fn linear_in(&self, atom: &Atom) -> Option<(Sum, Sum)> {
        let (mut slope, mut rest) = (Sum::default(), Sum::default());
        for (product, coefficient) in &self.0 {
            let mut others = product.clone();
            match others.remove(atom) {
                None => rest = rest + &Sum::term(coefficient.0, others),
                Some(Real(1.0)) => slope = slope + &Sum::term(coefficient.0, others),
                Some(_) => return None,
            }
        }
        (!slope.has_atom(atom) && !rest.has_atom(atom)).then_some((slope, rest))
    }

    /// Whether it is a whole number whatever the params are.
    fn is_whole(&self) -> bool {
        let is_whole = |atom: &Atom| match atom {
            Atom::Name(name) => name == "p",
            Atom::Unary(op, _) => matches!(op, Unary::Floor | Unary::Ceil | Unary::Round),
            other => matches!(other, Atom::Pass(_) | Atom::Dims(..) | Atom::Holds(_) | Atom::Rank),
        };
        let is_power = |(atom, power): (&Atom, &Real)| is_whole(atom) && power.0 > 0.0 && power.0.fract() == 0.0;
        self.0.iter().all(|(product, coefficient)| coefficient.0.fract() == 0.0 && product.iter().all(is_power))
    }

    /// The algebra rounds its coefficients, so this and [`Sum::binary`] allow for rounding.
    pub fn unary(self, op: Unary) -> Sum {
        self.unary_with(true, op)
    }

    pub fn unary_with(self, is_tolerant: bool, op: Unary) -> Sum {
        match (op, self.number()) {
            (_, Some(number)) => op.apply_with(is_tolerant, number).into(),
            (Unary::Negate, _) => self.scaled(-1.0),
            (Unary::Sqrt, _) => self.power(0.5),
            (Unary::Whole, _) => self,
            (Unary::Floor | Unary::Ceil | Unary::Round, _) if self.is_whole() => self,
            _ => Atom::Unary(op, self).into(),
        }
    }

    pub fn binary(self, op: Binary, right: &Sum) -> Sum {
        self.binary_with(true, op, right)
    }

    pub fn binary_with(self, is_tolerant: bool, op: Binary, right: &Sum) -> Sum {
        match (op, self.number(), right.number()) {
            (_, Some(a), Some(b)) => op.apply_with(is_tolerant, a, b).into(),
            (Binary::Add, ..) => self + right,
            (Binary::Subtract, ..) => self - right,
            (Binary::Multiply, ..) => self * right,
            (Binary::Divide, ..) => self.over(right),
            (Binary::Power, _, Some(exponent)) => self.power(exponent),
            (Binary::Min | Binary::Max, ..) if self == *right => self,
            (Binary::And, Some(0.0), _) | (Binary::Or, Some(1.0), _) => self,
            (Binary::And | Binary::Or, Some(_), _) => right.clone(),
            _ => Atom::Binary(op, self, right.clone()).into(),
        }
    }

    /// A truth value, as 1 or 0.
    fn indicator(self) -> Sum {
        match self.atom() {
            _ if self.number().is_some() => self,
            Some(Atom::Unary(Unary::Not, opposite)) => Sum::from(1.0) - &opposite.clone().indicator(),
            Some(Atom::Binary(Binary::NotEqual, a, b)) => {
                Sum::from(1.0) - &a.clone().binary(Binary::Equal, b).indicator()
            }
            _ => Atom::Holds(self).into(),
        }
    }

    /// The same, with each atom for which `value` gives one replaced by it.
    pub fn with(&self, value: &dyn Fn(&Atom) -> Option<Sum>) -> Sum {
        let of_atom = |atom: &Atom| {
            value(atom).unwrap_or_else(|| match atom {
                Atom::Bracket(part) => part.with(value),
                Atom::Unary(op, part) => {
                    let (part, is_exact) = part.with_exactness(value);
                    part.unary_with(!is_exact, *op)
                }
                Atom::Binary(Binary::Power, base, exponent) if let Some(exponent) = exponent.number() => {
                    base.with(value).raised_whole(exponent)
                }
                Atom::Binary(op, left, right) => left.with(value).binary(*op, &right.with(value)),
                Atom::Holds(part) => part.with(value).indicator(),
                Atom::Dims(ranks, axes, axis) => ranks.with(value).dims(*axes, *axis),
                other => other.clone().into(),
            })
        };
        let of_term = |(product, coefficient): (&Product, &Real)| {
            product.iter().fold(coefficient.0.into(), |all: Sum, (atom, power)| all * &of_atom(atom).power(power.0))
        };
        self.0.iter().map(of_term).fold(Sum::default(), |all, term| all + &term)
    }

    /// As [`Sum::with`], and whether that is a quotient or logarithm of whole numbers, which needs no tolerance.
    fn with_exactness(&self, value: &dyn Fn(&Atom) -> Option<Sum>) -> (Sum, bool) {
        let is_whole = |sum: &Sum| sum.number().is_some_and(|number| number.fract() == 0.0 && number.abs() <= EXACT);
        match self.atom() {
            Some(Atom::Binary(Binary::Divide, above, below)) => {
                let (above, below) = (above.with(value), below.with(value));
                let is_exact = is_whole(&above) && is_whole(&below);
                (above.binary(Binary::Divide, &below), is_exact)
            }
            Some(Atom::Unary(Unary::Log2, part)) => {
                let part = part.with(value);
                let is_exact = is_whole(&part);
                (part.unary(Unary::Log2), is_exact)
            }
            _ => (self.with(value), false),
        }
    }

    pub fn dims(self, axes: u32, axis: u32) -> Sum {
        match self.number() {
            Some(ranks) if (1.0..=f64::from(u32::MAX)).contains(&ranks) => {
                (superstep_analyzer::eval::dims(ranks.round() as u64, axes, &mut 0)[axis as usize] as f64).into()
            }
            Some(_) => f64::NAN.into(),
            None => Atom::Dims(self, axes, axis).into(),
        }
    }

    pub fn choice(test: Sum, then: &Sum, otherwise: &Sum) -> Sum {
        match (test.number(), then.number().zip(otherwise.number())) {
            (Some(holds), Some((then, otherwise))) => select(holds, then, otherwise).into(),
            _ => test.indicator() * &(then.clone() - otherwise) + otherwise,
        }
    }
}
