//! The result of `superstep check`.
