//! Tests with real MPI. They need Open MPI, MPICH, SimGrid and gfortran under Debian's names, so only `.ci/run` runs them.

mod calls;
mod failures;
mod harness;
mod launchers;
mod learning;
mod time;
