//! Frequency plans, as files.

mod file;
mod subject;

pub use self::file::PlanFile;
