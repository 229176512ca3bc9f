//! Power.

pub mod plan;
