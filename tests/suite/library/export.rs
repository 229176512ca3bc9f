//! `superstep::export`
