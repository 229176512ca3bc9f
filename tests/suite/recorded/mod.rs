//! What is made of recorded runs, tested without MPI.

mod compare;
mod learn_computing;
mod replay;
pub mod writer;
