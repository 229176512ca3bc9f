//! Analyzing a model while compiling.

use superstep_analyzer::{Job, Limits, Meter, Options, Origin, presets};
use superstep_core::machine::MachineSpec;
use superstep_core::{Assignment, Code, Diagnostic, LoadedFile, Loader, Module, NoFiles, Source, Sources, units};

/// Macros are built without optimisation, so this is a few seconds of the compiler's time, or about 10^7 messages.
pub const MOST_WORK: u64 = 60_000_000;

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
        match (chooser.default_machines().first(), chooser.builtin_machine()) {
            (Some(name), _) => chooser.machine(name, assignments, self.loader),
            (None, chosen) => self.module.machine(chosen.map_or("", |(name, _)| name), assignments, self.loader),
        }
    }

    /// The warnings of every program, and what is wrong with their budgets. It also reads every file that they need.
    pub fn check(&self) -> Vec<Diagnostic> {
        let machines = self.module.machines().filter_map(|name| self.module.machine(name, &[], self.loader).err());
        let programs = self.module.programs().map(|name| self.check_program(name).unwrap_or_else(|errors| errors));
        machines.chain(programs).flatten().collect()
    }

    fn check_program(&self, name: &str) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let (module, loader) = (&self.module, self.loader);
        let (program, mut diagnostics) = module.program(name, &[], loader)?;
        if program.budgets.is_empty() {
            return Ok(diagnostics);
        }
        let machine = self.machine(&[])?;
        let job = Job::new(&program, &machine, Options::default());
        for (index, budget) in program.budgets.iter().enumerate() {
            let meter = Meter::new(Limits { work: MOST_WORK, ..Limits::default() }, &|_| {});
            match job.verdict(index, None, Origin { module, loader, assignments: &[] }, &meter) {
                Ok(verdict) if verdict.holds() => {}
                Ok(verdict) => {
                    let [predicted, limit] = [verdict.predicted, verdict.limit]
                        .map(|value| units::show(value, budget.metric.dimension(), 4));
                    let message = format!(
                        "this budget is broken on `{}`: {predicted} is predicted, and the limit is {limit}",
                        machine.name
                    );
                    let costliest = verdict.costliest.map(|(name, span)| {
                        let ((file, line), own_file) =
                            (module.sources().line(span), module.sources().line(budget.span).0);
                        let place = if file == own_file { format!("line {line}") } else { format!("{file}:{line}") };
                        format!("most goes on `{name}`, {place}")
                    });
                    diagnostics.push(Diagnostic {
                        help: costliest,
                        ..Diagnostic::error(Code::Budget, message).at(budget.span)
                    });
                }
                Err(error) if error.code == Code::Limit => {
                    let warning =
                        Diagnostic::warning(Code::Budget, "this budget takes too long to check while compiling");
                    diagnostics.push(warning.at(budget.span).help("`superstep check` on this file gives its verdict"));
                }
                Err(error) => diagnostics.push(error.at(budget.span)),
            }
        }
        Ok(diagnostics)
    }
}
