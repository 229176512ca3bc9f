//! End-to-end tests, in one binary so that they link once.

mod advice;
mod annotations;
mod archer2;
mod arithmetic;
mod benchmark_files;
mod calibration;
mod cases;
mod causes;
mod check;
mod check_coverage;
mod checkpoints;
mod command_line;
mod docs;
mod errors;
mod fit;
mod formula;
mod goal;
mod harness;
mod hpl;
mod hpl_files;
mod illustrative;
mod language;
mod layers;
mod library;
mod limits;
mod macros;
mod memory;
mod newcomer;
mod nodes;
mod outside;
mod pictures;
mod plan_files;
mod plan_properties;
mod plans;
mod properties;
mod random;
mod recordings;
mod reports;
#[cfg(target_os = "linux")]
mod scripts;
mod sharing;
mod shortcuts;
mod sweep;
#[cfg(unix)]
mod weak_scaling;
mod writing;
