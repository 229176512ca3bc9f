//! Finding the machine to run a model on.

#[cfg(feature = "analysis")]
use std::path::Path;

use superstep_analyzer::presets;
#[cfg(feature = "analysis")]
use superstep_core::{Code, Diagnostic, Remedy, on_deep_stack};

use super::Model;
#[cfg(feature = "analysis")]
use crate::files::Document;
use crate::{Error, Machine};

impl Model {
    /// The machine of this name in the model's files, or else the built-in one.
    ///
    /// # Errors
    /// There is neither.
    pub fn machine(&self, name: &str) -> Result<Machine, Error> {
        let machine = Machine::named(self.document()?, name).or_else(|error| Machine::builtin(name).or(Err(error)))?;
        Ok(machine.chosen_as(name))
    }

    /// The machine that the model names with `machine = ...;`, or its only one, or else the built-in `generic`. Before
    /// those comes the machine that the model's fit was made on, if it can still be found.
    ///
    /// A model that has several machines and names none has no default. A run on what this then gives is an error
    /// that asks for a choice.
    pub fn default_machine(&self) -> Machine {
        #[cfg(feature = "analysis")]
        if let Some(Ok(machine)) = self.fit_machine().map(|name| self.find_machine(name)) {
            return machine;
        }
        let preset =
            self.document.as_ref().map(|document| (document, presets::default_for(&document.module).ok().flatten()));
        let machine = match preset {
            Ok((document, None)) if document.module.undecided_machine().is_some() => {
                Ok(Machine::undecided(document.clone()))
            }
            Ok((document, None)) => Machine::only(document.clone()),
            Ok((_, Some(preset))) => Machine::from_preset(preset),
            Err(_) => Machine::from_preset(presets::GENERIC),
        };
        machine.expect("the choice was checked on loading, and the tests load every built-in machine")
    }
}

#[cfg(feature = "analysis")]
impl Model {
    /// The machine that `name` stands for, as `--machine` reads it: one in the model's files or its Rust, a built-in
    /// one, the one machine in a file, or `FILE:NAME`.
    ///
    /// # Errors
    /// There is none, or its file has a mistake.
    pub fn find_machine(&self, name: &str) -> Result<Machine, Error> {
        Ok(on_deep_stack(|| self.search_for_machine(name))?.chosen_as(name))
    }

    /// The machine of that name, or else the default. Here a fit's machine that cannot be found is an error.
    pub(crate) fn choose_machine(&self, name: Option<&str>) -> Result<Machine, Error> {
        match name.or(self.fit_machine()) {
            Some(name) => self.find_machine(name),
            None => Ok(self.default_machine()),
        }
    }

    fn fit_machine(&self) -> Option<&str> {
        let fit = self.fit.as_ref()?;
        let is_undecided = self.document().is_ok_and(|document| document.module.undecided_machine().is_some());
        fit.stored.machine_choice.as_deref().or(is_undecided.then(|| fit.machine()))
    }

    fn search_for_machine(&self, name: &str) -> Result<Machine, Error> {
        let module = &self.document()?.module;
        let is_own = module.machines().any(|own| own == name);
        if !is_own && let Some(machine) = self.project.as_ref().and_then(|project| project.machine(name)) {
            return machine;
        }
        if let Ok(machine) = self.machine(name) {
            return Ok(machine);
        }
        if let Some((path, name)) = name.rsplit_once(':').filter(|(path, _)| Path::new(path).is_file()) {
            return Machine::named(&Document::open(Path::new(path))?, name);
        }
        if Path::new(name).exists() || name.contains(['.', '/', '\\']) {
            return only_machine_in(name);
        }
        let known = module.machines().chain(presets::ALL.map(|preset| preset.name));
        let error = Diagnostic::error(Code::Name, format!("there is no machine `{name}`"));
        Err(Error::unplaced(error.suggest(name, known)))
    }
}

#[cfg(feature = "analysis")]
fn only_machine_in(file: &str) -> Result<Machine, Error> {
    let document = Document::open(Path::new(file))?;
    let has_several = document.module.default_machines().len() > 1;
    match Machine::only(document) {
        Err(error) if has_several => Err(error.map(|diagnostic| {
            diagnostic.remedy(format!("choose one as `{file}:NAME`, for"), Remedy::SetOption("machine"))
        })),
        outcome => outcome,
    }
}
