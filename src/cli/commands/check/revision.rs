//! The baseline that the models at a git revision give. The repository and its index are left as they are.

use std::path::{Path, PathBuf};
use std::process::Command;

use superstep_core::{Code, Diagnostic};

use super::baseline::Baseline;
use super::config::Settings;
use super::{Args, measure, paths};
use crate::cli::{Failure, diagnostics};
use superstep_core::cause;

pub fn baseline(revision: &str, settings: &Settings, args: &Args) -> Result<Baseline, Failure> {
    let refusal = |why: String| Diagnostic::error(Code::File, format!("cannot read the models at `{revision}`: {why}"));
    let scratch = tempfile::tempdir().map_err(|error| refusal(cause(&error)))?;
    let git = |folder: &Path, arguments: &[&str]| {
        let mut command = Command::new("git");
        let output =
            command.current_dir(folder).args(arguments).env("GIT_INDEX_FILE", scratch.path().join("index")).output();
        let output = output.map_err(|error| refusal(format!("git does not run: {}", cause(&error))))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_string();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(refusal(text(&output.stderr))) }
    };
    let first = paths::absolute(&settings.paths[0]);
    let inside = first.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let top = paths::absolute(Path::new(&git(inside, &["rev-parse", "--show-toplevel"])?));
    let tree = git(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")]);
    let tree =
        tree.map_err(|error| error.help("name a revision that has been fetched; in CI, a shallow clone may lack it"))?;
    let copy = paths::absolute(&scratch.path().join("tree"));
    std::fs::create_dir(&copy).map_err(|error| refusal(cause(&error)))?;
    git(&top, &["read-tree", &tree])?;
    git(&top, &["checkout-index", "--all", &format!("--prefix={}/", copy.display())])?;

    let moved = |path: &Path| paths::absolute(path).strip_prefix(&top).ok().map(|inner| copy.join(inner));
    let outside = |path: &PathBuf| refusal(format!("`{}` is outside the repository", path.display()));
    let mut then = settings.clone();
    then.paths =
        settings.paths.iter().map(|path| moved(path).ok_or_else(|| outside(path))).collect::<Result<_, _>>()?;
    then.paths.retain(|path| path.exists());
    then.exclude = settings.exclude.iter().filter_map(|path| moved(path)).collect();
    then.baseline = copy.join("baseline");
    // A machine's file is taken as it was too, if it was there.
    let machine = settings.machine.as_deref().filter(|name| name.contains(['.', '/']));
    let existed = |path: &String| path.rsplit_once(':').map_or(Path::new(path), |(file, _)| Path::new(file)).is_file();
    then.machine = machine
        .and_then(|name| moved(name.as_ref()))
        .map(|path| path.display().to_string())
        .filter(existed)
        .or(then.machine);
    // So is the choice of machine.
    let earlier = settings.file.as_deref().and_then(moved).filter(|file| file.exists() && args.model.machine.is_none());
    if let Some(earlier) = earlier.and_then(|file| Settings::with_file(args, Some(&file)).ok()) {
        then.machine = earlier.machine;
    }
    then.grids.iter_mut().for_each(|grid| grid.must_apply = false);

    let measured = measure::all(&then, &args.model)?;
    for (file, error) in measured.broken.iter().filter(|(file, _)| file.starts_with(&copy)) {
        diagnostics::note(&format!(
            "`{}` is broken at `{revision}`, so some of its runs count as new: {}",
            paths::relative(&copy, file),
            error.messages().next().map(|message| message.text().to_string()).unwrap_or_default()
        ));
    }
    let mut baseline = Baseline::default();
    baseline.entries.extend(measured.runs.into_iter().map(|run| run.entry));
    baseline
        .entries
        .iter_mut()
        .for_each(|entry| entry.key.file = paths::relative(&settings.home(), &top.join(&entry.key.file)));
    Ok(baseline)
}
