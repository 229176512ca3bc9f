//! The built-in `archer2`, against jobs that EPCC metered (github.com/EPCCed/archer2-frequency-benchmarks).

use crate::harness::{Scratch, analyze, assert_close, assert_within, edit, number, root, run};

/// Each job's nodes, and what 2.0 GHz multiplied its time and its energy by.
const HPL: (u32, f64, f64) = (1, 1.336, 0.910);
const JOBS: [(u32, f64, f64); 3] = [HPL, (4, 1.354, 0.924), (4, 1.373, 0.928)];

#[track_caller]
fn assert_saves_as_metered(energy_at: impl Fn(&str) -> f64, metered: f64) {
    let predicted = energy_at("2.0 GHz") / energy_at("2.25 GHz");
    assert!(predicted < 1.0 && (predicted - metered).abs() <= 0.05, "{predicted}, where meters say {metered}");
}

#[test]
fn hpl_and_lammps_use_less_energy_at_2_ghz_to_within_5_points() {
    for (nodes, time, energy) in JOBS {
        // With the share of the time that the meter shows to follow the clock, and with all of it.
        for share in [(time - 1.0) / (2.8 / 2.0 - 1.0), 1.0] {
            let energy_at = |level: &str| {
                let model = format!("program job {{ frequency {level}; compute 100 s, cpu_share = {share}; }}");
                number(&analyze(&model, &format!("-m archer2 -p {} --format json", 128 * nodes)).json()["energy_j"])
            };
            assert_saves_as_metered(energy_at, energy);
        }
    }
}

#[test]
fn so_does_the_example_of_hpl() {
    let text = std::fs::read_to_string(root().join("examples/hpl.bsp")).unwrap();
    let energy_at = |level: &str| {
        let scratch = Scratch::with(&[("hpl.bsp", &text)]);
        edit(&scratch.path("hpl.bsp"), "for panel in", &format!("frequency {level}; for panel in"));
        number(&scratch.json("analyze hpl.bsp -m archer2 -p 128 --set n=100000")["energy_j"])
    };
    assert_saves_as_metered(energy_at, HPL.2);
}

#[test]
fn a_node_that_runs_hpl_draws_the_metered_516_watts() {
    let best = run("hpl tune -m archer2 --nodes 1 --memory 256GiB --format json").json();
    assert_within(number(&best["energy_j"]) / number(&best["time_s"]), 516.0, 0.05);
    assert!(best["illustrative_watts"].is_null());
}

#[test]
fn a_plan_and_a_fit_from_before_its_watts_were_corrected_still_run() {
    let folder = "tests/stored/plan-1-archer2";
    let planned = run(&format!("analyze {folder}/model.bsp --plan {folder}/plan.json --format json"));
    assert!(planned.stderr.contains("other cost rules"), "{}", planned.stderr);
    assert_close(number(&planned.json()["energy_j"]), (90.0 + 10.0 * 2.8 / 2.0) * 350.0);
    let fitted = run(&format!("analyze {folder}/model.bsp --fitted {folder}/fit.json --format json"));
    assert_within(number(&fitted.json()["time_s"]), 50.0, 1e-3);
}
