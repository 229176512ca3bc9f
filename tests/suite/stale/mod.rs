//! `check` on Rust whose code changes while its costs do not.

mod baselines;
mod causes;

use serde_json::{Value, json};

use crate::check::Project;

/// It takes 10 * 4 s + 2 s.
const SOLVER: &str = include_str!("../../stored/baseline-2/src/lib.rs");
const LIB: &str = "src/lib.rs";

/// The solver after its baseline was written, with each text replaced wherever it stands.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> Project {
    let project = Project::with_baseline(LIB, SOLVER);
    for (old, new) in edits {
        let text = project.read(LIB);
        assert!(text.contains(old), "no `{old}`");
        project.write(LIB, &text.replace(old, new));
    }
    project
}

/// The status and the function of each finding.
fn found(project: &Project) -> Vec<String> {
    let report = project.report("");
    let describe = |finding: &Value| {
        format!("{} {}", finding["status"].as_str().unwrap(), finding["function"].as_str().unwrap_or("-"))
    };
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|finding| finding["same_cause_as"].is_null()).map(describe).collect()
}

#[test]
fn a_change_is_reported_once_under_what_changed_with_the_function_that_it_serves() {
    for (old, new, function, served) in [
        ("smooth(grid, 0.5);", "smooth(grid, 0.5); smooth(grid, 0.5);", "relax", "relax"),
        ("0..SWEEPS", "0..2 * SWEEPS", "smooth", "relax"),
        ("weight * 2.0 + 1.0", "weight * (2.0 + 1.0)", "smooth", "relax"),
        ("self.cells.iter()", "self.cells.clone().iter()", "Grid::norm", "residual"),
        ("= 3;", "= 30;", "SWEEPS", "relax"),
        ("0x10", "0x1000", "PADDING", "solve"),
        ("= f32", "= f64", "Real", "solve"),
        ("    width: u32,", "    width: u128,", "Grid", "solve"),
        ("first + $work", "first + $work + $work", "twice!", "residual"),
        ("self.cells[0] += shift;", "self.cells.iter_mut().for_each(|x| *x += shift);", "Grid::add_assign", "solve"),
        ("fn smooth", "impl Drop for Grid { fn drop(&mut self) { flush(); } }\nfn smooth", "Grid::drop", "solve"),
        ("fn smooth", "#[inline(never)] fn smooth", "smooth", "relax"),
        ("{total:.3}", "{total:.3} in {grid:?}", "residual", "residual"),
        // The same names, bound otherwise.
        ("|x| x * x", "|y| x * x", "Grid::norm", "residual"),
        ("Some(&cell) if cell", "Some(&cell) if weight", "smooth", "relax"),
    ] {
        let project = edited(&[(old, new)]);
        let findings = project.report("")["findings"].clone();
        let [finding] = &findings.as_array().unwrap()[..] else { panic!("{new}: {findings}") };
        let seen = ["status", "fails", "function", "phase"].map(|key| finding[key].clone());
        assert_eq!(seen, [json!("stale"), json!(true), json!(function), json!(served)], "{new}");
    }
}

#[test]
fn what_cannot_change_a_cost_passes() {
    let harmless: [&[(&str, &str)]; 19] = [
        &[
            ("fn smooth", "// Why.\n/// What.\n#[allow(unused)] #[inline] pub(crate) fn smooth"),
            ("    cells:", "/** Its. */ cells:"),
        ],
        &[("\n    ", "\n\n\t"), ("0.5)", "0.50,)"), ("weight: Real)", "weight: Real,)"), ("0x10", "1_6")],
        &[("|x| x * x", "|x| { x * x }"), ("=> break 'passes,", "=> { break 'passes; }"), ("Some(_) |", "| Some(_) |")],
        &[("weight * 2.0", "(weight * 2.0)"), ("get(pass)", "get(&pass)"), ("    total\n", "    return total;\n")],
        &[("total", "sum_of_squares"), ("weight", "omega"), ("|x| x * x", "|v| v * v"), ("'passes", "'outer")],
        &[
            ("grid", "mesh"),
            ("n: usize) {\n    cost! { compute 1 s * n;", "rows: usize) {\n    cost! { compute 1 s * rows;"),
        ],
        &[("let cells", "let zeros"), ("{ cells, width }", "{ cells: zeros, width: width }")],
        // It shadows a variable that is not used again.
        &[("&cell) if cell", "&pass) if pass")],
        &[("smooth", "damp"), ("norm(", "squared_length("), ("SWEEPS", "PASSES"), ("twice", "double")],
        &[("relax", "sweep")],
        &[("Grid", "Mesh"), ("Real", "Scalar")],
        &[("    cells: Vec", "    values: Vec"), (".cells", ".values"), ("{ cells, w", "{ values: cells, w")],
        &[("$work", "$job"), ("first", "once")],
        &[("the residual is {total:.3}\"", "r = {:e}\", total"), ("a norm is not negative", "impossible")],
        &[("self.width\n", "self.width * self.norm() as u32\n")],
        &[(
            "fn smooth",
            "#[cfg(test)] mod tests { const SWEEPS: usize = 9; #[test] fn t() { super::solve(1); } }\nfn smooth",
        )],
        &[("fn smooth", "impl std::fmt::Display for Grid { fn fmt(&self, f: &mut F) -> R { todo!() } }\nfn smooth")],
        &[("fn smooth", "struct Other; impl Other { fn sum(self) -> u8 { 0 } }\nuse std::{io, fs};\nfn smooth")],
        &[("    smooth(grid", "    debug_assert!(n > 0);\n    crate::smooth(grid"), ("(Clone)", "(Clone, Debug)")],
    ];
    for edits in harmless {
        assert_eq!(found(&edited(edits)), [""; 0], "{edits:?}");
    }
}

#[test]
fn a_function_may_move_to_another_file() {
    let (start, end) = (SOLVER.find("fn smooth").unwrap(), SOLVER.find("#[superstep::phase]\nfn residual").unwrap());
    let project = edited(&[(&SOLVER[start..end], "mod kernels;\n"), ("relax(&mut", "kernels::relax(&mut")]);
    project.write("src/kernels.rs", &format!("use super::*;\n{}", SOLVER[start..end].replace("fn ", "pub fn ")));
    assert_eq!(found(&project), [""; 0]);
    project.edit("src/kernels.rs", "0..SWEEPS", "0..=SWEEPS");
    project.expect(3, "", "src/kernels.rs:2");
}

#[test]
fn a_kernel_in_a_library_without_costs_is_seen() {
    let main = "#[superstep::program] fn main() { cost! { compute 1 s; } app::step(); }";
    let project = Project::new("app/src/main.rs", main);
    project.write("app/Cargo.toml", "[package]\nname = 'app'\n[dependencies]\nblas = { path = '../blas' }");
    project.write("app/src/lib.rs", "pub fn step() { blas::axpy(8); }");
    project.write("blas/Cargo.toml", "[package]\nname = 'blas'");
    project.write("blas/src/lib.rs", "pub fn axpy(n: usize) { for _ in 0..n {} }");
    project.expect(0, "--update", "Wrote");
    project.edit("blas/src/lib.rs", "0..n", "0..n * n");
    project.edit("app/src/lib.rs", "8", "80");
    assert_eq!(found(&project), ["stale step", "stale axpy"]);
}

#[test]
fn included_code_is_seen_and_a_long_message_may_be_wrapped() {
    let text = r#"#[superstep::program] fn run() { cost! { compute 1 s; } include!("step.rs"); Err(fault(1, "no")) }"#;
    let project = Project::new(LIB, text);
    project.write("src/step.rs", "(0..8).sum::<u32>()");
    project.expect(0, "--update", "Wrote");
    project.edit(LIB, "\"no\"", "\n\"not at all\",\n");
    assert_eq!(found(&project), [""; 0]);
    project.edit("src/step.rs", "8", "800");
    assert_eq!(found(&project), ["stale include!"]);
}

#[test]
fn an_import_that_chooses_other_code_is_a_change() {
    let text = "mod fast { pub fn sort() {} } mod slow { pub fn sort() { loop {} } } use fast::sort;
        #[superstep::program] fn run() { cost! { compute 1 s; } sort(); }";
    let project = Project::with_baseline(LIB, text);
    project.edit(LIB, "use fast", "use slow");
    assert_eq!(found(&project), ["stale sort"]);
}

#[test]
fn where_the_cost_moves_too_the_limits_judge() {
    edited(&[("0..SWEEPS", "1..SWEEPS"), ("1 s * n", "0.5 s * n")]).expect(0, "", "time fell");
    edited(&[("0..SWEEPS", "0..=SWEEPS"), ("1 s * n", "1.001 s * n")]).expect(0, "", "time rose");
    assert_eq!(found(&edited(&[("0..10", "0..20")])), ["regressed solve"]);
    assert_eq!(found(&edited(&[("0..10", "0..5")])), ["improved solve"]);
}

#[test]
fn one_cost_that_moves_does_not_excuse_another() {
    let slower = ("0..SWEEPS", "0..2 * SWEEPS");
    for (other, cause) in
        [(("compute 2 s", "compute 1 s"), "residual"), (("0..10", "0..5"), "solve"), (("n = 4", "n = 2"), "-")]
    {
        assert_eq!(found(&edited(&[slower, other])), ["stale smooth", &format!("improved {cause}")], "{other:?}");
    }
    // Nor does that of a function that it calls, or a cost that is only written otherwise.
    let larger = ("new(64)", "new(6400)");
    assert_eq!(found(&edited(&[larger, ("compute 2 s", "compute 1 s")])), ["stale solve", "improved residual"]);
    assert_eq!(found(&edited(&[slower, ("1 s * n", "n * 1 s")])), ["stale smooth"]);
}

#[test]
fn a_function_that_drops_out_is_no_improvement() {
    for edit in
        [("cost! { compute 1 s * n; }", ""), ("relax(&mut grid, n);", ""), ("relax(&mut", "#[no_cost] relax(&mut")]
    {
        let project = edited(&[edit]);
        assert_eq!(found(&project), ["dropped relax"], "{edit:?}");
        project.expect(3, "", "src/lib.rs:51");
        project.expect(0, "--update", "`relax` has dropped out");
        assert_eq!(found(&project), [""; 0]);
    }
    let copy = ("fn smooth", "fn relax_slowly(grid: &mut Grid) { smooth(grid, 0.1); }\nfn smooth");
    let calls =
        ("0..10 {\n        relax(&mut grid, n);\n    }", "0..9 { relax_slowly(&mut grid); }\n    relax(&mut grid, n);");
    assert_eq!(found(&edited(&[copy, calls])), ["stale solve"]);
}

#[test]
fn every_format_names_the_place() {
    let project = edited(&[("0..SWEEPS", "0..2 * SWEEPS")]);
    for (format, place) in [
        ("text", "src/lib.rs:41"),
        ("markdown", "src/lib.rs:41"),
        ("junit", "src/lib.rs:41"),
        ("bencher", "src/lib.rs:41"),
        ("csv", "src/lib.rs,41"),
        ("github", "file=src/lib.rs,line=41"),
        ("json", "\"line\": 41"),
    ] {
        [place, "smooth", "relax"].iter().for_each(|mention| project.expect(3, &format!("--format {format}"), mention));
    }
}

#[test]
fn an_update_accepts_it_and_a_setting_allows_it() {
    let project = edited(&[("0..SWEEPS", "0..2 * SWEEPS")]);
    project.expect(3, "", "accept this with `--update`");
    project.expect(0, "--allow-stale", "passed");
    project.write("superstep.toml", "allow_stale = true");
    project.expect(0, "", "passed");
    project.write("superstep.toml", "");
    project.expect(0, "--update", "Wrote");
    assert_eq!(found(&project), [""; 0]);
}

#[test]
fn a_revision_and_a_test_see_it_too() {
    let project = edited(&[]);
    project.commit();
    project.edit(LIB, "fn smooth", "// A comment.\nfn smooth");
    project.expect(0, "--baseline-rev HEAD", "passed");
    project.edit(LIB, "0..SWEEPS", "0..2 * SWEEPS");
    project.expect(3, "--baseline-rev HEAD", "the code of `smooth` has changed");
    let [source, baseline] = ["src", "superstep-baseline.json"].map(|name| project.path(name).display().to_string());
    let failure =
        std::panic::catch_unwind(|| superstep::assert_costs(&[&source, "--baseline", &baseline])).unwrap_err();
    assert!(failure.downcast_ref::<String>().unwrap().contains("`smooth`"));
}
