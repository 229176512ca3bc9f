//! The cost models of superstep: a program's graph and a machine in, time and energy out.
//!
//! It knows no syntax tree and does no I/O of its own. This crate is internal to `superstep` and its API may change
//! in any release.

#![allow(missing_docs, private_interfaces, private_bounds, clippy::all)]
pub mod base;
pub mod budget;
pub mod checkpointing;
pub mod collective;
pub mod eval;
pub mod exchange;
pub mod goal;
pub mod job;
pub mod ledger;
pub mod logbook;
pub mod machine;
pub mod power;
pub mod prediction;
pub mod rows;
pub mod rules;
pub mod samples;
pub mod state;
pub mod timeline;
pub mod unfolded;
pub mod walk;
pub mod workload;

pub use base::quota::{Limits, Quota};
pub use budget::{Origin, Verdict};
pub use job::{CostModel, Job, Options};
pub use logbook::{Interval, RankTrace};
pub use machine::presets;
pub use machine::{Level, ranks_per_node};
pub use prediction::{Prediction, RankCost};
pub use rows::{Limiter, Row, RowKind};
pub use rules::VERSION as RULES_VERSION;
pub use samples::{Samples, Spread};
pub use timeline::Activity;
pub use unfolded::{CriticalPath, Delivery, Listing, PathStep, RowSlack, Slice, Window};
pub use walk::WhatIf;

/// A result whose error is boxed, since the walk returns one from every statement.
pub type Result<T> = std::result::Result<T, Box<superstep_core::Diagnostic>>;
