//! Where measured runs come from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use superstep_core::disk::{self, Unreadable};
use superstep_core::{Source, limits};

use crate::{Error, files};

/// Measured runs: a CSV file with a row for each, the output of Slurm's `sacct`, or for a fit what the feature `measure`
/// recorded. `docs/forecast.md` describes the columns.
#[derive(Clone, Debug)]
pub struct Runs {
    /// What the caller has called them.
    name: String,
    input: Input,
}

#[derive(Clone, Debug)]
enum Input {
    Path(PathBuf),
    Text(Arc<Source>),
}

impl Runs {
    /// Those in a file, or in every CSV file of a folder. They are read when they are used.
    pub fn path(path: impl Into<PathBuf>) -> Runs {
        let path = path.into();
        Runs { name: path.display().to_string(), input: Input::Path(path) }
    }

    /// Those in a text, which messages call `name`.
    pub fn csv(name: &str, text: &str) -> Runs {
        Runs { name: name.to_string(), input: Input::Text(Source::new(name, text)) }
    }

    /// As [`Runs::path`], or standard input for `-`.
    #[cfg(feature = "cli")]
    pub(crate) fn argument(path: &Path) -> Result<Runs, Error> {
        if path != Path::new("-") {
            return Ok(Runs::path(path));
        }
        let source = disk::read_up_to(limits::RUNS_BYTES, "<stdin>", std::io::stdin().lock());
        let source = source.map_err(|why| files::unreadable("standard input", &why))?;
        Ok(Runs { name: "-".to_string(), input: Input::Text(source) })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Reads each of its files in turn.
    pub(crate) fn sources(&self) -> impl Iterator<Item = Result<Arc<Source>, Error>> {
        let (text, paths) = match &self.input {
            Input::Text(source) => (Some(source.clone()), Vec::new()),
            Input::Path(path) => (None, files_in(path)),
        };
        text.into_iter().map(Ok).chain(paths.into_iter().map(|path| {
            let (name, file) = (path.display().to_string(), File::open(&path).map_err(Unreadable::Io));
            let source = file.and_then(|file| disk::read_up_to(limits::RUNS_BYTES, &name, file));
            source.map_err(|why| files::unreadable(&name, &why))
        }))
    }
}

/// The file itself, or the CSV files in a folder.
fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else { return vec![path.to_path_buf()] };
    let is_csv = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_csv).collect();
    files.sort();
    files
}
