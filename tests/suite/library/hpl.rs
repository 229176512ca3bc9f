//! `superstep::hpl`
