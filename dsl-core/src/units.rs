//! Dimensions, the units that carry them, and quantities as text.

use std::fmt;

use crate::expr::{Binary, Unary};
use crate::syntax::ast::ExprKind;

/// Exponents are stored in sixtieths, so that square, cube and a few higher roots stay exact.
const WHOLE: i16 = 60;

/// Powers of time, data, work and energy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension([i16; 4]);

impl Dimension {
    /// A plain number.
    pub const NONE: Self = Self([0; 4]);
    /// Seconds.
    pub const TIME: Self = Self([WHOLE, 0, 0, 0]);
    /// Bytes.
    pub const DATA: Self = Self([0, WHOLE, 0, 0]);
    /// Flop.
    pub const WORK: Self = Self([0, 0, WHOLE, 0]);
    /// Joules.
    pub const ENERGY: Self = Self([0, 0, 0, WHOLE]);
    /// Watts.
    pub const POWER: Self = Self([-WHOLE, 0, 0, WHOLE]);
    /// Hertz.
    pub const FREQUENCY: Self = Self([-WHOLE, 0, 0, 0]);
    /// Bytes a second.
    pub const BANDWIDTH: Self = Self([-WHOLE, WHOLE, 0, 0]);
    /// Flop a second.
    pub const FLOP_RATE: Self = Self([-WHOLE, 0, WHOLE, 0]);
    /// Seconds a byte.
    pub const TIME_PER_BYTE: Self = Self([WHOLE, -WHOLE, 0, 0]);
    /// Seconds a flop.
    pub const TIME_PER_FLOP: Self = Self([WHOLE, 0, -WHOLE, 0]);

    /// Each named dimension, with a unit to use in examples.
    const NAMED: [(Self, &str, &str); 11] = [
        (Self::NONE, "a plain number", ""),
        (Self::TIME, "a time", "s"),
        (Self::DATA, "a size", "B"),
        (Self::WORK, "work", "flop"),
        (Self::ENERGY, "an energy", "J"),
        (Self::POWER, "a power", "W"),
        (Self::FREQUENCY, "a frequency", "GHz"),
        (Self::BANDWIDTH, "a bandwidth", "GB/s"),
        (Self::FLOP_RATE, "a flop rate", "Gflop/s"),
        (Self::TIME_PER_BYTE, "a time per byte", "ns/B"),
        (Self::TIME_PER_FLOP, "a time per flop", "ns/flop"),
    ];

    /// The dimension of a product, unless its exponents are absurd.
    pub fn times(self, other: Self) -> Option<Self> {
        Self::from_exponents(|base| f64::from(self.0[base]) + f64::from(other.0[base]))
    }

    /// The dimension of a quotient.
    pub fn per(self, other: Self) -> Option<Self> {
        self.times(other.power(-1.0)?)
    }

    /// The dimension of a power or root.
    pub fn power(self, exponent: f64) -> Option<Self> {
        Self::from_exponents(|base| f64::from(self.0[base]) * exponent)
    }

    fn from_exponents(exponent: impl Fn(usize) -> f64) -> Option<Self> {
        let exponents = [0, 1, 2, 3].map(exponent);
        let fits = |value: &f64| (value - value.round()).abs() < 1e-9 && value.abs() < f64::from(i16::MAX);
        exponents.iter().all(fits).then(|| Self(exponents.map(|value| value.round() as i16)))
    }

    /// What to call it in a message, such as "a time".
    pub fn describe(self) -> String {
        let named = Self::NAMED.iter().find(|(dimension, ..)| *dimension == self);
        named.map_or_else(|| format!("a quantity in {self}"), |(_, name, _)| name.to_string())
    }

    /// A unit of this dimension that a literal can carry.
    pub fn example_unit(self) -> Option<&'static str> {
        Self::NAMED[1..].iter().find(|(dimension, ..)| *dimension == self).map(|(.., unit)| *unit)
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factors = |sign: i16| -> Vec<String> {
            let powers = ["s", "B", "flop", "J"].into_iter().zip(self.0.map(|exponent| exponent * sign));
            powers
                .filter(|&(_, exponent)| exponent > 0)
                .map(|(unit, exponent)| match exponent {
                    WHOLE => unit.to_string(),
                    _ => format!("{unit}^{}", significant(f64::from(exponent) / f64::from(WHOLE), 3)),
                })
                .collect()
        };
        let above = factors(1);
        f.write_str(&if above.is_empty() { "1".to_string() } else { above.join("*") })?;
        factors(-1).iter().try_for_each(|factor| write!(f, "/{factor}"))
    }
}

/// Units by dimension, each with its size in SI units.
const UNITS: [(Dimension, &[(&str, f64)]); 6] = {
    const KIB: f64 = 1024.0;
    const DAY: f64 = 86_400.0;
    [
        (
            Dimension::TIME,
            &[
                ("ns", 1e-9),
                ("us", 1e-6),
                ("ms", 1e-3),
                ("s", 1.0),
                ("min", 60.0),
                ("h", 3600.0),
                ("day", DAY),
                ("year", 365.0 * DAY),
                // The micro sign and the Greek letter look the same.
                ("\u{b5}s", 1e-6),
                ("\u{3bc}s", 1e-6),
            ],
        ),
        (
            Dimension::DATA,
            &[
                ("B", 1.0),
                ("kB", 1e3),
                ("MB", 1e6),
                ("GB", 1e9),
                ("TB", 1e12),
                ("PB", 1e15),
                ("KiB", KIB),
                ("MiB", KIB * KIB),
                ("GiB", KIB * KIB * KIB),
                ("TiB", KIB * KIB * KIB * KIB),
                ("PiB", KIB * KIB * KIB * KIB * KIB),
                ("bit", 0.125),
                ("kbit", 1e3 / 8.0),
                ("Mbit", 1e6 / 8.0),
                ("Gbit", 1e9 / 8.0),
                ("Tbit", 1e12 / 8.0),
            ],
        ),
        (
            Dimension::WORK,
            &[("flop", 1.0), ("kflop", 1e3), ("Mflop", 1e6), ("Gflop", 1e9), ("Tflop", 1e12), ("Pflop", 1e15)],
        ),
        (Dimension::POWER, &[("mW", 1e-3), ("W", 1.0), ("kW", 1e3), ("MW", 1e6)]),
        (Dimension::ENERGY, &[("J", 1.0), ("kJ", 1e3), ("MJ", 1e6), ("Wh", 3600.0), ("kWh", 3.6e6), ("MWh", 3.6e9)]),
        (Dimension::FREQUENCY, &[("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)]),
    ]
};

/// The units that a literal takes in after a slash. They cannot be names, or `10 GB/s` would be ambiguous.
pub(crate) const DIVISOR_UNITS: [&str; 3] = ["s", "B", "flop"];

fn all_units() -> impl Iterator<Item = (&'static str, f64, Dimension)> {
    UNITS.iter().flat_map(|&(dimension, units)| units.iter().map(move |&(name, scale)| (name, scale, dimension)))
}

/// `amount` of the unit `name`, in SI units.
pub(crate) fn quantity(amount: f64, name: &str) -> Option<(f64, Dimension)> {
    let (_, scale, dimension) = all_units().find(|(unit, ..)| *unit == name)?;
    // Dividing by the exact 1e9 rounds once; multiplying by the inexact 1e-9 rounds twice.
    Some((if scale < 1.0 { amount / (1.0 / scale).round() } else { amount * scale }, dimension))
}

/// The size in SI units of a unit as a heading or a cell may spell it, such as `GHz`, `ghz` or `seconds`.
pub(crate) fn loose_unit(word: &str, wanted: Dimension) -> Option<f64> {
    let exact = |unit: &str| {
        let is_unit = unit.starts_with(char::is_alphabetic);
        parse_any(&format!("1 {unit}")).filter(|(_, dimension)| is_unit && *dimension == wanted).map(|(scale, _)| scale)
    };
    // A spelling with a choice in it, such as `mw`, is no unit.
    let respelled = || respelling(word).filter(|spelling| spelling.matches('`').count() == 2);
    exact(word).or_else(|| exact(respelled()?.trim_matches('`')))
}

/// The value in SI units and the dimension of a number, such as `-3`, `2^10` or `1.5 ms`.
pub fn parse_any(text: &str) -> Option<(f64, Dimension)> {
    fn number(kind: &ExprKind) -> Option<(f64, Dimension)> {
        let plain = |kind| number(kind).filter(|(_, dimension)| *dimension == Dimension::NONE).map(|(value, _)| value);
        match kind {
            &ExprKind::Number(value, dimension) => Some((value, dimension)),
            ExprKind::Unary(Unary::Negate, size) => number(&size.kind).map(|(value, dimension)| (-value, dimension)),
            ExprKind::Chain(base, rest) if let [(Binary::Power, exponent)] = &rest[..] => {
                Some((Binary::Power.apply(plain(&base.kind)?, plain(&exponent.kind)?), Dimension::NONE))
            }
            _ => None,
        }
    }
    number(&crate::syntax::parse_expr(&crate::Source::new("", text), 0, None).ok()?.kind)
        .filter(|(value, _)| value.is_finite())
}

/// Reads one quantity as it is typed on a command line, such as `90s` or `1.5 day`, in SI units.
///
/// # Errors
/// What is wrong, and how to write it.
pub fn parse(text: &str, wanted: Dimension) -> Result<f64, String> {
    let example = wanted.example_unit().unwrap_or_default();
    let source = crate::Source::new("", text);
    match crate::syntax::parse_expr(&source, 0, None).map(|expr| expr.kind) {
        Ok(ExprKind::Number(value, dimension)) if dimension == wanted => Ok(value),
        Ok(ExprKind::Number(0.0, Dimension::NONE)) => Ok(0.0),
        Ok(ExprKind::Number(value, Dimension::NONE)) => {
            let others: &[&str] = match wanted {
                Dimension::TIME => &["min", "h"],
                Dimension::DATA => &["MB", "GB"],
                Dimension::BANDWIDTH => &["Gbit/s"],
                _ => &[],
            };
            let spellings: Vec<String> =
                [example].iter().chain(others).map(|unit| format!("`{value}{unit}`")).collect();
            Err(format!("it needs a unit: write {}", spellings.join(" or ")))
        }
        Ok(ExprKind::Number(_, dimension)) => Err(format!("it is {}, not {}", dimension.describe(), wanted.describe())),
        Err(error)
            if error.message.ends_with("not a unit")
                && error.help.as_ref().is_some_and(|help| help.starts_with("write")) =>
        {
            Err(format!("{}: {}", error.message, error.help.unwrap_or_default()))
        }
        _ => Err(format!(
            "expected {}: one number, not negative, and one unit, such as `1.5{example}`",
            wanted.describe()
        )),
    }
}

/// The accepted spellings of what `word` probably means.
pub(crate) fn accepted_spelling(word: &str) -> Option<String> {
    let mistyped = || crate::nearest(word, all_units().map(|(unit, ..)| unit)).filter(|_| word.len() > 2);
    respelling(word).or_else(|| mistyped().map(|unit| format!("`{unit}`")))
}

/// The same where `word` is a usual way to write a unit, and no slip.
fn respelling(word: &str) -> Option<String> {
    let lower = word.to_lowercase();
    let (prefix, rest) = match lower.split_at_checked(1) {
        Some(("k", rest)) => ("k".to_string(), rest),
        Some((letter @ ("m" | "g" | "t" | "p"), rest)) => (letter.to_uppercase(), rest),
        _ => (String::new(), &lower[..]),
    };
    let binary = if prefix.is_empty() { String::new() } else { format!(" or `{}iB`", prefix.to_uppercase()) };
    let bits_or_bytes = |per: &str| match prefix.as_str() {
        "P" => format!("`PB{per}`"),
        _ => format!("`{prefix}bit{per}` for bits, or `{prefix}B{per}` for bytes"),
    };
    let plain = |unit: &str| Some(format!("`{unit}`"));
    match (lower.as_str(), rest) {
        ("sec" | "secs" | "second" | "seconds", _) => plain("s"),
        ("msec" | "msecs" | "millisecond" | "milliseconds", _) => plain("ms"),
        ("usec" | "usecs" | "microsecond" | "microseconds", _) => plain("us"),
        ("nsec" | "nsecs" | "nanosecond" | "nanoseconds", _) => plain("ns"),
        ("m" | "mins" | "minute" | "minutes", _) => plain("min"),
        ("hr" | "hrs" | "hour" | "hours", _) => plain("h"),
        ("d" | "days", _) => plain("day"),
        ("yr" | "years", _) => plain("year"),
        ("watt" | "watts", _) => plain("W"),
        ("joule" | "joules", _) => plain("J"),
        ("mw", _) => Some("`mW` or `MW`".to_string()),
        (_, "b") if word.ends_with('b') => Some(bits_or_bytes("")),
        (_, "b" | "byte" | "bytes") => Some(format!("`{prefix}B`{binary}")),
        (_, "bps") => Some(bits_or_bytes("/s")),
        (_, "bits") => plain(&format!("{prefix}bit")),
        (_, "flops") => Some(format!("`{prefix}flop/s` for a rate, or `{prefix}flop` for work")),
        _ => all_units().find(|(unit, ..)| unit.to_lowercase() == lower).and_then(|(unit, ..)| plain(unit)),
    }
}

/// `value` to so many significant digits, with no trailing zeros. Whole digits are never dropped below 10^15.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return (value + 0.0).to_string();
    }
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match value.abs() {
        size if !(1e-4..1e15).contains(&size) => format!("{rounded:e}"),
        size if size >= 10f64.powi(digits as i32) => value.round().to_string(),
        _ => rounded.to_string(),
    }
}

/// As [`show`], and an expression of the language whatever the dimension.
pub fn literal(value: f64, dimension: Dimension, digits: usize) -> String {
    if Dimension::NAMED.iter().any(|(named, ..)| *named == dimension) {
        return show(value, dimension, digits);
    }
    let powers = ["s", "B", "flop", "J"].into_iter().zip(dimension.0).filter(|&(_, exponent)| exponent != 0);
    let factor = |(unit, exponent)| format!(" * (1 {unit})^({})", f64::from(exponent) / f64::from(WHOLE));
    significant(value, digits) + &powers.map(factor).collect::<String>()
}

/// A quantity in SI units, in the unit that reads best. For a named dimension, the text is a literal of the language.
pub fn show(value: f64, dimension: Dimension, digits: usize) -> String {
    let (ladder, per): (&[&str], &str) = match dimension {
        Dimension::TIME if value.abs() < 120.0 => (&["ns", "us", "ms", "s"], ""),
        Dimension::TIME if value.abs() < 7200.0 => (&["min"], ""),
        Dimension::TIME if value.abs() < 259_200.0 => (&["h"], ""),
        Dimension::TIME => (&["day", "year"], ""),
        Dimension::DATA => (&["B", "kB", "MB", "GB", "TB", "PB"], ""),
        Dimension::BANDWIDTH => (&["B", "kB", "MB", "GB", "TB", "PB"], "/s"),
        Dimension::WORK => (&["flop", "kflop", "Mflop", "Gflop", "Tflop", "Pflop"], ""),
        Dimension::FLOP_RATE => (&["flop", "kflop", "Mflop", "Gflop", "Tflop", "Pflop"], "/s"),
        Dimension::ENERGY => (&["J", "Wh", "kWh", "MWh"], ""),
        Dimension::POWER => (&["mW", "W", "kW", "MW"], ""),
        Dimension::FREQUENCY => (&["Hz", "kHz", "MHz", "GHz"], ""),
        Dimension::TIME_PER_BYTE => (&["ns", "us", "ms", "s"], "/B"),
        Dimension::TIME_PER_FLOP => (&["ns", "us", "ms", "s"], "/flop"),
        Dimension::NONE => return significant(value, digits),
        _ => return format!("{} {dimension}", significant(value, digits)),
    };
    let scale = |unit: &str| quantity(1.0, unit).map_or(1.0, |(scale, _)| scale);
    // Nudged by half the last digit, so that 999.9 ms reads as 1 s and not as 1000 ms.
    let size = if value == 0.0 { 1.0 } else { value.abs() * (1.0 + 0.5 * 0.1f64.powi(digits as i32)) };
    let unit = ladder.iter().rev().find(|unit| scale(unit) <= size).unwrap_or(&ladder[0]);
    format!("{} {unit}{per}", significant(value / scale(unit), digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_undo_powers() {
        let area = Dimension::TIME.times(Dimension::TIME).unwrap();
        assert_eq!(area.power(0.5), Some(Dimension::TIME));
        assert_eq!(Dimension::DATA.per(area).unwrap().to_string(), "B/s^2");
        assert_eq!(Dimension::TIME.power(0.123), None);
    }

    #[test]
    fn quantities_read_naturally() {
        for (value, dimension, text) in [
            (0.0, Dimension::TIME, "0 s"),
            (0.99996, Dimension::TIME, "1 s"),
            (0.0612, Dimension::TIME, "61.2 ms"),
            (1800.0, Dimension::TIME, "30 min"),
            (70_920.0, Dimension::ENERGY, "19.7 Wh"),
            (1234.4, Dimension::ENERGY, "1234 J"),
            (1.25e10, Dimension::BANDWIDTH, "12.5 GB/s"),
        ] {
            assert_eq!(show(value, dimension, 3), text);
        }
    }

    #[test]
    fn ambiguous_units_get_their_accepted_spelling() {
        for (word, accepted) in [("KB", "`kB`"), ("Gb", "`Gbit`"), ("Gbps", "`Gbit/s`"), ("GFLOPS", "`Gflop/s`")] {
            assert!(accepted_spelling(word).unwrap().contains(accepted), "{word}");
        }
    }
}
