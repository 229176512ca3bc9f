//! Rust as people write it, read without hints. A flop and a byte each take a second.

mod control;
mod parts;
mod ranks;
mod rayon;

use crate::harness::{Scratch, UNIT, number};

/// A figure of the report on a crate of one file, or the errors.
fn figure(text: &str, ranks: u32, key: &str) -> Result<f64, String> {
    figure_with(text, &format!("-p {ranks}"), key)
}

fn figure_with(text: &str, flags: &str, key: &str) -> Result<f64, String> {
    let folder = Scratch::with(&[("src/lib.rs", text), ("Cargo.toml", ""), ("unit.bsp", UNIT)]);
    let outcome = folder.run(&format!("analyze src/lib.rs -m unit.bsp --format json {flags}"));
    if outcome.code == 0 { Ok(number(&outcome.json()[key])) } else { Err(outcome.stderr) }
}

/// The seconds on 8 ranks of a program with this body, in which `n` is 12.
fn seconds(items: &str, body: &str) -> Result<f64, String> {
    let head = "#[superstep::program(param n = 12;)] fn run(world: &SimpleCommunicator, n: usize, data: &mut Vec<f64>)";
    let work = "fn work(amount: usize) { superstep::cost! { compute 1 s * amount; } }";
    figure(&format!("{items}\n{work}\n{head} {{\n{body}\n}}"), 8, "time_s")
}

#[track_caller]
fn assert_seconds(items: &str, cases: &[(&str, f64)]) {
    let found = cases.iter().map(|&(body, expected)| (body, expected, seconds(items, body)));
    let wrong = found.filter(|(_, expected, found)| *found != Ok(*expected));
    let wrong: String = wrong.map(|(body, expected, found)| format!("{body}\n{found:?}, not {expected}\n")).collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn assert_refused(items: &str, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(body, mention)| (body, mention, seconds(items, body)));
    let wrong = found.filter(|(_, mention, found)| !found.as_ref().is_err_and(|errors| errors.contains(mention)));
    let wrong: String = wrong.map(|(body, mention, found)| format!("{body}\n{found:?}, not {mention}\n")).collect();
    assert!(wrong.is_empty(), "{wrong}");
}
