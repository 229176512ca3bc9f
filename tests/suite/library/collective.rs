//! `superstep::collective`
