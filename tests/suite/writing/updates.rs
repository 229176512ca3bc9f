//! Many `check --update` at once.

use std::os::unix::fs::symlink;

use serde_json::Value;

use super::names_in;
use crate::harness::{Scratch, command, number};

/// Starts them all before it waits for any. It gives the times in the baseline, in rising order.
fn update_at_once(scratch: &Scratch, arguments: impl Iterator<Item = String>) -> Vec<f64> {
    let start = |arguments: String| {
        command().current_dir(scratch.path("")).args(["check", "--update"]).args(arguments.split(' ')).spawn().unwrap()
    };
    for child in arguments.map(start).collect::<Vec<_>>() {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let baseline: Value = serde_json::from_str(&scratch.read("superstep-baseline.json")).unwrap();
    let entries = baseline["entries"].as_array().unwrap();
    let mut times: Vec<f64> = entries.iter().map(|entry| number(&entry["total"]["time_s"])).collect();
    times.sort_by(f64::total_cmp);
    times
}

#[test]
fn twenty_updates_of_different_files_all_last() {
    let scratch = Scratch::with(&[]);
    // The first round has no baseline to lock, and the second changes every entry.
    for factor in [1, 7] {
        for n in 1..=20 {
            scratch.write(&format!("m{n}.bsp"), &format!("program m {{ compute {} s; }} machine m {{ }}", n * factor));
        }
        let times = update_at_once(&scratch, (1..=20).map(|n| format!("m{n}.bsp")));
        assert_eq!(times, (1..=20).map(|n| f64::from(n * factor)).collect::<Vec<_>>());
        assert_eq!(names_in(&scratch).len(), 21);
    }
}

#[test]
fn a_matrix_of_points_lasts_whichever_name_the_baseline_is_given() {
    let scratch = Scratch::with(&[("a.bsp", "program a { param n = 99; compute n * 1 s; } machine m { }")]);
    symlink("superstep-baseline.json", scratch.path("link.json")).unwrap();
    let name = |n: usize| ["superstep-baseline.json", "link.json"][n % 2];
    let times = update_at_once(&scratch, (1..=20).map(|n| format!("a.bsp --set n={n} --baseline {}", name(n))));
    assert_eq!(times, (1..=20).map(f64::from).collect::<Vec<_>>());
    assert!(scratch.path("link.json").is_symlink());
}
