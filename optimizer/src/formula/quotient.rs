//! What is rounded is written as one quotient, since `n / 3 - 2 / 3` can fall just short of a whole number.

use superstep_core::expr::{Binary, Unary};

use super::algebra::{Atom, Product, Real, Sum};

fn is_nearly_whole(number: f64) -> bool {
    (number - number.round()).abs() <= 1e-14 * number.abs()
}

/// A whole number that makes `number` whole, or else 1.
fn denominator(number: f64) -> f64 {
    let candidates = (1..=1000).map(f64::from).chain([number.abs().recip().round()]);
    candidates.into_iter().find(|&below| below >= 1.0 && is_nearly_whole(number * below)).unwrap_or(1.0)
}

fn as_quotient(sum: Sum) -> Sum {
    let (mut factor, mut divisors) = (1.0, Product::new());
    for (product, coefficient) in &sum.0 {
        factor *= denominator(coefficient.0 * factor);
        for (atom, power) in product.iter().filter(|(_, power)| power.0 < 0.0) {
            let known = divisors.entry(atom.clone()).or_insert(Real(0.0));
            known.0 = known.0.max(-power.0);
        }
    }
    let below = Sum::term(factor, divisors);
    let mut above = sum * &below;
    above.0.values_mut().filter(|number| is_nearly_whole(number.0)).for_each(|number| number.0 = number.0.round());
    if below.number() == Some(1.0) { above } else { Atom::Binary(Binary::Divide, above, below).into() }
}

/// The last step of a derivation: the algebra cannot see into these quotients.
pub fn exact(sum: &Sum) -> Sum {
    sum.with(&|atom| match atom {
        Atom::Unary(op @ (Unary::Floor | Unary::Ceil | Unary::Round), inside) => {
            Some(as_quotient(exact(inside)).unary(*op))
        }
        _ => None,
    })
}
