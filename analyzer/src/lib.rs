//! The cost models of superstep: a program's graph and a machine in, time and energy out.
//!
//! It knows no syntax tree and does no I/O of its own. This crate is internal to `superstep` and its API may change
//! in any release.

// The walk has hooks that only the planner uses.
#![cfg_attr(not(feature = "planning"), allow(dead_code))]

#[cfg(feature = "planning")]
pub mod advice;
mod budget;
#[cfg(feature = "fitting")]
pub mod calibration;
pub mod checkpointing;
mod checks;
pub mod collective;
mod eval;
mod exchange;
#[cfg(feature = "fitting")]
pub mod fitting;
#[cfg(feature = "planning")]
pub mod formula;
mod goal;
#[cfg(feature = "fitting")]
pub mod hpl;
mod job;
mod ledger;
pub mod logbook;
mod machine;
mod meter;
pub mod plan;
#[cfg(feature = "planning")]
pub mod planning;
mod prediction;
pub mod presets;
mod ranks;
mod rows;
mod rules;
mod samples;
mod state;
#[cfg(feature = "threads")]
mod threads;
mod timeline;
mod unfolded;
mod walk;
mod workload;

pub use budget::{Origin, Verdict};
pub use job::{CostModel, Job, Options};
pub use machine::{Level, ranks_per_node};
pub use meter::{Limits, Meter};
pub use prediction::{Prediction, RankCost};
pub use rows::{Limiter, Row, RowKind};
pub use rules::VERSION as RULES_VERSION;
pub use samples::{Samples, Spread};
pub use timeline::Part;
pub use unfolded::{CriticalPath, Delivery, Listing, PathStep, RowSlack, Slice, Window};
pub use walk::WhatIf;

/// A result whose error is boxed, since the walk returns one from every statement.
pub type Result<T> = std::result::Result<T, Box<superstep_core::Diagnostic>>;
