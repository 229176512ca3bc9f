//! Which entries of a baseline a check answers for. It may have been given only some files, programs or machines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::config::Settings;
use super::discovery::is_called;
use super::measure::Measured;
use super::{Key, Options, paths};

pub struct Coverage<'a> {
    settings: &'a Settings,
    options: &'a Options,
    measured: &'a Measured,
    keys: BTreeSet<&'a Key>,
}

impl<'a> Coverage<'a> {
    pub fn new(settings: &'a Settings, options: &'a Options, measured: &'a Measured) -> Self {
        Coverage { settings, options, measured, keys: measured.runs.iter().map(|run| &run.entry.key).collect() }
    }

    /// Whether its program is among those that are checked, or would be if it were there.
    pub fn covers(&self, key: &Key) -> bool {
        self.keys.contains(key) || is_called(&key.program, self.options.program.as_deref()) && self.has_file(&key.file)
    }

    /// Whether an update drops it. Where a machine or a value is chosen, the others are another check's business.
    pub fn replaces(&self, key: &Key) -> bool {
        let Options { ranks, set, model, seed, .. } = self.options;
        let is_elsewhere = || {
            if ranks.is_some() || !set.is_empty() || model.is_some() || seed.is_some() {
                !self.keys.contains(key)
            } else {
                self.settings.machine.is_some() && !self.measured.has_machine(&key.machine)
            }
        };
        self.covers(key) && !(self.measured.has_program(key) && is_elsewhere())
    }

    fn has_file(&self, file: &str) -> bool {
        let file = paths::absolute(&self.settings.baseline_folder().join(file));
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
