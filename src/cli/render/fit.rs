//! The result of `superstep fit`.
