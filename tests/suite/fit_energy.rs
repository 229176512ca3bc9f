//! `fit` on runs at several clocks, and with energies.

use serde_json::Value;

use crate::harness::{Scratch, assert_within, number, record};

const MODEL: &str = "
    program x {
        param p = 1; param work = 1 s; param traffic = 1 GB; param draw = 1;
        compute work, memory = traffic, activity = draw;
    }
    machine m {
        knee = 2; memory_bandwidth = 1 GB/s;
        frequency 2 GHz { busy = 200 W; idle = 50 W; }
        frequency 1 GHz { busy = 100 W; idle = 50 W; }
    }";

/// 3 s of work and 4 s of memory traffic, at 1.5 times the machine's watts.
fn runs(header: &str, unit: f64) -> String {
    let row = |gigahertz: f64| {
        let time = (6.0 / gigahertz).hypot(4.0);
        format!("{},{time},{}\n", gigahertz * unit, 150.0 * gigahertz * time)
    };
    format!("{header},time_s,energy_j\n{}", [1.0, 1.2, 1.7, 2.0].map(row).concat())
}

fn fit(model: &str, runs: &str, free: &str) -> Value {
    Scratch::with(&[("m.bsp", model), ("runs.csv", runs)]).json(&format!("fit m.bsp runs.csv --free {free}"))
}

#[track_caller]
fn assert_found(report: &Value, expected: &[(&str, f64)]) {
    for &(name, value) in expected {
        assert_within(number(&record(&report["values"], "name", name)["value"]), value, 1e-3);
    }
}

const TIMED: [(&str, f64); 2] = [("work", 3.0), ("traffic", 4e9)];

#[test]
fn a_column_of_clocks_may_lie_between_the_levels() {
    for (header, unit) in [("frequency_hz", 1e9), ("Clock (MHz)", 1e3), ("cpu_freq", 1e6)] {
        let report = fit(MODEL, &runs(header, unit), "work traffic draw");
        assert_found(&report, &[TIMED[0], TIMED[1], ("draw", 1.5)]);
        assert_eq!(report["warnings"], serde_json::json!([]));
    }
}

#[test]
fn so_may_a_param_that_a_frequency_statement_names() {
    let model = MODEL.replace("compute", "param clock = 2 GHz; frequency clock; compute");
    assert_found(&fit(&model, &runs("clock (GHz)", 1.0), "work traffic draw"), &[TIMED[0], ("draw", 1.5)]);
}

#[test]
fn sacct_gives_the_clocks_too() {
    // At 1.5 GHz the work takes 4 s, and at 1 GHz 6 s.
    let model = MODEL.replace("traffic = 1 GB", "traffic = 0 B");
    let jobs = "JobID|NNodes|ReqCPUFreq|ElapsedRaw\n1.0|1|2G|3\n2.0|1|1.50G|4\n3.0|1|1G|6\n";
    assert_found(&fit(&model, jobs, "work"), &[TIMED[0]]);
}

#[test]
fn a_stored_fit_predicts_the_highest_level() {
    let scratch = Scratch::with(&[("m.bsp", MODEL), ("runs.csv", &runs("frequency_hz", 1e9))]);
    scratch.json("fit m.bsp runs.csv --free work traffic draw --out fit.json");
    let outcome = scratch.run("analyze m.bsp --fitted fit.json --format json");
    assert_within(number(&outcome.json()["energy_j"]), 5.0 * 300.0, 1e-3);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn wrong_watts_leave_the_times_alone() {
    let report = fit(MODEL, &runs("frequency_hz", 1e9), "work traffic");
    assert_found(&report, &TIMED);
    assert!(report["warnings"].to_string().contains("the energies have a median error of 33.3%"));

    let model = MODEL.replace("compute work,", "param n = 1; compute n * work,").replace("= traffic", "= 0 B");
    let report = fit(&model, "n,time_s,energy_j\n1,2,100\n2,4,200\n4,8,400\n", "work");
    assert_found(&report, &[("work", 2.0)]);
    // With no times, the energies are all that there is to go by.
    assert_found(&fit(&model, "n,energy_j\n1,100\n2,200\n", "work"), &[("work", 0.5)]);
}

#[test]
fn an_energy_that_cannot_be_true_is_left_out() {
    let model = MODEL.replace("compute work,", "param n = 1; compute n * work,").replace("= traffic", "= 0 B");
    let report = fit(&model, "n,time_s,energy_j\n0.001,0.002,3.6\n3,6,-7\n1,2,600\n2,4,1200\n", "work draw");
    assert_found(&report, &[("work", 2.0), ("draw", 1.5)]);
    assert!(report["warnings"].to_string().contains("runs.csv:2: this energy is left out: 1.8 kW for 2 ms"));
}

#[test]
fn clocks_that_the_machine_lacks_or_that_were_not_delivered_are_named() {
    let beyond = Scratch::with(&[("m.bsp", MODEL), ("runs.csv", "frequency_hz,time_s\n2e9,5\n3e9,4\n")]);
    beyond.run("fit m.bsp runs.csv --free work").assert_refused("runs.csv:3: `m` has no level of 3 GHz");

    let stuck = fit(MODEL, "frequency_hz,time_s,energy_j\n1e9,5,1000\n2e9,5,1000\n", "work");
    assert!(stuck["warnings"].to_string().contains("a requested clock was probably not delivered"));

    // One clock for all the runs needs no level.
    let lone = fit(MODEL, "p,frequency_hz,time_s\n1,3e9,1.25\n2,3e9,1.25\n", "work");
    assert_found(&lone, &[("work", 0.75)]);
}
