//! A repository's files at a revision, in a temporary folder. The repository and its index are left as they are.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use superstep_core::{Code, Diagnostic, cause};
use superstep_rust::Package;
use tempfile::TempDir;

use super::paths;
use crate::files::Disk;

pub struct Checkout<'a> {
    pub revision: &'a str,
    /// The top of the working tree.
    pub top: PathBuf,
    /// The top of the copy.
    pub copy: PathBuf,
    /// The revision's files, from either top.
    pub files: Vec<PathBuf>,
    _scratch: TempDir,
}

impl<'a> Checkout<'a> {
    /// Of the repository that holds `path`.
    pub fn new(revision: &'a str, path: &Path) -> Result<Checkout<'a>, Diagnostic> {
        let scratch = tempfile::tempdir().map_err(|error| refusal(revision, &cause(&error)))?;
        let index = scratch.path().join("index");
        let git = |folder: &Path, arguments: &[&str]| {
            git(folder, Some(&index), arguments).map_err(|why| refusal(revision, &why))
        };

        let path = paths::absolute(path);
        let inside = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let top = paths::absolute(Path::new(&git(inside, &["rev-parse", "--show-toplevel"])?));
        let tree = git(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])
            .map_err(|error| error.help("name a revision that has been fetched; in CI, a shallow clone may lack it"))?;
        // The copy lies as deep as the repository, so that a path which leads out of it stays in the scratch folder.
        let mirrored = |path: &Path| {
            let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
            paths::absolute(scratch.path()).join("tree").join(names.collect::<PathBuf>())
        };
        let copy = mirrored(&top);
        std::fs::create_dir_all(&copy).map_err(|error| refusal(revision, &cause(&error)))?;
        git(&top, &["read-tree", &tree])?;
        git(&top, &["checkout-index", "--all", &format!("--prefix={}/", copy.display())])?;
        let files: Vec<PathBuf> = git(&top, &["ls-files", "-z"])?.split_terminator('\0').map(PathBuf::from).collect();
        // Git may not have a path dependency. Today's files show that it holds no cost, where that is so.
        let manifests = files.iter().filter(|file| file.ends_with("Cargo.toml"));
        let packages = manifests.filter_map(|file| Package::at(top.join(file).parent()?, &Disk).ok());
        for file in packages.flat_map(|package| package.costless_files(&Disk)) {
            let target = mirrored(&file);
            if let Some(folder) = target.parent().filter(|_| file.is_file() && !target.exists()) {
                let copied = std::fs::create_dir_all(folder).and_then(|()| std::fs::copy(&file, &target));
                copied.map_err(|error| refusal(revision, &cause(&error)))?;
            }
        }
        Ok(Checkout { revision, top, files, copy, _scratch: scratch })
    }

    /// Where the copy has a path of the working tree, or would have it.
    pub fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        paths::absolute(path).strip_prefix(&self.top).ok().map(|inner| self.copy.join(inner))
    }

    /// The path of the working tree that one in the copy stands for, even if it leads out of the copy.
    pub fn original_of(&self, path: &Path) -> PathBuf {
        paths::absolute(&path.strip_prefix(&self.copy).map_or(path.to_path_buf(), |inner| self.top.join(inner)))
    }

    /// Whether no revision would have this file of the working tree: it is ignored, or in a submodule.
    pub fn leaves_out(&self, file: &Path) -> bool {
        // It fails without a word for a file that is not ignored, and with a message for one in a submodule.
        git(&self.top, None, &["check-ignore", "--", &file.to_string_lossy()]) != Err(String::new())
    }
}

/// Runs git with any index of its own, and gives what it prints.
fn git(folder: &Path, index: Option<&Path>, arguments: &[&str]) -> Result<String, String> {
    let index = index.map(|index| ("GIT_INDEX_FILE", index));
    let output = Command::new("git").current_dir(folder).args(arguments).envs(index).output();
    let output = output.map_err(|error| format!("git does not run: {}", cause(&error)))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_string();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

pub fn refusal(revision: &str, why: &str) -> Diagnostic {
    Diagnostic::error(Code::File, format!("cannot read the models at `{revision}`: {why}"))
}
