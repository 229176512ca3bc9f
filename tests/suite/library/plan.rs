//! `superstep::plan`
