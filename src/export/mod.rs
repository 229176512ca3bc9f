//! A run as a graph, a trace or a schedule for other tools.
