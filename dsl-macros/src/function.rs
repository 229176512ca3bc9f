//! What both attributes do to a function: check its hints and take them away. `#[phase]` does no more.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use superstep_rust::{HintKind, conditional, hint_arguments};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, ItemFn, Meta, parse_quote};

use crate::transcript::{Transcript, without_members};
use crate::{crates, measure};

#[derive(Default)]
struct Hints {
    errors: TokenStream,
    /// The names in the hints of the statement in hand.
    names: Vec<TokenStream>,
}

impl Hints {
    fn check(&mut self, kind: HintKind, attribute: &Meta, written: &TokenStream) {
        let tokens = attribute.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
        let complaint = match kind {
            HintKind::NoCost if matches!(attribute, Meta::Path(_)) => return,
            HintKind::NoCost => "this hint takes no argument",
            HintKind::Calls if syn::parse2::<syn::Path>(tokens.clone()).is_ok() => return,
            HintKind::Calls => "expected a function, as in `#[calls(Grid::sweep)]`",
            _ if tokens.is_empty() => "this hint needs an argument, in brackets",
            _ => {
                for argument in hint_arguments(Some(kind), tokens.clone()).into_iter().map(TokenStream::from_iter) {
                    let (before, after) = kind.frame(&argument.to_string());
                    self.errors.extend(Transcript::syntax_errors(
                        (&format!("phase x() {{ {before}"), &format!("{after} }}")),
                        without_members(argument),
                    ));
                }
                return self.names.extend(crates::rust_names(&tokens));
            }
        };
        self.errors.extend(syn::Error::new_spanned(written, complaint).into_compile_error());
    }

    /// Checks the hints in an attribute and takes them out. Says whether anything is left of it. Errors underline `written`.
    fn take(&mut self, attribute: &mut Meta, written: &TokenStream) -> bool {
        if let (Some((condition, mut held)), Meta::List(list)) = (conditional(attribute), &mut *attribute) {
            held.retain_mut(|inner| self.take(inner, written));
            list.tokens = quote!(#condition, #(#held),*);
            return !held.is_empty();
        }
        let kind = attribute.path().get_ident().and_then(|name| HintKind::from_name(&name.to_string()));
        kind.inspect(|&kind| self.check(kind, attribute, written)).is_none()
    }
}

impl VisitMut for Hints {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain_mut(|attribute| {
            let written = attribute.to_token_stream();
            self.take(&mut attribute.meta, &written)
        });
    }

    fn visit_expr_block_mut(&mut self, block: &mut syn::ExprBlock) {
        // Its braces may be there only for a hint, and rustc leaves a macro's own braces alone.
        if !block.attrs.is_empty() {
            block.block.brace_token = syn::token::Brace::default();
        }
        visit_mut::visit_expr_block_mut(self, block);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = std::mem::take(&mut self.names);
        for mut statement in std::mem::take(&mut block.stmts) {
            visit_mut::visit_stmt_mut(self, &mut statement);
            block.stmts.extend(self.names.drain(..).map(|name| parse_quote!(let _ = #name;)));
            block.stmts.push(statement);
        }
        self.names = outer;
    }

    /// An item in a function has its own attributes, which may share a name with a hint.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// The function as it will be compiled, with any errors inside it.
///
/// # Errors
/// It is no function. The tokens are then the item as it was, and the error.
pub fn prepare(item: TokenStream, is_program: bool) -> Result<ItemFn, TokenStream> {
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        let error = syn::Error::new(Span::call_site(), "this attribute stands on a function that has a body")
            .into_compile_error();
        return Err(quote!(#error #item));
    };
    let mut hints = Hints::default();
    hints.visit_block_mut(&mut function.block);
    if cfg!(feature = "measure") {
        measure::instrument(&mut function, is_program);
    }
    // A glob gives way to the user's own import of `cost`, which so stays in use.
    prepend(
        &mut function,
        quote!(
            #[allow(unused_imports)]
            use ::superstep::embedded::annotations::*;
        ),
    );
    prepend(&mut function, hints.errors);
    Ok(function)
}

/// Puts items at the start of a function's body, which is the one place that a method has for them.
pub fn prepend(function: &mut ItemFn, items: TokenStream) {
    function.block.stmts.insert(0, syn::Stmt::Item(syn::Item::Verbatim(items)));
}

pub fn phase(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let error = (!arguments.is_empty())
        .then(|| syn::Error::new_spanned(arguments, "`phase` takes no arguments").into_compile_error());
    let function = prepare(item, false).map_or_else(|item| item, ToTokens::into_token_stream);
    quote!(#error #function)
}
