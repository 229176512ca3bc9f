//! `cost!`. On its own it checks its syntax, and runs nothing; `#[program]` reads it from the source.

use proc_macro2::TokenStream;
use quote::quote;

use crate::crates;
use crate::transcript::{Transcript, without_members};

pub fn expand(input: TokenStream) -> TokenStream {
    let errors = Transcript::syntax_errors(("phase x() {", "}"), without_members(input.clone()));
    let names = crates::rust_names(&input);
    // Without its text, clippy would find two branches that differ only in their costs identical.
    let text = input.to_string();
    quote!({ #errors let _ = #text; #(let _ = #names;)* })
}
