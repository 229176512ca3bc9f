//! The result of `superstep calibrate`.
