//! What is made of recorded runs, tested without MPI.

mod compare;
mod replay;
pub mod writer;
