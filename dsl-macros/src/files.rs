//! The files that a macro reads.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use superstep_core::{LoadedFile, Loader, Source, limits};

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

pub fn read(path: &Path) -> Result<LoadedFile, String> {
    let cause = |error: std::io::Error| error.kind().to_string().replace("entity not found", "there is no such file");
    let identity = path.canonicalize().map_err(cause)?;
    if !identity.is_file() {
        return Err("it is not a plain file".to_string());
    }
    if identity.metadata().map_err(cause)?.len() > limits::SOURCE_BYTES as u64 {
        return Err(format!("it is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
    }
    let source = Source::decode(path.display().to_string(), std::fs::read(path).map_err(cause)?);
    Ok(LoadedFile { source, identity: identity.display().to_string() })
}

impl Files {
    pub fn used(&self) -> Vec<Used> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Loader for Files {
    fn load(&self, from: &str, path: &str) -> Result<LoadedFile, String> {
        let beside = Path::new(from).parent().unwrap_or(Path::new("")).join(path);
        // From Rust, a path may start at the package too.
        let package =
            std::env::var_os("CARGO_MANIFEST_DIR").filter(|_| from.ends_with(".rs") && !path.ends_with(".rs"));
        let file = read(&beside)
            .or_else(|why| package.and_then(|package| read(&PathBuf::from(package).join(path)).ok()).ok_or(why))?;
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
