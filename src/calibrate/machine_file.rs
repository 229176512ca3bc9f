//! The machine that a calibration found, as text, as a [`Machine`] and as a file.

use std::path::Path;

use superstep_formats::file;

use super::{Input, Report, edits};
use crate::{Error, Machine};

/// What the first line of a machine file says. The language itself is what stays readable.
const VERSION: u32 = 2;

impl Report {
    /// The machine in the language, with comments that say where each setting is from.
    pub fn text(&self) -> String {
        let source = if self.files.is_empty() { "by measuring the computer that it ran on." } else { "from:" };
        let mut comments = vec![format!("Machine file, version {VERSION}. `superstep calibrate` wrote it {source}")];
        for Input { file, format, holds } in &self.files {
            comments.push(format!("  {file} ({format}): {holds}"));
        }
        comments.extend(self.notes.iter().cloned());
        comments.push("Replace each setting that is marked `assumed` before you rely on it.".to_string());
        let comments: String =
            comments.iter().map(|comment| format!("// {}\n", superstep_core::plain(comment))).collect();
        file::Seal::MACHINE.put_between(&comments, &self.definition)
    }

    /// The machine, to run models on.
    ///
    /// # Errors
    /// Those of [`Machine::parse`] on its [`text`](Report::text).
    pub fn to_machine(&self) -> Result<Machine, Error> {
        Machine::parse(&self.text())
    }

    /// Writes the machine's [`text`](Report::text) to a file, whole or not at all. [`Machine::open`] reads it.
    ///
    /// # Errors
    /// The file cannot be written, is one of the benchmarks, or holds a program or a machine that somebody has
    /// written or edited.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, text) = (path.as_ref(), self.text());
        file::check(path, file::Kind::Machine, &self.sources)
            .and_then(|()| edits::check_unedited(path, &text))
            .and_then(|()| file::write(path, file::Kind::Machine, &self.sources, |out| out.write_all(text.as_bytes())))
            .map_err(Error::unplaced)
    }
}
