//! The macros of superstep. They have no grammar of their own: tokens become text for the one parser, and its
//! diagnostics are mapped back onto the tokens. Use them through the `superstep` crate, which documents them.

mod budgets;
mod compiler;
mod cost;
mod crates;
mod embed;
mod files;
mod function;
mod include;
mod measure;
mod model;
mod program;
mod report;
mod subject;
mod transcript;

use proc_macro::TokenStream;

use self::crates::expanding;

#[proc_macro]
#[allow(missing_docs, reason = "rustdoc would add these to the facade's")]
pub fn model(input: TokenStream) -> TokenStream {
    expanding(|| model::expand(input.into()).into())
}

#[proc_macro]
#[allow(missing_docs, reason = "as above")]
pub fn include_model(input: TokenStream) -> TokenStream {
    expanding(|| include::model(input.into()).into())
}

#[proc_macro]
#[allow(missing_docs, reason = "as above")]
pub fn predict(input: TokenStream) -> TokenStream {
    expanding(|| include::prediction(input.into()).into())
}

#[proc_macro]
#[allow(missing_docs, reason = "as above")]
pub fn cost(input: TokenStream) -> TokenStream {
    expanding(|| cost::expand(input.into()).into())
}

#[proc_macro_attribute]
#[allow(missing_docs, reason = "as above")]
pub fn phase(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expanding(|| function::phase(arguments.into(), item.into()).into())
}

#[proc_macro_attribute]
#[allow(missing_docs, reason = "as above")]
pub fn program(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expanding(|| program::expand(arguments.into(), item.into()).into())
}
