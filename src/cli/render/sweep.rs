//! The result of `superstep sweep`.
