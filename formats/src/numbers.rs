//! Numbers, as both files and flags give them.

/// A whole number from 1, also as `1e6` or `1_000`.
///
/// # Errors
/// What was expected.
pub fn count(text: &str) -> Result<u64, String> {
    let number = text.replace('_', "").parse::<f64>().ok().filter(|number| *number >= 1.0 && number.fract() == 0.0);
    number.map(|number| number as u64).ok_or_else(|| "expected a whole number from 1, such as 1000 or 1e12".to_string())
}
