//! Costs against a baseline and budgets, for CI.
