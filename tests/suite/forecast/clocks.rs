//! Time, energy and advice against the clock.

use serde_json::Value;

use super::{column, forecast, json};
use crate::harness::{Scratch, assert_close, assert_within, number};

const HEADER: &str = "frequency_hz,time_s,energy_j\n";

/// 30 s of work and 100 s of memory traffic.
fn time(gigahertz: f64, knee: f64) -> f64 {
    ((60.0 / gigahertz).powf(knee) + 100f64.powf(knee)).powf(1.0 / knee)
}

fn cubic(gigahertz: f64) -> f64 {
    100.0 + 20.0 * gigahertz.powi(3)
}

fn runs(gigahertz: &[f64], knee: f64, watts: impl Fn(f64) -> f64) -> String {
    let row = |&clock: &f64| format!("{},{},{}\n", clock * 1e9, time(clock, knee), time(clock, knee) * watts(clock));
    HEADER.to_string() + &gigahertz.iter().map(row).collect::<String>()
}

/// Its watts have a step, which no formula would guess.
const MACHINE: &str = "machine m {
    knee = 4;
    frequency 2 GHz { busy = 200 W; idle = 50 W; }
    frequency 1.5 GHz { busy = 110 W; idle = 50 W; }
    frequency 1 GHz { busy = 100 W; idle = 50 W; }
}";

fn on_machine(runs: &str, flags: &str) -> Value {
    Scratch::with(&[("m.bsp", MACHINE), ("runs", runs)]).json(&format!("forecast runs --machine m.bsp {flags}"))
}

fn advised(report: &Value) -> f64 {
    number(&report["advised"]["frequency_hz"])
}

#[track_caller]
fn assert_warns(report: &Value, text: &str) {
    assert!(report["warnings"].to_string().contains(text), "{}", report["warnings"]);
}

#[test]
fn two_runs_give_the_clocks_between_with_no_machine() {
    let report = json(&runs(&[1.0, 2.0], 2.0, cubic), "--max-slowdown 5%");
    assert_eq!(
        column(&report["rows"], "frequency_hz"),
        (10..=20).map(|tenths| f64::from(tenths) * 1e8).collect::<Vec<_>>()
    );
    for row in report["rows"].as_array().unwrap() {
        let clock = number(&row["frequency_hz"]) / 1e9;
        assert_close(number(&row["time_s"]), time(clock, 2.0));
        assert_close(number(&row["energy_j"]), time(clock, 2.0) * cubic(clock));
    }
    // 1.4 GHz takes 4.2% longer, and 1.3 GHz 5.5%.
    assert_eq!((advised(&report), number(&report["least_energy"]["frequency_hz"])), (1.4e9, 1e9));
    assert_eq!(report["warnings"], serde_json::json!([]));
}

#[test]
fn a_machine_gives_the_knee_and_the_shape_of_the_watts() {
    // The program draws 1.2 times the machine's watts at the lowest clock and 1.5 times at the highest.
    let own = runs(&[1.0, 2.0], 4.0, |clock| if clock == 1.0 { 120.0 } else { 300.0 });
    let report = on_machine(&own, "--frequency 2000000000Hz,1500MHz --max-slowdown 5%");
    assert_eq!(column(&report["rows"], "frequency_hz"), [2e9, 1.5e9]);
    assert_close(number(&report["rows"][1]["time_s"]), time(1.5, 4.0));
    assert_close(number(&report["rows"][1]["power_w"]), 110.0 * (1.2f64 * 1.5).sqrt());
    assert_eq!(advised(&report), 1.5e9);
}

#[test]
fn a_third_run_gives_the_programs_own_knee() {
    let two = json(&runs(&[1.0, 2.0], 1.0, cubic), "--max-slowdown 5%");
    assert_eq!(two["next_run"]["purpose"], "knee");
    let clock = number(&two["next_run"]["frequency_hz"]) / 1e9;
    assert!((1.2..=1.5).contains(&clock), "{clock}");

    let three = json(&runs(&[1.0, clock, 2.0], 1.0, cubic), "--frequency 1.8GHz");
    assert_eq!(three["knee"], 1.0);
    assert_close(number(&three["rows"][0]["time_s"]), time(1.8, 1.0));
}

#[test]
fn the_top_clock_is_advised_where_slower_costs_more() {
    let report = json(&format!("{HEADER}1e9,200,46000\n2e9,100,27000\n"), "--max-slowdown 200%");
    assert_eq!(advised(&report), 2e9);
}

#[test]
fn no_clock_below_the_runs_is_advised_on_trust() {
    let report = on_machine(&format!("{HEADER}1.5e9,100,11000\n2e9,100,20000\n"), "--max-slowdown 5%");
    assert_eq!((advised(&report), &report["rows"][0]["keeps_limit"]), (1.5e9, &false.into()));
    assert_eq!(report["next_run"], serde_json::json!({ "frequency_hz": 1e9, "purpose": "lower" }));
}

#[test]
fn the_text_ends_with_the_line_to_run() {
    let own = runs(&[1.0, 2.0], 2.0, cubic);
    let text = forecast(&own, "--max-slowdown 5%").stdout;
    assert!(text.ends_with("srun --cpu-freq=1400000\n") && text.contains("A third run would help most at"), "{text}");
    // Runs that differ only in their clock need no flag. 1.7 GHz takes 1.6% longer, and 1.6 GHz 2.3%.
    assert!(forecast(&own, "").stdout.ends_with("srun --cpu-freq=1700000\n"));
    for text in [
        forecast(&own, "--gpu --max-slowdown 50%"),
        forecast(&own.replace("frequency", "gpu_clock"), "--max-slowdown 50%"),
    ] {
        assert!(text.stdout.ends_with("srun --gpu-freq=1000\n") && text.stdout.contains("--lock-gpu-clocks=1000,1000"));
    }
}

const SACCT: &str = "\
JobID          NNodes ReqCPUFreq ElapsedRaw ConsumedEnergyRaw
------------ -------- ---------- ---------- -----------------
11                  4    Unknown        112            190000
11.batch            1          0        112             47000
11.0                4         1G        110             66000
12                  4    Unknown        103            130000
12.0                4         2G        100            120000
";

#[test]
fn sacct_gives_each_steps_clock() {
    let report = json(SACCT, "--max-slowdown 10%");
    assert_eq!((advised(&report), &report["nodes"]), (1e9, &4.into()));
    assert_close(number(&report["advised"]["saving"]), 0.45);

    // A step that set no clock ran at the machine's highest, and without a machine at one that is unknown.
    let default = SACCT.replace("     2G", "Unknown");
    let report = on_machine(&default, "--max-slowdown 10%");
    assert_close(number(&report["top"]["energy_j"]), 120_000.0);
    assert_warns(&report, "taken to be at the highest level, 2 GHz");
    forecast(&default, "--max-slowdown 10%").assert_refused("these are at 1 GHz");
}

#[test]
fn sizes_and_clocks_are_never_mixed() {
    let both = "nodes,frequency_hz,time_s,energy_j\n1,2e9,200,60000\n2,2e9,100,60000\n2,1e9,101,30300\n";
    forecast(both, "--nodes 8").assert_refused("these runs are at several clocks");
    forecast(both, "").assert_refused("`--max-slowdown`");
    forecast(both, "--max-slowdown 5% --deadline 1h").assert_refused("cannot take `--deadline`");
    forecast(both, "--max-slowdown 5% --nodes 1").assert_refused("two clocks");
    let report = json(both, "--max-slowdown 5%");
    assert_eq!(
        column(&report["measured"], "time_s").iter().map(|time| time.round()).collect::<Vec<_>>(),
        [101.0, 100.0]
    );
    assert_warns(&report, "left out: 1 run with other nodes");
    assert_warns(&json("nodes,frequency_hz,time_s\n1,2e9,200\n2,,100\n", "--nodes 8"), "this run states no clock");
}

#[test]
fn false_energies_are_named_and_left_out() {
    let report = on_machine(&format!("{HEADER}1e9,0.004,0.4\n2e9,0.003,5.4\n"), "");
    assert_warns(&report, ":3: this energy is left out: 1.8 kW for 3 ms cannot be true");
    assert_close(number(&report["top"]["power_w"]), 200.0);

    assert_warns(&on_machine(&format!("{HEADER}1e9,4,400\n2e9,3,-9\n"), ""), ":3: this energy is left out: -9 J");

    let wrapped = runs(&[1.0, 1.5, 2.0], 2.0, |clock| if clock == 1.5 { 9.0 } else { cubic(clock) });
    let report = json(&wrapped, "--frequency 1.5GHz");
    assert_warns(&report, ":3: this energy is left out: 9 W");
    assert_close(number(&report["rows"][0]["power_w"]), cubic(1.5));
}

#[test]
fn a_clock_that_was_not_delivered_is_named() {
    let report = json(&format!("{HEADER}2.2e9,100.4,30000\n2.8e9,100,30100\n"), "--max-slowdown 5%");
    assert_warns(&report, "not delivered: time and watts are the same at 2.8 GHz as at 2.2 GHz");
    assert_eq!(advised(&report), 2.8e9);
    let measured = "frequency_hz,measured_frequency_mhz,time_s,energy_j\n1e9,998,200,30000\n2.8e9,2200,100,30100\n";
    assert_warns(
        &json(measured, ""),
        ":3: a requested clock was not delivered: this run asked for 2.8 GHz, and had 2.2 GHz",
    );
    assert_warns(
        &json(&format!("{HEADER}2e9,130,44000\n2.25e9,96,48000\n"), "--max-slowdown 5%"),
        "2.25 GHz meant turbo",
    );
}

#[test]
fn energy_without_a_meter_is_the_machines_or_unknown() {
    let times = "frequency_hz,time_s\n1e9,101\n2e9,100\n";
    let report = json(times, "--max-slowdown 5%");
    assert_eq!((advised(&report), &report["advised"]["energy_j"]), (1e9, &Value::Null));
    assert_warns(&report, "energy is unknown");
    assert_within(number(&on_machine(times, "")["advised"]["energy_j"]), 10_100.0, 1e-9);
    assert!(forecast(times, "--machine generic --max-slowdown 5%").stdout.contains("energy (illustrative)"));
}

#[test]
fn only_energies_that_rest_on_an_illustrative_level_are_marked() {
    let machine = MACHINE.replace("busy = 100 W;", "busy = 100 W; illustrative = true;");
    let runs = format!("{HEADER}1.5e9,100,11000\n2e9,100,20000\n");
    let report = Scratch::with(&[("m.bsp", &machine), ("runs", &runs)]).json("forecast runs --machine m.bsp");
    let marks: Vec<&Value> = report["rows"].as_array().unwrap().iter().map(|row| &row["illustrative_watts"]).collect();
    assert_eq!(marks, [true, false, false]);
    assert_close(number(&report["rows"][0]["power_w"]), 100.0);
}

#[test]
fn bad_runs_and_options_are_refused_with_their_cause() {
    let own = runs(&[1.0, 2.0], 2.0, cubic);
    for (runs, flags, cause) in [
        ("nodes,time_s\n1,2\n2,1\n", "--max-slowdown 5%", "gives the clock of no run"),
        ("frequency_hz,ns/day\n1e9,2\n2e9,3\n", "--max-slowdown 5%", "these runs give `ns/day`"),
        ("frequency_hz,time_s\n-1,2\n2e9,3\n", "--max-slowdown 5%", ":2: -1 under `frequency_hz` makes no sense"),
        ("frequency_hz,time_s\n1.2,2\n2.4,1\n", "", ":2: 1.2 under `frequency_hz` makes no sense"),
        (&own, "--frequency 1200Hz", "`frequency` must be"),
        (&own, "--machine nowhere", "there is no machine `nowhere`"),
        (&own, "--gpu --nodes 3", "no run is on 3 nodes"),
    ] {
        forecast(runs, flags).assert_refused(cause);
    }
}
