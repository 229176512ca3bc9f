//! `superstep advise` and `superstep collective`.

use serde_json::Value;
use superstep_core::Operation;

use crate::harness::{analyze, assert_close, is_close, number, run, run_on};
use crate::plans::{LOPSIDED, TWO_LEVELS};

/// A message takes 1 s and a second for each byte after the first, and holds up the next by 1 s more.
const SLOW: &str = "machine slow { network { latency = 1 s; gap = 1 s; bandwidth = 1 B/s; } bsp { g = 1 s/B; l = 4 s; oblivious_l = 1 s; } }";

fn advice(model: &str, flags: &str) -> Vec<Value> {
    run_on("advise", model, &format!("--format json {flags}")).json()["advice"].as_array().unwrap().clone()
}

#[track_caller]
fn of_kind(model: &str, flags: &str, kind: &str) -> Value {
    let all = advice(model, flags);
    all.iter().find(|entry| entry["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {all:?}")).clone()
}

#[test]
fn another_algorithm_is_suggested_at_its_line() {
    let model = format!("program a {{ param p = 8;\n\nrepeat 5 {{ barrier using central; }} }}\n{SLOW}");
    let entry = of_kind(&model, "", "algorithm");
    assert_eq!(entry["line"], 3);
    assert!(entry["change"].as_str().unwrap().contains("using dissemination"));
    assert_close(number(&entry["time_s"]), 5.0 * 3.0);
    assert_eq!(advice(&model, "").len(), 1);
}

#[test]
fn an_oblivious_barrier_comes_with_its_condition() {
    let entry = of_kind(
        &format!("program a {{ param p = 4; superstep {{ send 2 B to (rank + 1) % p; }} }} {SLOW}"),
        "--model bsp",
        "oblivious",
    );
    assert_close(number(&entry["time_saved"]), 1.0 - 3.0 / 6.0);
    assert!(entry["note"].as_str().unwrap().contains("must know how many messages"));
}

#[test]
fn packing_costs_what_one_message_to_each_peer_does() {
    let model =
        |sends: &str| format!("program a {{ param p = 6; repeat 3 {{ oblivious superstep {{ {sends} }} }} }} {SLOW}");
    let flags = "--set machine.network.overhead=3s --set machine.ranks_per_node=2";
    let apart = model("for i in 0..4 { send 2 B to (rank + 1) % p; send 1 B to (rank + 2) % p; }");
    let packed = model("send 8 B to (rank + 1) % p; send 4 B to (rank + 2) % p;");
    assert_eq!(
        of_kind(&apart, flags, "pack")["time_s"],
        analyze(&packed, &format!("{flags} --format json")).json()["time_s"]
    );
    assert!(advice(&packed, flags).is_empty());
}

#[test]
fn compression_uses_the_ratio_and_rate_given() {
    let model = format!("program a {{ param p = 2; broadcast 100 B; }} {SLOW}");
    let entry = of_kind(&model, "--compress 4 --compress-rate 50B/s", "compress");
    assert_close(number(&entry["time_s"]), 2.0 + 25.0 + 2.0);
}

#[test]
fn imbalance_is_evened_whether_it_comes_from_an_amount_a_branch_or_a_count() {
    for work in ["compute 4 s * rank;", "if rank == 1 { compute 4 s; }", "repeat 4 * rank { compute 1 s; }"] {
        let model = format!("program a {{ param p = 2; superstep {{\n{work} }} }} {SLOW}");
        let entry = of_kind(&model, "--model bsp", "balance");
        assert_close(number(&entry["time_s"]), 2.0 + 4.0);
        assert_eq!(entry["line"], 2);
    }
}

#[test]
fn a_faster_node_takes_on_more_of_the_flop() {
    let model = format!("program a {{ param p = 2; superstep {{ compute 9 flop; }} }} {TWO_LEVELS}");
    let entry = of_kind(&model, "--set machine.rate=1flop/s*(1+8*node)", "balance");
    assert_close(number(&entry["time_s"]), 18.0 / 10.0);
    assert_close(number(&entry["energy_j"]), 1.8 * 200.0);
}

#[test]
fn changes_are_ranked_by_the_time_and_energy_that_they_save() {
    let all = advice(&format!("{LOPSIDED}{TWO_LEVELS}"), "");
    let found = all
        .iter()
        .map(|entry| (entry["kind"].as_str().unwrap(), ["time_saved", "energy_saved"].map(|key| number(&entry[key]))));
    // Rank 1 ends early after an oblivious barrier, and then idles at 10 W.
    let expected = [("balance", [0.25, 0.25]), ("frequency", [0.0, 0.35]), ("oblivious", [0.0, 0.225])];
    assert_eq!(found.clone().map(|(kind, _)| kind).collect::<Vec<_>>(), expected.map(|(kind, _)| kind));
    found.zip(expected).flat_map(|(a, b)| a.1.into_iter().zip(b.1)).for_each(|(a, b)| assert_close(a, b));
}

#[test]
fn the_checkpoint_period_is_the_one_that_checkpoint_gives() {
    let model = "program a { param p = 1; repeat 100000 { compute 1 s;\ncheckpoint 40 s every 60; } }
        machine m { failures { node_mtbf = 3 h; } }";
    let entry = of_kind(model, "", "checkpoint");
    let change = entry["change"].as_str().unwrap();
    let passes: f64 = change.split(['`', ' ']).find_map(|word| word.parse().ok()).unwrap();
    // Daly's higher-order period of work is 903 s.
    assert!((900.0..=906.0).contains(&passes) && entry["line"] == 2, "{entry}");
    let changed = analyze(&model.replace("every 60", &format!("every {passes}")), "--format json").json();
    assert_eq!(entry["time_s"], changed["expected"]["time_s"]);
}

fn algorithms(flags: &str) -> Vec<Value> {
    run(&format!("collective {flags} --format json")).json()["algorithms"].as_array().unwrap().clone()
}

#[test]
fn the_barriers_match_their_closed_forms_and_the_formula_for_waits() {
    let all = algorithms("barrier -p 2048 -m tests/cases/waits/central.bsp");
    for (name, microseconds, saving) in
        [("central", 2.0 * 54.0 + 2.0 * 2046.0 * 5.0, 0.753), ("tournament", 22.0 * 54.0, 0.714)]
    {
        let entry = all.iter().find(|entry| entry["algorithm"] == name).unwrap();
        assert_close(number(&entry["time_s"]), microseconds * 1e-6);
        assert_close(number(&entry["closed_form_s"]), microseconds * 1e-6);
        assert!((number(&entry["slowed_energy_saved"]) - saving).abs() < 0.001, "{entry}");
    }
}

#[test]
fn every_algorithm_is_listed_and_is_near_its_closed_form() {
    for operation in Operation::ALL.iter().filter(|&&operation| operation != Operation::Barrier) {
        let all = algorithms(&format!("{} --size 64kB -p 16 -m tests/cases/waits/central.bsp", operation.name()));
        assert_eq!(all.len(), operation.algorithms().len());
        assert_eq!(all.iter().filter(|entry| entry["is_default"] == true).count(), 1);
        for entry in all.iter().filter(|entry| entry["algorithm"] != "hierarchical") {
            // The simulator is faster where one round's latency hides behind another's transfer.
            assert!(is_close(number(&entry["time_s"]), number(&entry["closed_form_s"]), 0.15), "{operation:?} {entry}");
        }
    }
}

#[test]
fn compression_pays_from_the_ratio_at_which_it_saves_its_own_time() {
    let ratio = |rate: &str| {
        let flags = format!("scan --size 1MB -p 2 -m tests/cases/waits/central.bsp --compress-rate {rate}");
        algorithms(&flags)[0]["compression_saves_time_from"].as_f64()
    };
    // Sending takes 8 ms, and compressing twice takes 2 ms, or 10 ms.
    assert!(is_close(ratio("1GB/s").unwrap(), 8.0 / 6.0, 1e-3));
    assert_eq!(ratio("200MB/s"), None);
}

#[test]
fn a_collective_needs_a_size_and_a_barrier_has_none() {
    run("collective allreduce").assert_refused("--size");
    run("collective barrier --size 1kB").assert_refused("no data");
    assert_eq!(run("collective allreduce --size 1KB").code, 2);
}

#[test]
fn a_change_that_cannot_be_analyzed_gives_its_cause() {
    let model = "program a { param p = 8; compute 1 s; barrier; } machine m { bsp { l = 1 us; } }";
    let text = run_on("advise", model, "").stdout;
    assert!(text.contains("could not be analyzed") && text.contains("`g`") && !text.contains("--max-work"), "{text}");
}
