//! Measured runs, and the file of a fit.
