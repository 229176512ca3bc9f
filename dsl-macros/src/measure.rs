//! The code that the `measure` feature adds to an annotated function.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{FnArg, ItemFn, Pat, Stmt, parse_quote};

use crate::crates;

/// The names that a pattern plainly binds.
fn names(pattern: &Pat) -> Vec<&Ident> {
    match pattern {
        Pat::Ident(binding) => vec![&binding.ident],
        Pat::Type(typed) => names(&typed.pat),
        Pat::Tuple(tuple) => tuple.elems.iter().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

/// A variable's name, and its value if it is a number.
fn probe(variable: &Ident) -> TokenStream {
    let name = variable.unraw().to_string();
    quote!((#name, {
        #[allow(unused_imports)]
        use ::superstep::embedded::measure::{IsNumber as _, IsOther as _};
        (&::superstep::embedded::measure::Probe(&#variable)).number()
    }))
}

pub fn instrument(function: &mut ItemFn, is_program: bool) {
    // A `const fn` has no clock, and an `async fn` may change threads.
    if function.sig.constness.is_some() || function.sig.asyncness.is_some() {
        return;
    }
    let (call, own) = (Ident::new("call", Span::mixed_site()), &function.sig.ident);
    let (name, line) = (own.unraw().to_string(), own.span().unwrap().line());
    let patterns = function.sig.inputs.iter().filter_map(|input| match input {
        // An attribute may be a `cfg` that takes the argument away.
        FnArg::Typed(typed) if typed.attrs.is_empty() => Some(&typed.pat),
        _ => None,
    });
    let read = crates::of(own.span()).and_then(|(known, file)| known.ok()?.arguments_read(&file, &name, line));
    let is_read = |argument: &&Ident| read.as_ref().is_none_or(|read| read.contains(&argument.unraw().to_string()));
    let (keys, others): (Vec<&Ident>, Vec<&Ident>) = patterns.flat_map(|pattern| names(pattern)).partition(is_read);
    let (keys, others) = (keys.into_iter().map(probe), others.into_iter().map(probe));
    let mut statements: Vec<Stmt> = vec![parse_quote! {
        let #call = ::superstep::embedded::measure::Call::start((#name, module_path!(), #line), #is_program, &[#(#keys),*], &[#(#others),*]);
    }];
    for statement in std::mem::take(&mut function.block.stmts) {
        let bound = match &statement {
            Stmt::Local(local) if local.init.is_some() && local.attrs.is_empty() => names(&local.pat),
            _ => Vec::new(),
        };
        let places: Vec<TokenStream> =
            bound.into_iter().filter(|name| *name == "rank" || *name == "p").map(probe).collect();
        statements.push(statement);
        statements.extend(places.into_iter().map(|place| parse_quote!(#call.note(#place);)));
    }
    function.block.stmts = statements;
}
