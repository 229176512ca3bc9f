//! Fit files, and the measured runs that a fit is made from.

mod stored;

pub use stored::{CostModelName, Fit, Value, Witness};
