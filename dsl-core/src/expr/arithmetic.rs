//! What each operation on numbers gives. All of them pass NaN on, and give the same bits on every platform.

use std::cmp::Ordering;

/// 2^53: up to here, every whole number is an `f64`.
pub const EXACT: f64 = 9_007_199_254_740_992.0;

/// An operation on one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is the language's operator or function of that name")]
pub enum Unary {
    Negate,
    Not,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Cbrt,
    Exp,
    Ln,
    Log2,
    /// See [`whole`].
    Whole,
}

/// An operation on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each is the language's operator or function of that name")]
pub enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
    Xor,
}

impl Unary {
    /// The result.
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Unary::Negate => -x,
            Unary::Not => 1.0 - x,
            Unary::Abs => x.abs(),
            Unary::Floor => x.floor(),
            Unary::Ceil => x.ceil(),
            Unary::Round => x.round(),
            Unary::Sqrt => whole_only_if_exact(x.sqrt(), x, |root| root * root),
            Unary::Cbrt => whole_only_if_exact(libm::cbrt(x), x, |root| root * root * root),
            Unary::Exp => libm::exp(x),
            Unary::Ln => libm::log(x),
            Unary::Log2 => whole_only_if_exact(libm::log2(x), x, |power| libm::scalbn(1.0, power as i32)),
            Unary::Whole => whole(x).map_or(f64::NAN, |whole| whole as f64),
        }
    }
}

impl Binary {
    /// The result.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        let unless_fault = |value: f64| if a.is_nan() | b.is_nan() { f64::NAN } else { value };
        let truth = |holds: bool| unless_fault(if holds { 1.0 } else { 0.0 });
        match self {
            Binary::Or => select(a, 1.0, b),
            Binary::And => select(a, b, 0.0),
            Binary::Equal => truth(a == b),
            Binary::NotEqual => truth(a != b),
            Binary::Less => truth(a < b),
            Binary::LessOrEqual => truth(a <= b),
            Binary::Greater => truth(a > b),
            Binary::GreaterOrEqual => truth(a >= b),
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            Binary::Divide => a / b,
            Binary::Remainder => remainder(a, b),
            Binary::Power if b == 2.0 => a * a,
            Binary::Power => unless_fault(libm::pow(a, b)),
            Binary::Min => unless_fault(if a < b { a } else { b }),
            Binary::Max => unless_fault(if a > b { a } else { b }),
            Binary::Xor => match (whole(a), whole(b)) {
                (Some(a @ 0..), Some(b @ 0..)) => (a ^ b) as f64,
                _ => f64::NAN,
            },
        }
    }

    /// Whether it orders or equates its arguments.
    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}

/// `then` or `otherwise`; a fault in the side not taken is dropped.
#[inline(always)]
pub fn select(condition: f64, then: f64, otherwise: f64) -> f64 {
    let taken = if condition == 0.0 { otherwise } else { then };
    if condition.is_nan() { f64::NAN } else { taken }
}

/// The whole number that `x` is to within 1e-9 of its size, if there is one and it is at most [`EXACT`].
#[inline]
pub fn whole(x: f64) -> Option<i64> {
    let truncated = x as i64;
    let nearest = if truncated as f64 == x { truncated } else { x.round() as i64 };
    (x.abs() <= EXACT && (x - nearest as f64).abs() <= 1e-9 * x.abs().max(1.0)).then_some(nearest)
}

/// `log2(2^52 - 1)` rounds to 52, and its `floor` is 51. So a result that is whole by rounding alone moves one bit back.
#[inline(always)]
fn whole_only_if_exact(result: f64, x: f64, inverse: impl Fn(f64) -> f64) -> f64 {
    // Below this, the results of neighbouring whole numbers are many bits apart.
    const LARGE: f64 = (1u64 << 40) as f64;
    if !(LARGE..=EXACT).contains(&x) || result.fract() != 0.0 {
        return result;
    }
    match inverse(result).total_cmp(&x) {
        Ordering::Less => result.next_up(),
        Ordering::Equal => result,
        Ordering::Greater => result.next_down(),
    }
}

#[inline]
fn remainder(a: f64, b: f64) -> f64 {
    // Integer division is several times faster than `fmod`, and gives the same for whole numbers.
    let (whole_a, whole_b) = (a as i64, b as i64);
    if whole_a as f64 == a && whole_b as f64 == b && whole_b > 0 && a.abs().max(b) <= EXACT {
        whole_a.rem_euclid(whole_b) as f64
    } else {
        a.rem_euclid(b) + 0.0
    }
}

/// Hashes `value` into `state`, with the finaliser of SplitMix64 (Steele, Lea and Flood 2014).
#[inline]
pub fn mix(state: u64, value: u64) -> u64 {
    let mut bits = state.wrapping_add(value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remainders_are_never_negative() {
        for (a, b, expected) in [(-1.0, 8.0, 7.0), (-1.0, -8.0, 7.0), (-0.5, 2.0, 1.5), (7.0, 7.0, 0.0)] {
            assert_eq!(Binary::Remainder.apply(a, b), expected);
        }
        assert!(Binary::Remainder.apply(1.0, 0.0).is_nan());
    }

    #[test]
    fn faults_spread_except_from_the_side_not_taken() {
        for op in [Binary::Less, Binary::NotEqual, Binary::Min, Binary::Max, Binary::Power, Binary::Or, Binary::Xor] {
            assert!(op.apply(f64::NAN, 0.0).is_nan(), "{op:?}");
        }
        assert_eq!(Binary::And.apply(0.0, f64::NAN), 0.0);
        assert_eq!(Binary::Or.apply(1.0, f64::NAN), 1.0);
    }

    #[test]
    fn wholeness_allows_rounding_error_only() {
        assert_eq!(whole(0.1 * 3.0 * 10.0), Some(3));
        assert_eq!([whole(0.5), whole(f64::NAN), whole(f64::INFINITY), whole(1e16)], [None; 4]);
    }

    #[test]
    fn mixing_is_splitmix64() {
        // The first two outputs of the reference generator from the seed 0.
        assert_eq!([mix(0, 0), mix(0, 1)], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
