//! The result of `superstep plan`.
