//! `superstep::checkpoint`
