//! The library, as its users call it.

mod advise;
mod analyze;
mod calibrate;
mod check;
mod checkpoint;
mod collective;
mod export;
mod fit;
mod formula;
mod hpl;
mod model;
mod plan;
mod sweep;
