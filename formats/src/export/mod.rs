//! Graphs and traces for other tools.
