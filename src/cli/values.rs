//! The values that flags take.

use superstep_core::limits;
use superstep_core::units::{self, Dimension};

pub(super) use crate::quantity::percentage;

/// A whole number from 1, also as `1e6` or `1_000`.
pub fn count(text: &str) -> Result<u64, String> {
    let number = text.replace('_', "").parse::<f64>().ok().filter(|number| *number >= 1.0 && number.fract() == 0.0);
    number.map(|number| number as u64).ok_or_else(|| "expected a whole number from 1, such as 1000 or 1e12".to_string())
}

/// A count of ranks or nodes.
pub fn ranks(text: &str) -> Result<u32, String> {
    let fits = u32::try_from(count(text)?).ok().filter(|&ranks| ranks <= limits::RANKS);
    fits.ok_or_else(|| format!("the most is {}", limits::RANKS))
}

pub fn positive(text: &str, dimension: Dimension) -> Result<f64, String> {
    Some(units::parse(text, dimension)?).filter(|&value| value > 0.0).ok_or_else(|| "it must be above zero".to_string())
}

pub fn positive_power(text: &str) -> Result<f64, String> {
    positive(text, Dimension::POWER)
}

pub fn positive_rate(text: &str) -> Result<f64, String> {
    positive(text, Dimension::BANDWIDTH)
}

pub fn size(text: &str) -> Result<u64, String> {
    units::parse(text, Dimension::DATA).map(|bytes| bytes as u64)
}
