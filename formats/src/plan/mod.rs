//! The file of a frequency plan, and scripts that apply one.
