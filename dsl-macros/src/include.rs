//! `include_model!` and `predict!`, which take a model from a file.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use superstep_core::graph::Metric;
use superstep_core::{Assignment, LoadedFile, Loader, name_list, on_deep_stack};
use syn::parse::{ParseStream, Parser};

use crate::budgets::predict;
use crate::embed;
use crate::files::{Files, calling_file};
use crate::report::Reporter;
use crate::subject::{Failure, Subject};
use crate::transcript::Transcript;

/// `"file" [program NAME] [on MACHINE] [at NAME = VALUE, ...]`
struct Request {
    path: syn::LitStr,
    program: Option<Ident>,
    /// As `machine = ...;`
    machine: Option<Transcript>,
    point: Vec<Transcript>,
}

fn word(input: ParseStream<'_>, wanted: &str) -> bool {
    input.fork().parse::<Ident>().is_ok_and(|found| found == wanted) && input.parse::<Ident>().is_ok()
}

impl Request {
    /// Only a prediction has a program and a point.
    fn parse(input: ParseStream<'_>, is_prediction: bool) -> syn::Result<Request> {
        let mut request = Request { path: input.parse()?, program: None, machine: None, point: Vec::new() };
        while !input.is_empty() {
            if request.machine.is_none() && word(input, "on") {
                request.machine =
                    Some(Transcript::new(&calling_file(), ("machine = ", ";"), input.parse::<TokenTree>()?.into()));
            } else if is_prediction && request.program.is_none() && word(input, "program") {
                request.program = Some(input.parse()?);
            } else if is_prediction && word(input, "at") {
                let tokens: Vec<TokenTree> = input.parse::<TokenStream>()?.into_iter().collect();
                let settings = tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
                request.point.extend(
                    settings
                        .filter(|run| !run.is_empty())
                        .map(|run| Transcript::of_setting(run.iter().cloned().collect())),
                );
                return if request.point.is_empty() {
                    Err(input.error("expected `NAME = VALUE`"))
                } else {
                    Ok(request)
                };
            } else {
                return Err(input.error(if is_prediction {
                    "expected `program NAME`, `on MACHINE` or, last, `at NAME = VALUE`"
                } else {
                    "expected `on MACHINE`"
                }));
            }
        }
        Ok(request)
    }

    fn files(&self, loader: &Files) -> syn::Result<(LoadedFile, Option<LoadedFile>)> {
        let unreadable = |why| {
            let help = "help: a path starts at this Rust file, or at the package";
            syn::Error::new(self.path.span(), format!("cannot read `{}`: {why}\n{help}", self.path.value()))
        };
        let choice =
            self.machine.as_ref().map(|choice| LoadedFile { source: choice.source.clone(), identity: String::new() });
        Ok((loader.load(&calling_file(), &self.path.value()).map_err(unreadable)?, choice))
    }

    fn report(&self, (diagnostics, sources): &Failure) -> TokenStream {
        let tokens = |span| self.machine.iter().chain(&self.point).find_map(|transcript| transcript.tokens(span));
        Reporter { sources, tokens: &tokens, fallback: self.path.span() }.all(diagnostics)
    }
}

pub fn model(input: TokenStream) -> TokenStream {
    let files = Files::default();
    let expand = || -> syn::Result<TokenStream> {
        let request = (|input: ParseStream<'_>| Request::parse(input, false)).parse2(input)?;
        let (root, choice) = request.files(&files)?;
        let checked = on_deep_stack(|| {
            Subject::load(root.clone(), choice.clone(), &files).map(|subject| (subject.check(), subject))
        });
        Ok(checked.map_or_else(
            |failure| request.report(&failure),
            |(diagnostics, subject)| {
                let (module, bundle) =
                    (&subject.module, embed::bundle(&subject.module, &root.identity, &files.used()[1..]));
                let modules = embed::modules(&module.own_programs(), &module.own_machines(), &bundle);
                [request.report(&(diagnostics, subject.sources())), modules].into_iter().collect()
            },
        ))
    };
    [expand().unwrap_or_else(syn::Error::into_compile_error), embed::watch(&files.used())].into_iter().collect()
}

pub fn prediction(input: TokenStream) -> TokenStream {
    let files = Files::default();
    let parse = |input: ParseStream<'_>| {
        let name: Ident = input.parse()?;
        let known = || format!("expected one of {}", name_list(Metric::ALL.iter().map(|metric| metric.name())));
        let metric = Metric::from_name(&name.to_string()).ok_or_else(|| syn::Error::new(name.span(), known()))?;
        if word(input, "of") { Ok((metric, Request::parse(input, true)?)) } else { Err(input.error("expected `of`")) }
    };
    let expand = || -> syn::Result<TokenStream> {
        let (metric, request) = parse.parse2(input)?;
        let ((root, choice), program) = (request.files(&files)?, request.program.as_ref().map(Ident::to_string));
        let point: Vec<_> = request.point.iter().map(|setting| setting.source.clone()).collect();
        let found = on_deep_stack(|| {
            let subject = Subject::load(root.clone(), choice.clone(), &files)?;
            let mut sources = subject.sources();
            point.iter().for_each(|setting| sources.add(setting));
            let point =
                point.iter().map(|setting| Assignment::from_source(setting.clone()).map_err(|(error, _)| vec![error]));
            let found = point
                .collect::<Result<Vec<_>, _>>()
                .and_then(|point| predict(&subject, metric, program.as_deref(), &point));
            found.map_err(|errors| (errors, sources))
        });
        let (reports, value) =
            found.map_or_else(|failure| (request.report(&failure), 0.0), |value| (TokenStream::new(), value));
        // Written in digits, a value near pi would draw a lint.
        let bits = value.to_bits();
        Ok(quote!(#reports ::core::primitive::f64::from_bits(#bits)))
    };
    let (value, watch) = (expand().unwrap_or_else(syn::Error::into_compile_error), embed::watch(&files.used()));
    quote!({ #watch #value })
}
