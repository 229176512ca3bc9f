//! The front end of superstep: text in, checked dependency graph out.
//!
//! It knows no cost model and does no I/O: files arrive through a [`Loader`]. This crate is internal to
//! `superstep` and its API may change in any release.

mod assignment;
mod collective;
mod diagnostic;
pub mod expr;
mod fingerprint;
pub mod graph;
mod keywords;
pub mod limits;
mod lower;
pub mod machine;
mod module;
mod remedy;
pub mod sheet;
mod source;
pub mod syntax;
pub mod units;

pub use assignment::Assignment;
pub use collective::{Algorithm, Operation};
pub use diagnostic::{Code, Diagnostic, Label, Severity, cause, name_list, nearest};
pub use limits::on_deep_stack;
pub use lower::constant;
pub use module::{LoadedFile, Loader, Module, NoFiles, not_one_program};
pub use remedy::{Fix, Remedy};
pub use source::{Location, Mark, SetBy, Source, Sources, Span};
