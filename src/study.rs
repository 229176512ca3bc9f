//! A model and a machine, built with the values set from outside and ready to be asked about.

use superstep_analyzer::{Job, Options, Prediction};
use superstep_core::graph::Program;
use superstep_core::machine::MachineSpec;
use superstep_core::{Assignment, Diagnostic, Sources};

use crate::{Error, Machine, Model};

/// What messages call the origin of a number of ranks that is given on its own.
pub(crate) const RANKS_ORIGIN: &str = "<ranks>";

/// The same for values that a fit gives.
pub(crate) const FIT_ORIGIN: &str = "--fitted";

pub(crate) struct Study {
    pub program: Program,
    pub machine: MachineSpec,
    /// Every text that a span of either can point into.
    pub sources: Sources,
    #[cfg_attr(not(feature = "analysis"), expect(dead_code, reason = "only the command line shows budgets"))]
    pub assignments: Vec<Assignment>,
    #[cfg_attr(not(feature = "analysis"), expect(dead_code, reason = "only the command line builds it again"))]
    pub origin: Machine,
    #[cfg(feature = "analysis")]
    document: crate::files::Document,
    options: Options,
    warnings: Vec<Diagnostic>,
}

impl Study {
    pub fn new(model: &Model, machine: &Machine) -> Result<Study, Error> {
        let (module, mut errors) = (&model.document()?.module, Vec::new());
        let mut sources = module.sources().clone();
        sources.merge(machine.document.module.sources());
        let mut assignments = Vec::new();
        for (origin, text) in &model.settings {
            match Assignment::parse(origin, text) {
                Ok(assignment) => assignments.push(assignment),
                Err((error, source)) => {
                    sources.add(&source);
                    errors.push(error);
                }
            }
        }
        assignments.iter().filter_map(Assignment::source).for_each(|source| sources.add(source));

        let name = model.program.as_deref().map_or_else(|| module.only_program(), Ok).map_err(Error::unplaced)?;
        let program = module.program(name, &assignments, model.document()?.loader);
        let spec = machine.document.module.machine(&machine.name, &assignments, machine.document.loader);
        match (program, spec) {
            (Ok((program, warnings)), Ok(spec)) if errors.is_empty() => Ok(Study {
                program,
                machine: spec,
                origin: machine.clone(),
                sources,
                assignments,
                #[cfg(feature = "analysis")]
                document: model.document()?.clone(),
                options: model.options,
                warnings,
            }),
            (program, spec) => {
                errors.extend(program.err().into_iter().chain(spec.err()).flatten());
                Err(Error::new(errors, &sources))
            }
        }
    }

    pub fn job(&self) -> Job<'_> {
        Job::new(&self.program, &self.machine, self.options)
    }

    /// What a budget is built again from, at its own point.
    #[cfg(feature = "analysis")]
    pub fn origin(&self) -> superstep_analyzer::Origin<'_> {
        superstep_analyzer::Origin {
            module: &self.document.module,
            loader: self.document.loader,
            assignments: &self.assignments,
        }
    }

    /// A budget as it is written, without its first word.
    #[cfg(feature = "analysis")]
    pub fn budget_text(&self, index: usize) -> String {
        self.sources.text(self.program.budgets[index].span).split_whitespace().skip(1).collect::<Vec<_>>().join(" ")
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::new(vec![diagnostic], &self.sources)
    }

    /// The warnings from building the model, and from this prediction of it.
    pub fn warnings(&self, prediction: &Prediction) -> Vec<Diagnostic> {
        // Naming the number of ranks is no slip, even where it is the file's own. Nor is a fitted value that this run lacks.
        let is_no_slip = |warning: &&Diagnostic| {
            warning.span().is_some_and(|span| [RANKS_ORIGIN, FIT_ORIGIN].contains(&self.sources.line(span).0))
        };
        self.warnings.iter().chain(&prediction.warnings).filter(|warning| !is_no_slip(warning)).cloned().collect()
    }
}
