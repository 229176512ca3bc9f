//! What `analyze` says, on a model small enough to work out on paper.

use serde_json::{Value, json};

use crate::harness::{analyze, assert_close, number};

/// Rank 0 computes for 2 s and rank 1 for 6 s, and both leave `swap` at 6 + 3 + 1 = 10 s. The broadcast takes them
/// to 13 s, and rank 0 alone goes on to 17 s.
const MODEL: &str = "phase step() {
    superstep swap {
        compute 2 s + 4 s * rank;
        send 3 B to 1 - rank;
    }
    broadcast 2 B;
}
program paper {
    param p = 2;
    step();
    if rank == 0 { compute 4 s; }
    budget time <= 20 s;
    budget messages <= 3 at p = 2;
    budget time <= 5 s at p = 1;
}
machine m { bsp { g = 1 s/B; l = 1 s; } frequency 1 GHz { busy = 10 W; idle = 1 W; wait = 5 W; } }";

#[track_caller]
fn assert_holds(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key} of {found}");
    }
}

#[test]
fn json_has_the_answer_and_its_breakdown() {
    let report = analyze(MODEL, "--format json --per-rank").json();
    let energy = (2.0 + 6.0 + 4.0) * 10.0 + (11.0 + 7.0) * 5.0 + 4.0;
    assert_holds(
        &report,
        json!({ "schema": 1, "time_s": 17.0, "energy_j": energy, "ranks": 2, "messages": 3, "bytes": 8.0 }),
    );
    assert_close(number(&report["mean_power_w"]), energy / 17.0);
    assert_close(number(&report["node_hours"]), 34.0 / 3600.0);

    let phases = report["phases"].as_array().unwrap();
    assert_eq!(phases.len(), 4);
    assert_holds(&phases[0], json!({ "name": "step", "line": 1, "time_s": 13.0, "parent": null, "messages": 3 }));
    assert_holds(
        &phases[1],
        json!({ "name": "swap", "parent": 0, "compute_s": 4.0, "network_s": 4.0, "waiting_s": 2.0, "energy_j": 140.0 }),
    );
    assert_holds(
        &phases[2],
        json!({ "name": "broadcast", "line": 6, "algorithm": "binomial", "limited_by": "network bandwidth" }),
    );
    assert_holds(&phases[3], json!({ "name": "compute", "time_s": 2.0, "limited_by": "computation" }));
    assert_holds(
        &report["per_rank"][0],
        json!({ "finish_s": 17.0, "compute_s": 6.0, "network_s": 7.0, "waiting_s": 4.0, "energy_j": 115.0 }),
    );
    assert_holds(
        &report["per_rank"][1],
        json!({ "finish_s": 13.0, "waiting_s": 0.0, "finished_s": 4.0, "energy_j": 99.0 }),
    );
}

#[test]
fn budgets_are_shown_each_at_its_own_parameters() {
    let report = analyze(&MODEL.replace("1 - rank", "(rank + 1) % p"), "--format json").json();
    assert_holds(&report["budgets"][0], json!({ "predicted": 17.0, "limit": 20.0, "holds": true }));
    assert_holds(&report["budgets"][1], json!({ "predicted": 3.0, "holds": true }));
    assert_holds(&report["budgets"][2], json!({ "predicted": 7.0, "holds": false, "line": 14 }));
    let unchecked = &analyze(MODEL, "--format json").json()["budgets"][2];
    assert!(
        unchecked["holds"].is_null() && unchecked["unchecked_because"].as_str().unwrap().contains("sends to rank 1")
    );
}

#[test]
fn the_critical_path_goes_through_the_slow_rank_and_the_other_has_slack() {
    let report = analyze(MODEL, "--format json --critical-path").json();
    let step =
        |step: &Value| (step["line"].as_u64().unwrap(), step["rank"].as_u64().unwrap(), number(&step["duration_s"]));
    let steps: Vec<_> = report["critical_path"].as_array().unwrap().iter().map(step).collect();
    assert_eq!(steps, [(2, 1, 6.0), (2, 0, 4.0), (6, 0, 3.0), (11, 0, 4.0)]);
    assert_holds(&report["phases"][1], json!({ "critical_s": 10.0, "slack_s": 0.0, "max_slack_s": 4.0 }));

    let aside = "phase short() { compute 1 s; } program x { param p = 2; if rank == 0 { short(); } else { compute 5 s; } barrier; }";
    let report =
        analyze(&format!("{aside} machine m {{ bsp {{ g = 0; l = 1 s; }} }}"), "--format json --critical-path").json();
    let short = report["phases"].as_array().unwrap().iter().find(|phase| phase["name"] == "short").unwrap();
    assert_holds(short, json!({ "critical_s": 0.0, "slack_s": 4.0 }));
}

#[test]
fn each_limit_is_named() {
    let machine =
        "machine m { rate = 1 flop/s; memory_bandwidth = 1 B/s; network { latency = 10 s; bandwidth = 1 B/s; } }";
    for (statement, flags, limit) in [
        ("compute 5 flop, memory = 9 B;", "", "memory bandwidth"),
        ("compute 9 flop, memory = 5 B;", "", "computation"),
        ("allreduce 8 B;", "", "latency"),
        ("allreduce 80 B;", "", "network bandwidth"),
        ("allreduce 8 B;", "--set machine.network.overhead=6s", "message overhead"),
        ("superstep { if rank == 0 { compute 1 h; } }", "", "waiting for other ranks"),
        ("checkpoint 1 s;", "", "storage"),
    ] {
        let report =
            analyze(&format!("program x {{ {statement} }} {machine}"), &format!("--format json {flags}")).json();
        assert_holds(&report["phases"][0], json!({ "limited_by": limit, "energy_j": null }));
    }
}

#[test]
fn samples_give_the_percentiles_of_the_slowest_rank() {
    // The largest of 4 uniform draws is below x with probability x^4.
    let model = "program x { param p = 4; compute uniform(0, 1 s); } machine m { }";
    let samples = &analyze(model, "--format json --samples 4000").json()["samples"];
    assert!((number(&samples["time_s"]["median"]) - 0.5f64.powf(0.25)).abs() < 0.015, "{samples}");
    assert!((number(&samples["time_s"]["p95"]) - 0.95f64.powf(0.25)).abs() < 0.005, "{samples}");
    analyze(model, "--samples 1e12").assert_refused("--max-work");
}

#[test]
fn text_leads_with_the_answer_and_tables_come_as_csv_and_markdown() {
    let text = analyze(MODEL, "").stdout;
    assert!(
        text.starts_with("paper on m: 2 ranks on 2 nodes, bsp\n\n  time  17 s    energy  214 J    mean power  12.6 W"),
        "{text}"
    );
    let csv = analyze(MODEL, "--format csv").stdout;
    assert!(csv.starts_with("name,kind,file,line,") && csv.contains("\nswap,superstep,<stdin>,2,1,,10.0,"), "{csv}");
    assert!(analyze(MODEL, "--format csv --per-rank").stdout.contains("\n1,13.0,99.0,6.0,7.0,"));
    assert!(
        analyze(MODEL, "--format markdown")
            .stdout
            .contains("| &nbsp;&nbsp;swap | line 2 | 10 s | 59% | 4 s | 4 s | 2 s |")
    );
}

#[test]
fn names_in_wide_characters_keep_the_columns_aligned() {
    let model =
        "phase 計算() { compute 2 s; } phase halo() { compute 1 s; } program x { 計算(); halo(); } machine m { }";
    let text = analyze(model, "").stdout;
    let before_place = |name: &str| {
        let row = text.lines().find(|row| row.trim_start().starts_with(name) && row.contains("line 1")).unwrap();
        row.split_once("line 1").unwrap().0
    };
    // A terminal gives each of the two characters two cells.
    assert_eq!(before_place("計算").replace("計算", "halo"), before_place("halo"));
}
