//! No command loses a file or leaves one behind, and none lets out more of users' text than it should.

mod guards;
mod leaks;
mod streams;
mod updates;

use crate::harness::{Outcome, Scratch, finish};

const MODEL: &str = "program a { param p = 2; param work = 1 s; compute work * (1 + rank); allreduce 8 B; }";

/// Each command that writes a file, up to the file's name, and some words of what it writes.
const WRITERS: [(&str, &str); 8] = [
    ("export a.bsp --to dot --out", "digraph folded"),
    ("export a.bsp --to goal --out", "num_ranks 2"),
    ("plan a.bsp --out", "superstep-plan"),
    ("report a.bsp --out", "<!DOCTYPE html>"),
    ("sweep a.bsp --vary p=2,4 --plot", "<svg"),
    ("fit a.bsp runs.csv --free work --out", "superstep-fit"),
    ("hpl tune --scan -m generic --ranks-per-node 2 --memory 1GiB --out", "HPLinpack benchmark input file"),
    ("calibrate latency.txt --out", "Machine file, version"),
];

/// With the files that [`WRITERS`] read.
fn folder() -> Scratch {
    let latency = "# OSU MPI Latency Test v7.3\n# Size Latency (us)\n1 2.0\n1024 2.1\n1048576 106.9\n4194304 421.4\n";
    Scratch::with(&[("a.bsp", MODEL), ("runs.csv", "p,time_s\n1,3\n2,6\n4,12\n"), ("latency.txt", latency)])
}

/// Runs a script in which `$S` is the binary.
fn shell(scratch: &Scratch, script: &str) -> Outcome {
    use std::process::{Command, Stdio};
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(scratch.path("")).env("S", env!("CARGO_BIN_EXE_superstep"));
    finish(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), b"")
}

fn names_in(scratch: &Scratch) -> Vec<String> {
    let entries = std::fs::read_dir(scratch.path("")).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}
