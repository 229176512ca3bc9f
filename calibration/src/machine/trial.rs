//! Runs a benchmark on a machine that is being described. The simulator does it, so no cost rule is stated again.

use superstep_core::machine::{Key, MachineSpec, Section};
use superstep_core::{Algorithm, Code, Diagnostic, LoadedFile, Module, NoFiles, Operation, Source};

use super::description::Description;
use super::evidence::Curve;
use superstep_analyzer::base::quota::{Limits, Quota};
use superstep_analyzer::{Job, Options, Prediction, Result};

pub struct Bench<'a> {
    description: Description,
    machine: MachineSpec,
    limits: Limits<'a>,
}

/// The texts are written here, so an error has no place that a user could look at.
fn unplaced(errors: Vec<Diagnostic>) -> Box<Diagnostic> {
    let first =
        errors.into_iter().next().unwrap_or_else(|| Diagnostic::error(Code::Machine, "the machine is not valid"));
    Box::new(Diagnostic { labels: Vec::new(), ..first })
}

fn load(text: String) -> Result<Module> {
    let file = LoadedFile { source: Source::new("", text), identity: String::new() };
    Module::load(file, &NoFiles).map_err(|(errors, _)| unplaced(errors))
}

impl<'a> Bench<'a> {
    pub fn new(description: &Description, limits: Limits<'a>) -> Result<Self> {
        let machine = load(description.to_string())?.machine(description.name(), &[], &NoFiles).map_err(unplaced)?;
        Ok(Bench { description: description.clone(), machine, limits })
    }

    fn run(&self, ranks: &str, statement: &str) -> Result<Prediction> {
        let module = load(format!("program trial {{ param p = {ranks}; {statement} }}"))?;
        let (program, _) = module.program("trial", &[], &NoFiles).map_err(unplaced)?;
        let job = Job::new(&program, &self.machine, Options::default());
        job.predict(&Quota::new(self.limits, &|_| {})).map_err(|error| unplaced(vec![*error]))
    }

    pub fn ping_pong(&self, section: Section, size: f64) -> Result<f64> {
        let mut description = self.description.clone();
        let per_node = if section == Section::Network { 1.0 } else { 2.0 };
        description.set(super::Entry::fixed(Section::Top, Key::RanksPerNode, per_node));
        let message = format!("oblivious superstep {{ if rank == 0 {{ send {size} B to 1; }} }}");
        Ok(Bench::new(&description, self.limits)?.run("2", &message)?.time)
    }

    /// The time that the benchmark of `curve` would report.
    pub fn collective(&self, curve: &Curve, size: f64, algorithm: Option<Algorithm>) -> Result<f64> {
        let size = if curve.operation == Operation::Barrier { String::new() } else { format!(" {size} B") };
        let using = algorithm.map(|algorithm| format!(" using {}", algorithm.name())).unwrap_or_default();
        let run = self.run(&curve.ranks.to_string(), &format!("{}{size}{using};", curve.operation.name()))?;
        Ok(if curve.is_mean { run.time - run.finished } else { run.time })
    }
}
