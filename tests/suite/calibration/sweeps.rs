//! Levels and a knee from sweeps of the clock, made from known constants.

use serde_json::Value;

use super::{line, osu, setting};
use crate::harness::{Scratch, assert_close, assert_within, noise, number};

const HEADER: &str = "program,frequency_hz,time_s,energy_j\n";
const GIGAHERTZ: [f64; 5] = [1.0, 1.25, 1.5, 1.75, 2.0];
/// Each program's name, its seconds of work and of memory traffic, and its activity.
const PROGRAMS: [(&str, f64, f64, f64); 3] = [("a", 3.0, 4.0, 1.0), ("b", 10.0, 1.0, 1.3), ("c", 5.0, 9.0, 0.8)];

fn busy(gigahertz: f64) -> f64 {
    100.0 + 20.0 * gigahertz.powi(3)
}

/// The sweeps, where `delivered` is the clock that each request gives.
fn sweeps(knee: f64, delivered: impl Fn(f64) -> f64, mut scatter: impl FnMut() -> f64) -> String {
    let mut text = HEADER.to_string();
    for (name, work, memory, activity) in PROGRAMS {
        for asked in GIGAHERTZ {
            let clock = delivered(asked);
            let time = ((work * 2.0 / clock).powf(knee) + memory.powf(knee)).powf(1.0 / knee) * scatter();
            text += &format!("{name},{},{time},{}\n", asked * 1e9, time * activity * busy(clock));
        }
    }
    text
}

fn exact(knee: f64) -> String {
    sweeps(knee, |asked| asked, || 1.0)
}

fn calibrated(text: &str) -> (Scratch, Value) {
    let scratch = Scratch::with(&[("s.csv", text)]);
    let report = scratch.json("calibrate s.csv --ranks-per-node 1 --out m.bsp");
    (scratch, report)
}

#[track_caller]
fn value(report: &Value, name: &str) -> f64 {
    number(&setting(report, name)["value"])
}

#[track_caller]
fn assert_levels(report: &Value) {
    for clock in GIGAHERTZ {
        assert_within(value(report, &format!("frequency.{clock}GHz.busy")), busy(clock), 1e-3);
    }
}

fn warnings(report: &Value) -> String {
    report["warnings"].as_array().unwrap().iter().map(|warning| warning["message"].as_str().unwrap()).collect()
}

#[test]
fn sweeps_give_back_their_knee_and_the_median_programs_watts() {
    for knee in [1.0, 2.0, 3.0, 6.0] {
        let (_, report) = calibrated(&exact(knee));
        assert_eq!((value(&report, "knee"), warnings(&report).as_str()), (knee, ""));
        assert_eq!(setting(&report, "knee")["basis"], "measured");
        assert_levels(&report);
    }
}

#[test]
fn noise_does_not_sharpen_the_usual_knee() {
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (_, report) = calibrated(&sweeps(2.0, |asked| asked, || noise(&mut random, 0.005)));
        assert_eq!(value(&report, "knee"), 2.0, "{seed}");
    }
}

#[test]
fn the_machine_analyzes_and_plans_a_model_that_sends_nothing() {
    let (scratch, _) = calibrated(&exact(2.0));
    // 80 GB take 4 s at the usual 20 GB/s.
    scratch.write("x.bsp", "program x { param p = 1; compute 3 s, memory = 80 GB; }");
    let report = scratch.json("analyze x.bsp --machine m.bsp");
    assert_within(number(&report["time_s"]), 5.0, 1e-9);
    assert_within(number(&report["energy_j"]), 5.0 * 260.0, 1e-9);
    // At 1.75 GHz it takes 5.4% longer, and at 1.5 GHz 13.1%.
    let plan = scratch.run("plan x.bsp --machine m.bsp --max-slowdown 6% --scope job");
    assert!(plan.stdout.contains("1.75 GHz"), "{}{}", plan.stdout, plan.stderr);
}

#[test]
fn sweeps_join_benchmarks_and_a_table_of_power() {
    let power = "frequency,busy_w,idle_w\n2 GHz,260,45\n";
    let latency = osu("Latency", line(5.0, 10.0));
    let scratch = Scratch::with(&[("s.csv", &exact(3.0)), ("osu", &latency), ("power.csv", power)]);
    let report = scratch.json("calibrate osu s.csv power.csv --ranks-per-node 1");
    assert_levels(&report);
    assert_eq!((value(&report, "knee"), value(&report, "frequency.1GHz.idle")), (3.0, 45.0));
    assert_within(value(&report, "network.latency"), 5e-6, 0.01);
}

#[test]
fn a_program_that_skips_a_level_leaves_no_step() {
    let is_kept = |row: &&str| !row.starts_with("b,1500000000") && !row.starts_with("a,1750000000");
    assert_levels(&calibrated(&exact(2.0).lines().filter(is_kept).collect::<Vec<_>>().join("\n")).1);
}

#[test]
fn a_misspelt_name_is_no_program_of_its_own() {
    let (_, report) = calibrated(&exact(2.0).replacen("b,", "B,", 1).replacen("c,", "c.,", 1));
    assert!(warnings(&report).ends_with("s.csv:12: `c.` is left out, since it ran at only one clock"));
    assert_levels(&report);
}

#[test]
fn levels_are_those_of_one_full_node() {
    let text = "Program;Nodes;Cores;Clock (MHz);Time (min);Energy (kJ)\n\
                a;2;16;1000;2;36\na;2;16;2000;1;30\nb;1;1;1000;2;6\nb;1;1;2000;1;4,2\n";
    let (_, report) = calibrated(text);
    assert_close(value(&report, "frequency.1GHz.busy"), 150.0);
    assert_close(value(&report, "frequency.2GHz.busy"), 250.0);
    assert_eq!((value(&report, "knee"), &setting(&report, "knee")["basis"]), (2.0, &"assumed".into()));
}

#[test]
fn watts_that_cannot_be_true_are_named_and_left_out() {
    for (rows, named) in [
        ("d,1e9,0.004,7.2\nd,2e9,0.002,3.6\n", "s.csv:17: `d`: this energy is left out: 1.8 kW for 4 ms"),
        ("d,1e9,20,18000\nd,2e9,10,19000\n", "where the median program draws"),
        ("d,1e9,20,0\nd,2e9,10,-5\n", "the meter gave no reading"),
        ("d,1e9,20,2400\nd,1.5e9,13.3333,300\nd,2e9,10,2600\n", "s.csv:18: `d`: this energy is left out: 22.5 W"),
    ] {
        let (_, report) = calibrated(&(exact(2.0) + rows));
        assert!(warnings(&report).contains(named), "{}", warnings(&report));
        assert_levels(&report);
    }
    // A GPU's kernel is as brief, and its sampled watts are true.
    assert_eq!(warnings(&calibrated(&format!("{HEADER}k,1e9,4e-5,0.006\nk,2e9,2e-5,0.005\n")).1), "");
}

#[test]
fn a_clock_that_was_not_delivered_is_named_and_gets_its_speed() {
    let (_, capped) = calibrated(&sweeps(2.0, |asked| asked.min(1.5), || 1.0));
    assert!(warnings(&capped).contains("the same at 2 GHz as at 1.5 GHz"), "{}", warnings(&capped));
    assert_eq!((value(&capped, "frequency.1.5GHz.speed"), value(&capped, "knee")), (1.0, 2.0));
    assert_within(value(&capped, "frequency.1GHz.speed"), 1.0 / 1.5, 1e-3);

    let (_, turbo) = calibrated(&sweeps(2.0, |asked| if asked == 2.0 { 2.5 } else { asked }, || 1.0));
    assert!(warnings(&turbo).contains("as if 2 GHz meant turbo"), "{}", warnings(&turbo));
    assert_within(value(&turbo, "frequency.1GHz.speed"), 1.0 / 2.5, 0.01);
}

#[test]
fn more_clocks_than_a_machine_has_levels_are_thinned() {
    let rows: String = (0..196).map(|step| format!("k,{}e6,1,{}\n", 135 + 7 * step, 100 + step)).collect();
    let (scratch, report) = calibrated(&format!("{HEADER}{rows}"));
    assert_eq!(scratch.read("m.bsp").matches("busy =").count(), 128);
    assert_close(value(&report, "frequency.135MHz.busy"), 100.0);
    assert_close(value(&report, "frequency.1.5GHz.busy"), 295.0);
}

#[test]
fn bad_sweeps_are_refused_with_their_cause() {
    for (text, cause) in [
        ("program,frequency_hz,time_s\na,1e9,2\n", "s.csv:1: there is no column of energies"),
        ("program,frequency_hz,time_s,energy_j\na,1e9,0,5\n", "s.csv:2: a time must be above zero"),
        ("program,frequency_hz,time_s,energy_j\na,,2,5\n", "s.csv:2: this row has no frequency"),
        ("program,frequency_hz,time_s,energy_j\na,1e9,2,5\n,2e9,1,5\n", "s.csv:3: this row names no program"),
        ("program,frequency_hz,time_s,energy_j\na,1e9,2,0\n", "no run has an energy that can be true"),
        ("machine,frequency_hz,time_s,energy_j\nx,1e9,2,5\ny,1e9,2,5\n", "s.csv:3: this row is from `y`"),
    ] {
        Scratch::with(&[("s.csv", text)]).run("calibrate s.csv").assert_refused(cause);
    }
}
