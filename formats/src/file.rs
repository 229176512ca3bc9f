//! Writing a file whole or not at all, and never over one that was read.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use superstep_core::{Code, Diagnostic, Source, Sources, cause};
use tempfile::TempPath;

/// Replaces the file at `path` with what `contents` writes.
///
/// # Errors
/// It is one of `inputs`, or cannot be written.
pub fn write(
    path: &Path,
    inputs: &Sources,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let mut draft = Draft::new(path, inputs)?;
    contents(&mut draft).map_err(|error| unwritable(path, &error))?;
    draft.commit()
}

/// Writes a file that must not exist yet.
///
/// # Errors
/// It exists, or cannot be written.
pub fn write_new(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let written = temporary_beside(path).and_then(|(mut file, temporary)| {
        file.write_all(text.as_bytes())?;
        Ok(temporary.persist_noclobber(path)?)
    });
    written.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => refusal(path, "it exists already, and is left as it is"),
        _ => unwritable(path, &error),
    })
}

/// Writes JSON as superstep always does: indented, and with a line end after it.
///
/// # Errors
/// Those of `out`.
pub fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Counts a file that is no source among the inputs, so that it is not replaced.
pub fn protect(inputs: &mut Sources, path: &Path) {
    inputs.add(&Source::new(path.display().to_string(), ""));
}

/// The message for a write to `path` that failed.
pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    refusal(path, &cause(error))
}

/// A file's new contents, for a writer that has errors of its own. Dropping it leaves the file as it was.
pub struct Draft<'a> {
    path: &'a Path,
    out: BufWriter<File>,
    /// Absent for a pipe or a device, which cannot be replaced and has nothing to lose.
    replacement: Option<Replacement>,
}

struct Replacement {
    temporary: TempPath,
    target: PathBuf,
    permissions: Option<Permissions>,
}

impl<'a> Draft<'a> {
    /// Starts to replace the file at `path`.
    ///
    /// # Errors
    /// It is one of `inputs`, or cannot be written.
    pub fn new(path: &'a Path, inputs: &Sources) -> Result<Draft<'a>, Diagnostic> {
        // Through any link, so that the link itself stays.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
        if inputs.iter().any(|input| Path::new(input.name()).canonicalize().is_ok_and(|input| input == target)) {
            return Err(refusal(path, "it is one of the files that were read"));
        }
        let opened = match target.metadata().ok() {
            Some(existing) if !existing.is_file() => File::options().write(true).open(&target).map(|file| (file, None)),
            existing => temporary_beside(&target).map(|(file, temporary)| {
                let permissions = existing.map(|existing| existing.permissions());
                (file, Some(Replacement { temporary, target, permissions }))
            }),
        };
        let (file, replacement) = opened.map_err(|error| unwritable(path, &error))?;
        Ok(Draft { path, out: BufWriter::with_capacity(1 << 16, file), replacement })
    }

    /// Puts what has been written in the file's place.
    ///
    /// # Errors
    /// That fails, and the file is as it was.
    pub fn commit(self) -> Result<(), Diagnostic> {
        let path = self.path;
        self.persist().map_err(|error| unwritable(path, &error))
    }

    fn persist(self) -> io::Result<()> {
        let file = self.out.into_inner()?;
        let Some(Replacement { temporary, target, permissions }) = self.replacement else { return Ok(()) };
        if let Some(permissions) = permissions {
            file.set_permissions(permissions)?;
        }
        Ok(temporary.persist(target)?)
    }
}

impl Write for Draft<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn refusal(path: &Path, why: &str) -> Diagnostic {
    Diagnostic::error(Code::File, format!("cannot write `{}`: {why}", path.display()))
}

/// In the same folder, since a rename is atomic only within one file system.
fn temporary_beside(target: &Path) -> io::Result<(File, TempPath)> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Ok(tempfile::Builder::new().prefix(".superstep-").make_in(folder, |path| File::create_new(path))?.into_parts())
}
