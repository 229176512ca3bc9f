//! Records the calls of an unchanged MPI program, and reads such a recording.
//!
//! This crate is internal to `superstep` and its API may change in any release.

mod event;
mod recording;

pub use event::{Call, Collective, Event, Message};
pub use recording::{CartesianGrid, Clock, Communicator, Frame, Recording, Site};

/// A result whose error names the place and the cause.
pub type Result<T> = std::result::Result<T, Box<superstep_core::Diagnostic>>;
