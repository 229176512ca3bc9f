//! A plan keeps its word: with other seeds, with a knee, against the program's budgets, and under a cap at every moment.

use serde_json::Value;

use crate::harness::{analyze, assert_close, number, run_on};
use crate::plans::TWO_LEVELS;

const THREE_LEVELS: &str = "machine m { network { latency = 1 us; bandwidth = 1 GB/s; }
    frequency 2 GHz { busy = 200 W; idle = 50 W; } frequency 1.5 GHz { busy = 140 W; idle = 50 W; }
    frequency 1 GHz { busy = 100 W; idle = 50 W; } }";

fn plan(program: &str, machine: &str, flags: &str) -> Value {
    run_on("plan", &format!("{program}\n{machine}"), &format!("--format json {flags}")).json()
}

#[track_caller]
fn assert_within(value: &Value, wanted: f64, share: f64) {
    assert!((number(value) / wanted - 1.0).abs() <= share, "{value} is not within {share} of {wanted}");
}

/// The report, and the plan's mean time and energy over those as written, with 400 seeds that the search never saw.
fn with_unseen_seeds(model: &str, flags: &str) -> (Value, [f64; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.json").display().to_string();
    let report = plan(model, "", &format!("--out {file} {flags}"));
    let samples = |flags: &str| analyze(model, &format!("--format json {flags}")).json()["samples"].clone();
    let replayed = samples(&format!("--plan {file} --samples {}", report["seeds"]));
    let [before, after] =
        ["", &format!("--plan {file}")].map(|plan| samples(&format!("--seed 5000 --samples 400 {plan}")));
    let ratios = ["time_s", "energy_j"].map(|key| {
        assert_close(number(&replayed[key]["mean"]), number(&report["planned"][key]));
        number(&after[key]["mean"]) / number(&before[key]["mean"])
    });
    assert!(number(&report["lower_bound_j"]) <= number(&report["planned"]["energy_j"]));
    (report, ratios)
}

#[test]
fn no_rank_is_slowed_for_a_lucky_draw() {
    let model = format!("program a {{ param p = 8; superstep {{ compute uniform(10 s, 100 s); }} }} {THREE_LEVELS}");
    let (report, _) = with_unseen_seeds(&model, "");
    assert_eq!(report["leave_it"], true);
    // The largest of eight draws is 8/9 of the way up, on average.
    assert_within(&report["baseline"]["time_s"], 90.0, 0.03);
    // Waits can be slowed whatever the draws: 55 s of work at 200 W and 35 s at 100 W, against 90 s at 200 W.
    let (_, [time, energy]) = with_unseen_seeds(&model, "--scope task");
    assert!(time <= 1.02 && (energy - 14.5 / 18.0).abs() < 0.02, "{time} {energy}");
}

#[test]
fn a_load_that_is_light_in_every_draw_is_still_slowed() {
    // At half the speed the odd ranks end by 8 s, and the last even one no sooner than 9 s.
    let program = "program a { param p = 64;
        superstep { compute if rank % 2 == 0 { uniform(9 s, 30 s) } else { uniform(1 s, 4 s) }; } }";
    let (report, [time, energy]) = with_unseen_seeds(&format!("{program}{TWO_LEVELS}"), "");
    assert_close(number(&report["energy_saved"]), 1.0 - (100.0 + 30.0) / 200.0);
    assert_close(time, 1.0);
    assert_close(energy, 0.65);
    let advice = run_on("advise", &format!("{program}{TWO_LEVELS}"), "--format json").json();
    let frequency = advice["advice"].as_array().unwrap().iter().find(|advice| advice["kind"] == "frequency").unwrap();
    assert_close(number(&frequency["energy_saved"]), 0.35);
}

#[test]
fn a_plan_replays_with_a_seed_that_runs_other_statements_but_not_on_another_model() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.json").display().to_string();
    let model = format!(
        "program a {{ param p = 2; repeat 5 {{ if uniform(0, 1) < 0.5 {{ compute 1 s, cpu_share = 0; }} }} }}{TWO_LEVELS}"
    );
    plan(&model, "", &format!("--seed 3 --scope task --out {file}"));
    for seed in 0..6 {
        let time =
            |flags: &str| analyze(&model, &format!("--format json --seed {seed} {flags}")).json()["time_s"].clone();
        assert_eq!(time(&format!("--plan {file}")), time(""));
    }
    analyze(&model.replace("1 s,", "2 s,"), &format!("--plan {file} --seed 9"))
        .assert_refused("as written the run took");
}

#[test]
fn a_plan_keeps_a_budget_for_time() {
    let program = "program a { param p = 1; compute 100 s, cpu_share = 0.015; budget time <= 101 s; }";
    let report = plan(program, THREE_LEVELS, "");
    assert_eq!(report["settings"]["frequency_hz"], 1.5e9);
    assert_close(number(&report["energy_saved"]), 1.0 - 100.5 * 140.0 / 20_000.0);
    // Half of the work at 1 GHz takes the time that is left.
    assert_within(&report["scopes"][3]["planned"]["energy_j"], (100.5 * 140.0 + 101.5 * 100.0) / 2.0, 1e-6);
    let advice = run_on("advise", &format!("{program}{THREE_LEVELS}"), "--format json").json();
    assert_close(number(&advice["advice"][0]["time_s"]), 100.5);
}

#[test]
fn only_the_budgets_of_this_run_bind_and_a_broken_one_is_broken_no_further() {
    let time = |budget: &str, flags: &str| {
        let program = format!("program a {{ param p = 2; compute 1 s; budget {budget}; }}");
        number(&plan(&program, TWO_LEVELS, &format!("--max-slowdown 100% {flags}"))["planned"]["time_s"])
    };
    assert_close(time("time <= 1.5 s at p = 4", ""), 2.0);
    assert_close(time("time <= 1.5 s at p = 4", "-p 4"), 1.0);
    assert_close(time("time <= 0.5 s", ""), 1.0);
}

#[test]
fn a_cap_that_only_a_broken_budget_would_keep_is_refused() {
    // At 1 GHz it takes 2 s at 120 W.
    let model = "program a { param p = 1; compute 1 s; budget energy <= 220 J; }
        machine m { frequency 2 GHz { busy = 200 W; idle = 0 W; } frequency 1 GHz { busy = 120 W; idle = 0 W; } }";
    run_on("plan", model, "--power-cap 150W")
        .assert_refused("150 W and the program's budgets; the nearest draws 200 W");
}

#[test]
fn a_cap_holds_throughout_and_not_on_average() {
    let machine = THREE_LEVELS.replace("frequency 1.5 GHz { busy = 140 W; idle = 50 W; }", "");
    let report = plan("program a { param p = 1; compute 100 s; checkpoint 100 s; }", &machine, "--power-cap 130W");
    assert_eq!(report["settings"]["frequency_hz"], 1e9);
    assert_eq!([&report["baseline"]["peak_power_w"], &report["planned"]["peak_power_w"]], [200.0, 100.0]);
    assert!(report["scopes"].as_array().unwrap().iter().all(|scope| scope["planned"]["time_s"] == 300.0));
}

#[test]
fn a_brief_burst_counts_against_a_cap_and_ranks_that_take_turns_do_not_add_up() {
    let machine = "machine m { bsp { g = 0; l = 0; } frequency 2 GHz { busy = 100 W; wait = 10 W; idle = 10 W; }
        frequency 1 GHz { busy = 60 W; wait = 10 W; idle = 10 W; } }";
    let turns = "for turn in 0..4 { superstep { if rank == turn { compute 10 s; } } }";
    let capped = |body: &str| plan(&format!("program a {{ param p = 4; {body} }}"), machine, "--power-cap 250W");
    let alone = capped(turns);
    assert_eq!(alone["leave_it"], true);
    assert_close(number(&alone["planned"]["peak_power_w"]), 100.0 + 3.0 * 10.0);
    let burst = capped(&format!("{turns} superstep all {{ compute 1 ms; }}"));
    assert_close(number(&burst["planned"]["time_s"]), 40.002);
    assert_close(number(&burst["planned"]["peak_power_w"]), 4.0 * 60.0);
}

#[test]
fn a_near_tie_under_a_cap_goes_to_the_lower_energy() {
    let program = "program cap { param p = 64; repeat 1000 { superstep step { compute 1 s; } allreduce 8 B; } }";
    let machine = "machine m { ranks_per_node = 16; network { latency = 2 us; overhead = 0.3 us; bandwidth = 10 GB/s; }
        frequency 2.4 GHz { busy = 500 W; idle = 200 W; } frequency 2.0 GHz { busy = 420 W; idle = 200 W; }
        frequency 1.6 GHz { busy = 340 W; idle = 200 W; } }";
    let report = plan(program, machine, "--power-cap 1.6kW");
    assert_within(&report["planned"]["energy_j"], 1500.0 * 4.0 * 340.0, 1e-4);

    // The top level gains a share of the time for over three times the energy: 0.1% is a tie, and 20% is none.
    for (share, hertz) in [(0.001, Value::from(1e9)), (0.2, Value::Null)] {
        let program = format!("program a {{ param p = 1; compute 1 s, cpu_share = {share}; }}");
        let report = plan(&program, TWO_LEVELS, "--power-cap 1kW");
        assert_eq!(report["settings"]["frequency_hz"], hertz, "{share}");
    }
}

const STREAM: &str = "program stream { param p = 1; compute 1 s, memory = 3 B; }";

#[test]
fn where_no_knee_is_stated_a_plan_keeps_its_limit_under_a_knee_of_two() {
    // At half the speed the work still takes 3 s. With that knee it takes the root of 13, against that of 10.
    let lost = (13.0_f64 / 10.0).sqrt() - 1.0;
    assert_eq!(plan(STREAM, TWO_LEVELS, "--max-slowdown 14%")["leave_it"], true);
    let report = plan(STREAM, TWO_LEVELS, "--max-slowdown 14.1%");
    assert_close(number(&report["planned"]["energy_j"]), 3.0 * 30.0);
    assert_eq!(report["assumed_knee"]["knee"], 2.0);
    assert_close(number(&report["assumed_knee"]["time_lost"]), lost);
    assert_close(number(&report["assumed_knee"]["energy_saved"]), 1.0 - 0.3 * (1.0 + lost));

    // Half of the slowdown buys half of the work at the lower level. The bound is that of the machine as it is stated.
    let report = plan(STREAM, TWO_LEVELS, &format!("--scope task --max-slowdown {}%", 50.0 * lost));
    assert_within(&report["planned"]["energy_j"], 1.5 * (100.0 + 30.0), 1e-6);
    assert_within(&report["lower_bound_j"], 90.0, 1e-6);
}

#[test]
fn plan_and_advise_say_so_unless_the_machine_states_its_knee() {
    let sharp = TWO_LEVELS.replace("bsp {", "knee = sharp; bsp {");
    for command in ["plan", "advise"] {
        let text = |machine: &str| run_on(command, &format!("{STREAM}{machine}"), "").stdout;
        let (cautious, stated) = (text(TWO_LEVELS), text(&sharp));
        assert!(cautious.contains("leave it as it is") && cautious.contains("under a knee of 2"), "{cautious}");
        assert!(stated.contains("70.0%") && !stated.contains("knee"), "{stated}");
    }
    assert_eq!(plan(STREAM, &sharp, "")["assumed_knee"], Value::Null);
}

#[test]
fn a_rank_is_slowed_only_as_far_as_its_slack_under_that_knee() {
    // Rank 0 takes 5 s. At half the speed the others take 4 s, or with the knee 5.66 s and 4.47 s.
    let program = "program a { param p = 3; let work = [5, 2, 1];
        superstep { compute 1 s * work[rank], memory = if rank == 0 { 0 B } else { 4 B }; } }";
    let report = plan(program, TWO_LEVELS, "");
    assert_close(number(&report["planned"]["energy_j"]), 5.0 * (100.0 + 100.0 + 30.0));
    assert_close(number(&report["assumed_knee"]["time_lost"]) + 1.0, 1.0);
}

#[test]
fn a_saving_that_the_knee_turns_into_a_loss_is_not_offered() {
    // The lower level saves 10% of the watts, and with the knee takes 14% longer.
    let machine = TWO_LEVELS.replace("busy = 30 W", "busy = 90 W");
    for flags in ["--max-slowdown 50%", "--objective edp", "--power-cap 1kW"] {
        assert_eq!(plan(STREAM, &machine, flags)["leave_it"], true, "{flags}");
    }
}
