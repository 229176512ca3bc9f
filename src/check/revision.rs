//! The baseline that the models at a git revision give. The repository and its index are left as they are.

use std::path::{Path, PathBuf};
use std::process::Command;

use superstep_core::{Code, Diagnostic, cause};
use superstep_formats::baseline::Baseline;
use tempfile::TempDir;

use super::config::{self, Settings};
use super::discovery::Broken;
use super::{Options, measure, paths};
use crate::{Error, Monitor};

/// The baseline, and a note for each model that is broken at the revision.
pub fn baseline(
    revision: &str,
    settings: &Settings,
    options: &Options,
    monitor: &Monitor,
) -> Result<(Baseline, Vec<String>), Error> {
    let checkout = Checkout::new(revision, &settings.paths[0]).map_err(Error::unplaced)?;
    let then = checkout.settings(settings, options).map_err(Error::unplaced)?;
    let measured = measure::all(&then, options, monitor);

    let note = |Broken { file, error }: &Broken| {
        let file = paths::relative(&checkout.copy, file);
        let why = error.messages().next().map(|message| message.text().to_string()).unwrap_or_default();
        format!("`{file}` is broken at `{revision}`, so some of its runs count as new: {why}")
    };
    let notes = measured.broken.iter().filter(|broken| broken.file.starts_with(&checkout.copy)).map(note).collect();
    let mut entries: Vec<_> = measured.runs.into_iter().map(|run| run.entry).collect();
    for entry in &mut entries {
        entry.key.file = paths::relative(&settings.baseline_folder(), &checkout.top.join(&entry.key.file));
    }
    Ok((Baseline::new(entries), notes))
}

/// A repository's files at a revision, in a temporary folder.
struct Checkout<'a> {
    revision: &'a str,
    /// The top of the working tree.
    top: PathBuf,
    /// The top of the copy.
    copy: PathBuf,
    _scratch: TempDir,
}

impl<'a> Checkout<'a> {
    /// Of the repository that holds `path`.
    fn new(revision: &'a str, path: &Path) -> Result<Checkout<'a>, Diagnostic> {
        let scratch = tempfile::tempdir().map_err(|error| refusal(revision, &cause(&error)))?;
        let index = scratch.path().join("index");
        let git =
            |folder: &Path, arguments: &[&str]| git(folder, &index, arguments).map_err(|why| refusal(revision, &why));

        let path = paths::absolute(path);
        let inside = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let top = paths::absolute(Path::new(&git(inside, &["rev-parse", "--show-toplevel"])?));
        let tree = git(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])
            .map_err(|error| error.help("name a revision that has been fetched; in CI, a shallow clone may lack it"))?;
        let copy = paths::absolute(&scratch.path().join("tree"));
        std::fs::create_dir(&copy).map_err(|error| refusal(revision, &cause(&error)))?;
        git(&top, &["read-tree", &tree])?;
        git(&top, &["checkout-index", "--all", &format!("--prefix={}/", copy.display())])?;
        Ok(Checkout { revision, top, copy, _scratch: scratch })
    }

    /// Where the copy has a path of the working tree, or would have it.
    fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        paths::absolute(path).strip_prefix(&self.top).ok().map(|inner| self.copy.join(inner))
    }

    /// Today's settings, for the copy.
    fn settings(&self, today: &Settings, options: &Options) -> Result<Settings, Diagnostic> {
        let outside = |path: &Path| refusal(self.revision, &format!("`{}` is outside the repository", path.display()));
        let paths = today.paths.iter().map(|path| self.copy_of(path).ok_or_else(|| outside(path)));
        let mut then = Settings {
            paths: paths.collect::<Result<_, _>>()?,
            exclude: today.exclude.iter().filter_map(|path| self.copy_of(path)).collect(),
            baseline: self.copy.join("baseline"),
            machine: self.machine(today, options),
            ..today.clone()
        };
        then.paths.retain(|path| path.exists());
        then.excuse_grids();
        Ok(then)
    }

    /// The choice of machine is taken as it was, and so is a machine's file, if they were there.
    fn machine(&self, today: &Settings, options: &Options) -> Option<String> {
        if options.machine.is_none()
            && let Some(file) = today.file.as_deref().and_then(|file| self.copy_of(file))
            && let Ok(earlier) = Settings::read(&file)
        {
            return earlier.machine;
        }
        let name = today.machine.as_ref()?;
        let copy = self.copy_of(name.as_ref()).filter(|_| config::names_a_file(name));
        let existed =
            |name: &String| Path::new(name.rsplit_once(':').map_or(name.as_str(), |(file, _)| file)).is_file();
        Some(copy.map(|path| path.display().to_string()).filter(existed).unwrap_or_else(|| name.clone()))
    }
}

/// Runs git with an index of its own, and gives what it prints.
fn git(folder: &Path, index: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new("git").current_dir(folder).args(arguments).env("GIT_INDEX_FILE", index).output();
    let output = output.map_err(|error| format!("git does not run: {}", cause(&error)))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_string();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

fn refusal(revision: &str, why: &str) -> Diagnostic {
    Diagnostic::error(Code::File, format!("cannot read the models at `{revision}`: {why}"))
}
