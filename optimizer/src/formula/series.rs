//! Sums over the passes of a loop, in closed form.

use superstep_core::expr::{Binary, Unary};

use super::algebra::{Atom, Product, Real, Sum};

/// The sum of `cost` as `pass` goes from 0 to `count - 1`, unless it has no form that we know.
pub fn sum_over(pass: &Atom, count: &Sum, cost: &Sum) -> Option<Sum> {
    let of_term = |(product, coefficient): (&Product, &Real)| {
        let (moving, fixed): (Product, Product) =
            product.clone().into_iter().partition(|(atom, _)| atom.has(&|atom| atom == pass));
        Some(Sum::term(coefficient.0, fixed) * &of_factors(pass, count, &Vec::from_iter(moving))?)
    };
    cost.0.iter().map(of_term).try_fold(Sum::default(), |all, term| Some(all + &term?))
}

fn of_factors(pass: &Atom, count: &Sum, factors: &[(Atom, Real)]) -> Option<Sum> {
    match factors {
        [] => Some(count.clone()),
        [(atom, power)] if atom == pass => powers(count, power.0),
        [(Atom::Holds(test), _)] => passes_where(pass, count, test),
        _ => {
            // A product of powers such as `2^i` is a geometric series.
            let (mut ratio, mut first) = (1.0, Sum::from(1.0));
            for (atom, power) in factors {
                let Atom::Binary(Binary::Power, base, exponent) = atom else { return None };
                let (slope, start) = exponent.linear_in(pass)?;
                ratio *= libm::pow(base.number().filter(|&base| base > 0.0)?, slope.number()? * power.0);
                first = first * &base.clone().binary(Binary::Power, &start).power(power.0);
            }
            let whole = || raised(ratio, count).plus(-1.0).scaled(1.0 / (ratio - 1.0));
            Some(first * &if ratio == 1.0 { count.clone() } else { whole() })
        }
    }
}

/// `ratio^count`, where `2^log2(p)` is `p`.
fn raised(ratio: f64, count: &Sum) -> Sum {
    match count.atom() {
        Some(Atom::Unary(Unary::Log2, argument)) => argument.power(libm::log2(ratio)),
        _ => Sum::from(ratio).binary(Binary::Power, count),
    }
}

/// Faulhaber's formulas.
fn powers(count: &Sum, power: f64) -> Option<Sum> {
    let coefficients: &[f64] = match power {
        1.0 => &[-1.0 / 2.0, 1.0 / 2.0],
        2.0 => &[1.0 / 6.0, -1.0 / 2.0, 1.0 / 3.0],
        3.0 => &[0.0, 1.0 / 4.0, -1.0 / 2.0, 1.0 / 4.0],
        _ => return None,
    };
    Some(coefficients.iter().rev().fold(Sum::default(), |all, &coefficient| all.plus(coefficient) * count))
}

/// In how many passes `(i + a) % k == b` holds, or a comparison of `i + a`.
fn passes_where(pass: &Atom, count: &Sum, test: &Sum) -> Option<Sum> {
    let Atom::Binary(op, left, right) = test.atom()? else { return None };
    if let (Binary::Equal, Some(Atom::Binary(Binary::Remainder, dividend, modulus))) = (op, left.atom()) {
        let (slope, start) = dividend.linear_in(pass).filter(|_| !modulus.has_atom(pass) && !right.has_atom(pass))?;
        let is_reached = right.number() == Some(0.0)
            || right.number().zip(modulus.number()).is_some_and(|(b, k)| (0.0..k).contains(&b));
        let offset = Some(right.clone() - &start)
            .filter(|_| slope.number() == Some(1.0) && (is_reached || *right == modulus.plus(-1.0)))?;
        return Some(match offset.number() {
            Some(0.0) => count.clone().over(modulus).unary(Unary::Ceil),
            _ if offset.number() == Some(-1.0) || offset == modulus.plus(-1.0) => {
                count.clone().over(modulus).unary(Unary::Floor)
            }
            _ => (count.clone() - &offset.binary(Binary::Remainder, modulus)).over(modulus).unary(Unary::Ceil),
        });
    }
    let (slope, start) = (left.clone() - right).linear_in(pass)?;
    let slope = slope.number().filter(|&slope| slope != 0.0)?;
    // The passes before the two sides meet, and those up to and with any in which they do.
    let meeting = start.scaled(-1.0 / slope);
    let within = |passes: Sum| passes.binary(Binary::Max, &0.0.into()).binary(Binary::Min, count);
    let (before, through) = (within(meeting.clone().unary(Unary::Ceil)), within(meeting.unary(Unary::Floor).plus(1.0)));
    Some(match (op, slope > 0.0) {
        (Binary::Less, true) | (Binary::Greater, false) => before,
        (Binary::LessOrEqual, true) | (Binary::GreaterOrEqual, false) => through,
        (Binary::Greater | Binary::Less, _) => count.clone() - &through,
        (Binary::GreaterOrEqual | Binary::LessOrEqual, _) => count.clone() - &before,
        (Binary::Equal, _) => through - &before,
        _ => return None,
    })
}
