//! `HPL.dat`, HPL's input file.

mod read;
mod write;

pub(super) use self::read::runs;
pub use self::write::text;

/// The lines that HPL reads.
const LINES: usize = 31;
/// The most values that HPL takes from one line.
pub const MOST_VALUES: usize = 20;
