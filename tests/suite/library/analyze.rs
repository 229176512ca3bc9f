//! `superstep::analyze`
