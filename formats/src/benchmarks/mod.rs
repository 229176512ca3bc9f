//! The output of MPI benchmarks, and tables of power.
