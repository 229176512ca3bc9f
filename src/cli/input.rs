//! The flags of every command that takes a model.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use superstep_analyzer::{CostModel, Limits, Prediction, presets};
use superstep_core::{Code, Diagnostic, name_list};

use super::commands::fit::Fit;
use super::{diagnostics, values};
use crate::files::Document;
use crate::rust::Project;
use crate::study::{RANKS_ORIGIN, Study};
use crate::{Error, Machine, Model};

/// How fast a rank is taken to compress, unless a flag says.
pub const COMPRESS_RATE: &str = "1GB/s";

#[derive(Clone, clap::Args)]
pub struct ModelArgs {
    /// The program, where the file has several
    #[arg(long, value_name = "NAME")]
    pub program: Option<String>,

    /// A machine of the file, a built-in one, or another file [default: the file's only machine, else generic]
    #[arg(short, long, value_name = "NAME|FILE")]
    pub machine: Option<String>,

    /// The number of ranks
    #[arg(short = 'p', long, value_name = "N")]
    ranks: Option<u64>,

    /// Set a param or a machine setting: n=8192, machine.network.latency=2us
    #[arg(long, value_name = "NAME=EXPR")]
    pub set: Vec<String>,

    /// The cost model, where the machine has both
    #[arg(long, value_enum)]
    pub model: Option<ModelName>,

    /// Use the values that `fit --out` wrote
    #[arg(long, value_name = "FILE")]
    fitted: Option<PathBuf>,

    #[arg(skip)]
    fit: OnceLock<Fit>,

    /// Fixes the random draws [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// The cap on work, in steps of about a nanosecond [default: 4e9]
    #[arg(long, value_name = "STEPS", value_parser = values::count)]
    max_work: Option<u64>,

    /// The cap on memory [default: 1.9GB]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_memory: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelName {
    Bsp,
    Loggp,
}

impl From<ModelName> for CostModel {
    fn from(name: ModelName) -> CostModel {
        if name == ModelName::Bsp { CostModel::Bsp } else { CostModel::LogGp }
    }
}

impl ModelArgs {
    /// Whether a flag makes it another run than the one that the file describes.
    pub fn changes_the_run(&self) -> bool {
        self.ranks.is_some() || !self.set.is_empty() || self.model.is_some() || self.seed.is_some()
    }

    /// The file of `--fitted`, which is read once.
    pub fn fit(&self) -> Result<Option<&Fit>, Error> {
        if let Some(path) = self.fitted.as_deref().filter(|_| self.fit.get().is_none()) {
            _ = self.fit.set(Fit::read(path).map_err(Error::unplaced)?);
        }
        Ok(self.fit.get())
    }

    fn machine_flag(&self) -> Option<&str> {
        self.machine.as_deref().or(self.fit.get().and_then(|fit| fit.machine_flag.as_deref()))
    }

    pub fn limits(&self) -> Limits<'static> {
        let defaults = Limits::default();
        Limits {
            work: self.max_work.unwrap_or(defaults.work),
            memory: self.max_memory.unwrap_or(defaults.memory),
            ..defaults
        }
    }

    /// A flag that has been given and means nothing without a model.
    pub fn first_about_a_model(&self) -> Option<&'static str> {
        self.program.as_ref().map(|_| "--program").or(self.first_about_a_run())
    }

    /// The model with every flag applied, and its machine.
    pub fn model_and_machine(&self, file: &Path) -> Result<(Model, Machine), Error> {
        let (document, program, project) = self.open(file)?;
        let (model, machine) = self.choose(document, program, project.as_ref())?;
        self.note_machine(&model);
        Ok((model, machine))
    }

    /// Reads the model and its machine, and builds them with the values set.
    pub fn load(&self, file: &Path) -> Result<(Model, Study), Error> {
        let (document, program, project) = self.open(file)?;
        self.build(document, program, project.as_ref())
    }

    /// The text of the model, the name of its program if one is asked for, and any Rust that it is from.
    pub fn open(&self, file: &Path) -> Result<(Document, Option<String>, Option<std::sync::Arc<Project>>), Error> {
        if let Some(project) = Project::open(file)? {
            let (document, program) = project.program(self.program.as_deref())?;
            return Ok((document, Some(program), Some(project.into())));
        }
        let document = if file == Path::new("-") { Document::from_stdin() } else { Document::open(file) }?;
        Ok((document, self.program.clone(), None))
    }

    /// A flag that has been given and that changes a run, which the text of a model cannot show.
    pub fn first_about_a_run(&self) -> Option<&'static str> {
        let given = [
            self.machine.is_some(),
            self.ranks.is_some(),
            !self.set.is_empty(),
            self.model.is_some(),
            self.fitted.is_some(),
        ];
        ["--machine", "--ranks", "--set", "--model", "--fitted"]
            .into_iter()
            .zip(given)
            .find_map(|(flag, given)| given.then_some(flag))
    }

    /// The study's warnings, and those for a `--seed` that changes nothing and a run outside the fitted range.
    pub fn warnings(&self, study: &Study, prediction: &Prediction) -> Vec<Diagnostic> {
        let seed = self.seed.and_then(|_| needs_draws("--seed", prediction));
        study
            .warnings(prediction)
            .into_iter()
            .chain(seed)
            .chain(self.fit.get().and_then(|fit| fit.range_warning(study, prediction)))
            .collect()
    }

    pub fn build(
        &self,
        document: Document,
        program: Option<String>,
        project: Option<&std::sync::Arc<Project>>,
    ) -> Result<(Model, Study), Error> {
        let (model, machine) = self.choose(document, program, project)?;
        let mut study = Study::new(&model, &machine)?;
        self.fitted.iter().for_each(|path| super::output::protect(&mut study.sources, path));
        self.note_machine(&model);
        Ok((model, study))
    }

    /// Says so, where the run is on `generic` for want of a choice.
    pub fn note_machine(&self, model: &Model) {
        if self.machine.is_none() && self.fitted.is_none() {
            note_default_machine(model);
        }
    }

    /// The model with the values set, and its machine.
    pub fn choose(
        &self,
        document: Document,
        program: Option<String>,
        project: Option<&std::sync::Arc<Project>>,
    ) -> Result<(Model, Machine), Error> {
        let mut model = Model::new(document).seed(self.seed.unwrap_or(0));
        model.program = program;
        model.project = project.cloned();
        model.settings.extend(self.ranks.map(|ranks| (RANKS_ORIGIN, format!("p={ranks}"))));
        model.settings.extend(self.set.iter().map(|setting| ("--set", setting.clone())));
        model.limits = self.limits();
        let fit = self.fit()?;
        model.options.model = self.model.or(fit.and_then(|fit| fit.model_flag)).map(Into::into);
        let machine =
            self.machine_flag().map_or_else(|| Ok(model.default_machine()), |name| model.find_machine(name))?;
        fit.map_or(Ok(()), |fit| fit.apply(&mut model, &machine)).map_err(Error::unplaced)?;
        Ok((model, machine))
    }
}

/// The warning for a flag that matters only to a run with random draws.
pub fn needs_draws(flag: &str, prediction: &Prediction) -> Option<Diagnostic> {
    let message = format!("`{flag}` changes nothing, since the run has no random draws");
    (!prediction.is_random).then(|| Diagnostic::warning(Code::Unused, message))
}

fn note_default_machine(model: &Model) {
    let Ok(document) = model.document() else { return };
    let choices = match document.module.default_machines()[..] {
        [_] => return,
        [] if document.module.builtin_machine().is_some() => return,
        [] => "`superstep machines` lists others".to_string(),
        ref several => format!("the file has {}", name_list(several.iter().copied())),
    };
    let generic = presets::GENERIC.name;
    diagnostics::note(&format!(
        "using the machine `{generic}`, whose figures are illustrative; {choices}, for `--machine`"
    ));
}
