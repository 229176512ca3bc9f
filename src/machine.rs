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
}

impl Machine {
    /// A built-in machine, such as `generic` or `taurus`. `superstep machines` lists them.
    ///
    /// # Errors
    /// There is none of that name.
    pub fn builtin(name: &str) -> Result<Machine, Error> {
        let preset = preset(name)?;
        Machine::only(Document::parse(&format!("<{name}>"), preset.text)?)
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
        on_deep_stack(|| Machine::only(Document::open(path)?))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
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
        Ok(Machine { document: document.clone(), name: name.to_string() })
    }
}

pub(crate) fn preset(name: &str) -> Result<presets::Preset, Error> {
    presets::find(name).ok_or_else(|| Error::unplaced(presets::unknown(name)))
}

#[cfg(feature = "analysis")]
impl crate::Model {
    /// The machine that `name` stands for, as `--machine` reads it: one in the model's files or its Rust, a built-in
    /// one, the one machine in a file, or `FILE:NAME`.
    ///
    /// # Errors
    /// There is none, or its file has a mistake.
    pub fn find_machine(&self, name: &str) -> Result<Machine, Error> {
        on_deep_stack(|| find_machine(self, name))
    }
}

#[cfg(feature = "analysis")]
fn find_machine(model: &crate::Model, name: &str) -> Result<Machine, Error> {
    let is_own = model.document()?.module.machines().any(|own| own == name);
    if let Some(machine) = model.project.as_ref().filter(|_| !is_own).and_then(|project| project.machine(name)) {
        return machine;
    }
    if let Ok(machine) = model.machine(name) {
        return Ok(machine);
    }
    if let Some((path, name)) = name.rsplit_once(':').filter(|(path, _)| Path::new(path).is_file()) {
        return Machine::named(&Document::open(Path::new(path))?, name);
    }
    if Path::new(name).exists() || name.contains(['.', '/', '\\']) {
        let document = Document::open(Path::new(name))?;
        let has_several = document.module.default_machines().len() > 1;
        return Machine::only(document).map_err(|mut error| {
            if has_several {
                error.diagnostics[0] = error.diagnostics[0]
                    .clone()
                    .remedy(format!("choose one as `{name}:NAME`, for"), crate::Remedy::SetOption("machine"));
            }
            error
        });
    }
    let known = model.document()?.module.machines().chain(presets::ALL.map(|preset| preset.name));
    Err(Error::unplaced(Diagnostic::error(Code::Name, format!("there is no machine `{name}`")).suggest(name, known)))
}
