//! `superstep::sweep`
