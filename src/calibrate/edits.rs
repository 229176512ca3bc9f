//! Whether a machine file is still as it was written. Its user is asked to edit it, and those edits must not be lost.

use std::path::Path;

use superstep_core::expr::mix;
use superstep_core::{Code, Diagnostic, on_deep_stack};
use superstep_formats::file;

use crate::files::{self, Document};

const CHECKSUM: &str = "// Calibrating again replaces this file only while it has no edits. Checksum: ";

/// Without what an editor or git may change unasked: the line ends, and space at the end of a line or of the file.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_end().lines().map(str::trim_end)
}

fn checksum_line<'a>(others: impl Iterator<Item = &'a str>) -> String {
    let sum = others.flat_map(|line| line.bytes().chain([b'\n'])).map(u64::from).fold(0, mix);
    format!("{CHECKSUM}{sum:016x}")
}

/// The two parts of a file, with the checksum of both between them.
pub fn seal(header: &str, definition: &str) -> String {
    format!("{header}{}\n{definition}", checksum_line(lines(header).chain(lines(definition))))
}

fn is_sealed(text: &str) -> bool {
    let (sums, others): (Vec<&str>, Vec<&str>) = lines(text).partition(|line| line.starts_with(CHECKSUM));
    sums == [checksum_line(others.into_iter())]
}

/// Version 1 has no checksum, so it is known to have no edits only if the new file says all the same.
fn is_version_1_of(old: &str, new: &str) -> bool {
    let new = new.replacen("version 2", "version 1", 1);
    let is_added = |line: &str| line.starts_with(CHECKSUM) || line.trim_start().starts_with("measured_");
    lines(old).eq(lines(&new).filter(|line| !is_added(line)))
}

/// Refuses to put `new` in the place of a machine that somebody has written or edited.
pub fn check_unedited(path: &Path, new: &str) -> Result<(), Diagnostic> {
    let Some(Ok(old)) = (!file::is_stream(path)).then(|| files::open(path)) else { return Ok(()) };
    let old = old.source.text();
    let has_machine = || Document::open(path).is_ok_and(|old| old.module.machines().next().is_some());
    let cause = match old {
        _ if is_sealed(old) || is_version_1_of(old, new) => return Ok(()),
        _ if old.contains(CHECKSUM) => "it has been edited since it was calibrated",
        _ if old.contains("// Machine file, version") => "it has no checksum to show that it is unedited",
        _ if on_deep_stack(has_machine) => "it holds a machine that was written by hand",
        _ => return Ok(()),
    };
    let error = Diagnostic::error(Code::File, format!("`{}` is left as it is: {cause}", path.display()));
    Err(error.help("write to another file and carry your edits over, or remove this one"))
}
