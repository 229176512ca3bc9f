//! The public [`Machine`].

use std::path::Path;

use superstep_analyzer::presets;
use superstep_core::{Code, Diagnostic, name_list, on_deep_stack};

use crate::Error;
use crate::files::Document;

/// A computer to run a [`Model`](crate::Model) on.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(crate) document: Document,
    pub(crate) name: String,
    /// The name or file by which it was chosen and can be found again, unless it is a default or has neither.
    pub(crate) choice: Option<String>,
}

/// A machine that comes with superstep. [`Machine::builtin`] loads one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "analysis", derive(serde::Serialize))]
#[non_exhaustive]
pub struct BuiltinMachine {
    /// Its name.
    pub name: &'static str,
    /// What it is, in a line.
    pub summary: &'static str,
    /// Its description in the language, to start one's own from.
    pub source: &'static str,
}

impl BuiltinMachine {
    /// Every one.
    pub fn all() -> impl Iterator<Item = BuiltinMachine> {
        presets::ALL.into_iter().map(BuiltinMachine::new)
    }

    /// The one of that name.
    ///
    /// # Errors
    /// There is none.
    pub fn find(name: &str) -> Result<BuiltinMachine, Error> {
        preset(name).map(BuiltinMachine::new)
    }

    fn new(preset: presets::Preset) -> BuiltinMachine {
        BuiltinMachine { name: preset.name, summary: preset.summary(), source: preset.text }
    }
}

impl Machine {
    /// A built-in machine, such as `generic` or `taurus`. [`BuiltinMachine::all`] lists them.
    ///
    /// # Errors
    /// There is none of that name.
    pub fn builtin(name: &str) -> Result<Machine, Error> {
        Ok(Machine::from_preset(preset(name)?)?.chosen_as(name))
    }

    /// The one machine in `text`.
    ///
    /// # Errors
    /// The text has a mistake, or does not hold exactly one machine.
    pub fn parse(text: &str) -> Result<Machine, Error> {
        on_deep_stack(|| Machine::only(Document::parse("<machine>", text)?))
    }

    /// The one machine in a `.bsp` file.
    ///
    /// # Errors
    /// The file cannot be read, has a mistake, or does not hold exactly one machine.
    pub fn open(path: impl AsRef<Path>) -> Result<Machine, Error> {
        let path = path.as_ref();
        Ok(on_deep_stack(|| Machine::only(Document::open(path)?))?.chosen_as(&path.display().to_string()))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn chosen_as(mut self, choice: &str) -> Machine {
        self.choice = Some(choice.to_string());
        self
    }

    /// The default of a model that has several machines and chooses none. It has no name.
    pub(crate) fn undecided(document: Document) -> Machine {
        Machine { document, name: String::new(), choice: None }
    }

    /// Refuses one that is [`Machine::undecided`].
    pub(crate) fn require_decided(&self) -> Result<(), Error> {
        let error = self.name.is_empty().then(|| self.document.module.undecided_machine()).flatten();
        error.map_or(Ok(()), |error| Err(Error::unplaced(error)))
    }

    pub(crate) fn from_preset(preset: presets::Preset) -> Result<Machine, Error> {
        Machine::only(Document::parse(&format!("<{}>", preset.name), preset.text)?)
    }

    pub(crate) fn only(document: Document) -> Result<Machine, Error> {
        let module = &document.module;
        let message = match module.default_machines()[..] {
            [name] => return Machine::named(&document, name),
            [] => format!("{} has no machine", module.name()),
            ref several => format!("{} has several machines: {}", module.name(), name_list(several.iter().copied())),
        };
        Err(Error::unplaced(Diagnostic::error(Code::Name, message)))
    }

    pub(crate) fn named(document: &Document, name: &str) -> Result<Machine, Error> {
        let module = &document.module;
        if module.machines().all(|known| known != name) {
            return Err(Error::unplaced(module.lacks("machine", name, module.machines())));
        }
        Ok(Machine { document: document.clone(), name: name.to_string(), choice: None })
    }
}

fn preset(name: &str) -> Result<presets::Preset, Error> {
    presets::find(name).ok_or_else(|| Error::unplaced(presets::unknown(name)))
}
