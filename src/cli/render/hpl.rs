//! The result of `superstep hpl`.
