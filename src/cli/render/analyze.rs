//! The result of `superstep analyze`.
