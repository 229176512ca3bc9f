//! The joules that `fit` takes from the files of the feature `measure`.

use crate::harness::{Scratch, assert_within, number};

const MODEL: &str = "phase long(t) { compute t; } phase brief(t) { compute t; }
    program app { param p = 1; param t = 9 s; long(t); brief(3 ms); }
    machine m { frequency 2 GHz { busy = 100 W; idle = 10 W; } }";

/// The warnings from a recording of 10 s at 200 W with these rows for `brief`, none of whose joules may be fitted.
fn warnings_with(brief: &str) -> String {
    let rows = format!(
        "function,module,line,rank,p,calls,time_s,energy_j,n
        app,m,1,0,1,1,10.003,2000.6,\nlong,m,2,0,1,1,10,2000,\n{brief}\n"
    );
    let scratch = Scratch::with(&[("a.bsp", MODEL), ("recorded/0.csv", &rows)]);
    let report = scratch.json("fit a.bsp recorded --free t --free machine.frequency.2GHz.busy");
    assert_within(number(&report["values"][1]["value"]), 200.0, 0.01);
    let mut residuals = report["residuals"].as_array().unwrap().iter();
    assert!(!residuals.any(|row| row["phase"] == "brief" && row["quantity"] == "energy_j"));
    report["warnings"].to_string()
}

#[test]
fn joules_that_cannot_be_true_are_named_and_left_out() {
    let warnings = warnings_with("brief,m,3,0,1,1,0.003,5.4,");
    assert!(warnings.contains("0.csv:4: the energy of `brief` is left out") && warnings.contains("cannot be true"));
    assert!(warnings_with("brief,m,3,0,1,50,0.003,0.9,").contains("too brief for RAPL"));
}

#[test]
fn a_part_of_a_functions_joules_does_not_pass_for_the_whole() {
    warnings_with("brief,m,3,0,1,1,0.002,0.4,1\nbrief,m,3,0,1,1,0.001,,2");
}
