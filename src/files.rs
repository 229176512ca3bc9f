//! Reading models from disk or from text.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use superstep_analyzer::presets;
pub(crate) use superstep_core::disk::Disk;
use superstep_core::disk::{self, Unreadable};
use superstep_core::{Code, Diagnostic, LoadedFile, Loader, Module, NoFiles, Source, Sources};

use crate::Error;

/// A checked module, with the way to the files that it names.
#[derive(Clone)]
pub(crate) struct Document {
    pub module: Arc<Module>,
    pub loader: Arc<dyn Loader + Send>,
    /// What was found while its text was made from Rust.
    pub warnings: Vec<Diagnostic>,
}

impl Document {
    /// Text that stands alone.
    pub fn parse(name: &str, text: &str) -> Result<Document, Error> {
        Document::load(LoadedFile { source: Source::new(name, text), identity: String::new() }, NoFiles)
    }

    pub fn open(path: &Path) -> Result<Document, Error> {
        Document::load(open(path)?, Disk)
    }

    pub fn load(root: LoadedFile, loader: impl Loader + Send + 'static) -> Result<Document, Error> {
        let module = Module::load(root, &loader).map_err(|(diagnostics, sources)| Error { diagnostics, sources })?;
        presets::default_for(&module).map_err(|error| Error::new(vec![error], module.sources()))?;
        Ok(Document { module: Arc::new(module), loader: Arc::new(loader), warnings: Vec::new() })
    }
}

impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.module.name().fmt(f)
    }
}

/// A loader that notes the name of each file that it reads, so that no output replaces one.
pub(crate) struct Noting<'a> {
    pub loader: &'a dyn Loader,
    pub read: &'a Mutex<Sources>,
}

impl Loader for Noting<'_> {
    fn load(&self, from: &str, path: &str) -> Result<LoadedFile, String> {
        let file = self.loader.load(from, path)?;
        self.read.lock().unwrap_or_else(PoisonError::into_inner).add(&Source::new(file.source.name(), ""));
        Ok(file)
    }
}

pub(crate) fn open(path: &Path) -> Result<LoadedFile, Error> {
    disk::open(path).map_err(|why| unreadable(&path.display().to_string(), &why))
}

pub(crate) fn unreadable(name: &str, why: &Unreadable) -> Error {
    Error::unplaced(Diagnostic::error(Code::File, format!("cannot read `{name}`: {why}")))
}
