//! The public [`Model`].

use std::fmt::Display;
use std::path::Path;

use superstep_analyzer::{Limits, Options, Quota, presets};
use superstep_core::on_deep_stack;

use crate::files::Document;
use crate::study::{RANKS_ORIGIN, Study};
use crate::{Error, Machine, Prediction};

/// How communication is costed, on a machine that describes both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CostModel {
    /// Valiant's model with oblivious barriers, from the machine's `bsp` section.
    Bsp,
    /// LogGP, message by message, from its `network` section.
    LogGp,
}

/// A checked program, with the choices made for analyzing it.
///
/// Cloning is cheap. A mistake in a choice is reported by [`Model::analyze`].
#[derive(Clone, Debug)]
pub struct Model {
    /// An error where it is read from Rust that has not exactly one program of the name chosen.
    pub(crate) document: Result<Document, Error>,
    /// The Rust that it is read from, if any.
    #[cfg(feature = "analysis")]
    pub(crate) project: Option<std::sync::Arc<crate::rust::Project>>,
    pub(crate) program: Option<String>,
    /// Each `NAME=EXPR`, with what messages call its origin.
    pub(crate) settings: Vec<(&'static str, String)>,
    pub(crate) options: Options,
    pub(crate) limits: Limits<'static>,
}

/// What stands left of the `=` in a setting.
pub(crate) fn name_in(setting: &str) -> &str {
    setting.split('=').next().unwrap_or_default().trim()
}

#[cfg(feature = "analysis")]
fn in_project(project: &crate::rust::Project, wanted: Option<&str>) -> (Result<Document, Error>, Option<String>) {
    match project.program(wanted) {
        Ok((document, name)) => (Ok(document), Some(name)),
        Err(error) => (Err(error), None),
    }
}

impl Model {
    /// Parses and checks a model's text, which cannot `use` files.
    ///
    /// # Errors
    /// The mistakes in it.
    pub fn parse(text: &str) -> Result<Model, Error> {
        on_deep_stack(|| Document::parse("<model>", text)).map(Model::new)
    }

    /// Reads and checks a `.bsp` file and the files that it uses. With the feature `analysis` it also reads annotated
    /// Rust, from a `.rs` file or a crate's folder, without building it.
    ///
    /// # Errors
    /// A file cannot be read, or the mistakes in them.
    pub fn open(path: impl AsRef<Path>) -> Result<Model, Error> {
        let path = path.as_ref();
        on_deep_stack(|| {
            #[cfg(feature = "analysis")]
            if let Some(project) = crate::rust::Project::open(path)? {
                let (document, program) = in_project(&project, None);
                let model = Model { program, project: Some(project.into()), ..Model::of(document) };
                return match &model.document {
                    Err(error) if error.remedy() != Some(crate::Remedy::ChooseProgram) => Err(error.clone()),
                    _ => Ok(model),
                };
            }
            Document::open(path).map(Model::new)
        })
    }

    pub(crate) fn new(document: Document) -> Model {
        Model::of(Ok(document))
    }

    pub(crate) fn document(&self) -> Result<&Document, Error> {
        self.document.as_ref().map_err(Error::clone)
    }

    fn of(document: Result<Document, Error>) -> Model {
        Model {
            document,
            #[cfg(feature = "analysis")]
            project: None,
            program: None,
            settings: Vec::new(),
            options: Options::default(),
            limits: Limits::default(),
        }
    }

    /// Chooses the program, where there are several.
    #[must_use]
    pub fn program(mut self, name: &str) -> Model {
        self.program = Some(name.to_string());
        #[cfg(feature = "analysis")]
        if let Some(project) = &self.project {
            (self.document, self.program) = on_deep_stack(|| in_project(project, Some(name)));
        }
        self
    }

    /// Sets `p`, the number of ranks.
    #[must_use]
    pub fn ranks(self, ranks: u32) -> Model {
        self.assign(RANKS_ORIGIN, "p", ranks)
    }

    /// Sets a `param`, or a machine's setting, in place of any value given before. The value is a number, a
    /// quantity such as [`Seconds`](crate::Seconds), or the text of an expression.
    ///
    /// ```
    /// # let model = superstep::Model::parse("program x { param n = 1; compute n * 1 s; }")?;
    /// let model = model.set("n", 8192).set("machine.network.latency", "2 us");
    /// # Ok::<(), superstep::Error>(())
    /// ```
    #[must_use]
    pub fn set(self, name: &str, value: impl Display) -> Model {
        self.assign("<set>", name, value)
    }

    pub(crate) fn assign(mut self, origin: &'static str, name: &str, value: impl Display) -> Model {
        self.settings.retain(|(_, setting)| name_in(setting) != name);
        self.settings.push((origin, format!("{name}={value:#}")));
        self
    }

    /// Chooses the cost model. The default is [`CostModel::LogGp`] where the machine has a `network` section.
    #[must_use]
    pub fn cost_model(mut self, model: CostModel) -> Model {
        self.options.model = Some(match model {
            CostModel::Bsp => superstep_analyzer::CostModel::Bsp,
            CostModel::LogGp => superstep_analyzer::CostModel::LogGp,
        });
        self
    }

    /// Fixes the random draws. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Model {
        self.options.seed = seed;
        self
    }

    /// Sets the cap on work, in steps of about a nanosecond. See `docs/limits.md`.
    #[must_use]
    pub fn max_work(mut self, steps: u64) -> Model {
        self.limits.work = steps;
        self
    }

    /// Sets the cap on memory, in bytes.
    #[must_use]
    pub fn max_memory(mut self, bytes: u64) -> Model {
        self.limits.memory = bytes;
        self
    }

    /// The machine of this name in the model's files, or else the built-in one.
    ///
    /// # Errors
    /// There is neither.
    pub fn machine(&self, name: &str) -> Result<Machine, Error> {
        Machine::named(self.document()?, name).or_else(|error| Machine::builtin(name).or(Err(error)))
    }

    /// The machine that the model names with `machine = ...;`, or its only one, or else the built-in `generic`.
    pub fn default_machine(&self) -> Machine {
        let preset =
            self.document.as_ref().map(|document| (document, presets::default_for(&document.module).ok().flatten()));
        let machine = match preset {
            Ok((document, None)) => Machine::only(document.clone()),
            Ok((_, Some(preset))) => Machine::builtin(preset.name),
            Err(_) => Machine::builtin(presets::GENERIC.name),
        };
        machine.expect("the choice was checked on loading, and the tests load every built-in machine")
    }

    /// Predicts a run on `machine`.
    ///
    /// # Errors
    /// A choice names nothing, a value is out of range, the machine lacks a setting, or a cap is reached.
    pub fn analyze(&self, machine: &Machine) -> Result<Prediction, Error> {
        on_deep_stack(|| {
            let study = Study::new(self, machine)?;
            let prediction =
                study.job().predict(&Quota::new(self.limits, &|_| {})).map_err(|error| study.error(*error))?;
            Ok(Prediction::new(prediction, &study))
        })
    }
}
