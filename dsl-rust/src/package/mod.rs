//! Cargo's packages: where their crates start, and which libraries on this disk they can name.

mod manifest;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use self::manifest::Manifest;
use superstep_core::{Code, Diagnostic, LoadedFile, Loader};

/// Each kind of target but the library, and the folder in which Cargo finds those that are not declared.
const TARGETS: [(&str, &str); 4] =
    [("bin", "src/bin"), ("example", "examples"), ("bench", "benches"), ("test", "tests")];

/// A folder with a `Cargo.toml`.
#[derive(Clone, Debug)]
pub struct Package {
    folder: PathBuf,
    file: LoadedFile,
    manifest: Manifest,
    /// The offset at which the manifest stops being TOML.
    mistake: Option<usize>,
}

/// A package that another one names.
pub(crate) struct Dependency {
    key: String,
    /// Where the key is a new name for it.
    renames: Option<String>,
    /// Absent for one from a registry or from git.
    pub folder: Option<PathBuf>,
}

impl Dependency {
    pub fn package_name(&self) -> &str {
        self.renames.as_deref().unwrap_or(&self.key)
    }

    pub fn is_superstep(&self) -> bool {
        self.package_name() == "superstep"
    }

    /// What Rust calls it, given the package if that can be read.
    pub fn crate_name(&self, package: Option<&Package>) -> String {
        package.filter(|_| self.renames.is_none()).map_or_else(|| self.key.replace('-', "_"), Package::library_name)
    }
}

/// Takes out `..` as Cargo does, without asking the disk.
fn joined(folder: &Path, path: &str) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in folder.join(path).components() {
        match (part, whole.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = whole.pop(),
            _ => whole.push(part),
        }
    }
    whole
}

/// The folder of a file, and those above it.
fn folders_above(file: &LoadedFile) -> impl Iterator<Item = PathBuf> + use<> {
    let depth = Path::new(&file.identity).ancestors().count().saturating_sub(1);
    std::iter::successors(Some(joined(file.source.name().as_ref(), "..")), |folder| Some(joined(folder, "..")))
        .take(depth)
}

pub(crate) fn load(loader: &dyn Loader, path: &Path) -> Result<LoadedFile, String> {
    loader.load("", &path.display().to_string()).map_err(|why| format!("cannot read `{}`: {why}", path.display()))
}

/// The first files of the crates that may have `file` as a module, the nearest first. None if it starts one itself.
pub(crate) fn roots_around(file: &LoadedFile, loader: &dyn Loader) -> Vec<LoadedFile> {
    const USUAL: [&str; 2] = ["lib.rs", "main.rs"];
    let (package, own) = (Package::around(file, loader), joined(file.source.name().as_ref(), ""));
    let declared = package
        .iter()
        .flat_map(|package| TARGETS.iter().flat_map(|(kind, _)| package.declared(kind)).chain([package.library()]));
    let declared: Vec<PathBuf> = declared.collect();
    let is_found_by_cargo =
        |package: &Package| TARGETS.iter().any(|(_, folder)| joined(&own, "..") == package.path(folder));
    if USUAL.iter().any(|name| own.ends_with(name)) || declared.contains(&own) || package.iter().any(is_found_by_cargo)
    {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for folder in folders_above(file) {
        paths.extend(USUAL.map(|name| folder.join(name)));
        if package.as_ref().is_some_and(|package| package.folder == folder) {
            break;
        }
    }
    let others: Vec<PathBuf> = declared.into_iter().filter(|path| !paths.contains(path)).collect();
    paths.iter().chain(&others).filter_map(|path| load(loader, path).ok()).collect()
}

impl Package {
    /// Reads a folder's manifest.
    ///
    /// # Errors
    /// Why the folder's manifest cannot be opened.
    pub fn at(folder: &Path, loader: &dyn Loader) -> Result<Package, String> {
        let file = load(loader, &joined(folder, "Cargo.toml"))?;
        let parsed = Manifest::parse(file.source.text());
        let mistake = parsed.as_ref().err().copied();
        Ok(Package { folder: folder.to_path_buf(), file, manifest: parsed.unwrap_or_default(), mistake })
    }

    pub(crate) fn around(file: &LoadedFile, loader: &dyn Loader) -> Option<Package> {
        folders_above(file).find_map(|folder| Package::at(&folder, loader).ok())
    }

    pub(crate) fn file(&self) -> &LoadedFile {
        &self.file
    }

    pub(crate) fn mistake(&self) -> Option<Diagnostic> {
        self.mistake
            .map(|at| Diagnostic::error(Code::Syntax, "this is not valid TOML").at(self.file.source.span(at..at)))
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        joined(&self.folder, path)
    }

    /// The first files that it declares, and the folders in which Cargo finds others, of its binaries or of the rest.
    pub fn targets(&self, are_binaries: bool) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let kinds = || TARGETS.iter().filter(|(kind, _)| (*kind == "bin") == are_binaries);
        (
            kinds().flat_map(|(kind, _)| self.declared(kind)).collect(),
            kinds().map(|(_, path)| self.path(path)).collect(),
        )
    }

    /// The first file of its library, if it has one.
    pub fn library(&self) -> PathBuf {
        self.path(self.manifest.get(&["lib", "path"]).unwrap_or("src/lib.rs"))
    }

    pub(crate) fn library_name(&self) -> String {
        let name = self.manifest.get(&["lib", "name"]).or(self.manifest.get(&["package", "name"]));
        name.unwrap_or_default().replace('-', "_")
    }

    /// The first files that it gives for its targets of a kind: `bin`, `example`, `test` or `bench`.
    fn declared(&self, kind: &str) -> Vec<PathBuf> {
        self.manifest.all(&[kind, "path"]).into_iter().map(|path| self.path(path)).collect()
    }

    /// Whether the crate that starts in `root` has its dev-dependencies only in its tests.
    pub(crate) fn is_built_without_dev(&self, root: &Path) -> bool {
        let root = joined(root, "");
        [self.library(), self.path("src/main.rs")].contains(&root) || root.starts_with(self.path("src/bin"))
    }

    /// Whether a word is the name of its library, or the key of a dependency.
    pub(crate) fn names(&self, word: &str) -> bool {
        let is_named = |key: &[&str]| key[0].ends_with("dependencies") && key[1].replace('-', "_") == word;
        self.library_name() == word || self.manifest.entries().any(|(key, _)| key.windows(2).any(is_named))
    }

    /// Whether a file lies where Cargo looks for binaries, examples, benches and tests.
    pub(crate) fn is_among_targets(&self, file: &Path) -> bool {
        TARGETS.iter().any(|(_, folder)| joined(file, "").starts_with(self.path(folder)))
    }

    pub(crate) fn build_script(&self) -> PathBuf {
        self.path(self.manifest.get(&["package", "build"]).filter(|&path| path != "true").unwrap_or("build.rs"))
    }

    /// The members of its workspace, which may have `*` in them.
    pub fn members(&self) -> Vec<PathBuf> {
        self.manifest.all(&["workspace", "members"]).into_iter().map(|path| self.path(path)).collect()
    }

    /// Whether its library is one that programs run: not a macro's, nor superstep's own.
    pub(crate) fn is_run(&self) -> bool {
        self.manifest.get(&["lib", "proc-macro"]) != Some("true")
            && self.manifest.get(&["package", "name"]) != Some("superstep")
    }

    fn workspace(&self, loader: &dyn Loader) -> Option<Package> {
        match self.manifest.get(&["package", "workspace"]) {
            Some(path) => Package::at(&self.path(path), loader).ok(),
            None => folders_above(&self.file)
                .filter_map(|folder| Package::at(&folder, loader).ok())
                .find(|above| above.manifest.has_table("workspace")),
        }
    }

    /// Its dependencies or its dev-dependencies, for every target, optional or not.
    pub(crate) fn dependencies(&self, are_dev: bool, loader: &dyn Loader) -> Vec<Dependency> {
        let is_wanted =
            |table: &str| table.replace('_', "-") == if are_dev { "dev-dependencies" } else { "dependencies" };
        let tables = self.manifest.entries().filter_map(|(key, _)| {
            let at = if key[0] == "target" { 2 } else { 0 };
            key.get(..at + 2).filter(|table| is_wanted(table[at])).map(<[&str]>::to_vec)
        });
        let workspace = self.workspace(loader);
        let top = workspace.as_ref().unwrap_or(self);
        let dependency = |table: Vec<&str>| {
            let key = table[table.len() - 1];
            let (owner, table) = match self.manifest.get(&[&table[..], &["workspace"]].concat()) {
                Some(_) => (top, vec!["workspace", "dependencies", key]),
                None => (self, table),
            };
            let field = |name| owner.manifest.get(&[&table[..], &[name]].concat());
            let name = field("package").unwrap_or(key);
            let is_patch = |key: &[&str]| matches!(*key, ["patch", _, patched, "path"] if patched == name);
            let patch = || top.manifest.entries().find(|(key, _)| is_patch(key)).map(|(_, path)| top.path(path));
            let folder = field("path").map(|path| owner.path(path)).or_else(patch);
            Dependency { key: key.to_string(), renames: field("package").map(String::from), folder }
        };
        tables.collect::<BTreeSet<_>>().into_iter().map(dependency).collect()
    }

    /// The packages of its `Cargo.lock` that come from a registry or from git, and that depend on superstep.
    pub(crate) fn annotated_downloads(&self, loader: &dyn Loader) -> Vec<String> {
        let Ok(lock) = load(loader, &self.workspace(loader).as_ref().unwrap_or(self).path("Cargo.lock")) else {
            return Vec::new();
        };
        let entries = lock.source.text().split("[[package]]").filter(|entry| entry.contains("\"superstep"));
        let name = |entry: Manifest| {
            let is_annotated =
                entry.all(&["dependencies"]).iter().any(|other| other.split(' ').next() == Some("superstep"));
            entry.get(&["source"]).and(entry.get(&["name"])).filter(|_| is_annotated).map(String::from)
        };
        entries.flat_map(Manifest::parse).filter_map(name).collect()
    }

    /// The manifest and the first file of each of its path dependencies that cannot hold a cost.
    pub fn costless_files(&self, loader: &dyn Loader) -> Vec<PathBuf> {
        let all = [false, true].into_iter().flat_map(|are_dev| self.dependencies(are_dev, loader));
        let packages = all.filter_map(|dependency| Package::at(&dependency.folder?, loader).ok());
        let costless = packages.filter(|package| !package.may_hold_costs(&mut BTreeSet::new(), loader));
        costless.flat_map(|package| [package.path("Cargo.toml"), package.library()]).collect()
    }

    /// Whether it can write a `cost!` or call MPI, itself or through a library on this disk.
    pub(crate) fn may_hold_costs(&self, seen: &mut BTreeSet<String>, loader: &dyn Loader) -> bool {
        seen.insert(self.file.identity.clone())
            && self.dependencies(false, loader).iter().any(|dependency| {
                let package = || Package::at(dependency.folder.as_ref()?, loader).ok();
                dependency.is_superstep()
                    || dependency.package_name() == "mpi"
                    || package().is_some_and(|package| package.may_hold_costs(seen, loader))
            })
    }
}
