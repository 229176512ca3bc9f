//! What expressions and statements mean, with answers worked out on paper.

use crate::harness::{UNIT, analyze, assert_close, number, predict};

/// The value of a plain number on each of `ranks` ranks, after `prelude`.
fn values(ranks: u32, prelude: &str, expr: &str) -> Vec<f64> {
    let text = format!(
        "fn twice(x) = 2 * x; program x {{ param p = {ranks}; {prelude} compute 1 s * (64 + ({expr})); }} {UNIT}"
    );
    let prediction = predict(&text).unwrap();
    (0..ranks).map(|rank| prediction.finish(rank).unwrap().0 - 64.0).collect()
}

fn time(body: &str, machine: &str) -> f64 {
    predict(&format!("program x {{ {body} }} {machine}")).unwrap().time().0
}

#[test]
fn a_file_may_name_its_machine() {
    let machines = "machine a { rate = 1 flop/s; } machine b { rate = 2 flop/s; } program x { compute 30 Gflop; }";
    for (choice, seconds) in [("machine = b;", 15e9), ("machine = taurus;", 2.0)] {
        assert_eq!(predict(&format!("{choice} {machines}")).unwrap().time().0, seconds);
    }
    assert_eq!(predict(machines).unwrap_err().remedy(), Some(superstep::Remedy::ChooseMachine));
    for (choice, mention) in [("machine = c;", "no built-in machine `c`"), ("machine = a; machine = b;", "given twice")]
    {
        assert!(predict(&format!("{choice} {machines}")).unwrap_err().to_string().contains(mention));
    }
}

#[test]
fn operators_and_functions() {
    for (expr, expected) in [
        ("1 + 2 * 3 - 8 / 4 / 2", 6.0),
        ("-2^2", -4.0),
        ("2^-1", 0.5),
        ("2^3^2", 512.0),
        ("-7 % 4", 1.0),
        ("round(2.5) - round(-2.5) + floor(-0.5) + ceil(0.2)", 6.0),
        ("min(3, 1, 2) + max([4, 9]) + abs(-2) + sum([1, 2, 3,]) + len([[1], [2, 3]][1])", 20.0),
        ("sqrt(16) + cbrt(27) + log2(1024) + ln(exp(2)) + xor(5, 3)", 25.0),
        ("if 1 > 2 { 1 } else if !(2 == 2) || 3 <= 3 && true { 2 } else { 3 }", 2.0),
        ("if false && [1][5] == 0 { 1 / 0 } else if true || sqrt(-1) > 0 { 7 } else { [1][9] }", 7.0),
        ("dims(72, 2)[0] * 10 + dims(72, 3)[2]", 93.0),
        ("1_000 * 1e-3 /* a /* nested */ comment */", 1.0),
        ("twice(3 s) / 2 s + twice(1 kB) / 1000 B", 5.0),
        ("1 KiB / 8 bit + 1 h / 1 min + 1 kWh / 1 MJ + 2 GHz * 1 ns + 1 ms / 1 µs", 1024.0 + 60.0 + 3.6 + 2.0 + 1000.0),
        ("10 GB/s * 0.8 ns/B + 3 W * 2 s / 1 J + sqrt(4 s * 1 s) / 1 s + (2 B)^2 / 1 B / 1 B", 20.0),
    ] {
        assert_close(values(1, "", expr)[0], expected);
    }
}

#[test]
fn values_that_differ_by_rank() {
    let grid = "let shape = [2, 3];";
    assert_eq!(values(6, grid, "coord(shape, 0) * 10 + coord(shape, 1)"), [0.0, 1.0, 2.0, 10.0, 11.0, 12.0]);
    assert_eq!(values(6, grid, "neighbor(shape, 1, -1)"), [2.0, 0.0, 1.0, 5.0, 3.0, 4.0]);
    assert_eq!(values(3, "let rows = [[1], [2, 3], []];", "sum(rows[rank]) + len([rank, 1])"), [3.0, 7.0, 2.0]);
    assert_eq!(values(3, "", "if rank > 0 { [5, 6][rank - 1] } else { dims(rank + 4, 2)[1] }"), [2.0, 5.0, 6.0]);
    assert_eq!(values(3, "", "(rank - 1.5) % 2"), [0.5, 1.5, 0.5]);
}

#[test]
fn names_shadow_and_words_are_special_only_in_their_place() {
    let lets =
        "let x = 1; if true { let x = 5; } let x = x + 1; let to = 3; let min = 4; let node = 5; let budget = 6;";
    assert_eq!(values(1, lets, "x + to + min + node + budget + min(min, 1)"), [21.0]);
    let text =
        format!("phase param(every) {{ compute every; }} program send {{ param(2 s); superstep repeat {{ }} }} {UNIT}");
    assert_eq!(predict(&text).unwrap().time().0, 2.0);
}

#[test]
fn params_may_use_p_and_p_may_use_params() {
    assert_eq!(time("param n = 2 * p; param p = 5; compute n * 1 s;", UNIT), 10.0);
    assert_eq!(time("param side = 3; param p = side^2; compute p * 1 s;", UNIT), 9.0);
    assert_eq!(time("compute p * 1 s;", UNIT), 64.0);
    assert_eq!(
        time("param p = 3 * ranks_per_node; compute (p + node) * 1 s;", "machine m { ranks_per_node = 4; }"),
        14.0
    );
}

#[test]
fn loops_run_over_ranges_and_arrays() {
    let body = "param p = 2;
        for i in 1..=3 { compute i * 1 s; }
        for i in 5..2 { compute 100 s; }
        for pair in [[1, 2], [3, rank]] { compute sum(pair) * 10 s; barrier; }";
    assert_eq!(time(body, UNIT), 6.0 + 30.0 + 40.0);
}

#[test]
fn groups_have_their_own_ranks_and_may_test_their_keys() {
    let text = format!(
        "phase meet(key) {{ if key == 1 {{ superstep {{ compute 1000 s; }} }} }}
         program x {{
            param p = 5;
            let parity = rank % 2;
            split by parity, rank < 4 {{ compute 1 s * (100 * group + 10 * p + rank + world_rank / world_p); }}
            split by parity {{ meet(parity); }}
         }} {UNIT}"
    );
    let prediction = predict(&text).unwrap();
    for (rank, expected) in [20.0, 1121.6, 21.4, 1121.6, 10.8].into_iter().enumerate() {
        assert_close(prediction.finish(rank as u32).unwrap().0, expected);
    }
}

#[test]
fn a_checkpoint_counts_its_passes_over_all_calls_and_an_empty_one_still_pays_latency() {
    let machine = "machine m { storage { bandwidth = 10 B/s; latency = 1 s; } }";
    let text = format!(
        "phase save() {{ checkpoint 5 B every 3; }} program x {{ param p = 4; repeat 5 {{ save(); save(); }} }} {machine}"
    );
    assert_eq!(predict(&text).unwrap().time().0, 3.0 * (1.0 + 20.0 / 10.0));
    assert_eq!(time("param n = 0; checkpoint 8 B * n;", machine), 1.0);
}

#[test]
fn settings_may_depend_on_the_nodes_used() {
    let machine = "machine m { ranks_per_node = 4; let hops = nodes_used; bsp { g = 0; l = 1 s * hops + 10 s * p; } }";
    assert_eq!(time("param p = 9; barrier;", machine), 93.0);
}

#[test]
fn draws_follow_their_distributions() {
    for (draw, mean, deviation) in
        [("uniform(2, 8)", 5.0, 3f64.sqrt()), ("normal(1, 2)", 1.0, 2.0), ("exponential(3)", 3.0, 3.0)]
    {
        let drawn = values(40_000, "", draw);
        let found = drawn.iter().sum::<f64>() / 4e4;
        let spread = (drawn.iter().map(|value| (value - found).powi(2)).sum::<f64>() / 4e4).sqrt();
        // Five standard errors.
        assert!(
            (found - mean).abs() < deviation / 40.0 && (spread / deviation - 1.0).abs() < 0.04,
            "{draw}: {found}, {spread}"
        );
    }
}

#[test]
fn a_draw_is_fresh_for_each_pass_place_and_seed_but_a_let_keeps_its_value() {
    assert_eq!(values(3, "let x = uniform(0, 1);", "x - x"), [0.0; 3]);
    assert!(values(3, "", "uniform(0, 1) - uniform(0, 1)").iter().all(|&difference| difference != 0.0));
    // 10,000 fresh draws sum to 5,000 s, give or take 29 s. One draw used each time would almost never be that near.
    let model =
        format!("program x {{ param p = 1; repeat 100 {{ repeat 100 {{ compute uniform(0, 1 s); }} }} }} {UNIT}");
    let times = ["", "--seed 0", "--seed 1"]
        .map(|seed| number(&analyze(&model, &format!("--format json {seed}")).json()["time_s"]));
    assert!(
        times[0] == times[1] && times[0] != times[2] && times.iter().all(|time| (time - 5000.0).abs() < 120.0),
        "{times:?}"
    );
}
