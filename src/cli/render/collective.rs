//! The result of `superstep collective`.
