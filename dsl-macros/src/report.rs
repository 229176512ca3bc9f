//! Diagnostics, as code that makes rustc show them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use superstep_core::{Diagnostic, Label, Remedy, Severity, Sources};

pub struct Reporter<'r> {
    pub sources: &'r Sources,
    /// The first and last token of a place, if it is among the macro's own.
    pub tokens: &'r dyn Fn(superstep_core::Span) -> Option<(Span, Span)>,
    /// What to underline where none is.
    pub fallback: Span,
}

impl Reporter<'_> {
    pub fn all(&self, diagnostics: &[Diagnostic]) -> TokenStream {
        diagnostics.iter().map(|diagnostic| self.one(diagnostic)).collect()
    }

    /// A macro can underline only one place, and only in its own tokens. The others are quoted.
    fn remark(&self, label: &Label) -> Option<String> {
        let place = self.sources.original(label.span);
        let quoted = self.sources.text(place).split_whitespace().take(12).collect::<Vec<_>>().join(" ");
        let text = if label.text.is_empty() { String::new() } else { format!(": {}", label.text) };
        match self.sources.locate(place).filter(|_| (self.tokens)(label.span).is_none()) {
            Some(at) => Some(format!("\n{}:{}:{}: `{quoted}`{text}", at.file, at.line, at.column)),
            None => (!text.is_empty() && !quoted.is_empty()).then(|| format!("\n`{quoted}`{text}")),
        }
    }

    fn one(&self, diagnostic: &Diagnostic) -> TokenStream {
        let own = diagnostic.labels.iter().find_map(|label| (self.tokens)(label.span));
        let (first, last) = own.unwrap_or((self.fallback, self.fallback));
        let mut message = diagnostic.headline(clause);
        message.extend(diagnostic.labels.iter().filter_map(|label| self.remark(label)));
        message.extend(diagnostic.advice(clause).map(|help| format!("\nhelp: {help}")));
        if diagnostic.severity == Severity::Warning {
            // Stable Rust lets a macro warn only through the use of something deprecated.
            let name = Ident::new("superstep_warning", Span::call_site());
            let used = Ident::new("superstep_warning", first.resolved_at(Span::call_site()));
            return quote! {
                const _: () = {
                    #[deprecated(note = #message)]
                    #[allow(non_upper_case_globals)]
                    const #name: () = ();
                    #used
                };
            };
        }
        // `Span::join` is unstable, but an error over two tokens underlines all between them.
        let ends: TokenStream = [quote_spanned!(first=> first), quote_spanned!(last=> last)].into_iter().collect();
        syn::Error::new_spanned(ends, message).into_compile_error()
    }
}

/// The clause of a macro's call for a remedy. Where the macros have none, it is left to the library, at run time.
fn clause(remedy: Remedy) -> String {
    match remedy {
        Remedy::ChooseProgram => "`program NAME`".to_string(),
        Remedy::ChooseMachine => "`on MACHINE`".to_string(),
        Remedy::SetParam => "`at NAME = VALUE`".to_string(),
        other => format!("{other}, at run time"),
    }
}
