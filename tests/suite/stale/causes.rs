//! One cause gives one finding.

use super::{LIB, SOLVER, found};
use crate::check::Project;

/// Two programs that share all their functions, each at three points.
fn shared() -> Project {
    let second = "#[superstep::program(param p = 1; param n = 2;)] fn again(n: usize) { relax(&mut Grid::new(8), n); }";
    let project = Project::new(LIB, &format!("{SOLVER}{second}"));
    project.expect(0, "--update --vary n=8,16", "6 runs");
    project
}

#[test]
fn a_stale_function_is_one_finding() {
    let project = shared();
    project.edit(LIB, "0..SWEEPS", "0..2 * SWEEPS");
    assert_eq!(found(&project), ["stale smooth"]);
}

#[test]
fn a_dearer_function_is_one_finding_and_the_json_keeps_each_figure() {
    let project = shared();
    project.edit(LIB, "1 s * n", "2 s * n");
    project.expect(3, "", "failed with 1 finding");
    project.expect(3, "", "this shows in 6 runs (energy, time)");
    let findings = project.report("")["findings"].as_array().unwrap().clone();
    assert_eq!((findings.len(), findings.iter().filter(|finding| finding["same_cause_as"] == 0).count()), (12, 11));
}

#[test]
fn a_longer_loop_is_one_finding_whichever_phase_has_each_metric() {
    let text = "fn work() { cost! { compute 1 s; } } fn sum() { cost! { allreduce 8 B; } }
        #[superstep::program(param p = 2;)] fn run() { for _ in 0..5 { work(); sum(); } }";
    let project = Project::with_baseline(LIB, &text.replace("} } fn", "} }\nfn"));
    project.edit(LIB, "0..5", "0..6");
    assert_eq!(found(&project), ["regressed run"]);
    project.expect(3, "", "the program changed in `run` at src/lib.rs:3");
}

#[test]
fn a_broken_model_is_one_finding() {
    for mistake in ["compute 1 s * nothing;", "compute -1 s * n;"] {
        let project = shared();
        project.edit(LIB, "compute 1 s * n;", mistake);
        assert_eq!(project.report("--vary n=8,16")["findings"].as_array().unwrap().len(), 1, "{mistake}");
    }
    let project = Project::new("a.bsp", "program a { param n = 1; compute -1 s * n; }");
    project.expect(1, "--vary n=2,3,4", "failed with 1 finding");
}

#[test]
fn functions_that_drop_out_together_are_one_finding() {
    let text = "fn inner() { cost! { compute 1 s; } } fn outer() { inner(); }
        #[superstep::program] fn run() { cost! { compute 1 s; } outer(); }";
    let project = Project::with_baseline(LIB, text);
    project.edit(LIB, "outer(); }", "}");
    assert_eq!(found(&project), ["dropped outer"]);
    project.expect(3, "", "with it went `inner`");
}
