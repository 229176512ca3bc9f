//! The result of `superstep formula`.
