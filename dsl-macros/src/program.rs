//! `#[program]`: read the function's model from the crate's source, check it, and put it beside the function.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use superstep_core::{Code, Diagnostic, LoadedFile, Severity, Sources, on_deep_stack};
use superstep_rust::{Crate, Translation, Unit};
use syn::ItemFn;
use syn::ext::IdentExt;

use crate::files::Files;
use crate::report::Reporter;
use crate::subject::{Failure, Subject};
use crate::transcript::Transcript;
use crate::{compiler, crates, embed, function};

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = match function::prepare(item.clone(), true) {
        Ok(function) => function,
        Err(item) => return item,
    };
    // Without a model there is a stand-in, so that code which asks for it draws no second error.
    let mut bundle = quote!(&::superstep::embedded::Bundle::UNREAD);
    let (mut has_module, mut is_in_trait) = (function.sig.receiver().is_none(), false);
    let checks = match crates::of(function.sig.ident.span()) {
        None => Transcript::header_errors(arguments),
        Some((found, file)) => {
            let (own, files) = (Own::new(arguments, item, &function), Files::default());
            let found = found.and_then(|known| {
                let unit = own.find(&known, &file)?;
                (has_module, is_in_trait) = (unit.has_room_for_module, unit.is_in_trait);
                on_deep_stack(|| check(&known, &unit, &files))
            });
            let checks = found.map_or_else(
                |failure| own.report(&failure),
                |(translation, subject, diagnostics)| {
                    bundle = embed::bundle(&subject.module, "", &files.used());
                    [own.report(&(diagnostics, subject.sources())), assertions(&translation)].into_iter().collect()
                },
            );
            [checks, embed::watch(&files.used())].into_iter().collect()
        }
    };
    function::prepend(&mut function, checks);

    let (name, visibility) = (&function.sig.ident, function.vis.to_token_stream());
    let accessor =
        |called: Ident, visibility| embed::model_function(&called, visibility, &name.unraw().to_string(), &bundle);
    let accessor = match has_module {
        _ if is_in_trait => TokenStream::new(),
        true => embed::wrapped(name, &visibility, &accessor(format_ident!("model"), quote!(pub))),
        false => accessor(format_ident!("{name}_model"), visibility),
    };
    quote!(#function #accessor)
}

fn check<'f>(
    known: &Crate,
    unit: &Unit,
    files: &'f Files,
) -> Result<(Translation, Subject<'f>, Vec<Diagnostic>), Failure> {
    let translation = known.translate(unit).map_err(|errors| (errors, known.sources().clone()))?;
    let subject =
        Subject::load(LoadedFile { source: translation.source.clone(), identity: String::new() }, None, files);
    let subject = subject.map_err(|(mut errors, sources)| {
        // Each `cost!` and hint reports its own syntax.
        errors.retain(|error| {
            error.code != Code::Syntax || !error.span().is_some_and(|span| known.is_in_a_body(sources.original(span)))
        });
        (errors, sources)
    })?;
    translation.check_arithmetic(&subject.module)?;
    let diagnostics = subject.check();
    Ok((translation, subject, diagnostics))
}

/// Several programs may reach one mistake. An editor expands a macro many times, and must hear of it each time.
fn is_first_report(diagnostic: &Diagnostic, sources: &Sources) -> bool {
    static REPORTED: Mutex<BTreeSet<(String, usize, usize, String)>> = Mutex::new(BTreeSet::new());
    let place = diagnostic.span().and_then(|span| sources.locate(span));
    let Some(at) = place.filter(|_| diagnostic.severity == Severity::Error && compiler::root().is_some()) else {
        return true;
    };
    REPORTED.lock().unwrap_or_else(PoisonError::into_inner).insert((
        at.file,
        at.line,
        at.column,
        diagnostic.message.clone(),
    ))
}

/// The compiler's own value of each constant must be the one that was read.
fn assertions(translation: &Translation) -> TokenStream {
    let assertion = |(name, condition): &(String, String)| {
        let condition: TokenStream = condition.parse().ok()?;
        let message = format!("superstep has misread the constant `{name}`: give its value with `#[value(...)] let`");
        Some(quote!(
            #[allow(clippy::all, clippy::pedantic, trivial_numeric_casts)]
            const _: () = assert!(#condition, #message);
        ))
    };
    translation.assertions.iter().filter_map(assertion).collect()
}

/// The tokens that the attribute was given, which are the only ones that it can underline.
struct Own {
    name: String,
    span: Span,
    file: Option<String>,
    tokens: Vec<Span>,
}

fn start(span: Span) -> (usize, usize) {
    (span.unwrap().line(), span.unwrap().column())
}

impl Own {
    fn new(arguments: TokenStream, item: TokenStream, function: &ItemFn) -> Own {
        fn flatten(tokens: TokenStream, into: &mut Vec<Span>) {
            for token in tokens {
                let TokenTree::Group(group) = token else {
                    into.push(token.span());
                    continue;
                };
                into.push(group.span_open());
                flatten(group.stream(), into);
                into.push(group.span_close());
            }
        }
        let (mut tokens, span) = (Vec::new(), function.sig.ident.span());
        flatten(quote!(#arguments #item), &mut tokens);
        tokens.sort_by_key(|&token| start(token));
        let file =
            span.unwrap().local_file().and_then(|path| path.canonicalize().ok()).map(|path| path.display().to_string());
        Own { name: function.sig.ident.unraw().to_string(), span, file, tokens }
    }

    fn find(&self, known: &Crate, file: &str) -> Result<Unit, Failure> {
        let is_named =
            |unit: &Unit| unit.is_function() && unit.programs[0] == self.name && known.is_in_file(unit.span, file);
        let nearest = known
            .units()
            .into_iter()
            .filter(is_named)
            .min_by_key(|unit| known.sources().line(unit.span).1.abs_diff(start(self.span).0));
        nearest.ok_or_else(|| {
            let error = Diagnostic::error(
                Code::Rust,
                "this function is not written out in a source file, so its model cannot be read",
            );
            (
                vec![
                    error
                        .help("write it outside any macro, with the attribute named `program` or `superstep::program`"),
                ],
                Sources::default(),
            )
        })
    }

    fn report(&self, (diagnostics, sources): &Failure) -> TokenStream {
        let tokens = |span| {
            let span = sources.original(span);
            let [first, end] = [span, span.end()].map(|span| sources.locate(span));
            let (first, end) = first.zip(end).filter(|(first, _)| {
                std::fs::canonicalize(&first.file).ok().map(|path| path.display().to_string()) == self.file
            })?;
            let before = |line, column| self.tokens.partition_point(|&token| start(token) < (line, column));
            let (first, end) = (
                before(first.line, first.column + usize::from(!span.range().is_empty())),
                before(end.line, end.column),
            );
            (first > 0 && first < self.tokens.len()).then(|| (self.tokens[first - 1], self.tokens[end.max(first) - 1]))
        };
        let is_own = |diagnostic: &Diagnostic| diagnostic.span().is_none_or(|span| tokens(span).is_some());
        let shown = diagnostics.iter().filter(|diagnostic| is_first_report(diagnostic, sources) || is_own(diagnostic));
        Reporter { sources, tokens: &tokens, fallback: self.span }.all(&shown.cloned().collect::<Vec<_>>())
    }
}
