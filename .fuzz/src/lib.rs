//! What the targets share. Each runs a reader and the work that follows it: any bytes must give finite figures or an
//! error.

use superstep_calibration::machine::{Evidence, File, gather};
use superstep_core::Source;
use superstep_formats::benchmarks;

/// The cap on work, in steps.
pub const MAX_WORK: u64 = 2_000_000;
/// The cap on memory, in bytes.
pub const MAX_MEMORY: u64 = 50_000_000;

/// What the bytes measure, as benchmarks' output.
pub fn evidence(bytes: &[u8]) -> Option<Evidence> {
    let source = Source::decode("", bytes.to_vec());
    let ranks_per_node = Some(2);
    let contents = benchmarks::read(&source, ranks_per_node).ok()?;
    let ranks = bytes.len().is_multiple_of(2).then_some(4);
    gather(&mut [File { source, contents, ranks, link: None }], ranks_per_node).ok()
}
