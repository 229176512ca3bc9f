//! Changes to a program, ranked by the time and energy that they save.
