//! The result of `superstep checkpoint`.
