//! Which entries of a baseline a check answers for. It may have been given only some files, programs or machines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::baseline::Key;
use super::config::Settings;
use super::measure::Measured;
use super::paths;
use crate::cli::input::ModelArgs;

/// Whether a key's program, which may have its module in front, is the one wanted.
pub fn is_called(program: &str, wanted: Option<&str>) -> bool {
    wanted.is_none_or(|wanted| program == wanted || program.rsplit("::").next() == Some(wanted))
}

pub struct Coverage<'a> {
    settings: &'a Settings,
    flags: &'a ModelArgs,
    measured: &'a Measured,
    keys: BTreeSet<&'a Key>,
}

impl<'a> Coverage<'a> {
    pub fn new(settings: &'a Settings, flags: &'a ModelArgs, measured: &'a Measured) -> Self {
        Coverage { settings, flags, measured, keys: measured.runs.iter().map(|run| &run.entry.key).collect() }
    }

    /// Whether its program is among those that are checked, or would be if it were there.
    pub fn covers(&self, key: &Key) -> bool {
        self.keys.contains(key) || is_called(&key.program, self.flags.program.as_deref()) && self.has_file(&key.file)
    }

    /// Whether `--update` drops it. With `--machine` or `--set`, other machines or values are another run's business.
    pub fn replaces(&self, key: &Key) -> bool {
        let is_elsewhere = || match self.flags.changes_the_run() {
            true => !self.keys.contains(key),
            false => self.settings.machine.is_some() && !self.measured.has_machine(&key.machine),
        };
        self.covers(key) && !(self.measured.has_program(key) && is_elsewhere())
    }

    fn has_file(&self, file: &str) -> bool {
        let file = paths::absolute(&self.settings.home().join(file));
        let was_module_of = |root: &Path| {
            (root.ends_with("lib.rs") || root.ends_with("main.rs"))
                && root.parent().is_some_and(|folder| file.starts_with(folder))
                && crate::rust::is_rust(&file)
                && !file.exists()
        };
        let is_in_crate = |files: &Vec<PathBuf>| files.contains(&file) || was_module_of(&files[0]);
        self.settings.paths.iter().any(|path| file.starts_with(paths::absolute(path)))
            || self.measured.whole_crates.iter().any(is_in_crate)
    }
}
