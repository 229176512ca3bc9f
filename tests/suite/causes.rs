//! An answer shows its cause: the rank that holds up the rest, a collective's groups, and what overlap hides. The figures
//! are arithmetic, on links of 1 GB/s.

use serde_json::Value;

use crate::harness::{Scratch, analyze, assert_close, assert_within, number, predict, record, run};

const NET: &str = "machine net { ranks_per_node = 1; network { latency = 1 us; bandwidth = 1 GB/s; } }";
const BSP: &str = "machine textbook { bsp { g = 1 ns/B; l = 1 us; } }";
const SINK: &str = "superstep collect { compute 1 ms; send 10 MB to 5; }";

fn model(ranks: u32, body: &str, machine: &str) -> String {
    format!("program x {{ param p = {ranks}; {body} }} {machine}")
}

fn json(model: &str) -> Value {
    analyze(model, "--format json").json()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}

/// The rank, the cause and the bytes of a model's bottleneck.
#[track_caller]
fn assert_link(model: &str, rank: u32, cause: &str, bytes: f64) {
    let report = json(model);
    let found = &report["bottleneck"];
    assert!(found["rank"] == rank && found["cause"] == cause, "{found} in {model}");
    // A barrier adds a few bytes.
    assert_within(number(&found["bytes"]), bytes, 1e-6);
    assert_ne!(report["busiest_rank"]["rank"], report["idlest_rank"]["rank"]);
}

#[test]
fn a_hot_receiver_is_named_with_its_bytes_and_its_time() {
    let sink = model(16, SINK, NET);
    let text = analyze(&sink, "").stdout;
    assert_says(&text, "Rank 5 holds up the rest: it takes in 150 MB and spends 150 ms of 151 ms on the network.");
    assert_says(&text, "the link of rank 5");
    assert_link(&sink, 5, "receiving", 150e6);
    assert_eq!(predict(&sink).unwrap().bottleneck(), Some(5));
}

#[test]
fn a_root_is_not_blamed_for_the_sharing_on_other_nodes() {
    let machine = "machine m { ranks_per_node = 64; network { latency = 0; overhead = 1 us; bandwidth = 1 GB/s; } }";
    let text = |body: &str| format!("program x {{ param p = 4096; {body} }} {machine}");
    // A message of 100 B costs the root 1 us of overhead, and its link a tenth of that.
    for body in ["oblivious superstep { send 100 B to 0; }", "scatter 100 B using linear;"] {
        assert_eq!(json(&text(body))["phases"][0]["limited_by"], "message overhead", "{body}");
    }
}

#[test]
fn a_hot_link_is_found_whatever_makes_it() {
    // Under `bsp` every rank's time is the same, so only the bytes tell.
    assert_link(&model(16, SINK, BSP), 5, "receiving", 150e6);
    let in_turn = "for i in 0..p { superstep { if rank == i { send 10 MB to 9; } } }";
    assert_link(&model(16, in_turn, NET), 9, "receiving", 150e6);
    let skipped = format!("repeat 1e9 {{ {SINK} superstep {{ send 1 MB to (rank + 1) % p; }} }}");
    assert_link(&model(16, &skipped, NET), 5, "receiving", 151e15);
    assert_link(&model(16, "gather 10 MB using linear, root = 3;", NET), 3, "receiving", 150e6);

    let source = "superstep deal { if rank == 2 { for peer in 0..p { send 4 MB to peer; } } }";
    assert_link(&model(8, source, NET), 2, "sending", 28e6);
    assert_says(&analyze(&model(8, source, NET), "").stdout, "Rank 2 holds up the rest: it sends 28 MB");
    assert_link(&model(16, "broadcast 10 MB using binomial, root = 7;", NET), 7, "sending", 40e6);
}

#[test]
fn one_slow_computer_is_named() {
    let slow = model(8, "repeat 10 { superstep { compute 1 s; if rank == 6 { compute 2 s; } } }", NET);
    let words = "Rank 6 holds up the rest: it computes for 30 s of 30 s, and the others for 10 s on average.";
    assert_says(&analyze(&slow, "").stdout, words);
    assert_close(number(&json(&slow)["bottleneck"]["excess_s"]), 20.0);

    let leaders =
        model(64, "compute 1 s; if rank % 16 == 3 { compute 1 s; } barrier;", &NET.replace("node = 1", "node = 16"));
    assert_says(&analyze(&leaders, "").stdout, "Rank 3, with 3 others like it, holds up the rest");
}

#[test]
fn no_rank_is_named_where_none_holds_up_the_rest() {
    for body in [
        "superstep { compute 1 ms; send 10 MB to (rank + 1) % p; } allreduce 1 MB;",
        "compute 1 s; gather 8 B using linear;",
        "for i in 0..p { broadcast 10 MB using binomial, root = i; }",
        "superstep { if rank > 0 { send 10 MB to rank - 1; } }",
        "superstep { send 10 MB to 5; compute 1 s; }",
    ] {
        let alike = model(16, body, NET);
        assert_eq!(json(&alike)["bottleneck"], Value::Null, "{body}");
        let text = analyze(&alike, "").stdout;
        assert!(["holds up", "busiest", "idlest"].iter().all(|word| !text.contains(word)), "{text}");
    }
    // Each stage of its pipeline is busy in turn.
    assert_eq!(run("analyze examples/transformer.bsp --format json").json()["bottleneck"], Value::Null);
}

#[test]
fn a_collective_gives_the_size_of_its_groups() {
    for (ranks, body, sizes, words) in [
        (64, "split by floor(rank / 8) { allreduce 1 MB; }", [8, 8], "groups of 8)"),
        (20, "split by floor(rank / 8) { allreduce 1 MB; }", [4, 8], "groups of 4 to 8)"),
        (12, "for i in 1..4 { split by rank % i { barrier; } }", [4, 12], "groups of 4 to 12)"),
        (48, "broadcast 1 MB;", [48, 48], "48 ranks)"),
    ] {
        for machine in [NET, BSP] {
            let text = model(ranks, body, machine);
            let row = &json(&text)["phases"][0];
            assert!(row["min_group_size"] == sizes[0] && row["group_size"] == sizes[1], "{row} in {text}");
            assert_says(&analyze(&text, "").stdout, words);
        }
    }
}

#[test]
fn the_time_that_overlap_hides_is_shown() {
    let whole = model(2, "allreduce 6 MB while { compute 10 ms; }", NET);
    let report = json(&whole);
    assert_close(number(&report["time_s"]), 0.010);
    assert_within(number(&record(&report["phases"], "name", "allreduce")["hidden_s"]), 0.006, 1e-3);
    assert_says(&analyze(&whole, "").stdout, "Overlap hides 6 ms");

    // Of each 6 ms, 2 are hidden on one rank and 4 on the other.
    let body = "repeat 1e6 { allreduce 6 MB using recursive_doubling while { compute 2 ms * (1 + rank); } }";
    assert_close(number(&json(&model(2, body, BSP))["hidden_s"]), 1e6 * 0.003);
    assert!(!analyze(&model(2, "allreduce 6 MB;", NET), "").stdout.contains("hid"));
}

#[test]
fn the_html_report_shows_each_cause() {
    let body = format!("{SINK} split by floor(rank / 2) {{ allreduce 6 MB while {{ compute 10 ms; }} }}");
    let scratch = Scratch::with(&[("a.bsp", &model(16, &body, NET))]);
    assert_eq!(scratch.run("report a.bsp --out a.html").code, 0);
    for words in ["Rank 5 holds up the rest", "groups of 2", "Overlap hides"] {
        assert_says(&scratch.read("a.html"), words);
    }
}

#[test]
fn figures_that_are_compared_share_a_unit() {
    let powered = "machine m { frequency 1 GHz { busy = 100 W; idle = 100 W; } }";
    let text = |seconds| model(1, &format!("param t = {seconds} s; compute t; budget energy <= 9 kJ;"), powered);
    let scratch = Scratch::with(&[("a.bsp", &text(72.0))]);
    assert_eq!(scratch.run("check a.bsp --update").code, 0);
    scratch.write("a.bsp", &text(0.4));
    let outcome = scratch.run("check a.bsp");
    let said = outcome.stdout + &outcome.stderr;
    assert_says(&said, "from 7200 J to 40 J");
    assert_says(&said, "from 72 s to 0.4 s");

    let sweep = scratch.run("sweep a.bsp --vary t=0.5s,30s,360s").stdout;
    assert!(["0.5 s", "360 s", "0.0139 Wh", "10 Wh"].iter().all(|cell| sweep.contains(cell)), "{sweep}");
    assert_says(&scratch.run("analyze a.bsp --set t=100s").stdout, "10 kJ   broken by 1 kJ");
}
