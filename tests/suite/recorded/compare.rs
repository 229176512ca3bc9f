//! `compare`, against runs whose totals follow by arithmetic.

use serde_json::{Value, json};
use superstep::{Model, compare};
use superstep_core::Operation::{self, Allreduce, Alltoall, Barrier, Broadcast, Gather};

use super::writer::{Rank, Run};
use crate::harness::{Scratch, assert_close, number, record};

const MACHINE: &str = "machine lab { bsp { g = 0; l = 0; } network { latency = 0; bandwidth = 1e30 B/s; } }";

const SOLVER: &str = "
    phase exchange(n) { oblivious superstep { for k in 0..50 { send 8 B * n to (rank + 1) % p; } } }
    phase dot() { allreduce 8 B; }
    program solver { param n = 1; param steps = 1; repeat steps { compute 1 ms; exchange(n); dot(); } }";

/// Each of 20 steps has 50 messages of `bytes` round a ring, an allreduce, and whatever `more` adds.
fn solver(bytes: u64, more: impl Fn(&Rank, u32)) -> Scratch {
    let scratch = Scratch::with(&[("solver.bsp", &format!("{SOLVER} {MACHINE}"))]);
    Run::new(4).param("n", 100.0).param("steps", 20.0).wall_time(0.025).write(&scratch.path("run"), |rank| {
        for step in 0..20 {
            rank.compute(1e-3);
            for _ in 0..50 {
                rank.at(&["Grid::Exchange:1", "main:1"]).send((rank.id + 1) % 4, bytes);
                rank.at(&["Grid::Exchange:2", "main:1"]).receive((rank.id + 3) % 4, bytes);
            }
            rank.at(&["dot_:1", "main:2"]).collective(Allreduce, &rank.world(), 8.0);
            more(rank, step);
        }
    });
    scratch
}

/// The exit code, and the report on the only recording.
fn compared(scratch: &Scratch, arguments: &str) -> (i32, Value) {
    let outcome = scratch.run(&format!("compare {arguments} --format json"));
    let all: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr));
    assert_eq!(all["agrees"], outcome.code == 0);
    (outcome.code, all["runs"][0].clone())
}

fn sides(report: &Value, name: &str) -> [f64; 2] {
    ["predicted", "recorded"].map(|side| number(&record(&report["rows"], "name", name)[side]))
}

fn failures(report: &Value) -> Vec<&str> {
    let rows = report["rows"].as_array().unwrap().iter();
    rows.filter(|row| row["agrees"] == false).map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn a_faithful_model_agrees_exactly_at_the_recorded_ranks_and_params() {
    let scratch = solver(800, |_, _| {});
    let (code, report) = compared(&scratch, "solver.bsp run --tolerance 0%");
    assert_eq!((code, &report["ranks"], &report["warnings"]), (0, &json!(4), &json!([])));
    for (name, total) in [
        ("messages", 4 * 20 * 50),
        ("bytes", 4 * 20 * 50 * 800),
        ("allreduce calls", 4 * 20),
        ("allreduce bytes", 4 * 20 * 8),
        ("collective calls", 4 * 20),
        ("collective bytes", 4 * 20 * 8),
    ] {
        assert_eq!(sides(&report, name), [f64::from(total); 2], "{name}");
    }
    sides(&report, "compute").into_iter().for_each(|seconds| assert_close(seconds, 0.02));
    assert_close(sides(&report, "time")[0], 0.02);
    assert_close(sides(&report, "time")[1], 0.025);
}

#[test]
fn a_doubled_halo_fails_and_comes_first() {
    let scratch = solver(1600, |rank, step| {
        if step == 0 {
            rank.collective(Barrier, &rank.world(), 0.0);
        }
    });
    let (code, report) = compared(&scratch, "solver.bsp run");
    assert_eq!((code, failures(&report)), (3, vec!["bytes"]));
    let [first, second] = [0, 1].map(|at| &report["rows"][at]);
    assert_eq!((&first["difference"], &second["name"]), (&json!(-0.5), &json!("barrier calls")));
    assert_eq!(first["functions"], json!([{"name": "Grid::Exchange", "recorded": 6.4e6}]));
    assert_eq!(first["phases"], json!([{"name": "exchange", "predicted": 3.2e6, "recorded": 6.4e6}]));

    for (flags, code) in [("--tolerance 50%", 0), ("--tolerance 49%", 3), ("--set n=200", 0)] {
        assert_eq!(compared(&scratch, &format!("solver.bsp run {flags}")).0, code, "{flags}");
    }
}

#[test]
fn a_new_allreduce_in_the_loop_fails_among_many_messages_and_is_traced_to_its_function() {
    let scratch = solver(800, |rank, _| rank.at(&["converged:1", "main:3"]).collective(Allreduce, &rank.world(), 8.0));
    let (code, report) = compared(&scratch, "solver.bsp run");
    assert_eq!(code, 3);
    assert_eq!(failures(&report), ["collective calls", "collective bytes", "allreduce calls", "allreduce bytes"]);
    let text = scratch.run("compare solver.bsp run").stdout;
    assert!(text.starts_with("solver differs from run: "), "{text}");
    assert!(text.contains("allreduce calls: the run's are from `converged` (80), `dot_` (80)."), "{text}");
}

#[test]
fn set_up_and_timing_are_shown_and_fail_only_if_they_are_large() {
    let with_broadcast = |bytes| {
        solver(800, |rank, step| {
            if step == 0 {
                rank.collective(Broadcast, &rank.world(), bytes);
            }
            if step == 0 || step == 19 {
                rank.collective(Barrier, &rank.world(), 0.0);
            }
        })
    };
    let scratch = with_broadcast(64.0);
    let (code, report) = compared(&scratch, "solver.bsp run");
    assert_eq!(
        (code, sides(&report, "barrier calls"), sides(&report, "broadcast bytes")),
        (0, [0.0, 8.0], [0.0, 256.0])
    );
    assert!(scratch.run("compare solver.bsp run").stdout.contains("-100.0%   minor"));
    assert_eq!(compared(&scratch, "solver.bsp run --tolerance 0%").0, 3);

    // A rank's messages come to 800 kB.
    let (code, report) = compared(&with_broadcast(100e3), "solver.bsp run");
    assert_eq!((code, failures(&report)), (3, vec!["broadcast bytes", "collective bytes"]));
}

#[test]
fn what_only_the_model_has_fails_and_has_no_share() {
    let scratch = solver(800, |_, _| {});
    scratch.write("global.bsp", &scratch.read("solver.bsp").replace("oblivious ", ""));
    for cost_model in ["bsp", "loggp"] {
        let (code, report) = compared(&scratch, &format!("global.bsp run --model {cost_model}"));
        assert_eq!((code, sides(&report, "barrier calls"), sides(&report, "messages")), (3, [80.0, 0.0], [4000.0; 2]));
        assert_eq!(report["rows"][0]["difference"], Value::Null);
    }
    for format in ["text", "csv", "markdown"] {
        let text = scratch.run(&format!("compare global.bsp run --format {format}")).stdout;
        assert!(text.contains("barrier calls") && !text.contains("inf") && !text.contains("NaN"), "{text}");
    }
}

#[test]
fn time_is_judged_only_on_request_and_compute_where_ranks_shared_cores() {
    // The model takes 20 ms, and the run 25 ms.
    let scratch = solver(800, |_, _| {});
    for (flags, code) in [("", 0), ("--time-tolerance 20%", 0), ("--time-tolerance 19%", 3)] {
        assert_eq!(compared(&scratch, &format!("solver.bsp run {flags}")).0, code, "{flags}");
    }
    scratch.write("idle.bsp", "program idle { compute 0.9 s; }");
    Run::new(2).sharing_cores().wall_time(60.0).write(&scratch.path("shared"), |rank| rank.compute(1.0));
    assert_eq!(compared(&scratch, "idle.bsp shared --time-tolerance 11%").0, 0);
    assert_eq!(failures(&compared(&scratch, "idle.bsp shared --time-tolerance 9%").1), ["compute"]);
    let text = scratch.run("compare idle.bsp shared").stdout;
    assert!(text.contains("the recorded time means nothing") && text.contains("the machine `generic`"), "{text}");
}

#[test]
fn sends_to_oneself_lone_ranks_and_other_calls_are_in_no_row() {
    let model = "program x { oblivious superstep { send 5 B to 0; } split by rank > 0 { gather 16 B; barrier; } }";
    let scratch = Scratch::with(&[("x.bsp", &format!("{model} {MACHINE}"))]);
    Run::new(3).param("cutoff", 2.5).write(&scratch.path("run"), |rank| {
        let group: &[u32] = if rank.id == 0 { &[0] } else { &[1, 2] };
        rank.send(0, 5);
        rank.send_to_nobody();
        // Blocks of 8 B and 24 B, as in a `gatherv`.
        rank.varying_collective(Gather, group, f64::from(16 * rank.id.max(1) - 8));
        let started = rank.start_collective(Barrier, group, 0.0);
        rank.complete(started);
        rank.unmodelled("MPI_Put", 7);
    });
    for cost_model in ["bsp", "loggp"] {
        let (code, report) = compared(&scratch, &format!("x.bsp run --tolerance 0% --model {cost_model}"));
        assert_eq!((code, sides(&report, "bytes"), sides(&report, "gather bytes")), (0, [10.0; 2], [32.0; 2]));
        assert_eq!(sides(&report, "barrier calls"), [2.0; 2]);
        let left_out = ["self_messages", "self_bytes", "unmodelled", "unknown_params"].map(|key| &report[key]);
        assert_eq!(left_out, [&json!(1), &json!(5.0), &json!({"MPI_Put": 21}), &json!(["cutoff"])]);
    }
    let text = scratch.run("compare x.bsp run").stdout;
    assert!(["1 message (5 B)", "21 calls of `MPI_Put`", "`cutoff`"].iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_models_counts_hold_where_passes_and_nodes_are_skipped() {
    let scratch = Scratch::with(&[]);
    Run::new(64).write(&scratch.path("run"), |_| {});
    let program = "program x { repeat 1e9 {
        superstep { send 3 B to (rank + 1) % p; get 5 B from (rank + 4) % p; }
        allreduce 1 kB, compress = 2, compress_rate = 1 GB/s while { compute 1 ms; }
        split by floor(rank / 21) { alltoall 2 B * (group + 1); barrier using central; superstep {} }
    } }
    machine m { ranks_per_node = 4; reduce_rate = 1 GB/s; bsp { g = 1 ns/B; l = 1 us; } network { latency = 1 us; bandwidth = 1 GB/s; } }";
    scratch.write("x.bsp", program);
    for cost_model in ["bsp", "loggp"] {
        let report = compared(&scratch, &format!("x.bsp run --model {cost_model}")).1;
        // Three groups have 21 ranks, and the last rank is alone.
        for (name, in_a_pass) in [
            ("messages", 2 * 64),
            ("bytes", 8 * 64),
            ("barrier calls", 64 + 2 * 63),
            ("allreduce bytes", 64 * 1000),
            ("alltoall calls", 63),
            ("alltoall bytes", 21 * (2 + 4 + 6)),
        ] {
            assert_eq!(sides(&report, name)[0], 1e9 * f64::from(in_a_pass), "{name} under {cost_model}");
        }
        assert_close(sides(&report, "compute")[0], 1e6);
    }
}

#[test]
fn every_collective_is_counted_at_its_size_through_the_library() {
    let scratch = Scratch::with(&[]);
    let sized = || Operation::ALL.iter().filter(|&&operation| operation != Barrier);
    Run::new(5).param("size", 1500.0).param("on", 1.0).write(&scratch.path("run"), |rank| {
        sized().for_each(|&operation| rank.collective(operation, &rank.world(), 1500.0));
    });
    let calls: String = sized().map(|operation| format!("{} size;", operation.name())).collect();
    let model =
        Model::parse(&format!("program x {{ param size = 1 kB; param on = false; if on {{ {calls} }} }}")).unwrap();
    let report = compare::run(&model, &model.default_machine(), scratch.path("run"), &Default::default()).unwrap();
    assert!(report.agrees);
    for name in sized().map(|operation| format!("{} bytes", operation.name())) {
        let row = report.rows.iter().find(|row| row.name == name).unwrap();
        assert_eq!((row.predicted, row.recorded), (7500.0, 7500.0), "{name}");
    }
}

#[test]
fn an_alltoallv_is_one_alltoall_a_rank_with_the_mean_of_its_blocks() {
    let scratch = Scratch::with(&[("x.bsp", "program x { alltoallv 8 B * rank * peer; }")]);
    Run::new(4).write(&scratch.path("run"), |rank| {
        rank.varying_collective(Alltoall, &rank.world(), 8.0 * f64::from(rank.id) * 1.5);
    });
    let report = compared(&scratch, "x.bsp run").1;
    assert_eq!([sides(&report, "alltoall calls"), sides(&report, "alltoall bytes")], [[4.0; 2], [8.0 * 6.0 * 1.5; 2]]);
}

#[test]
fn one_recording_that_differs_fails_them_all() {
    let scratch = Scratch::with(&[("x.bsp", "program x { alltoall 8 B; }")]);
    for (folder, ranks, bytes) in [("a", 2, 8.0), ("b", 3, 16.0), ("c", 4, 8.0)] {
        Run::new(ranks).write(&scratch.path(folder), |rank| rank.collective(Alltoall, &rank.world(), bytes));
    }
    assert_eq!(scratch.run("compare x.bsp a c").code, 0);
    let outcome = scratch.run("compare x.bsp a b c --format csv");
    assert!(
        outcome.code == 3 && outcome.stdout.contains("\nb,alltoall bytes,B,24.0,48.0,-0.5,false\n"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn other_ranks_and_a_missing_recording_are_refused() {
    let scratch = solver(800, |_, _| {});
    assert_eq!(scratch.run("compare solver.bsp run -p 4").code, 0);
    for flags in ["-p 8", "--set p=8", "--nodes 8"] {
        scratch
            .run(&format!("compare solver.bsp run {flags}"))
            .assert_refused("set to 8 ranks, and the recording has 4");
    }
    scratch.run("compare solver.bsp run nowhere").assert_refused("nowhere");
}
