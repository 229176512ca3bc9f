//! End-to-end tests, in one binary so that they link once.

mod advice;
mod annotations;
mod cases;
mod check;
mod checkpoints;
mod command_line;
mod docs;
mod errors;
mod formula;
mod goal;
mod harness;
mod language;
mod library;
mod limits;
mod macros;
mod outside;
mod plan_files;
mod plan_properties;
mod plans;
mod properties;
mod random;
mod reports;
mod shortcuts;
mod sweep;
