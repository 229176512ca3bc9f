//! A machine from benchmarks.
