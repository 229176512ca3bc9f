//! `fit`, on timings worked out by hand, and the use of its file.

use serde_json::Value;

use crate::harness::{Scratch, assert_close, assert_within, noise, number, record, run};

const MODEL: &str = "
    phase work(n, each) { compute each * n / p; }
    phase talk() { allreduce 0 B using recursive_doubling; }
    program solver {
        param p = 4; param n = 1e6; param each = 10 flop; param steps = 100; param spare = 1 s / 1 J;
        repeat steps { work(n, each); talk(); }
    }
    machine m {
        rate = 1 Gflop/s;
        network { latency = 1 us; bandwidth = 1 GB/s; }
        frequency 2 GHz { busy = 100 W; idle = 10 W; }
    }";

/// The seconds in each phase, with 35 flop a cell and a latency of 400 us.
fn truth(p: f64, n: f64) -> [f64; 2] {
    [100.0 * 35e-9 * n / p, 100.0 * 400e-6 * p.log2()]
}

fn points() -> impl Iterator<Item = (f64, f64)> {
    [1.0, 2.0, 4.0, 8.0].into_iter().flat_map(|p| [1e4, 1e5, 1e6].map(|n| (p, n)))
}

fn with_runs(header: &str, mut row: impl FnMut(f64, f64, f64) -> String) -> Scratch {
    let rows: String = points().map(|(p, n)| row(p, n, truth(p, n).iter().sum()) + "\n").collect();
    Scratch::with(&[("m.bsp", MODEL), ("runs.csv", &format!("{header}\n{rows}"))])
}

fn exact() -> Scratch {
    with_runs("p,n,time_s", |p, n, time| format!("{p},{n},{time}"))
}

const FIT: &str = "fit m.bsp runs.csv --free each machine.network.latency";

fn value<'a>(report: &'a Value, name: &str) -> &'a Value {
    record(&report["values"], "name", name)
}

#[track_caller]
fn assert_found(report: &Value, share: f64) {
    assert_within(number(&value(report, "each")["value"]), 35.0, share);
    assert_within(number(&value(report, "machine.network.latency")["value"]), 400e-6, share);
}

#[test]
fn noisy_runs_give_back_their_constants_and_the_intervals_mostly_hold_the_truth() {
    let mut inside = 0;
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scratch = with_runs("p,n,time_s,energy_j", |p, n, time| {
            format!("{p},{n},{},{}", time * noise(&mut random, 0.02), 260.0 * p * time * noise(&mut random, 0.02))
        });
        let report = scratch.json(&format!("{FIT} machine.frequency.2000MHz.busy --out fit.json"));
        assert_found(&report, 0.05);
        assert_within(number(&value(&report, "machine.frequency.2000MHz.busy")["value"]), 260.0, 0.05);
        assert!(number(&report["held_out"]["median_error"]) < 0.06 && report["held_out"]["count"] == 6);

        let far = scratch.json("analyze m.bsp --fitted fit.json -p 512 --set n=1e7");
        let expected: f64 = truth(512.0, 1e7).iter().sum();
        assert_within(number(&far["time_s"]), expected, 0.05);
        let holds = |record: &Value, [low, high]: [&str; 2], truth: f64| {
            (number(&record[low])..number(&record[high])).contains(&truth)
        };
        inside += u32::from(holds(value(&report, "each"), ["low", "high"], 35.0));
        assert!(holds(&far["fit"], ["time_low_s", "time_high_s"], expected));
    }
    assert!(inside >= 17, "{inside} of 20");
}

#[test]
fn predictions_outside_the_fitted_range_are_marked() {
    let scratch = exact();
    assert_found(&scratch.json(&format!("{FIT} --out fit.json")), 1e-3);
    let (near, far) =
        (scratch.run("analyze m.bsp --fitted fit.json"), scratch.run("analyze m.bsp --fitted fit.json -p 64"));
    assert!(!(near.stderr + &near.stdout).contains("outside"));
    assert!(
        far.stderr.contains("`p` is 64, and the runs had 1 to 8") && far.stdout.contains("outside the fitted range")
    );
    let periods = scratch.run("checkpoint m.bsp --fitted fit.json -p 64 --mtbf 1day --write-time 1s");
    assert!(periods.stderr.contains("the runs had 1 to 8"), "{}", periods.stderr);
    let sweep = scratch.json("sweep m.bsp --fitted fit.json --vary p=8,16 --vary each=70flop");
    assert_eq!([0, 1].map(|row| sweep["rows"][row]["fit"]["outside_range"].to_string()), ["[]", "[\"p\"]"]);
    assert_within(number(&sweep["rows"][0]["time_s"]), 2.0 * truth(8.0, 1e6)[0] + truth(8.0, 1e6)[1], 1e-3);
    scratch.run("export m.bsp --fitted fit.json --to dot --out fit.json").assert_refused("files that were read");
    scratch.json("check m.bsp --fitted fit.json --update");
    scratch.write("slower.json", &scratch.read("fit.json").replace(" flop\"", " flop * 1.5\""));
    let refit = scratch.run("check m.bsp --fitted slower.json");
    assert!(refit.code == 3 && refit.stderr.contains("has changed since the fit"), "{}{}", refit.stdout, refit.stderr);
    scratch.run("analyze m.bsp --fitted fit.json -m generic").assert_refused("the fit is for the machine `m`");
    scratch.write("fit.json", &scratch.read("fit.json").replace("\"version\": 1", "\"version\": 2"));
    scratch.run("analyze m.bsp --fitted fit.json").assert_refused("newer format");
}

#[test]
fn a_change_is_noticed_in_a_file_of_several_programs() {
    let scratch = exact();
    scratch.write("m.bsp", &format!("program other {{}} {MODEL}"));
    scratch.json(&format!("{FIT} --program solver --out fit.json"));
    let warns = || scratch.run("analyze m.bsp --fitted fit.json").stderr.contains("has changed since the fit");
    assert!(!warns());
    scratch.write("m.bsp", &scratch.read("m.bsp").replace("steps = 100", "steps = 200"));
    assert!(warns());
}

#[test]
fn constants_that_start_at_zero_are_found_at_any_scale() {
    let model = "program a { param serial = 0 s; param work = 0 s; param each = 0 flop; compute serial + work / p; compute each * p; }
        machine m { rate = 1 Gflop/s; network { latency = 1 us; bandwidth = 1 GB/s; } }";
    for (free, each) in [("serial work", 0.0), ("serial --set work=20000s", 0.0), ("serial work each", 0.5)] {
        let row = |p: f64| format!("{p},{}\n", 50.0 + 20_000.0 / p + each * p);
        let runs: String = (1..=8).map(|power| row(f64::from(1 << power))).collect();
        let scratch = Scratch::with(&[("m.bsp", model), ("runs.csv", &format!("p,time_s\n{runs}"))]);
        let report = scratch.json(&format!("fit m.bsp runs.csv --free {free}"));
        assert_within(number(&value(&report, "serial")["value"]), 50.0, 0.01);
        assert!(number(&report["held_out"]["worst_error"]) < 0.02, "{free}: {}", report["held_out"]);
    }
}

#[test]
fn constants_that_the_runs_cannot_pin_down_are_named() {
    let report = exact().json(&format!("{FIT} machine.rate machine.network.bandwidth spare"));
    assert_eq!(value(&report, "each")["trades_with"], "machine.rate");
    let pinned: Vec<bool> =
        report["values"].as_array().unwrap().iter().map(|value| value["is_pinned"] == true).collect();
    assert_eq!(pinned, [false, true, false, false, false]);
    assert_close(number(&value(&report, "spare")["value"]), 1.0);
}

#[test]
fn runs_as_people_save_them_read_like_clean_ones() {
    let comma = |number: f64| format!("{number:.5}").replace('.', ",");
    for scratch in [
        with_runs("\u{feff}Timings\n\nRanks;N;Time (ms);Note", |p, n, time| {
            format!("{p};{n};{};ok\r", comma(time * 1e3))
        }),
        with_runs("p\tn\ttime\n-\t-\tms", |p, n, time| {
            format!("{p}\t{}.000\t{}", (n / 1e3).to_string().replace("1000", "1.000"), comma(time * 1e3))
        }),
        with_runs("p;n;Time\u{a0}(s);MACHINE.RATE (Tflop/s)", |p, n, time| format!("{p};{n};{};0,001", comma(time))),
        with_runs("nodes\tn\telapsed", |p, n, time| format!("{p}\t{n:e}\t{time} s")),
        with_runs("nodes,machine.ranks_per_node,n,time_s", |p, n, time| format!("1,{p},{n},{time}")),
        with_runs("\"p\",\"n\",\"seconds\"", |p, n, time| format!("\"{p}\",\"{n}\",\"{time}\"\n,,")),
    ] {
        assert_found(&scratch.json(FIT), 1e-3);
    }
}

#[test]
fn phases_are_fitted_from_a_table_or_from_what_was_recorded() {
    let scratch = with_runs("p,n,phase,time_s", |p, n, _| format!("{p},{n},work,{}", truth(p, n)[0]));
    scratch.write("runs.csv", &(scratch.read("runs.csv") + "4,1000,talk,0.08\n"));
    assert_found(&scratch.json(FIT), 1e-3);

    // Each rank's process ran the program twice at one size.
    for (rank, n) in [0, 1].into_iter().flat_map(|rank| [1e4, 1e5].map(|n| (rank, n))) {
        let [work, talk] = truth(2.0, n).map(|seconds| 2.0 * seconds);
        let rows = format!(
            "solver,a,1,{rank},2,2,{},,{n}\nwork,a,2,{rank},2,200,{work},,7\ntalk,a,3,{rank},2,200,{talk},,\ntotal,a,4,{rank},2,2,1,,\n",
            work + talk
        );
        scratch.write(
            &format!("recorded/{n}-{rank}.csv"),
            &format!("function,module,line,rank,p,calls,time_s,energy_j,n\n{rows}"),
        );
    }
    for start in ["", " --set each=0flop"] {
        let report = scratch.json(&(FIT.replace("runs.csv", "recorded") + start));
        assert_found(&report, 1e-3);
        assert_eq!(report["fitted"]["count"], 6);
    }
}

#[test]
fn what_cannot_be_fitted_is_refused_with_its_cause() {
    for (runs, free, cause) in [
        ("p,time_s\n2,1\n2,1.1\n4,1\n", "each machine.rate", "takes at least 3, and the runs have 2"),
        ("p,time_s\n2,1\n4,1\n", "latency", "did you mean `machine.network.latency`"),
        ("p,time_s\n2,1\n4,1\n", "steps", "values that are not whole"),
        ("p,n,time_s\n2,5,1\n4,5,1\n", "n", "the runs give it"),
        ("p,time_s\n2,1\n4,0\n", "each", "runs.csv:3: a time, a rate or an energy must be above zero"),
        ("p,time_s\n2,1\n0,1\n", "each", "runs.csv:3: "),
        ("p,time_s\n2,1\n,1\n", "each", "runs.csv:3: `p` is empty"),
        ("p;time_s\n2;1,234\n4;2\n", "each", "decimal mark or a thousands separator"),
        ("p;n;time_s\n16;16.384;44\n32;16.384;22\n", "each", "runs.csv:2: `16.384` may have a decimal mark"),
        ("p;machine.rate (Mflop/s);time_s\n2;1.500;4\n4;2.500;2\n", "each", "runs.csv:2: `1.500` may have"),
        ("p,n,time_s\n2,16.384,\"4,5\"\n4,16.384,2\n", "each", "runs.csv:2: `16.384` may have"),
        ("p,time_s\n,min\n2,4\n4,2\n", "each", "runs.csv:2: `min` is not the unit of `time_s`"),
        ("p,phase,time_s\n2,wrok,1\n4,work,1\n", "each", "did you mean `work`"),
        ("p,score\n2,1\n", "each", "no column of times"),
    ] {
        let scratch = Scratch::with(&[("m.bsp", MODEL), ("runs.csv", runs)]);
        scratch.run(&format!("fit m.bsp runs.csv --out fit.json --free {free}")).assert_refused(cause);
        assert!(!scratch.path("fit.json").exists());
    }
}

#[test]
fn the_first_format_of_fit_still_opens() {
    let report =
        run("analyze tests/stored/fit-1/model.bsp --fitted tests/stored/fit-1/fit.json -p 16 --format json").json();
    assert_within(number(&report["time_s"]), truth(16.0, 1e6).iter().sum(), 1e-3);
    assert_eq!(report["fit"]["outside_range"][0], "p");
    assert!(number(&report["fit"]["time_high_s"]) > number(&report["time_s"]));
}
