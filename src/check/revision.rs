//! The baseline that the models at a git revision give, and what it cannot give.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use superstep_core::Diagnostic;
use superstep_formats::baseline::Baseline;

use super::checkout::{Checkout, refusal};
use super::config::{self, Settings};
use super::finding::{Finding, Status};
use super::recall::Recall;
use super::{Options, measure, paths, stale};
use crate::model::Fit;
use crate::rust::is_rust;
use crate::{Error, Monitor};

pub struct Revision<'a> {
    checkout: Checkout<'a>,
    /// The files of the working tree that cannot be checked at the revision, each with the cause.
    broken: Vec<(PathBuf, String)>,
    /// The machine and the fit, where the revision lacks them and today's have served.
    borrowed: Vec<PathBuf>,
}

impl<'a> Revision<'a> {
    /// The costs at the revision's own points, and at today's.
    pub fn measure(
        name: &'a str,
        today: &Settings,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<(Baseline, Revision<'a>), Error> {
        let checkout = Checkout::new(name, &today.paths[0]).map_err(Error::unplaced)?;
        let mut revision = Revision { checkout, broken: Vec::new(), borrowed: Vec::new() };
        let fitted = options.fitted.as_deref().map(|fit| revision.as_it_was(fit));
        let earlier = Options { fitted, ..options.clone() };
        let then = revision.settings(today, &earlier).map_err(Error::unplaced)?;

        let (checkout, folder) = (&revision.checkout, today.baseline_folder());
        let mut asked = measure::keys(today, options);
        asked.iter_mut().for_each(|key| key.file = paths::relative(&checkout.top, &folder.join(&key.file)));
        let measured = measure::all(&then, &earlier, &Recall::on_own_machines(&asked), monitor);

        let broken = measured.broken.iter().filter(|broken| broken.file.starts_with(&checkout.copy));
        revision.broken =
            broken.map(|broken| (checkout.original_of(&broken.file), broken.error.first_cause())).collect();
        let mut entries: Vec<_> = measured.runs.into_iter().map(|run| run.entry).collect();
        for entry in &mut entries {
            entry.key.file = paths::relative(&folder, &checkout.top.join(&entry.key.file));
        }
        let code = measured.code.into_iter().map(|((file, program), reached)| {
            stale::stored(&(paths::relative(&folder, &checkout.top.join(file)), program), &reached)
        });
        Ok((Baseline::new(entries, code.collect()), revision))
    }

    /// Marks the runs that only seem new, and adds the files whose changes cannot be seen. Gives the notes.
    pub fn own_up(self, findings: &mut Vec<Finding>, today: &Settings) -> Vec<String> {
        let (name, mut gaps) = (self.checkout.revision, BTreeMap::new());
        for finding in findings.iter_mut().filter(|finding| finding.status == Status::New && finding.metric.is_none()) {
            let Some(key) = &finding.run else { continue };
            let file = paths::absolute(&today.baseline_folder().join(&key.file));
            if let Some(why) = gaps.entry(file).or_insert_with_key(|file| self.gap(file)) {
                let marked = Finding::new(Status::NoBaseline, format!("it has nothing to be compared with: {why}"));
                (finding.status, finding.message, finding.remedy) = (marked.status, marked.message, marked.remedy);
            }
        }
        let mut notes = Vec::new();
        for file in &self.borrowed {
            let shown = paths::shown(file);
            let message = format!("`{name}` has no `{shown}`, so a change to it cannot be seen");
            if self.checkout.copy_of(file).is_some() {
                findings.push(Finding { file: Some(shown), ..Finding::new(Status::NoBaseline, message) });
            } else {
                notes.push(message);
            }
        }
        notes
    }

    /// Why the revision says nothing of a file's programs, unless they are simply new.
    fn gap(&self, file: &Path) -> Option<String> {
        // A mistake in one file of a crate may hide the programs of any other.
        let broken = self.broken.iter().find(|(broken, _)| broken == file || is_rust(broken) && is_rust(file));
        match broken {
            Some((_, why)) => Some(format!("it is broken at `{}`: {why}", self.checkout.revision)),
            None => {
                self.checkout.leaves_out(file).then(|| "git ignores its file, or has it in a submodule".to_string())
            }
        }
    }

    /// Today's settings, for the copy.
    fn settings(&mut self, today: &Settings, options: &Options) -> Result<Settings, Diagnostic> {
        let machine = self.machine(today, options);
        let checkout = &self.checkout;
        let outside =
            |path: &Path| refusal(checkout.revision, &format!("`{}` is outside the repository", path.display()));
        let paths = today.paths.iter().map(|path| checkout.copy_of(path).ok_or_else(|| outside(path)));
        let mut then = Settings {
            paths: paths.collect::<Result<_, _>>()?,
            exclude: today.exclude.iter().filter_map(|path| checkout.copy_of(path)).collect(),
            baseline: checkout.copy.join("baseline"),
            machine,
            ..today.clone()
        };
        // A path that is new may be the new name of one that is gone.
        if then.paths.iter().any(|path| !path.exists()) {
            let is_model = |file: &&PathBuf| is_rust(file) || file.extension().is_some_and(|ending| ending == "bsp");
            let gone = checkout.files.iter().filter(is_model).filter(|file| !checkout.top.join(file).exists());
            let mut gone: Vec<PathBuf> = gone.map(|file| checkout.copy.join(file)).collect();
            gone.retain(|file| !then.paths.iter().any(|path| file.starts_with(path)));
            then.paths.extend(gone);
        }
        then.paths.retain(|path| path.exists());
        then.excuse_grids();
        Ok(then)
    }

    /// The choice of machine is taken as it was, and so is a machine's file, if they were there.
    fn machine(&mut self, today: &Settings, options: &Options) -> Option<String> {
        let file = today.file.as_deref().filter(|_| options.machine.is_none());
        let earlier = file.and_then(|file| Settings::read(&self.checkout.copy_of(file)?).ok());
        let of_fit = || Fit::open(options.fitted.as_ref()?).ok()?.stored.machine_choice.clone();
        let name = earlier.map_or(today.machine.clone(), |earlier| earlier.machine).or_else(of_fit)?;
        if !config::names_a_file(&name) {
            return Some(name);
        }
        let is_named = |(file, _): &(&str, &str)| config::names_a_file(file);
        let (file, choice) =
            name.split_at(name.rsplit_once(':').filter(is_named).map_or(name.len(), |(file, _)| file.len()));
        Some(format!("{}{choice}", self.as_it_was(&self.checkout.original_of(file.as_ref())).display()))
    }

    /// The revision's copy of a file, or else the file itself.
    fn as_it_was(&mut self, file: &Path) -> PathBuf {
        self.checkout.copy_of(file).filter(|copy| copy.is_file()).unwrap_or_else(|| {
            self.borrowed.push(file.to_path_buf());
            file.to_path_buf()
        })
    }
}
