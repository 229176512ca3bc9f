//! Base.

pub mod checks;
pub mod quota;
pub mod ranks;
pub mod threads;
