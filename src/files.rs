//! Reading models from disk or from text.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use superstep_analyzer::presets;
use superstep_core::{Code, Diagnostic, LoadedFile, Loader, Module, NoFiles, Source, cause, limits};

use crate::Error;

/// A checked module, with the way to the files that it names.
#[derive(Clone)]
pub(crate) struct Document {
    pub module: Arc<Module>,
    pub loader: &'static dyn Loader,
}

impl Document {
    /// Text that stands alone.
    pub fn parse(name: &str, text: &str) -> Result<Document, Error> {
        Document::load(LoadedFile { source: Source::new(name, text), identity: String::new() }, &NoFiles)
    }

    pub fn open(path: &Path) -> Result<Document, Error> {
        Document::load(open(path)?, &Disk)
    }

    /// Paths in it are relative to the working directory.
    #[cfg(feature = "analysis")]
    pub fn from_stdin() -> Result<Document, Error> {
        Document::load(LoadedFile { source: text(Path::new("-"))?, identity: String::new() }, &Disk)
    }

    pub fn load(root: LoadedFile, loader: &'static dyn Loader) -> Result<Document, Error> {
        let module = Module::load(root, loader).map_err(|(diagnostics, sources)| Error { diagnostics, sources })?;
        presets::default_for(&module).map_err(|error| Error::new(vec![error], module.sources()))?;
        Ok(Document { module: Arc::new(module), loader })
    }
}

impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.module.name().fmt(f)
    }
}

pub(crate) struct Disk;

impl Loader for Disk {
    fn load(&self, from: &str, path: &str) -> Result<LoadedFile, String> {
        let beside = Path::new(from).parent().unwrap_or(Path::new("")).join(path);
        // From Rust, a path may start at the package too, as it may in the macros.
        let in_package = || {
            let file = std::path::absolute(from).ok().filter(|_| from.ends_with(".rs") && !path.ends_with(".rs"))?;
            Some(file.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?.join(path))
                .filter(|path| path.exists())
        };
        let path = if beside.exists() { beside } else { in_package().unwrap_or(beside) };
        // Opening a pipe that nobody writes to would wait for ever.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err("it is not a plain file".to_string());
        }
        read_file(&path)
    }
}

/// A file of data, or standard input for `-`.
#[cfg(feature = "analysis")]
pub(crate) fn text(path: &Path) -> Result<Arc<Source>, Error> {
    if path == Path::new("-") {
        return read("<stdin>", io::stdin().lock()).map_err(|why| unreadable("standard input", &why));
    }
    Ok(open(path)?.source)
}

pub(crate) fn open(path: &Path) -> Result<LoadedFile, Error> {
    read_file(path).map_err(|why| unreadable(&path.display().to_string(), &why))
}

fn unreadable(name: &str, why: &str) -> Error {
    Error::unplaced(Diagnostic::error(Code::File, format!("cannot read `{name}`: {why}")))
}

fn read_file(path: &Path) -> Result<LoadedFile, String> {
    let file = std::fs::File::open(path).map_err(|error| cause(&error))?;
    let source = read(&path.display().to_string(), file)?;
    Ok(LoadedFile { source, identity: path.canonicalize().as_deref().unwrap_or(path).display().to_string() })
}

fn read(name: &str, reader: impl Read) -> Result<Arc<Source>, String> {
    let mut bytes = Vec::new();
    reader.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| cause(&error))?;
    if bytes.len() > limits::SOURCE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
    }
    let source = Source::decode(name, bytes);
    if source.text().contains('\0') { Err("it is not text".to_string()) } else { Ok(source) }
}
