//! Where results go: standard output, or a file that is written whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use superstep_core::{Sources, is_unprintable};
pub use superstep_formats::file::Kind;
use superstep_formats::file::{self, Draft};

use super::Failure;
use crate::study::Study;
use crate::{Machine, Model};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Csv,
    Markdown,
    /// Only within a report.
    #[value(skip)]
    Html,
}

pub fn to_stdout<E: From<io::Error>>(write: impl FnOnce(&mut dyn Write) -> Result<(), E>) -> Result<(), E> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

/// JSON in which no string can act on a terminal or a CI log. It reads back as the same values.
pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    file::json(&mut Escaping(out), value)
}

/// It escapes what `serde_json` leaves as it is. That writes each run of such characters in one piece.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Most pieces are punctuation, keys and numbers.
        if bytes.iter().all(|&byte| byte < 0x7f && byte != b'#') {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for character in String::from_utf8_lossy(bytes).replace("##[", "##\\u005b").chars() {
            if character > '~' && is_unprintable(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(self.0, "{character}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Whether a file's name is `-`, `/dev/stdout` or the like.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || file::is_standard_output(path)
}

/// Refuses before the work a file that would be refused after it. It gives the files that the model reads.
pub fn check(path: Option<&Path>, kind: Kind<'_>, model: &Model, machine: &Machine) -> Result<Sources, Failure> {
    let Some(path) = path.filter(|path| !is_stdout(path)) else { return Ok(Sources::default()) };
    let inputs = Study::inputs(model, machine);
    file::check(path, kind, &inputs)?;
    Ok(inputs)
}

/// Prints a report, unless the file that it is about has gone to standard output.
pub fn report_beside(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if file.is_some_and(is_stdout) { Ok(()) } else { to_stdout(write) }
}

/// Writes to `path`, or to standard output if there is none. It never replaces one of `inputs`.
pub fn to_file(
    path: Option<&Path>,
    kind: Kind<'_>,
    inputs: &Sources,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let Some(path) = path.filter(|path| !is_stdout(path)) else { return to_stdout(write) };
    let mut draft = Draft::new(path, kind, inputs)?;
    match write(&mut draft) {
        Ok(()) => Ok(draft.commit()?),
        Err(Failure::Output(error)) => Err(file::unwritable(path, &error).into()),
        Err(failure) => Err(failure),
    }
}

/// Writes a file that must not exist yet.
pub fn to_new_file(path: &Path, text: &str) -> Result<(), Failure> {
    Ok(file::write_new(path, text)?)
}
