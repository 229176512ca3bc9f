//! A collective's algorithms, side by side.
