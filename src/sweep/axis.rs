//! `--vary NAME=VALUES`, and the points that several of those make.

use serde_json::Value;
use superstep_core::units::{self, Dimension};

const MOST_POINTS: usize = 1_000_000;

/// A param or a machine's setting, and the expression of each value that it takes.
#[derive(Clone, Debug)]
pub struct Axis {
    pub name: String,
    pub values: Vec<String>,
}

/// Each name, with the expression of its value.
pub type Point = Vec<(String, String)>;

pub fn axis(text: &str) -> Result<Axis, String> {
    let expected = || "expected `NAME=VALUES`, such as `n=1000,2000`, `p=16..4096:x2` or `n=100..500:100`".to_string();
    let (name, list) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or_else(expected)?;
    let (mut depth, mut is_quoted, mut values) = (0, false, Vec::new());
    let is_separator = |character| {
        is_quoted ^= character == '"';
        depth +=
            if is_quoted { 0 } else { i32::from("([{".contains(character)) - i32::from(")]}".contains(character)) };
        character == ',' && depth == 0 && !is_quoted
    };
    for item in list.split(is_separator).map(str::trim) {
        match item.split_once("..").filter(|_| !item.contains('"')) {
            _ if item.is_empty() => return Err(expected()),
            Some((first, rest)) => values.extend(range(first, rest.trim_start_matches('='))?),
            None => values.push(item.to_string()),
        }
    }
    let mut seen = std::collections::HashSet::new();
    values.retain(|value| seen.insert(canonical(value)));
    Ok(Axis { name: name.trim().to_string(), values })
}

/// Both ends are in it.
fn range(first: &str, rest: &str) -> Result<Vec<String>, String> {
    let number = |text: &str| {
        units::parse_any(text).ok_or_else(|| format!("`{}` in a range must be one number, with any unit", text.trim()))
    };
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let ((first, own), (last, dimension), factor) =
        (number(first)?, number(last)?, step.trim().strip_prefix(['x', '*']));
    let (step, step_dimension) = number(factor.unwrap_or(step))?;
    if first != 0.0 && own != dimension || step_dimension != if factor.is_some() { Dimension::NONE } else { dimension }
    {
        return Err("a range's ends and its step need one dimension, as in `1us..9us:2us` or `1us..8us:x2`".to_string());
    }
    let steps = if factor.is_some() { (last / first).ln() / step.ln() } else { (last - first) / step };
    if !(0.0..MOST_POINTS as f64).contains(&steps) || factor.is_some() && step <= 0.0 {
        return Err(format!("this step does not lead from the first value to the last in under {MOST_POINTS} steps"));
    }
    let value = |at: i32| if factor.is_some() { first * step.powi(at) } else { first + step * f64::from(at) };
    Ok((0..=(steps + 1e-9) as i32).map(|at| units::show(value(at), dimension, 14)).collect())
}

/// The same text for each spelling of one value.
pub fn canonical(value: &str) -> String {
    match units::parse_any(value) {
        Some((number, dimension)) => units::show(number, dimension, 14),
        None if value.contains('"') => value.trim().to_string(),
        None => value.split_whitespace().collect(),
    }
}

/// A number in SI units, or else the expression.
pub fn json_value(text: &str) -> Value {
    match units::parse_any(text) {
        Some((number, _)) if number.fract() == 0.0 && number.abs() < 1e15 => Value::from(number as i64),
        Some((number, _)) => Value::from(number),
        None => text.parse::<bool>().map_or_else(|_| Value::from(text), Value::from),
    }
}

/// Every combination. The last axis changes fastest.
pub fn points(axes: &[&Axis]) -> Result<Vec<Point>, String> {
    if let Some(axis) =
        axes.iter().enumerate().find(|(at, axis)| axes[..*at].iter().any(|other| other.name == axis.name))
    {
        return Err(format!("`{}` is varied twice", axis.1.name));
    }
    if axes.iter().map(|axis| axis.values.len() as f64).product::<f64>() > MOST_POINTS as f64 {
        return Err(format!("there would be more than {MOST_POINTS} points"));
    }
    let extend = |points: Vec<Point>, axis: &&Axis| {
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
            assert_eq!(super::axis(text).unwrap().values.join("|"), expected);
        }
        for text in
            ["p", "p=", "p=1,,2", "p=4..1", "p=1..4:0", "p=0..4:x2", "p=1..4:x1", "t=1s..4s", "p=1..n", "p=1..1e18"]
        {
            assert!(super::axis(text).is_err(), "{text}");
        }
    }
}
