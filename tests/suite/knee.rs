//! A machine's `knee`, and the `activity` of a `compute`.

use serde_json::Value;
use superstep_analyzer::Options;
use superstep_analyzer::time::Knee;

use crate::harness::{Scratch, analyze, assert_close, assert_within, number, run_on, with_job};

/// A byte takes a second.
const MACHINE: &str = "machine m { memory_bandwidth = 1 B/s; knee = 2; bsp { g = 0; l = 0; }
    frequency 2 GHz { busy = 100 W; idle = 10 W; } frequency 1 GHz { busy = 30 W; idle = 10 W; } }";

fn model(body: &str) -> String {
    format!("program x {{ param p = 1; {body} }} {MACHINE}")
}

fn json(command: &str, body: &str, flags: &str) -> Value {
    run_on(command, &model(body), &format!("{flags} --format json")).json()
}

#[track_caller]
fn assert_costs(run: &Value, time: f64, energy: f64) {
    assert_close(number(&run["time_s"]), time);
    assert_close(number(&run["energy_j"]), energy);
}

#[test]
fn computing_and_memory_traffic_join_as_the_knee_says() {
    for (knee, at_top, at_half) in [
        ("1", 7.0, 10.0),
        ("2", 5.0, 52f64.sqrt()),
        ("3", 91f64.cbrt(), 280f64.cbrt()),
        ("sharp", 4.0, 6.0),
        ("1e6", 4.0, 6.0),
        ("1e308", 4.0, 6.0),
    ] {
        let flags = format!("--set machine.knee={knee}");
        assert_costs(&json("analyze", "compute 3 s, memory = 4 B;", &flags), at_top, 100.0 * at_top);
        assert_costs(&json("analyze", "frequency 1 GHz; compute 3 s, memory = 4 B;", &flags), at_half, 30.0 * at_half);
    }
    // Half of 8 s follows the clock, so it takes 12 s.
    assert_costs(&json("analyze", "frequency 1 GHz; compute 8 s, cpu_share = 0.5, memory = 5 B;", ""), 13.0, 390.0);
}

#[test]
fn no_term_is_too_large_or_too_small() {
    for k in [1.0, 2.0, 7.5, 1e4, 1e15, f64::MAX] {
        let knee = Knee::new(k);
        assert_eq!([knee.join(0.0, 0.0), knee.join(3.0, 0.0), knee.join(0.0, 4.0)], [0.0, 3.0, 4.0]);
        for size in [1e-300, 1e300] {
            assert_close(knee.join(size, size), size * 2f64.powf(1.0 / k));
        }
        assert_eq!(knee.join(1e-300, 1e300), 1e300);
    }
}

#[test]
fn activity_scales_the_watts_of_its_statement_alone() {
    assert_costs(&json("analyze", "compute 3 s, memory = 4 B, activity = 1.5; compute 1 s;", ""), 6.0, 850.0);
    // Rank 0 draws nothing for 1 s, and then waits at the machine's watts.
    assert_costs(&json("analyze", "superstep { compute 1 s + 1 s * rank, activity = rank / 2; }", "-p 2"), 2.0, 200.0);
}

#[test]
fn values_out_of_range_are_refused() {
    for (body, flags, mention) in [
        ("compute 1 s;", "--set machine.knee=0.5", "must be at least 1"),
        ("compute 1 s;", "--set machine.knee=2s", "`knee`"),
        ("compute 1 s;", "--set machine.knee=soft", "a number of at least 1, or `sharp`"),
        ("compute 1 s;", "--set machine.nodes=sharp", "only in `knee = sharp;`"),
        ("compute 1 s, activity = -1;", "", "cannot be negative"),
        ("compute 1 s, activity = 80 W;", "", "`activity`"),
    ] {
        analyze(&model(body), flags).assert_refused(mention);
    }
}

#[test]
fn the_new_words_are_still_free_as_names() {
    let text = "fn knee(sharp) = sharp; phase activity(activity) { compute 3 s, memory = 4 B, activity = activity; }
        program sharp { param p = 1; param knee = 1; let sharp = 2; activity(knee(sharp) * knee); }
        machine knee { let sharp = 1; knee = sharp; memory_bandwidth = 1 B/s; frequency 1 GHz { busy = 1 W; idle = 0 W; } }";
    assert_costs(&analyze(text, "--format json").json(), 7.0, 14.0);
}

#[test]
fn a_job_can_assume_a_knee() {
    let unstated = model("compute 3 s, memory = 4 B;").replace("knee = 2;", "");
    let ask = |text: &str| {
        with_job(text, Options::default(), |job, quota| {
            Ok((
                job.machine.states_knee(),
                job.predict(quota)?.time,
                job.with_knee(Knee::new(1.0)).predict(quota)?.time,
            ))
        })
    };
    assert_eq!(ask(&unstated), (false, 4.0, 7.0));
    assert_eq!(ask(&unstated.replace("bsp {", "knee = sharp; bsp {")), (true, 4.0, 7.0));
}

#[test]
fn a_fingerprint_tells_an_activity_from_a_cpu_share() {
    let of = |option: &str| {
        let text = model(&format!("compute 1 s, {option} = 0.5;"));
        with_job(&text, Options::default(), |job, _| Ok(job.program.fingerprint()))
    };
    assert_ne!(of("activity"), of("cpu_share"));
}

#[test]
fn a_fit_finds_the_knee_from_any_start() {
    let runs = [1.0, 3.0, 4.0, 8.0].map(|a: f64| format!("1,{a},{}\n", (a.powi(3) + 64.0).cbrt())).concat();
    for stated in ["", "knee = sharp;", "knee = 1;"] {
        let text = model("param a = 3; compute a * 1 s, memory = 4 B;").replace("knee = 2;", stated);
        let scratch = Scratch::with(&[("x.bsp", &text), ("runs.csv", &format!("p,a,time_s\n{runs}"))]);
        scratch.json("fit x.bsp runs.csv --free machine.knee --out fit.json");
        assert_within(number(&scratch.json("analyze x.bsp --fitted fit.json")["time_s"]), 91f64.cbrt(), 1e-4);
    }
}

#[test]
fn the_longer_term_is_named_as_the_limit() {
    for (body, limit) in [("compute 3 s, memory = 4 B;", true), ("compute 4 s, memory = 3 B;", false)] {
        assert_eq!(analyze(&model(body), "").stdout.contains("memory bandwidth"), limit, "{body}");
    }
}

#[test]
fn two_arms_that_do_the_same_cost_what_one_statement_does() {
    let work = "compute 3 s, memory = 2 B, activity = 0.5;";
    let arms = format!("if rank == 0 {{ {work} }} else {{ {work} }}");
    for (body, time, watts) in [
        (work.to_string(), 5.0, 50.0),
        (arms.clone(), 5.0, 50.0),
        (format!("if rank == 0 {{ {work} }} if rank == 1 {{ {work} }}"), 5.0, 50.0),
        (format!("repeat 1e6 {{ {arms} }}"), 5e6, 50.0),
        (format!("frequency 1 GHz; {arms}"), 52f64.sqrt(), 15.0),
    ] {
        assert_costs(&json("analyze", &body, "-p 2 --set machine.ranks_per_node=2"), time, time * watts);
    }
}

#[test]
fn a_plan_pays_for_the_knee_and_replays_to_its_figures() {
    let scratch = Scratch::with(&[("x.bsp", &model("compute 3 s, memory = 4 B, activity = 2;"))]);
    // The lower level takes 44% longer, and a task may do a share of its work there.
    let (slow, share) = (52f64.sqrt(), 1.0 / (52f64.sqrt() - 5.0));
    for (flags, time, energy) in [
        ("--scope job --max-slowdown 44%", 5.0, 1000.0),
        ("--scope job --max-slowdown 45%", slow, 60.0 * slow),
        ("--scope task --max-slowdown 20%", 6.0, (1.0 - share) * 1000.0 + share * 60.0 * slow),
    ] {
        assert_costs(&scratch.json(&format!("plan x.bsp {flags} --out plan.json"))["planned"], time, energy);
        assert_costs(&scratch.json("analyze x.bsp --plan plan.json"), time, energy);
    }
}

#[test]
fn a_plan_slows_the_work_that_draws_most() {
    // Slowing a second of work takes one more and saves 40 J times its activity.
    let body = "superstep cool { compute 1 s, activity = 0.5; } superstep hot { compute 1 s, activity = 1.5; }";
    for scope in ["phase", "task"] {
        let report = json("plan", body, &format!("--scope {scope} --max-slowdown 50%"));
        assert_costs(&report["planned"], 3.0, 200.0 - 60.0);
        assert!((139.99..=140.0).contains(&number(&report["lower_bound_j"])), "{report}");
    }
}

#[test]
fn the_bound_allows_for_a_delay_that_draws_less_than_waiting() {
    let work = "compute 0 s, memory = 2 B, activity = 0.01;";
    let body = format!("if rank == 0 {{ {work} }} else {{ {work} }}");
    let report = json("plan", &body, "-p 2 --set machine.ranks_per_node=2 --scope job");
    assert_costs(&report["planned"], 4.0, 4.0 * 0.3);
    assert!(number(&report["lower_bound_j"]) <= 4.0 * 0.3, "{report}");
}

#[test]
fn balancing_keeps_its_gain_and_its_activity() {
    let balanced = |body: &str, flags: &str| {
        let report = json("advise", body, &format!("-p 2 {flags}"));
        report["advice"].as_array().unwrap().iter().find(|entry| entry["kind"] == "balance").unwrap().clone()
    };
    // The ranks take 5 s and 4 s.
    let shared = balanced("compute 3 s * rank, memory = 2 B, activity = 2;", "--set machine.ranks_per_node=2");
    assert_costs(&shared, 4.5, 4.5 * 200.0);
    // Nodes of 1 and 3 flop a second share 6 flop.
    assert_costs(&balanced("compute 3 flop, activity = 2;", "--set machine.rate=(1+2*node)*1flop/s"), 1.5, 3.0 * 200.0);
}
