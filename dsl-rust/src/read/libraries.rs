//! The libraries that a crate names: its package's own, and those that it depends on by path.

use std::collections::BTreeSet;

use super::Reader;
use crate::index::{Module, ModuleId};
use crate::package::{self, Package};
use superstep_core::LoadedFile;

/// Whether a name is a whole word in any of the files.
fn is_named(name: &str, files: &[LoadedFile]) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let has_word = |text: &str| {
        let mut found = text.match_indices(name);
        found.any(|(at, _)| !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter))
    };
    !name.is_empty() && files.iter().any(|file| has_word(file.source.text()))
}

impl Reader<'_> {
    /// Reads every library that the first crate leads to. Those that cannot hold a cost are read only if `wants_all`.
    pub fn libraries(&mut self, wants_all: bool) {
        self.wants_all = wants_all;
        let Some(package) = self.package.clone() else { return };
        let (files, aliases) = (self.files.clone(), self.index.aliases.clone());
        self.roots.insert(files[0].identity.clone(), 0);
        self.annotated = package.annotated_downloads(self.loader);
        let own = package::load(self.loader, &package.library()).ok();
        if let Some(file) = own.filter(|_| package.is_run() && is_named(&package.library_name(), &files)) {
            let library = self.library(file, &package);
            self.index.modules[0].crates.insert(package.library_name(), library);
        }
        self.link(0, &package, &files, false);
        let first_for_tests = self.index.modules.len();
        self.link(0, &package, &files, true);
        if package.is_built_without_dev(files[0].source.name().as_ref()) {
            self.index.modules[first_for_tests..].iter_mut().for_each(|module| module.is_test = true);
        }
        // A name that two crates give to different types keeps the meaning that it has beside the program.
        self.index.aliases.extend(aliases);
    }

    /// Reads the dependencies, or the dev-dependencies, that the `files` of a crate name.
    fn link(&mut self, root: ModuleId, package: &Package, files: &[LoadedFile], are_dev: bool) {
        if self.manifests.iter().all(|known| known.identity != package.file().identity) {
            self.errors.extend(package.mistake());
            self.manifests.push(package.file().clone());
        }
        for dependency in package.dependencies(are_dev, self.loader) {
            if dependency.folder.is_none() && self.annotated.iter().any(|name| name == dependency.package_name()) {
                let name = dependency.crate_name(None);
                let why = format!("`{name}` uses superstep and is no path dependency");
                self.index.modules[root].unread.insert(name, why);
            }
            let Some(folder) = dependency.folder.as_ref().filter(|_| !dependency.is_superstep()) else { continue };
            let library = Package::at(folder, self.loader);
            let name = dependency.crate_name(library.as_ref().ok());
            if library.as_ref().is_ok_and(|library| !library.is_run()) || !is_named(&name, files) {
                continue;
            }
            match library.and_then(|library| Ok((package::load(self.loader, &library.library())?, library))) {
                Ok((file, library)) if self.is_wanted(&file, &library) => {
                    let library = self.library(file, &library);
                    self.index.modules[root].crates.insert(name, library);
                }
                Ok(_) => self.has_left_out = true,
                Err(why) => {
                    let why = format!("the library `{name}` is missing: {why}");
                    self.index.modules[root].unread.insert(name, why);
                }
            }
        }
    }

    fn is_wanted(&self, first_file: &LoadedFile, package: &Package) -> bool {
        self.wants_all
            || package.mistake().is_some()
            || first_file.source.text().contains("cost!")
            || package.may_hold_costs(&mut BTreeSet::new(), self.loader)
    }

    /// The root of the library that starts in `file`, which is read once however many crates name it.
    fn library(&mut self, file: LoadedFile, package: &Package) -> ModuleId {
        if let Some(&known) = self.roots.get(&file.identity) {
            return known;
        }
        let (root, first_node, first_file) = (self.index.modules.len(), self.index.nodes.len(), self.files.len());
        self.roots.insert(file.identity.clone(), root);
        self.index.modules.push(Module { name: package.library_name(), is_public: true, ..Module::default() });
        self.package = Some(package.clone());
        self.file(file.clone(), root, String::new());
        self.note_lost_modules(root, first_node, &file);
        let files = self.files[first_file..].to_vec();
        self.link(root, package, &files, false);
        root
    }
}
