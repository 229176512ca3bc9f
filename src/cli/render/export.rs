//! The result of `superstep export`.
