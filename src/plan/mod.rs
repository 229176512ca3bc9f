//! Frequency plans that save energy.
