//! Predicting, fitting and tuning HPL.
