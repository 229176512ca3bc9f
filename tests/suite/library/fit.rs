//! `superstep::fit`
