//! Where results go: standard output, or a file that is written whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use superstep_core::Sources;
pub use superstep_formats::file::json;
use superstep_formats::file::{self, Draft};

use super::Failure;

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

/// Prints a report, unless the file that it is about has gone to standard output.
pub fn report_beside(file: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if file == Some(Path::new("-")) { Ok(()) } else { to_stdout(write) }
}

/// Writes to `path`, or to standard output if there is none. It never replaces one of `inputs`.
pub fn to_file(
    path: Option<&Path>,
    inputs: &Sources,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let Some(path) = path.filter(|&path| path != Path::new("-")) else { return to_stdout(write) };
    let mut draft = Draft::new(path, inputs)?;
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
