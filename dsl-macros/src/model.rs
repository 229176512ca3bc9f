//! `model!`

use proc_macro2::{Span, TokenStream};
use superstep_core::{LoadedFile, on_deep_stack};

use crate::embed;
use crate::files::{Files, calling_file};
use crate::report::Reporter;
use crate::subject::Subject;
use crate::transcript::Transcript;

pub fn expand(input: TokenStream) -> TokenStream {
    let (transcript, files) = (Transcript::new(&calling_file(), ("", ""), input), Files::default());
    let root = LoadedFile { source: transcript.source.clone(), identity: String::new() };
    let checked = on_deep_stack(|| Subject::load(root.clone(), None, &files).map(|subject| (subject.check(), subject)));
    let report = |diagnostics: &[_], sources: &_| {
        Reporter { sources, tokens: &|span| transcript.tokens(span), fallback: Span::call_site() }.all(diagnostics)
    };
    let (reports, modules) = match checked {
        Ok((diagnostics, subject)) => {
            let (module, bundle) = (&subject.module, embed::bundle(&subject.module, "", &files.used()));
            (
                report(&diagnostics, &subject.sources()),
                embed::modules(&module.own_programs(), &module.own_machines(), &bundle),
            )
        }
        Err((errors, sources)) => (report(&errors, &sources), TokenStream::new()),
    };
    [embed::watch(&files.used()), reports, modules].into_iter().collect()
}
