//! The machine that a calibration found, as text, as a [`Machine`] and as a file.

use std::path::Path;

use superstep_core::{Code, Diagnostic, on_deep_stack};
use superstep_formats::file;

use super::{Input, Report};
use crate::files::Document;
use crate::{Error, Machine};

/// What the first line of a machine file says. The language itself is what stays readable.
const VERSION: u32 = 1;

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
        comments + &self.definition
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
    /// The file cannot be written, holds a program, or is one of the benchmarks.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        check_replaceable(path).map_err(Error::unplaced)?;
        file::write(path, file::Kind::Machine, &self.sources, |out| out.write_all(self.text().as_bytes()))
            .map_err(Error::unplaced)
    }
}

/// Refuses to put a machine in the place of a program.
pub(crate) fn check_replaceable(path: &Path) -> Result<(), Diagnostic> {
    let holds_a_program = || Document::open(path).is_ok_and(|old| old.module.programs().next().is_some());
    if path.is_file() && on_deep_stack(holds_a_program) {
        let error = Diagnostic::error(Code::File, format!("{} holds a program, which would be lost", path.display()));
        return Err(error.help("write the machine to a file of its own"));
    }
    Ok(())
}
