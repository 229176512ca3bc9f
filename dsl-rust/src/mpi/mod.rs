//! rsmpi, the crate `mpi`: which expressions are its communicators and processes.

mod receiver;

pub use self::receiver::{Group, Groups, Receiver};
