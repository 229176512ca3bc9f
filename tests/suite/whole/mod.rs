//! All of a Rust program is read, or what is not is an error.

mod libraries;
mod modules;
mod unseen;

use crate::harness::{Outcome, Scratch, number};

const SUPERSTEP: &str = "superstep = { version = \"*\", default-features = false }";

/// That of a package that uses superstep, with more dependencies or tables.
fn manifest(name: &str, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\n[dependencies]\n{SUPERSTEP}\n{more}")
}

/// `items`, and a program that takes a second and then runs `body`.
fn program(items: &str, body: &str) -> String {
    format!("{items}\n#[superstep::program(param p = 1;)]\nfn solve() {{\ncost! {{ compute 1 s; }}\n{body}\n}}")
}

#[track_caller]
fn seconds(scratch: &Scratch, path: &str) -> f64 {
    number(&scratch.json(&format!("analyze {path}"))["time_s"])
}

/// There is one error, at this place, and it names the hint.
#[track_caller]
fn assert_one_error(outcome: &Outcome, place: &str) {
    outcome.assert_refused("-->");
    let first = outcome.stderr.lines().find(|line| line.contains("-->")).unwrap();
    assert!(first.contains(&format!("{place}:")), "{}", outcome.stderr);
    assert_eq!(outcome.stderr.matches("error[").count(), 1, "{}", outcome.stderr);
    assert!(outcome.stderr.contains("#[no_cost]"), "{}", outcome.stderr);
}
