//! How often to checkpoint.
