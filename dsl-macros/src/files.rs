//! The files that a macro reads.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use superstep_core::disk::{self, Unreadable};
use superstep_core::{LoadedFile, Loader};

/// A file that was asked for by `path`, from the source named `from`.
#[derive(Clone)]
pub struct Used {
    pub from: String,
    pub path: String,
    pub file: LoadedFile,
}

/// Reads from disk, and remembers what it has read.
#[derive(Default)]
pub struct Files(Mutex<Vec<Used>>);

impl Files {
    pub fn used(&self) -> Vec<Used> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Loader for Files {
    fn load(&self, from: &str, path: &str) -> Result<LoadedFile, String> {
        let package = || std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let file = disk::open_plain(&disk::resolve(from, path, package)).map_err(|why| match why {
            Unreadable::Io(error) if error.kind() == ErrorKind::NotFound => "there is no such file".to_string(),
            other => other.to_string(),
        })?;
        let mut used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if used.iter().all(|known| (known.from.as_str(), known.path.as_str()) != (from, path)) {
            used.push(Used { from: from.to_string(), path: path.to_string(), file: file.clone() });
        }
        Ok(file)
    }
}

/// The name of the file that a macro is called in, which paths start from.
pub fn calling_file() -> String {
    let span = proc_macro::Span::call_site();
    span.local_file().map_or_else(|| span.file(), |path| path.display().to_string())
}
