//! A run in full: its phases, ranks, budgets, critical path and spread.
