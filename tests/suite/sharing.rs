//! Ranks that share their node's memory and link.

use crate::harness::{assert_close, assert_within, predict, simulate};
use crate::random::{Sample, Style, naive, seeds};

/// Nodes of 16 ranks, on which a byte takes a nanosecond and nothing else takes any time.
const PLAIN: &str = "machine m { ranks_per_node = 16; memory_bandwidth = 1 GB/s;
    network { latency = 0; bandwidth = 1 GB/s; } intra_node { latency = 0; bandwidth = 1e30 B/s; } }";

const PAIRS: &str =
    "machine m { ranks_per_node = 2; memory_bandwidth = 100 GB/s; network { latency = 0; bandwidth = 1 GB/s; } }";

fn time(body: &str, machine: &str) -> f64 {
    predict(&format!("program x {{ {body} }} {machine}")).unwrap().time().0
}

#[track_caller]
fn assert_rising(times: &[f64]) {
    assert!(times.is_sorted(), "{times:?}");
}

#[test]
fn a_later_send_does_not_speed_up_an_earlier_one() {
    let with = |extra| {
        let body = format!(
            "param p = 288;
             oblivious superstep {{
                 if rank < 16 {{ send 10 MB to 16 * (rank + 1); }}
                 if rank == 0 {{ send {extra} to 272; }}
             }}
             if rank == 16 {{ compute 18 ms; }}"
        );
        time(&body, "machine = generic;")
    };
    let times = ["0 B", "10 MB", "90 MB"].map(with);
    assert_rising(&times);
    // Sixteen times 10 MB at 12.5 GB/s, and then the computing.
    times.iter().for_each(|&time| assert_within(time, 0.0128 + 0.018, 1e-3));
}

#[test]
fn nor_does_a_later_message_to_the_same_receiver() {
    let with = |extra| {
        let body = format!(
            "param p = 288;
             oblivious superstep {{
                 if rank == 272 {{ compute 100 ms; send {extra} to 0; }}
                 if rank >= 16 && rank % 16 == 0 && rank < 272 {{ send 10 MB to rank / 16 - 1; }}
             }}
             if rank == 0 {{ compute 1 s; }}"
        );
        time(&body, PLAIN)
    };
    assert_rising(&["0 B", "1 MB", "10 MB", "50 MB", "200 MB"].map(with));
}

#[test]
fn small_messages_hardly_slow_a_large_one() {
    let body = "param p = 32; oblivious superstep { if rank < 16 { send if rank == 0 { 100 MB } else { 8 B } to rank + 16; } }";
    assert_within(time(body, "machine = generic;"), 100e6 / 12.5e9, 1e-3);
}

#[test]
fn a_load_in_pieces_meets_its_neighbours_once() {
    for between in ["", "compute 1 us;"] {
        let body = format!(
            "param p = 32;
             oblivious superstep {{
                 if rank < 16 {{ repeat if rank == 0 {{ 100 }} else {{ 1 }} {{ {between} send 1 MB to rank + 16; }} }}
             }}"
        );
        assert_within(time(&body, PLAIN), 0.115, 1e-4);
    }
}

#[test]
fn a_root_that_deals_with_whole_nodes_keeps_its_link_busy() {
    for body in [
        "oblivious superstep { send 1 MB to 0; }",
        "oblivious superstep { get 1 MB from 0; }",
        "oblivious superstep { if rank % 2 == 0 { send 1 MB to 0; } else { send 1 MB to 0; } }",
        "gather 1 MB using linear;",
        "scatter 1 MB using linear, root = 20;",
    ] {
        for ranks in [128, 4096] {
            // Each rank of the other nodes has the root's link for 1 ms, and one node's messages may count twice.
            let (found, busy) = (time(&format!("param p = {ranks}; {body}"), PLAIN), f64::from(ranks - 16) * 1e-3);
            assert!((0.9999 * busy..busy + 16e-3).contains(&found), "{found} s on {ranks} ranks: {body}");
        }
    }
}

#[test]
fn messages_that_their_senders_links_slow_overlap_at_the_receiver() {
    // Each of 100 nodes sends 1 MB to each of 16 roots, which are on nodes of their own.
    let body = "param p = 116 * 16; oblivious superstep { if rank >= 256 { send 1 MB to 16 * (rank % 16); } }";
    assert!((0.0999..0.116).contains(&time(body, PLAIN)));
}

#[test]
fn equal_loads_share_evenly_in_one_statement_or_in_two() {
    for sends in [
        "send 1 MB to (rank + 16) % p; send 1 MB to (rank + 32) % p;",
        "if rank % 2 == 0 { repeat 2 { send 1 MB to (rank + 16) % p; } } else { repeat 2 { send 1 MB to (rank + 32) % p; } }",
    ] {
        let body = format!("param p = 64; oblivious superstep {{ compute 1 s; {sends} }}");
        assert_close(time(&body, PLAIN), 1.0 + 32.0 * 999_999e-9);
    }
}

#[test]
fn the_arms_of_an_if_share_memory() {
    let stream = |gigabytes: u32| format!("compute 0 s, memory = {gigabytes} GB;");
    let arms = format!("if rank == 0 {{ {0} }} else {{ {0} }}", stream(100));
    for (body, expected) in [
        (stream(100), 2.0),
        (arms.clone(), 2.0),
        (format!("compute 5 s; {arms} if rank == 0 {{ compute 7 s; }}"), 14.0),
        (format!("repeat 1e6 {{ {arms} compute 1 s; }}"), 3e6),
        (format!("if rank == 0 {{ {} }} else {{ {} }} if rank == 1 {{ compute 9 s; }}", stream(300), stream(50)), 10.0),
        (
            format!(
                "oblivious superstep {{ if rank == 0 {{ {0} send 1 B to 1; }} else {{ {0} }} }} compute 1 s;",
                stream(100)
            ),
            3.0,
        ),
    ] {
        assert_close(time(&format!("param p = 2; {body}"), PAIRS), expected);
    }
}

#[test]
fn the_arms_of_an_if_share_the_link() {
    let arms = "if group == 0 { broadcast 1 GB; } else { broadcast 1 GB; }";
    for (body, expected) in [
        ("param p = 4; split by rank % 2 { broadcast 1 GB; }".to_string(), 2.0),
        (format!("param p = 4; split by rank % 2 {{ {arms} }}"), 2.0),
        // Ranks 0 and 1 send to two other nodes, so only the way out is shared.
        (format!("param p = 5; compute 3 s; split by [0, 1, 0, 2, 1][rank] {{ {arms} }}"), 5.0),
    ] {
        assert_within(time(&body, PAIRS), expected, 1e-8);
    }
}

#[test]
fn statements_that_ranks_run_apart_still_share() {
    let only = |rank: u32| format!("(if rank == {rank} {{ 1 }} else {{ 0 }})");
    for body in [
        "if rank == 0 { compute 0 s, memory = 100 GB; } if rank == 1 { compute 0 s, memory = 100 GB; }".to_string(),
        format!("compute 0 s, memory = {} * 100 GB; compute 0 s, memory = {} * 100 GB;", only(0), only(1)),
        "for i in 0..2 { oblivious superstep { if rank == i { send 1 GB to 2 + 2 * i; } } }".to_string(),
        "for i in 0..2 { oblivious superstep { if rank == 2 + 2 * i { send 1 GB to i; } } }".to_string(),
    ] {
        assert_within(time(&format!("param p = 6; {body}"), PAIRS), 2.0, 1e-8);
    }
}

/// Random models in which ranks share nodes.
fn samples(count: u64) -> impl Iterator<Item = (u64, Sample)> {
    let sample = |seed| (seed, Sample::new(seed, [Style::Mixed, Style::Crowded, Style::Crowded][seed as usize % 3]));
    seeds(count).map(sample).filter(|(_, sample)| sample.machine.ranks_per_node > 1)
}

/// The model with one more message or task on one rank, or a larger one.
fn with_more(text: &str, ranks: usize, rng: &mut fastrand::Rng) -> Option<String> {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let program = 3..lines.iter().position(|line| line.starts_with("machine")).unwrap() - 1;
    let (rank, bytes) = (rng.usize(..ranks), 30_000.0 * 0.001f64.powf(rng.f64()));
    let larger = |word: &str| format!("{word} 1 B * ((if world_rank == {rank} {{ {bytes} }} else {{ 0 }}) + ");
    let before = |statement: String, word: &str| format!("if world_rank == {rank} {{ {statement} }} {word}");
    let message = format!("send {bytes} B to {} % p;", rng.usize(..ranks));
    let task = format!("compute {} s, memory = {} B;", bytes * 1e-10, if rng.bool() { bytes } else { 0.0 });
    let (old, new) = match rng.u8(..8) {
        0 | 1 => ("send 1 B * (", larger("send")),
        2 => ("get 1 B * (", larger("get")),
        3 | 4 => ("send 1 B", before(message, "send 1 B")),
        5 => ("memory = 1 B * (", larger("memory =")),
        6 => ("send 1 B", before(task, "send 1 B")),
        _ => ("compute 1", before(task, "compute 1")),
    };
    let at = rng.choice(program.filter(|&at| lines[at].contains(old)).collect::<Vec<_>>())?;
    lines[at] = lines[at].replacen(old, &new, 1);
    Some(lines.join("\n"))
}

#[test]
fn no_added_or_larger_message_or_task_shortens_a_run() {
    let (mut tried, mut longer) = (0, 0);
    for (seed, sample) in samples(900) {
        let (mut rng, mut text) = (fastrand::Rng::with_seed(seed), sample.text());
        let mut before = simulate(&text, true).0.time;
        for _ in 0..8 {
            let Some(more) = with_more(&text, sample.ranks, &mut rng) else { continue };
            let after = simulate(&more, true).0.time;
            assert!(after >= before * (1.0 - 1e-10), "{before} s became {after} s\n{text}\n{more}");
            (tried, longer) = (tried + 1, longer + usize::from(after > before * 1.0001));
            (text, before) = (more, after);
        }
    }
    assert!(tried > 4000 && longer > tried / 10, "{longer} of {tried} changes were felt");
}

#[test]
fn no_memory_or_link_carries_more_than_it_can() {
    let mut nearly_full = 0;
    for (_, sample) in samples(1500) {
        let time = simulate(&sample.text(), true).0.time;
        // Each load is bytes over bandwidth.
        let loads = naive::simulate(&sample).loads;
        let (per_node, is_cyclic) = (sample.machine.ranks_per_node, sample.machine.is_cyclic);
        let busiest = loads.iter().flat_map(|loads| {
            let mut nodes = vec![0.0; loads.len().div_ceil(per_node)];
            let count = nodes.len();
            for (rank, load) in loads.iter().enumerate() {
                nodes[if is_cyclic { rank % count } else { rank / per_node }] += load;
            }
            nodes
        });
        let busiest = busiest.fold(0.0, f64::max);
        assert!(busiest <= time * (1.0 + 1e-10), "{busiest} s of traffic in {time} s\n{}", sample.text());
        nearly_full += usize::from(busiest > 0.9 * time);
    }
    assert!(nearly_full >= 10, "only {nearly_full} runs came near the limit");
}
