//! Checks on values that programs and machines both have.

use superstep_core::{Code, Diagnostic, Span, limits};

use crate::Result;

/// A count of ranks, unless it is past the stated limit.
///
/// # Errors
/// It is.
pub fn within_rank_limit(count: f64, name: &str, span: Span) -> Result<u32> {
    if count > f64::from(limits::RANKS) {
        let message = format!("`{name}` is {count}, and the most is {} (2^24)", limits::RANKS);
        return Err(Diagnostic::error(Code::Limit, message).at(span).into());
    }
    Ok(count as u32)
}

/// The warning for a value given from outside that makes no difference.
pub(crate) fn idle_assignment(name: &str, span: Span, is_same: bool, is_used: bool) -> Option<Diagnostic> {
    let (code, why) = match (is_same, is_used) {
        (_, false) => (Code::Unused, "no cost in this run depends on it"),
        (true, _) => (Code::Redundant, "it has this value already"),
        (false, true) => return None,
    };
    Some(Diagnostic::warning(code, format!("setting `{name}` changes nothing")).label(span, why))
}
