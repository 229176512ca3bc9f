//! Writes the text of a model from recorded runs of an MPI program.
//!
//! This crate is internal to `superstep` and its API may change in any release.

mod replay;

pub use replay::{Replay, replay};
