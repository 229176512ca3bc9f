//! Threads within a rank, against arithmetic.

use crate::harness::{Scratch, analyze, assert_close, number, predict, run_on, simulate};

/// One rank on a node, which draws 20 W and then 80 W more with all its threads busy.
fn model(body: &str, threads: u32) -> String {
    format!(
        "program x {{ param p = 1; {body} }}
         machine m {{
             threads_per_rank = {threads}; rate = 1 Gflop/s; memory_bandwidth = 3 GB/s; rank_memory_bandwidth = 1 GB/s;
             bsp {{ g = 0 s/B; l = 1 s; }}
             frequency 2 GHz {{ busy = 100 W; wait = 60 W; idle = 20 W; }}
             frequency 1 GHz {{ busy = 50 W; idle = 10 W; }}
         }}"
    )
}

#[track_caller]
fn assert_takes(body: &str, threads: u32, seconds: f64) {
    for shortcuts in [true, false] {
        assert_close(simulate(&model(body, threads), shortcuts).0.time, seconds);
    }
}

fn sections(seconds: &[f64]) -> String {
    format!("parallel for t in {seconds:?} {{ compute t * 1 s; }}")
}

#[test]
fn a_block_is_shared_evenly_and_equal_passes_take_whole_rounds() {
    assert_takes("compute 1 s; parallel { compute 6 s; repeat 2 { compute 3 Gflop; } }", 4, 1.0 + 12.0 / 4.0);
    for (passes, rounds) in [(0, 0.0), (1, 1.0), (4, 1.0), (5, 2.0), (8, 2.0), (9, 3.0)] {
        assert_takes(&format!("parallel repeat {passes} {{ compute 2 s; }}"), 4, 2.0 * rounds);
        assert_takes(&format!("parallel for i in 0..{passes} {{ compute 2 s + 0 s * i; }}"), 4, 2.0 * rounds);
    }
    assert_takes("parallel repeat 5 { compute 2 s; }", 1, 10.0);
    assert_takes("parallel repeat threads_per_rank { compute 2 s; }", 7, 2.0);
    assert_takes("frequency 1 GHz; parallel repeat 3 { compute 2 s; }", 2, 8.0);
}

#[test]
fn unequal_passes_last_as_long_as_the_busiest_thread() {
    assert_takes(&sections(&[1.0, 3.0]), 2, 3.0);
    assert_takes(&sections(&[1.0, 3.0]), 16, 3.0);
    assert_takes(&sections(&[1.0, 3.0]), 1, 4.0);
    assert_takes(&sections(&[2.0, 1.0, 1.0]), 2, 2.0);
    assert_takes(&sections(&[1.0, 1.0, 1.0, 0.125]), 2, 2.0);
    // 1 + 2 + ... + 100 pairs off evenly.
    assert_takes("parallel for i in 1..=100 { compute i * 1 s; }", 2, 2525.0);
    assert_takes("parallel for i in 0..1000 { if i == 500 { compute 9 s; } else { compute 1 ms; } }", 4, 9.0);
}

#[test]
fn nesting_never_gives_more_threads_than_the_rank_has() {
    assert_takes("parallel { parallel { compute 8 s; } }", 4, 2.0);
    assert_takes("parallel repeat 3 { parallel repeat 3 { compute 1 s; } }", 2, 5.0);
    assert_takes("parallel repeat 2 { parallel repeat 2 { compute 1 s; } }", 16, 1.0);
    assert_takes("parallel repeat 2 { parallel { compute 4 s; } }", 4, 2.0);
    assert_takes("parallel { compute 4 s; parallel repeat 2 { compute 1 s; } }", 4, 2.0);
    assert_takes("parallel repeat 2 { compute 1 s; repeat 2 { parallel repeat 4 { compute 1 s; } } }", 8, 3.0);
}

#[test]
fn another_pass_or_another_thread_changes_the_time_one_way() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let (passes, threads) = (Vec::from_iter((0..9).map(|_| f64::from(random.u8(1..6)))), random.u32(1..6));
        let time = |count: usize, threads| simulate(&model(&sections(&passes[..count]), threads), true).0.time;
        let count = random.usize(1..9);
        assert!(time(count + 1, threads) >= time(count, threads) - 1e-12, "{passes:?}");
        assert!(time(count, threads + 1) <= time(count, threads) + 1e-12, "{passes:?}");
    }
}

#[test]
fn threads_share_the_nodes_memory() {
    for (threads, seconds) in [(1, 12.0), (2, 6.0), (3, 4.0), (12, 4.0)] {
        assert_takes("parallel { compute 1 ms, memory = 12 GB; }", threads, seconds);
        assert_takes("parallel repeat 12 { compute 1 ms, memory = 1 GB; }", threads, seconds);
    }
    assert_takes("compute 1 ms, memory = 12 GB;", 12, 12.0);
}

#[test]
fn a_rank_draws_for_its_busy_threads_and_the_others_idle() {
    let energy = |body: &str| simulate(&model(body, 4), true).0.energy.unwrap();
    assert_close(energy("compute 1 s;"), 20.0 + 80.0 / 4.0);
    assert_close(energy("parallel { compute 4 s; }"), 100.0);
    assert_close(energy("parallel { compute 4 s, activity = 1.5; }"), 150.0);
    assert_close(energy(&sections(&[1.0, 3.0])), 3.0 * 20.0 + 4.0 * 80.0 / 4.0);
    assert_close(energy("barrier;"), 20.0 + 40.0 / 4.0);
}

#[test]
fn a_node_keeps_its_cores_so_that_layouts_compare() {
    let text = "program x { parallel { compute 1 Tflop / p, memory = 100 GB / p, activity = 1.2; } }";
    let flat = analyze(text, "--machine archer2 --nodes 2 --format json").json();
    for setting in ["threads_per_rank=16", "threads=16", "threads_per_rank=16 --set machine.ranks_per_node=8"] {
        let outcome = analyze(text, &format!("--machine archer2 --nodes 2 --set machine.{setting} --format json"));
        let hybrid = outcome.json();
        assert_eq!([&flat["ranks"], &hybrid["ranks"], &hybrid["threads_per_rank"]], [256, 16, 16]);
        ["time_s", "energy_j"].into_iter().for_each(|key| assert_close(number(&hybrid[key]), number(&flat[key])));
        assert_eq!(outcome.stderr, "");
    }
    let sweep =
        run_on("sweep", text, "--machine archer2 --nodes 2 --vary machine.threads_per_rank=1,4,128 --format json")
            .json();
    let rows = sweep["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 3);
    rows.iter().for_each(|row| assert_close(number(&row["efficiency"]), 1.0));
    rows.iter().for_each(|row| assert_close(number(&row["energy_j"]), number(&flat["energy_j"])));
}

#[test]
fn a_fit_places_each_run_by_its_threads() {
    // 3.2 Tflop take 10 s on one node's 16 cores of 20 Gflop/s, however they are divided.
    let model = "program x { param w = 1 Tflop; parallel { compute w / p; } }";
    for heading in ["threads", "machine.threads_per_rank"] {
        let runs = format!("nodes,{heading},time (s)\n1,1,10\n2,4,5\n4,16,2.5\n");
        let outcome = Scratch::with(&[("x.bsp", model), ("runs.csv", &runs)]).run("fit x.bsp runs.csv --free w");
        assert!(outcome.stdout.contains("3.2 Tflop") && outcome.stdout.contains("at worst 0%"), "{}", outcome.stdout);
    }
}

#[test]
fn a_billion_passes_take_no_more_work_than_a_few() {
    let run = |passes: &str, body: &str, shortcuts| {
        let (prediction, work) = simulate(&model(&format!("parallel for i in 0..{passes} {{ {body} }}"), 4), shortcuts);
        (prediction.time, work)
    };
    for shortcuts in [true, false] {
        assert_eq!(run("1e9", "compute 1 s;", shortcuts), (2.5e8, run("1", "compute 1 s;", shortcuts).1));
    }
    let (time, work) = run("1e9", "compute (1 + i % 2) * 1 s;", true);
    assert_close(time, 1.5e9 / 4.0);
    assert!(work < 2 * run("100", "compute (1 + i % 2) * 1 s;", true).1);
}

#[test]
fn the_formula_names_the_threads() {
    let body = "param n = 10; parallel { compute n * 1 Gflop; } parallel repeat n { compute 1 Gflop, memory = 2 GB; }";
    let formula = run_on("formula", &model(body, 4), "--format json").json();
    assert!(formula.to_string().contains("ceil(n / threads_per_rank)"), "{formula}");
    assert_close(number(&formula["time_s"]), 10.0 / 4.0 + 20.0 / 3.0);
    run_on("formula", &model("parallel for i in 0..9 { compute i * 1 s; }", 4), "").assert_refused("not equal");
}

#[test]
fn only_computing_is_parallel_and_the_word_is_special_only_there() {
    let others =
        ["barrier;", "allreduce 8 B;", "frequency 1 GHz;", "checkpoint 1 s;", "superstep {}", "halo 8 B over [p];"];
    for statement in others.into_iter().chain(["send 8 B to 0;", "split by 1 {}"]) {
        let text = model(&format!("parallel repeat 2 {{ if true {{ {statement} }} }}"), 2);
        analyze(&text, "").assert_refused("cannot stand in a `parallel` block");
    }
    assert_takes("superstep { parallel { compute 4 s; } send 8 B to 0; }", 4, 2.0);
    let text = "phase parallel(t) { compute t; } program x { let parallel = 2 s; let threads_per_rank = 3; parallel(parallel * threads_per_rank); }";
    assert_close(predict(text).unwrap().time().0, 6.0);
    analyze("program x { parallel compute 1 s; }", "").assert_refused("`parallel for i in 0..n { ... }`");
}

#[test]
fn slips_in_the_number_of_threads_are_named() {
    let text = "program x { parallel { compute 1 s; } }";
    for setting in
        ["threads=2", "OMP_NUM_THREADS=2", "machine.cores=2", "machine.num_threads=2", "machine.cpus_per_task=2"]
    {
        analyze(text, &format!("--set {setting}")).assert_refused("threads_per_rank");
    }
    analyze(text, "--set machine.threads_per_rank=0").assert_refused("threads_per_rank");
    let warning = |text, flags| analyze(text, flags).stderr;
    assert!(warning(text, "").contains("a rank of `generic` has one thread"));
    assert!(
        warning(text, "--set machine.threads=32").contains("32 threads on a node, and `generic` is written for 16")
    );
    assert!(warning("program x { compute 1 s; }", "--set machine.threads=2").contains("nothing `parallel`"));
}
