//! `analyze` on programs with many phases, deep inside each other.

use crate::harness::{Scratch, analyze, assert_close, number};

/// Each phase computes for a second and calls the next twice, so that level `k` has 2^k rows of phases.
fn tree(levels: usize) -> String {
    let phase = |level: usize| {
        let next = if level + 1 < levels { format!("a{0}(); b{0}();", level + 1) } else { String::new() };
        format!("phase a{level}() {{ compute 1 s; {next} }} phase b{level}() {{ compute 1 s; {next} }}\n")
    };
    (0..levels).map(phase).collect::<String>() + "program tree { param p = 1; a0(); }"
}

#[test]
fn a_depth_folds_rows_into_those_that_hold_them() {
    let report = analyze(&tree(4), "--depth 2 --critical-path --format json").json();
    let phases = report["phases"].as_array().unwrap();
    let named = |name: &str| phases.iter().find(|phase| phase["name"] == name).unwrap();
    assert_close(number(&named("a0")["time_s"]), 15.0);
    assert_close(number(&named("b1")["time_s"]), 7.0);
    assert!(phases.iter().all(|phase| phase["depth"] == 0 || phase["depth"] == 1 && phase["parent"] == 0));
    for step in report["critical_path"].as_array().unwrap() {
        assert_eq!(phases[number(&step["phase"]) as usize]["name"], step["name"]);
    }
    assert_eq!(analyze(&tree(4), "--depth 1 --format csv").stdout.lines().count(), 2);
    assert_eq!(analyze(&tree(4), "--depth 0").code, 2);
}

#[test]
fn only_a_long_table_for_people_is_folded_unasked() {
    let text = analyze(&tree(8), "").stdout;
    assert!(text.contains("below depth") && text.contains("b1") && !text.contains("a7"), "{text}");
    assert!(!analyze(&tree(3), "").stdout.contains("below depth"));
    assert!(
        ["json", "csv"].iter().all(|format| analyze(&tree(8), &format!("--format {format}")).stdout.contains("a7"))
    );
}

#[test]
fn the_table_fits_a_hundred_columns() {
    let name = |level: usize| format!("redistribute_points_with_respect_to_the_coarse_tree_{level}");
    let function = |level| {
        format!(
            "pub fn {}() {{ cost! {{ compute 1 ms * rank; allreduce 8 B; }} {}(); }}\n",
            name(level),
            name(level + 1)
        )
    };
    let main = format!(
        "mod octree; #[superstep::program(param p = 64;)] fn run() {{ octree::parallel_implementation::{}(); }}",
        name(0)
    );
    let scratch = Scratch::with(&[
        ("src/lib.rs", &main),
        ("src/octree.rs", "pub mod parallel_implementation;"),
        (
            "src/octree/parallel_implementation.rs",
            &((0..18).map(function).collect::<String>() + &format!("fn {}() {{}}", name(18))),
        ),
    ]);
    let text = scratch.run("analyze . --critical-path").stdout;
    assert!(text.contains(&format!("17> {}  parallel_implementation.rs:18", name(17))), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 100 || line.ends_with('.')), "{text}");
}
