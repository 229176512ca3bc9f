//! The values that a task's numeric options may take.

use superstep_core::{Code, Diagnostic, limits};

use crate::Error;

/// None holds NaN or infinity.
#[derive(Clone, Copy)]
pub(crate) enum Range {
    NotNegative,
    Positive,
    AtLeast(f64),
    Between(f64, f64),
}

impl Range {
    /// For a count of ranks or nodes.
    pub const RANKS: Range = Range::Between(1.0, limits::RANKS as f64);

    /// Refuses an option that is given and out of range.
    pub fn check(self, name: &str, value: impl Into<Option<f64>>) -> Result<(), Error> {
        let Some(value) = value.into() else { return Ok(()) };
        let (is_within, wanted) = match self {
            Range::NotNegative => (value >= 0.0, "from 0".to_string()),
            Range::Positive => (value > 0.0, "above 0".to_string()),
            Range::AtLeast(least) => (value >= least, format!("from {least}")),
            Range::Between(least, most) => ((least..=most).contains(&value), format!("from {least} to {most}")),
        };
        if is_within && value.is_finite() {
            return Ok(());
        }
        let message = format!("`{name}` must be a finite number {wanted}, and is {value}");
        Err(Error::unplaced(Diagnostic::error(Code::Value, message)))
    }
}
