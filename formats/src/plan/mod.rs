//! Frequency plans, as files and as scripts.

mod file;
mod ranges;
pub mod script;
mod subject;

pub use self::file::{FORMAT, PlanFile};
pub use self::ranges::{LevelRange, level_ranges, range_text};
