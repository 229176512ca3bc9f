//! `superstep::formula`
