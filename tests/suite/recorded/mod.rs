//! What is made of recorded runs, tested without MPI.

mod compare;
mod learn_command;
mod learn_computing;
mod learn_patterns;
pub mod programs;
mod replay;
pub mod writer;
