//! A checksum in a comment, which shows whether a file that superstep wrote in the language has been edited since.

use superstep_core::expr::mix;

/// The start of the comment, which says what the checksum is for.
#[derive(Clone, Copy)]
pub struct Seal(&'static str);

/// Without what an editor or git may change unasked: the line ends, and space at the end of a line or of the file.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_end().lines().map(str::trim_end)
}

impl Seal {
    /// For a machine from `calibrate`.
    pub const MACHINE: Seal = Seal("// Calibrating again replaces this file only while it has no edits. Checksum: ");
    /// For a model from `learn`.
    pub const MODEL: Seal = Seal("// Learning again replaces this file only while it has no edits. Checksum: ");

    fn line<'a>(self, others: impl Iterator<Item = &'a str>) -> String {
        let sum = others.flat_map(|line| line.bytes().chain([b'\n'])).map(u64::from).fold(0, mix);
        format!("{}{sum:016x}", self.0)
    }

    /// The two parts of a file, with the checksum of both between them.
    pub fn put_between(self, header: &str, rest: &str) -> String {
        format!("{header}{}\n{rest}", self.line(lines(header).chain(lines(rest))))
    }

    /// Whether a text, or one line, has this checksum, right or wrong.
    pub fn is_in(self, text: &str) -> bool {
        text.contains(self.0)
    }

    /// Whether a text is as it was written.
    pub fn is_intact(self, text: &str) -> bool {
        let (sums, others): (Vec<&str>, Vec<&str>) = lines(text).partition(|line| line.starts_with(self.0));
        sums == [self.line(others.into_iter())]
    }
}
