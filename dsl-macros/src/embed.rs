//! Putting a checked model into the program. Its text is parsed again at run time, so it needs no second encoding.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use superstep_core::Module;

use crate::files::Used;

/// Makes an edit to any of these files build the crate again.
pub fn watch(used: &[Used]) -> TokenStream {
    let paths = used.iter().map(|used| &used.file.identity);
    quote!(#(const _: &[u8] = include_bytes!(#paths);)*)
}

/// An expression for a `&'static Bundle` of a module whose first file has this identity.
pub fn bundle(module: &Module, identity: &str, used: &[Used]) -> TokenStream {
    let (name, root) = (module.name(), module.root_source());
    let text = root.map_or("", |root| root.text());
    let mut origins: Vec<(usize, (&str, usize))> =
        root.iter().flat_map(|root| root.marks()).map(|mark| (mark.at, module.sources().line(mark.origin))).collect();
    origins.dedup_by_key(|(_, place)| *place);
    let origins = origins.into_iter().map(|(at, (file, line))| quote!((#at, #file, #line)));
    let files = used.iter().map(|Used { from, path, file }| {
        // A number tells files apart, and keeps the paths of the computer that built it out of the program.
        let number = [identity]
            .into_iter()
            .chain(used.iter().map(|other| &*other.file.identity))
            .position(|other| other == file.identity)
            .unwrap_or(0);
        let (name, text) = (file.source.name(), file.source.text());
        quote!(::superstep::embedded::File { from: #from, path: #path, number: #number, name: #name, text: #text })
    });
    quote!(&::superstep::embedded::Bundle { name: #name, text: #text, origins: &[#(#origins),*], files: &[#(#files),*] })
}

/// A module for each of these programs and machines.
pub fn modules(programs: &[&str], machines: &[&str], bundle: &TokenStream) -> TokenStream {
    let mut names: Vec<&str> = programs.iter().chain(machines).copied().collect();
    names.sort_unstable();
    names.dedup();
    let module = |name: &str| {
        let model = programs
            .contains(&name)
            .then(|| model_function(&Ident::new("model", Span::call_site()), quote!(pub), name, bundle));
        let machine = machines.contains(&name).then(|| {
            quote! {
                /// The machine.
                pub fn machine() -> ::superstep::Machine { ::superstep::embedded::machine(#bundle, #name) }
            }
        });
        match syn::parse_str::<Ident>(name).or_else(|_| syn::parse_str(&format!("r#{name}"))) {
            Ok(module) => wrapped(&module, &quote!(pub), &quote!(#model #machine)),
            Err(_) => {
                syn::Error::new(Span::call_site(), format!("`{name}` cannot name a Rust module")).into_compile_error()
            }
        }
    };
    names.into_iter().map(module).collect()
}

pub fn model_function(name: &Ident, visibility: TokenStream, program: &str, bundle: &TokenStream) -> TokenStream {
    quote! {
        /// The program's model, ready to analyze.
        #[allow(dead_code)]
        #visibility fn #name() -> ::superstep::Model { ::superstep::embedded::model(#bundle, #program) }
    }
}

pub fn wrapped(name: &Ident, visibility: &TokenStream, items: &TokenStream) -> TokenStream {
    quote! {
        /// Made by a macro of `superstep`.
        #[allow(dead_code, non_snake_case)]
        #visibility mod #name { #items }
    }
}
