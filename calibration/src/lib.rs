//! Constants from measurements: least squares, a machine from benchmarks, sweeps of the clock, and HPL.
//!
//! It reads no files. This crate is internal to `superstep` and its API may change in any release.

pub mod fitting;
pub mod hpl;
pub mod machine;
pub mod scaling;
pub mod sweeps;
