//! Finding the programs in files, folders and crates.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use superstep_core::{Code, Diagnostic};
use superstep_rust::Crate;

use super::config::Settings;
use super::paths;
use crate::Error;
use crate::files::{self, Disk, Document};
use crate::rust::{self, Project};
use superstep_core::cause;

pub struct Found {
    pub file: PathBuf,
    /// Its name in its document, and the name that tells it from the others of its file.
    pub names: (String, String),
    pub document: Document,
}

#[derive(Default)]
pub struct Discovery {
    pub programs: Vec<Found>,
    pub broken: Vec<(PathBuf, Error)>,
    /// The Rust that has been read.
    pub project: std::sync::Arc<Project>,
    /// The files of each crate whose first file was named, with that one first.
    pub whole_crates: Vec<Vec<PathBuf>>,
    seen: BTreeSet<PathBuf>,
}

impl Discovery {
    pub fn new(settings: &Settings) -> Discovery {
        let mut discovery = Discovery::default();
        settings.paths.iter().for_each(|path| discovery.visit(path, true, settings));
        discovery
    }

    fn visit(&mut self, path: &Path, is_named: bool, settings: &Settings) {
        let (whole, shown) =
            (paths::absolute(path), path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path));
        let is_hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
        // Cargo marks its `target`. A link to a folder could lead anywhere, or round in a circle.
        let is_foreign = path.join("CACHEDIR.TAG").exists() || path.is_dir() && path.is_symlink();
        if !is_named && (is_hidden || is_foreign || settings.exclude.contains(&whole)) || !self.seen.insert(whole) {
            return;
        }
        let outcome = match path.extension().and_then(|ending| ending.to_str()) {
            _ if path.is_dir() => self.folder(path, settings),
            _ if !is_named && !path.is_file() => Ok(()),
            Some("rs") => self.rust(shown, is_named),
            ending if is_named || ending == Some("bsp") => self.model(shown),
            _ => Ok(()),
        };
        self.broken.extend(outcome.err().map(|error| (shown.to_path_buf(), error)));
    }

    fn folder(&mut self, path: &Path, settings: &Settings) -> Result<(), Error> {
        let entries = std::fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>, _>>());
        let unreadable = |error| {
            Error::unplaced(Diagnostic::error(
                Code::File,
                format!("cannot read `{}`: {}", path.display(), cause(&error)),
            ))
        };
        entries.map_err(unreadable)?.iter().for_each(|entry| self.visit(entry, false, settings));
        Ok(())
    }

    fn model(&mut self, path: &Path) -> Result<(), Error> {
        let document = Document::open(path)?;
        let found = |name: &str| Found {
            file: path.to_path_buf(),
            names: (name.to_string(), name.to_string()),
            document: document.clone(),
        };
        self.programs.extend(document.module.own_programs().into_iter().map(found));
        Ok(())
    }

    fn rust(&mut self, path: &Path, is_named: bool) -> Result<(), Error> {
        let file = files::open(path)?;
        let text: String = file.source.text().split_whitespace().collect();
        if !is_named && !["#[program", "superstep::program", "model!"].iter().any(|sign| text.contains(sign)) {
            return Ok(());
        }
        let crates = &mut std::sync::Arc::get_mut(&mut self.project).expect("TEMPORARY").crates;
        let holds_file = |known: &Crate| known.files().iter().any(|own| own.identity == file.identity);
        if !crates.iter().any(holds_file) {
            crates.push(
                Crate::around(file.clone(), &Disk).map_err(|(diagnostics, sources)| Error { diagnostics, sources })?,
            );
        }
        let Some(owner) = crates.iter().find(|known| holds_file(known)) else { return Ok(()) };
        let mut units = owner.units();
        // A crate's first file stands for the crate.
        let is_root = is_named && owner.files()[0].identity == file.identity;
        self.whole_crates.extend(
            is_root.then(|| owner.files().iter().map(|own| paths::absolute(own.source.name().as_ref())).collect()),
        );
        units.retain(|unit| !unit.is_test && (is_root || owner.is_in_file(unit.span, &file.identity)));
        for unit in &units {
            let own = PathBuf::from(owner.sources().line(unit.span).0);
            match rust::document(owner, unit) {
                Ok(document) => self.programs.extend(unit.programs.iter().map(|name| {
                    let is_shared = units
                        .iter()
                        .filter(|other| other.programs.contains(name) && other.span.shares_source(unit.span))
                        .count()
                        > 1;
                    let key = if is_shared { unit.qualified(name) } else { name.clone() };
                    Found { file: own.clone(), names: (name.clone(), key), document: document.clone() }
                })),
                Err(error) => self.broken.push((own, error)),
            }
        }
        Ok(())
    }
}
