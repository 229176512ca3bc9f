//! A fit as one of a model's choices.

use std::path::Path;
use std::sync::Arc;

use superstep_core::{Code, Diagnostic, Remedy, SetBy, Sources};
use superstep_formats::file::{self, Kind};
use superstep_formats::fit as stored;

use super::{Model, Setting};
use crate::{Error, Machine};

/// The values that a fit found, with the choices that it was made under. [`Model::fitted`] uses it.
///
/// It serializes as the file that `superstep fit --out` writes. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(crate) stored: Arc<stored::Fit>,
    /// The files that it comes from, which nothing made from it may replace.
    pub(crate) inputs: Sources,
}

impl Fit {
    /// Reads a file that this or an earlier release saved.
    ///
    /// # Errors
    /// It cannot be read, or is no fit.
    pub fn open(path: impl AsRef<Path>) -> Result<Fit, Error> {
        let path = path.as_ref();
        let stored = stored::Fit::read(path).map_err(Error::unplaced)?;
        let mut inputs = Sources::default();
        file::protect(&mut inputs, path);
        Ok(Fit { stored: Arc::new(stored), inputs })
    }

    /// Writes it to a file, whole or not at all.
    ///
    /// # Errors
    /// The file cannot be written, is one that the fit comes from, or holds a model or another format.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let kind = Kind::Stored(&stored::Fit::FORMAT);
        file::write(path.as_ref(), kind, &self.inputs, |out| file::json(out, self)).map_err(Error::unplaced)
    }

    /// The name of the program that was fitted.
    pub fn program(&self) -> &str {
        &self.stored.program
    }

    /// The name of the machine that the runs were on.
    pub fn machine(&self) -> &str {
        &self.stored.machine
    }

    /// The name of each fitted constant, and its value as [`Model::set`] takes it.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.stored.values.iter().map(|value| (value.name.as_str(), value.expression.as_str()))
    }

    /// The fitted values, and those that were set for all the runs.
    pub(crate) fn settings(&self) -> impl Iterator<Item = Setting> {
        let fitted = self.values().map(|(name, expression)| format!("{name}={expression}"));
        fitted.chain(self.stored.settings.iter().cloned()).map(|text| Setting::new(SetBy::Fit, text))
    }

    /// Refuses another machine, and another program unless only the machine was fitted.
    pub(crate) fn check(&self, program: &str, machine: &Machine) -> Result<(), Error> {
        let mismatch = |kind: &str, own: &str, other: &str| {
            Diagnostic::error(Code::Name, format!("the fit is for the {kind} `{own}`, and this is `{other}`"))
        };
        if machine.name() != self.machine() {
            let error = mismatch("machine", self.machine(), machine.name());
            return Err(Error::unplaced(
                error.remedy("choose that one with", Remedy::ChooseMachine).ending(", or fit again"),
            ));
        }
        if program != self.program() && !self.values().all(|(name, _)| is_of_machine(name)) {
            let help = "only a fit of machine settings alone suits another";
            return Err(Error::unplaced(mismatch("program", self.program(), program).help(help)));
        }
        Ok(())
    }

    /// Adds each value that `settings` lacks. Another program takes only the machine's.
    pub(crate) fn complete(&self, program: &str, settings: &mut Vec<Setting>) {
        for setting in self.settings() {
            let applies = program == self.program() || is_of_machine(&setting.text);
            if applies && settings.iter().all(|given| given.name() != setting.name()) {
                settings.push(setting);
            }
        }
        // What a task varies comes last, as it does without a fit.
        settings.sort_by_key(|setting| matches!(setting.set_by, SetBy::Vary | SetBy::Run));
    }
}

fn is_of_machine(name: &str) -> bool {
    name.starts_with("machine.")
}

impl serde::Serialize for Fit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl Model {
    /// Uses the values of a fit, with the program, settings, cost model and [default machine](Model::default_machine)
    /// that it was made with. Every other choice, made before or after, takes the place of the fit's.
    ///
    /// A run outside the fitted range then draws a warning, and one on another machine is an error.
    #[must_use]
    pub fn fitted(mut self, fit: &Fit) -> Model {
        self.fit = Some(fit.clone());
        self.is_fit_verified = false;
        self
    }
}
