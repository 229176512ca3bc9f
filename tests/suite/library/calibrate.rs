//! `superstep::calibrate`
