//! Fit files, and the measured runs that a fit is made from.

mod columns;
mod recorded;
mod run;
mod runs;
mod size;
mod stored;

pub use run::{FREQUENCY, Measurement, Point, Quantity, Run};
pub use runs::RunReader;
pub use size::RANKS_PER_NODE;
pub use stored::{CostModelName, Fit, Value, Witness};
