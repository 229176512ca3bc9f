//! The values that a name is varied over, and the points that several such axes make.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;

use serde_json::Value;
use superstep_core::quantity;
use superstep_core::units::{self, Dimension};
use superstep_core::{Code, Diagnostic};

use crate::Error;

const MOST_POINTS: usize = 1_000_000;

/// A param or a machine's setting, and the values that it takes.
///
/// It is also parsed from `NAME=VALUES`, where the values are a list of expressions and ranges. A range has both its
/// ends, and a step or a factor.
///
/// ```
/// use superstep::sweep::Axis;
///
/// assert_eq!("p=16..64:x2".parse::<Axis>()?, Axis::new("p", [16, 32, 64]));
/// assert_eq!("n=100..300:100, 2^10".parse::<Axis>()?.values(), ["100", "200", "300", "2^10"]);
/// # Ok::<(), superstep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    name: String,
    values: Vec<String>,
}

/// Each name, with the expression of its value.
pub type Point = Vec<(String, String)>;

impl Axis {
    /// One over these values, each as [`Model::set`](crate::Model::set) takes it. A value that repeats is left out.
    pub fn new(name: &str, values: impl IntoIterator<Item = impl Display>) -> Axis {
        let mut seen = HashSet::new();
        let values = values.into_iter().map(|value| format!("{value:#}")).filter(|value| seen.insert(canonical(value)));
        Axis { name: name.trim().to_string(), values: values.collect() }
    }

    /// The name that is varied.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The expression of each value.
    pub fn values(&self) -> &[String] {
        &self.values
    }
}

impl FromStr for Axis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Axis, Error> {
        let expected = || refusal("expected `NAME=VALUES`, such as `n=1000,2000`, `p=16..4096:x2` or `n=100..500:100`");
        let (name, list) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or_else(expected)?;
        let mut values = Vec::new();
        for item in items(list) {
            match item.split_once("..").filter(|_| !item.contains('"')) {
                _ if item.is_empty() => return Err(expected()),
                Some((first, rest)) => values.extend(range(first, rest.trim_start_matches('='))?),
                None => values.push(item.to_string()),
            }
        }
        Ok(Axis::new(name, values))
    }
}

fn refusal(message: impl Into<String>) -> Error {
    Error::unplaced(Diagnostic::error(Code::Value, message))
}

/// Splits a list at the commas that are outside brackets and quotes.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let mut is_quoted = false;
    let is_separator = move |character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !is_quoted
    };
    list.split(is_separator).map(str::trim)
}

/// Both ends are in it.
fn range(first: &str, rest: &str) -> Result<Vec<String>, Error> {
    let number = |text: &str| {
        let expected = || refusal(format!("`{}` in a range must be one number, with any unit", text.trim()));
        quantity::parse_any(text).ok_or_else(expected)
    };
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let factor = step.trim().strip_prefix(['x', '*']);
    let (first, first_dimension) = number(first)?;
    let (last, dimension) = number(last)?;
    let (step, step_dimension) = number(factor.unwrap_or(step))?;
    let step_fits = step_dimension == if factor.is_some() { Dimension::NONE } else { dimension };
    if first != 0.0 && first_dimension != dimension || !step_fits {
        return Err(refusal("a range's ends and its step need one dimension, as in `1us..9us:2us` or `1us..8us:x2`"));
    }
    let steps = if factor.is_some() { (last / first).ln() / step.ln() } else { (last - first) / step };
    if !(0.0..MOST_POINTS as f64).contains(&steps) || factor.is_some() && step <= 0.0 {
        let message = format!("this step does not lead from the first value to the last in under {MOST_POINTS} steps");
        return Err(refusal(message));
    }
    let value = |at: i32| if factor.is_some() { first * step.powi(at) } else { first + step * f64::from(at) };
    Ok((0..=(steps + 1e-9) as i32).map(|at| units::show(value(at), dimension, 14)).collect())
}

/// The same text for each spelling of one value.
pub fn canonical(value: &str) -> String {
    match quantity::parse_any(value) {
        Some((number, dimension)) => units::show(number, dimension, 14),
        None if value.contains('"') => value.trim().to_string(),
        None => value.split_whitespace().collect(),
    }
}

/// A number in SI units, or else the expression.
pub fn json_value(text: &str) -> Value {
    match quantity::parse_any(text) {
        Some((number, _)) if number.fract() == 0.0 && number.abs() < 1e15 => Value::from(number as i64),
        Some((number, _)) => Value::from(number),
        None => text.parse::<bool>().map_or_else(|_| Value::from(text), Value::from),
    }
}

/// Refuses axes that make no points, or too many.
pub fn validate(axes: &[Axis]) -> Result<(), Error> {
    let mut names = HashSet::new();
    for Axis { name, values } in axes {
        if !names.insert(name) {
            return Err(refusal(format!("`{name}` is varied twice")));
        }
        if values.is_empty() {
            return Err(refusal(format!("`{name}` is varied over no values")));
        }
    }
    if axes.iter().map(|axis| axis.values.len() as f64).product::<f64>() > MOST_POINTS as f64 {
        return Err(refusal(format!("there would be more than {MOST_POINTS} points")));
    }
    Ok(())
}

/// Every combination. The last axis changes fastest.
pub fn points(axes: &[Axis]) -> Result<Vec<Point>, Error> {
    validate(axes)?;
    let extend = |points: Vec<Point>, axis: &Axis| {
        let with = |point: &Point, value: &String| [&point[..], &[(axis.name.clone(), value.clone())]].concat();
        points.iter().flat_map(|point| axis.values.iter().map(|value| with(point, value))).collect()
    };
    Ok(axes.iter().fold(vec![Vec::new()], extend))
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_and_ranges_include_both_ends() {
        for (text, expected) in [
            ("p=16..100:x2", "16|32|64"),
            ("p=1..3, 2^3, 8", "1|2|3|2^3"),
            ("x=0..0.3:0.1", "0|0.1|0.2|0.3"),
            ("t=0..2ms:1ms", "0 s|1 ms|2 ms"),
            ("n=9..=1:-4", "9|5|1"),
            ("a=[1, 2],max(1, 3),\"../a,b\"", "[1, 2]|max(1, 3)|\"../a,b\""),
        ] {
            assert_eq!(text.parse::<super::Axis>().unwrap().values.join("|"), expected);
        }
        for text in
            ["p", "p=", "p=1,,2", "p=4..1", "p=1..4:0", "p=0..4:x2", "p=1..4:x1", "t=1s..4s", "p=1..n", "p=1..1e18"]
        {
            assert!(text.parse::<super::Axis>().is_err(), "{text}");
        }
    }
}
