//! One quantity, read with the grammar of the language.

use crate::expr::{Binary, Unary};
use crate::syntax::{self, ast::ExprKind};
use crate::units::{Dimension, accepted_spelling, respelling};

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
    number(&syntax::parse_expr(&crate::Source::new("", text), 0, None).ok()?.kind)
        .filter(|(value, _)| value.is_finite())
}

/// `[days-]hours:minutes:seconds` as a batch system prints it, or `1m30.5s` as a shell does.
pub fn clock_time(text: &str) -> Option<f64> {
    let (days, rest) = text.split_once('-').unwrap_or(("0", text));
    let parts: Vec<&str> = match text.strip_suffix('s').and_then(|rest| rest.split_once('m')) {
        Some((minutes, seconds)) => vec!["0", "0", minutes, seconds],
        None => std::iter::once(days).chain(rest.split(':')).collect(),
    };
    let part =
        |(part, scale): (&&str, f64)| Some(scale * part.parse::<f64>().ok().filter(|part| (0.0..1e9).contains(part))?);
    (parts.len() == 4).then(|| parts.iter().zip([86_400.0, 3600.0, 60.0, 1.0]).map(part).sum())?
}

/// Reads one quantity as it is typed on a command line, such as `90s`, `1.5 day` or `2:30:00`, in SI units.
///
/// # Errors
/// What is wrong, and how to write it.
pub fn parse(text: &str, wanted: Dimension) -> Result<f64, String> {
    if let Some(seconds) = clock_time(text).filter(|_| wanted == Dimension::TIME) {
        return Ok(seconds);
    }
    let example = wanted.example_unit().unwrap_or_default();
    let source = crate::Source::new("", text);
    match syntax::parse_expr(&source, 0, None).map(|expr| expr.kind) {
        Ok(ExprKind::Number(value, dimension)) if dimension == wanted => Ok(value),
        Ok(ExprKind::Number(0.0, Dimension::NONE)) => Ok(0.0),
        Ok(ExprKind::Number(value, Dimension::NONE)) => {
            let others: &[&str] = match wanted {
                Dimension::TIME => &["min", "h"],
                Dimension::DATA => &["MB", "GB"],
                Dimension::BANDWIDTH => &["Gbit/s"],
                Dimension::FREQUENCY => &["MHz"],
                _ => &[],
            };
            let spellings: Vec<String> =
                [example].iter().chain(others).map(|unit| format!("`{value}{unit}`")).collect();
            Err(format!("it needs a unit: write {}", spellings.join(" or ")))
        }
        Ok(ExprKind::Number(_, dimension)) => Err(format!("it is {}, not {}", dimension.describe(), wanted.describe())),
        Err(_)
            if let Some(unit) = syntax::unknown_unit(&source)
                && let Some(spelling) = accepted_spelling(&unit) =>
        {
            Err(format!("`{unit}` is not a unit: write {spelling}"))
        }
        _ => Err(format!(
            "expected {}: one number, not negative, and one unit, such as `1.5{example}`",
            wanted.describe()
        )),
    }
}

/// How the language spells a unit that a heading or a cell may give as `GHz`, `ghz` or `seconds`.
pub(crate) fn unit_spelling(word: &str) -> Option<String> {
    if word.starts_with(char::is_alphabetic) && parse_any(&format!("1 {word}")).is_some() {
        return Some(word.to_string());
    }
    // A spelling with a choice in it, such as `mw`, is no unit.
    let spelling = respelling(word).filter(|spelling| spelling.matches('`').count() == 2)?;
    Some(spelling.trim_matches('`').to_string())
}

/// The size in SI units of such a unit.
pub fn loose_unit(word: &str, wanted: Dimension) -> Option<f64> {
    let (scale, dimension) = parse_any(&format!("1 {}", unit_spelling(word)?))?;
    (dimension == wanted).then_some(scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_unit_gets_its_spelling_and_any_other_word_an_example() {
        assert_eq!(parse("3 hours", Dimension::TIME).unwrap_err(), "`hours` is not a unit: write `h`");
        assert!(parse("3 fortnights", Dimension::TIME).unwrap_err().starts_with("expected a time"));
    }
}
