//! A model's constants from measured runs.
