//! `model!`: check the text and its budgets, then embed it, with a module for each program and machine.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use superstep_analyzer::{Job, Limits, Meter, Options, Origin, presets};
use superstep_core::machine::MachineSpec;
use superstep_core::{Code, Diagnostic, LoadedFile, Module, NoFiles, Source, on_deep_stack, units};

use crate::transcript::Transcript;

/// Macros are built without optimisation, so this is a few seconds of the compiler's time.
const MOST_WORK: u64 = 60_000_000;

pub fn expand(input: TokenStream) -> TokenStream {
    let (transcript, file) = (Transcript::new(input), proc_macro::Span::call_site().file());
    let (source, text) = (Source::new(&file, &transcript.text), &transcript.text);
    let (diagnostics, programs, machines) = on_deep_stack(|| match load(&source) {
        Ok(module) => {
            let names = |names: &mut dyn Iterator<Item = &str>| names.map(String::from).collect::<Vec<_>>();
            let diagnostics = module.programs().flat_map(|name| check(&module, name).unwrap_or_else(|errors| errors));
            (diagnostics.collect(), names(&mut module.programs()), names(&mut module.machines()))
        }
        Err(errors) => (errors, Vec::new(), Vec::new()),
    });
    let reports =
        diagnostics.iter().map(|found| transcript.report(found, |span| span.shares_source(source.span(0..0))));

    let mut names: Vec<&String> = programs.iter().chain(&machines).collect();
    names.sort();
    names.dedup();
    let modules = names.into_iter().map(|name| {
        let model = programs.contains(name).then(|| {
            quote! {
                /// The program, ready to analyze.
                pub fn model() -> ::superstep::Model { ::superstep::embedded::model(#file, #text, #name) }
            }
        });
        let machine = machines.contains(name).then(|| {
            quote! {
                /// The machine.
                pub fn machine() -> ::superstep::Machine { ::superstep::embedded::machine(#file, #text, #name) }
            }
        });
        match syn::parse_str::<Ident>(name).or_else(|_| syn::parse_str(&format!("r#{name}"))) {
            Ok(module) => quote! {
                /// Made by `superstep::model!`.
                #[allow(dead_code, non_snake_case)]
                pub mod #module { #model #machine }
            },
            Err(_) => {
                syn::Error::new(Span::call_site(), format!("`{name}` cannot name a Rust module")).into_compile_error()
            }
        }
    });
    reports.chain(modules).collect()
}

fn load(source: &std::sync::Arc<Source>) -> Result<Module, Vec<Diagnostic>> {
    Module::load(LoadedFile { source: source.clone(), identity: String::new() }, &NoFiles).map_err(|(errors, _)| errors)
}

/// The block's only machine, or else `generic`.
fn machine(module: &Module) -> Result<MachineSpec, Vec<Diagnostic>> {
    match module.default_machines()[..] {
        [only] => module.machine(only, &[], &NoFiles),
        _ => load(&Source::new(presets::GENERIC.name, presets::GENERIC.text))?.machine(
            presets::GENERIC.name,
            &[],
            &NoFiles,
        ),
    }
}

/// A program's warnings, and what is wrong with its budgets.
fn check(module: &Module, name: &str) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let (program, mut diagnostics) = module.program(name, &[], &NoFiles)?;
    if program.budgets.is_empty() {
        return Ok(diagnostics);
    }
    let machine = machine(module)?;
    let job = Job::new(&program, &machine, Options::default());
    for (index, budget) in program.budgets.iter().enumerate() {
        let meter = Meter::new(Limits { work: MOST_WORK, ..Limits::default() }, &|_| {});
        match job.verdict(index, None, Origin { module, loader: &NoFiles, assignments: &[] }, &meter) {
            Ok(verdict) if verdict.holds() => {}
            Ok(verdict) => {
                let [predicted, limit] =
                    [verdict.predicted, verdict.limit].map(|value| units::show(value, budget.metric.dimension(), 4));
                let message = format!(
                    "this budget is broken on `{}`: {predicted} is predicted, and the limit is {limit}",
                    job.machine.name
                );
                let costliest = verdict
                    .costliest
                    .map(|(name, span)| format!("most goes on `{name}`, line {}", module.sources().line(span).1));
                diagnostics
                    .push(Diagnostic { help: costliest, ..Diagnostic::error(Code::Budget, message).at(budget.span) });
            }
            Err(error) if error.code == Code::Limit => {
                let warning = Diagnostic::warning(Code::Budget, "this budget takes too long to check while compiling");
                diagnostics.push(warning.at(budget.span));
            }
            Err(error) => diagnostics.push(error.at(budget.span)),
        }
    }
    Ok(diagnostics)
}
