//! `alltoallv`, against `alltoall`, against its rounds written out, and against arithmetic.

use superstep_core::graph::NodeId;

use crate::halo::MACHINES;
use crate::harness::{UNIT, analyze, assert_alike, assert_close, assert_within, number, record, run_on, simulate};

fn model(ranks: u32, body: &str, machine: &str) -> String {
    format!("program x {{ param p = {ranks}; for i in 0..3 {{ compute 20 us * (rank % 5); {body} }} }} {machine}")
}

#[test]
fn equal_blocks_cost_a_pairwise_alltoall_in_as_few_steps() {
    for machine in MACHINES {
        for frame in
            ["@;", "split by rank % 3 { @; }", "@, compress = 4, compress_rate = 1 MB/s while { compute 1 ms; }"]
        {
            let [own, plain] = ["alltoallv 4 kB / p", "alltoall 4 kB / p using pairwise"]
                .map(|statement| simulate(&model(200, &frame.replace('@', statement), machine), true));
            assert_eq!((own.0.time, own.0.messages, own.0.bytes), (plain.0.time, plain.0.messages, plain.0.bytes));
            assert_within(own.1 as f64, plain.1 as f64, 0.02);
        }
    }
}

#[test]
fn other_blocks_cost_their_rounds_written_out() {
    for size in [
        "30 B * (1 + rank % 4)",
        "7 B * peer + 2 B * rank",
        "50 B * ((rank + 2 * peer + i) % 3)",
        "if peer == (rank + 2) % p { 300 B } else { 0 B }",
        "1 B * (i % (peer + 1))",
        "0 B",
    ] {
        let rounds = format!(
            "for shift in 1..p {{ oblivious superstep {{
                let peer = (rank + shift) % p;
                if ({size}) > 0 B {{ send {size} to peer; }}
            }} }}"
        );
        for (ranks, frame) in [(1, "@"), (8, "@"), (13, "@"), (14, "split by rank % 3 { if group > 0 { @ } }")] {
            for machine in MACHINES {
                let model = |body: &str| model(ranks, &frame.replace('@', body), machine);
                assert_alike(&model(&format!("alltoallv {size};")), &model(&rounds));
            }
        }
    }
}

#[test]
fn a_long_loop_is_skipped_only_while_every_peers_block_stays() {
    let text =
        model(4, "repeat 1 { alltoallv if i < 500 * peer { 1 B } else { 9 B }; }", UNIT).replace("0..3", "0..2000");
    let small = 3.0 * 500.0 * (1.0 + 2.0 + 3.0);
    assert_close(simulate(&text, true).0.bytes, small + 9.0 * (12.0 * 2000.0 - small));
}

#[test]
fn it_is_a_collective_with_the_factors_of_alltoall_at_its_mean_block() {
    let text = "program x { param p = 2; alltoallv(if rank == 0 && peer == 1 { 41 B } else { 0 B }); }
                machine m {
                    network { latency = 10 s; bandwidth = 1 B/s; }
                    alltoall { algorithm = bruck; network_factor = if size == 41 B / 4 { 3 } else { 1 }; }
                }";
    let report = analyze(text, "--format json").json();
    assert_close(number(&report["time_s"]), 3.0 * (10.0 + 40.0));
    let row = record(&report["phases"], "name", "alltoallv");
    assert_eq!((&row["kind"], &row["messages"]), (&"collective".into(), &1.into()));
    assert!(!run_on("advise", text, "").stdout.contains("bruck"));
}

#[test]
fn it_counts_as_a_call_on_each_rank_of_its_mean_block() {
    let text = format!("program x {{ param p = 5; split by rank < 2 {{ alltoallv 6 B * peer; }} }} {UNIT}");
    let calls = simulate(&text, true).0.calls(NodeId::new(1));
    assert_eq!((calls.count, calls.bytes), (5.0, 2.0 * 3.0 + 3.0 * 6.0));
}

#[test]
fn a_draw_in_the_size_is_fresh_for_each_peer() {
    let messages = |body: &str| simulate(&format!("program x {{ param p = 100; {body} }} {UNIT}"), true).0.messages;
    let each = messages("alltoallv floor(uniform(0, 2)) * 1 B;");
    // Half of 9,900, with a standard deviation of 50.
    assert!(each.abs_diff(4950) < 200 && each % 99 != 0, "{each}");
    assert_eq!(messages("let own = floor(uniform(0, 2)); alltoallv own * 1 B;") % 99, 0);
}

#[test]
fn a_bad_alltoallv_is_refused() {
    for (body, cause) in [
        ("alltoallv 1 B * (2 - peer);", "on rank 3, for peer 3"),
        ("alltoallv 1 B using bruck;", "`alltoallv` has no algorithm `bruck`"),
        ("alltoallv 1 B, root = 1;", "`alltoallv` has no root"),
        ("alltoallv 1 B, compress = 1 + peer, compress_rate = 1 B/s;", "there is no `peer` here"),
        ("if rank > 0 { alltoallv 1 B; }", "only some ranks would reach this `alltoallv`"),
        ("superstep { alltoallv(1 B); }", "cannot stand inside a superstep"),
    ] {
        analyze(&format!("program x {{ param p = 4; {body} }} {UNIT}"), "").assert_refused(cause);
    }
}
