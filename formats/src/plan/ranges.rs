//! A level for each rank or CPU, as ranges.

/// Neighbours at one level.
#[derive(Clone, Copy, Debug)]
pub struct LevelRange {
    /// The place of the first.
    pub first: usize,
    /// That of the last.
    pub last: usize,
    /// Their level.
    pub level: u8,
}

/// Each run of equal levels.
pub fn level_ranges(levels: &[u8]) -> impl Iterator<Item = LevelRange> {
    levels.chunk_by(|a, b| a == b).scan(0, |next, run| {
        let first = *next;
        *next += run.len();
        Some(LevelRange { first, last: *next - 1, level: run[0] })
    })
}

/// `3` or `3-7`
pub fn range_text(first: usize, last: usize) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}
