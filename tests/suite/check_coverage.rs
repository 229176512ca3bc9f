//! `superstep check` passes nothing that it has not compared.

use crate::check::{MODEL, Project};

const FLAT: &str = "program a { param p = 4; compute 1 s; budget time <= 100 s at p = 1024; }";
const STEEP: &str =
    "program a { param p = 4; compute if p > 100 { 50 s } else { 1 s }; budget time <= 100 s at p = 1025; }";
const OTHER: &str = "program other { compute 7 s; }";
const LAB: &str = "machine lab { rate = 2 flop/s; bsp { g = 0; l = 0; } }";

fn entries(project: &Project) -> usize {
    project.read("superstep-baseline.json").matches("\"key\"").count()
}

fn rename(project: &Project, from: &str, to: &str) {
    std::fs::rename(project.path(from), project.path(to)).unwrap();
}

#[test]
fn a_file_with_several_machines_must_choose() {
    let machines = "machine m { rate = 1 Gflop/s; } machine m2 { rate = 2 Gflop/s; }";
    let program = "program a { param p = 1; compute 100 Gflop; budget time <= 10 s; }";
    for text in [format!("{program} {machines}"), format!("use \"site.bsp\"; {program}")] {
        let project = Project::new("a.bsp", &text);
        project.write("site.bsp", machines);
        project.expect(1, "a.bsp --allow-missing-baseline", "several machines: `m`, `m2`");
        project.expect(3, "a.bsp --allow-missing-baseline -m m2", "50 s is predicted");
    }
}

#[test]
fn the_point_that_a_budget_has_left_is_still_compared() {
    let project = Project::with_baseline("a.bsp", FLAT);
    project.commit();
    project.write("a.bsp", STEEP);
    for flags in ["", "-p 4", "--baseline-rev HEAD"] {
        project.expect(3, flags, "from 1 s to 50 s");
    }
    project.write("a.bsp", &STEEP.replace("p > 100", "p > 1024"));
    project.expect(3, "--baseline-rev HEAD", "from 1 s to 50 s");
}

#[test]
fn varied_points_are_checked_and_kept_until_they_are_pruned() {
    let project = Project::new("a.bsp", "program a { param p = 4; compute 1 s; }");
    project.expect(0, "--update --vary p=4,512", "3 runs");
    project.edit("a.bsp", "1 s", "if p > 100 { 50 s } else { 1 s }");
    project.expect(3, "", "at p=512");
    project.expect(0, "--update", "from 1 s to 50 s");
    project.expect(0, "", "3 compared");
    project.expect(2, "--prune", "--update");
    project.expect(0, "--update --prune --vary p=512", "dropped");
    assert_eq!(entries(&project), 2);
}

#[test]
fn a_point_is_run_again_with_its_settings_seed_and_cost_model() {
    let text = "program a { param w = [1, 2]; compute uniform(1 Gflop, 9 Gflop) * sum(w); allreduce 1 MB; }";
    let project = Project::with_baseline("a.bsp", text);
    for flags in ["--seed 7", "--model bsp", "--set machine.rate=3.3Gflop/s", "--set w=[3,4]", "-m taurus"] {
        project.expect(0, &format!("--update {flags}"), "1 run");
    }
    for flags in ["", "--seed 7"] {
        let report = project.report(flags);
        assert_eq!((&report["compared"], &report["findings"]), (&6.into(), &serde_json::json!([])), "{flags}");
    }
}

#[test]
fn a_point_that_can_no_longer_be_run_fails() {
    let project = Project::new("a.bsp", "program a { param n = 2; repeat n { compute 1 s; } }");
    project.expect(0, "--update --vary n=3", "2 runs");
    project.edit("a.bsp", "repeat n", "repeat n / 2 + 1");
    project.expect(3, "", "not a whole number");
    project.expect(1, "--update", "--prune");
    project.write("a.bsp", "program a { param steps = 2; repeat steps { compute 1 s; } }");
    project.expect(3, "", "no longer has a param `n`");
    project.expect(0, "--allow-vanished", "1 compared");
    project.expect(0, "--update", "dropped");
    assert_eq!(entries(&project), 1);
}

#[test]
fn runs_on_other_machines_are_compared_unless_one_is_chosen() {
    let project = Project::with_baseline("a.bsp", MODEL);
    project.write("site/lab.bsp", LAB);
    project.expect(0, "a.bsp --update -m site/lab.bsp", "1 run");
    project.edit("site/lab.bsp", "2 flop", "1.5 flop");
    project.expect(3, "a.bsp", "from 7.5 min to 10 min");
    project.expect(0, "a.bsp -m unit", "not asked for");
    std::fs::remove_file(project.path("site/lab.bsp")).unwrap();
    project.expect(3, "a.bsp", "no one machine is called `lab`");
}

#[test]
fn a_move_to_another_machine_fails_and_an_update_takes_the_points_along() {
    let project = Project::new("a.bsp", "program a { compute 1 flop; }");
    project.expect(0, "--update --vary p=512", "2 runs");
    project.edit("a.bsp", "program", &format!("{LAB} program"));
    project.expect(3, "", "no longer runs on this machine");
    project.expect(0, "--update", "a on lab at p=512");
    project.edit("a.bsp", "machine lab", "machine site");
    project.expect(3, "", "no one machine is called `lab`");
    project.expect(0, "--update", "a on site at p=512");
    project.expect(0, "", "4 compared");
}

#[test]
fn a_renamed_file_is_missed_though_no_path_names_it() {
    let project = Project::new("old/a.bsp", FLAT);
    project.write("b.bsp", OTHER);
    project.write("superstep.toml", "paths = ['old', 'b.bsp']");
    project.expect(0, "--update", "3 runs");
    project.commit();
    rename(&project, "old", "new");
    project.edit("superstep.toml", "old", "new");
    project.write("new/a.bsp", STEEP);
    for flags in ["", "new/a.bsp b.bsp", "--baseline-rev HEAD", "new/a.bsp b.bsp --baseline-rev HEAD"] {
        project.expect(3, flags, "has vanished");
    }
    project.expect(0, "b.bsp", "1 compared");
}

#[test]
fn a_figure_that_comes_or_goes_is_named() {
    let level = "frequency 1 GHz { busy = 2 W; idle = 1 W; }";
    let project = Project::with_baseline("a.bsp", MODEL);
    project.edit("a.bsp", "bsp {", &format!("{level} bsp {{"));
    project.expect(0, "", "and the baseline has none");
    project.expect(0, "--update", "Wrote");
    project.write("a.bsp", MODEL);
    project.expect(3, "", "the machine gives none");
}

#[test]
fn a_model_that_the_revision_cannot_run_is_not_new() {
    for (model, ignored, text) in [
        (r#"program a { compute 1 s * column("loads.csv", "load")[0]; }"#, "loads.csv", "load\n3\n"),
        (r#"use "lib.bsp"; program a { work(); }"#, "lib.bsp", "phase work() { compute 1 s; }"),
        (r#"machine = "lab.bsp"; program a { compute 1 flop; }"#, "lab.bsp", LAB),
        (FLAT, "a.bsp", FLAT),
    ] {
        let project = Project::new("a.bsp", model);
        project.write("b.bsp", OTHER);
        project.write(ignored, text);
        project.write(".gitignore", ignored);
        project.commit();
        project.expect(3, "--baseline-rev HEAD", "nothing to be compared with");
        project.expect(0, "--baseline-rev HEAD --allow-missing-baseline", "1 compared");
    }
}

#[test]
fn a_mended_model_is_not_new_and_an_added_one_is() {
    let project = Project::new("a.bsp", "program a {");
    project.write("b.bsp", OTHER);
    project.commit();
    project.write("a.bsp", FLAT);
    project.expect(3, "--baseline-rev HEAD", "broken at `HEAD`");
    rename(&project, "a.bsp", "c.bsp");
    project.expect(0, "--baseline-rev HEAD", "not in the baseline");
}

#[test]
fn a_machine_that_the_revision_lacks_serves_both_sides_and_is_named() {
    let project = Project::new("a.bsp", MODEL);
    let elsewhere = Project::new("lab.bsp", LAB);
    project.commit();
    project.write("lab.bsp", LAB);
    project.expect(3, "--baseline-rev HEAD -m lab.bsp", "`HEAD` has no `lab.bsp`");
    let outside = format!("--baseline-rev HEAD -m {}", elsewhere.path("lab.bsp").display());
    project.expect(0, &outside, "a change to it cannot be seen");
    project.edit("a.bsp", "900", "1200");
    project.expect(3, &outside, "from 7.5 min to 10 min");
}

#[test]
fn a_revision_has_its_own_fit_and_the_machine_of_that() {
    let project = Project::new("a.bsp", "program a { param work = 1 flop; compute work / p; }");
    project.write("lab.bsp", LAB);
    let fit = |runs: &str| {
        project.write("runs.csv", runs);
        project.json("fit a.bsp runs.csv -m lab.bsp --free work --out fit.json");
    };
    fit("p,time\n1,8\n2,4\n4,2\n");
    project.commit();
    let flags = "--baseline-rev HEAD --fitted fit.json -p 1";
    project.expect(0, flags, "1 compared");
    project.edit("lab.bsp", "2 flop", "1 flop");
    project.expect(3, flags, "from 8 s to 16 s");
    project.write("lab.bsp", LAB);
    fit("p,time\n1,12\n2,6\n4,3\n");
    project.expect(3, flags, "from 8 s to 12 s");
}
