//! Params and machine settings, fitted to measured times and energies.

mod trust;

pub use self::trust::Trust;
pub use crate::model::Fit;
