//! `superstep::check`
