//! What rustc's own arguments say. An editor runs macros in a process that has none.

use std::ffi::OsString;
use std::path::PathBuf;

/// The first file of the crate that is being compiled.
pub fn root() -> Option<PathBuf> {
    let is_rust = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "rs") && path.is_file();
    std::env::args_os().map(PathBuf::from).find(is_rust)
}

/// Whether tests are being built to be run, and not only checked, as by clippy.
pub fn builds_tests() -> bool {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let outputs = arguments.iter().find_map(|argument| argument.to_str()?.strip_prefix("--emit="));
    arguments.iter().any(|argument| argument == "--test") && outputs.is_none_or(|outputs| outputs.contains("link"))
}
