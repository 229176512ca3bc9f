//! `superstep::advise`
