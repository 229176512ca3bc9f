//! A model as a macro holds it, with its choice of machine.

use superstep_analyzer::presets;
use superstep_core::machine::MachineSpec;
use superstep_core::{Assignment, Diagnostic, LoadedFile, Loader, Module, NoFiles, Source, Sources};

/// Errors, with the texts that they point into.
pub type Failure = (Vec<Diagnostic>, Sources);

/// A checked model, and where its machine is declared.
pub struct Subject<'l> {
    pub module: Module,
    /// A module that only chooses a machine, or a built-in one. Absent where the model's own machine serves.
    elsewhere: Option<Module>,
    pub loader: &'l dyn Loader,
}

impl<'l> Subject<'l> {
    /// `choice` is a text that has only `machine = ...;`.
    pub fn load(root: LoadedFile, choice: Option<LoadedFile>, loader: &'l dyn Loader) -> Result<Subject<'l>, Failure> {
        let module = Module::load(root, loader)?;
        let preset =
            |module: &Module| presets::default_for(module).map_err(|error| (vec![error], module.sources().clone()));
        let (own, choice) = (preset(&module)?, choice.map(|choice| Module::load(choice, loader)).transpose()?);
        let names_own = |choice: &Module| {
            choice.builtin_machine().is_some_and(|(name, _)| module.machines().any(|own| own == name))
        };
        let chosen = match &choice {
            Some(choice) if names_own(choice) => None,
            Some(choice) => preset(choice)?,
            None => own,
        };
        let built_in = |preset: presets::Preset| {
            Module::load(
                LoadedFile { source: Source::new(preset.name, preset.text), identity: String::new() },
                &NoFiles,
            )
        };
        let elsewhere = chosen.map(built_in).transpose()?.or(choice);
        Ok(Subject { module, elsewhere, loader })
    }

    pub fn sources(&self) -> Sources {
        let mut sources = self.module.sources().clone();
        self.elsewhere.iter().for_each(|other| sources.merge(other.sources()));
        sources
    }

    pub fn machine(&self, assignments: &[Assignment]) -> Result<MachineSpec, Vec<Diagnostic>> {
        let chooser = self.elsewhere.as_ref().unwrap_or(&self.module);
        if let Some(error) = chooser.undecided_machine() {
            return Err(vec![error]);
        }
        match (chooser.default_machines().first(), chooser.builtin_machine()) {
            (Some(name), _) => chooser.machine(name, assignments, self.loader),
            (None, chosen) => self.module.machine(chosen.map_or("", |(name, _)| name), assignments, self.loader),
        }
    }
}
