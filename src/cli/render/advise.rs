//! The result of `superstep advise`.
