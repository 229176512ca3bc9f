//! Where results go: standard output, or a file that is written whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;
use superstep_core::{Code, Diagnostic, Source, Sources};

use super::Failure;
use superstep_core::cause;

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

pub fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Writes to `path`, or to standard output if there is none. It never replaces one of `inputs`.
pub fn to_file(
    path: Option<&Path>,
    inputs: &Sources,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let Some(path) = path.filter(|&path| path != Path::new("-")) else { return to_stdout(write) };
    // Through any link, so that the link itself stays.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
    if inputs.iter().any(|input| Path::new(input.name()).canonicalize().is_ok_and(|input| input == target)) {
        return Err(unwritable(path, "it is one of the files that were read"));
    }
    replace(&target, write).map_err(|failure| match failure {
        Failure::Output(error) => unwritable(path, &cause(&error)),
        other => other,
    })
}

/// Counts a file that is no source among the inputs, so that [`to_file`] does not replace it.
pub fn protect(inputs: &mut Sources, path: &Path) {
    inputs.add(&Source::new(path.display().to_string(), ""));
}

/// Writes a file that must not exist yet.
pub fn to_new_file(path: &Path, text: &str) -> Result<(), Failure> {
    let written = draft_beside(path).and_then(|mut draft| {
        draft.write_all(text.as_bytes())?;
        draft.persist_noclobber(path).map_err(|error| error.error)
    });
    written.map(drop).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => unwritable(path, "it exists already, and is left as it is"),
        _ => unwritable(path, &cause(&error)),
    })
}

fn unwritable(path: &Path, why: &str) -> Failure {
    Diagnostic::error(Code::File, format!("cannot write `{}`: {why}", path.display())).into()
}

fn draft_beside(target: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".superstep-").make_in(folder, |path| std::fs::File::create_new(path))
}

fn replace(target: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    let buffered = |file: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        Ok::<(), Failure>(out.flush()?)
    };
    let existing = target.metadata().ok();
    // A pipe or a device cannot be replaced, and has nothing to lose.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return buffered(&mut std::fs::OpenOptions::new().write(true).open(target)?);
    }
    let mut draft = draft_beside(target)?;
    buffered(draft.as_file_mut())?;
    existing.map_or(Ok(()), |metadata| draft.as_file().set_permissions(metadata.permissions()))?;
    draft.persist(target).map_err(|error| error.error)?;
    Ok(())
}
