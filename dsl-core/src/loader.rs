//! The way to the files that a model names.

use std::sync::Arc;

use crate::{Code, Diagnostic, Source};

/// A file that a [`Loader`] found.
#[derive(Clone, Debug)]
pub struct LoadedFile {
    /// Its text, named as messages should show it.
    pub source: Arc<Source>,
    /// The same for every path that leads to this file.
    pub identity: String,
}

/// The way to the files of `use` and `column`.
pub trait Loader: Sync {
    /// Reads `path`, which is relative to the source named `from`.
    ///
    /// # Errors
    /// Why it cannot, in a few words.
    fn load(&self, from: &str, path: &str) -> Result<LoadedFile, String>;
}

/// The loader for text that stands alone.
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

impl Loader for NoFiles {
    fn load(&self, _: &str, _: &str) -> Result<LoadedFile, String> {
        Err("this model is not a file, so it cannot name others".to_string())
    }
}

pub(crate) fn unreadable(path: &str, why: &str) -> Diagnostic {
    Diagnostic::error(Code::File, format!("cannot read `{path}`: {why}"))
        .help("a path is relative to the file it is in")
}
