//! The costs that `check` compares with.
