//! A figure is `measured` only if the files can tell it, and tables that contradict each other are named.

use serde_json::Value;

use super::{line, measured, osu, read, setting, sizes, time};
use crate::harness::{Scratch, assert_within, number};

/// OSU's table, for the sizes in a range.
pub(super) fn part(title: &str, range: std::ops::RangeInclusive<f64>, figure: impl Fn(f64) -> f64) -> String {
    let rows = sizes().filter(|size| range.contains(size)).map(|size| format!("{size} {:.2}\n", figure(size)));
    format!("# OSU MPI {title} Test v7.4\n# Size Figure\n{}", rows.collect::<String>())
}

fn joint_stream(pairs: u32, megabytes: f64) -> String {
    let rows = [1 << 20, 1 << 21, 1 << 22].map(|size| format!("{size} {megabytes:.2} 1000.00\n")).concat();
    let title = "# OSU MPI Multiple Bandwidth / Message Rate Test v5.9";
    format!("{title}\n# [ pairs: {pairs} ] [ window size: 64 ]\n# Size MB/s Messages/s\n{rows}")
}

#[track_caller]
fn assumed<'a>(report: &'a Value, name: &str) -> &'a Value {
    assert_eq!(setting(report, name)["basis"], "assumed", "{name}");
    &setting(report, name)["value"]
}

/// Calibrates `m.bsp` from one file.
fn machine(text: &str, flags: &str) -> (Scratch, Value) {
    let scratch = Scratch::with(&[("out", text)]);
    let report = scratch.json(&format!("calibrate out{flags} --out m.bsp"));
    (scratch, report)
}

fn send(scratch: &Scratch, size: f64) -> f64 {
    time(scratch, &format!("oblivious superstep {{ if rank == 0 {{ send {size} B to 1; }} }}"), 2)
}

#[test]
fn a_collective_of_many_messages_tells_no_link() {
    let times =
        [900.0, 950.0, 1000.0, 1250.0, 1800.0, 2900.0, 7e3, 15e3, 27e3, 27.5e3, 36e3, 58e3, 100e3, 180e3, 360e3, 720e3];
    let alltoall = part("All-to-All Personalized Exchange Latency", 1.0..=32768.0, |size| times[size.log2() as usize]);
    let allgather = osu("Allgather Latency", line(300.0, 0.02));
    for (text, name, ranks, per_node, small) in
        [(alltoall, "alltoall", 4096, 128, 1250e-6), (allgather, "allgather", 32, 32, 300.4e-6)]
    {
        let (scratch, report) = machine(&text, &format!("@{ranks} --ranks-per-node {per_node}"));
        assert!(number(assumed(&report, "intra_node.latency")) < 2e-6);
        assert!(number(assumed(&report, "network.latency")) <= 2e-6);
        assumed(&report, "intra_node.bandwidth");
        assert_within(time(&scratch, &format!("{name} 8 B;"), ranks), small, 0.25);
        // Fewer than 20 steps of at most 2 us.
        assert!(time(&scratch, "allreduce 8 B;", 1024) < 40e-6);
    }
}

#[test]
fn a_collective_tells_only_the_links_and_sizes_that_it_shows() {
    // Four rounds of 0.8 us.
    let report = read(&part("Allreduce Latency", 4.0..=256.0, |_| 3.2), "@16 --ranks-per-node 16");
    assert_within(measured(&report, "intra_node.latency"), 0.8e-6, 0.05);
    assumed(&report, "intra_node.bandwidth");
    assumed(&report, "reduce_rate");
    let large = part("Allreduce Latency", 262_144.0..=4_194_304.0, line(90.0, 1.0));
    assumed(&read(&large, "@16 --ranks-per-node 16"), "intra_node.latency");
    let report = read(&osu("Allreduce Latency", line(400.0, 1.0)), "@64 --ranks-per-node 16");
    assert!(number(assumed(&report, "intra_node.latency")) < 2e-6);
    assumed(&report, "network.latency");
    assumed(&report, "allreduce.intra_node_factor");
}

#[test]
fn small_messages_tell_no_bandwidth() {
    let short = "# OSU MPI Latency Test v7.4\n# Size Avg Latency(us)\n8 3.50\n16 3.52\n32 3.66\n64 3.70\n";
    let stream = "# OSU MPI Bandwidth Test v7.4\n# Size Bandwidth (MB/s)\n1048576 11800.00\n2097152 11900.00\n4194304 11950.00\n";
    let (scratch, report) = machine(&format!("{short}{stream}"), "");
    assert_within(measured(&report, "network.bandwidth"), 11.95e9, 0.001);
    assert_within(send(&scratch, 4_194_304.0), 3.6e-6 + 4_194_304.0 / 11.95e9, 0.005);
    assumed(&read(short, ""), "network.bandwidth");

    // An eager protocol at 1 GB/s, on a link of 20 GB/s.
    let eager = part("Latency", 1.0..=4096.0, line(1.5, 1.0));
    assumed(&read(&eager, ""), "network.bandwidth");
    let (scratch, _) = machine(&(eager + &osu("Bandwidth", |size| size / line(0.2, 20.0)(size))), "");
    assert_within(send(&scratch, 2048.0), 3.548e-6, 0.01);
    assert_within(send(&scratch, 1e8), 1e8 / 20e9, 0.01);
    assert!(send(&scratch, 4097.0) >= 0.999 * send(&scratch, 4096.0));

    // Gigabit Ethernet shows its speed early, and is not taken for a usual link.
    let report = read(&part("Latency", 1.0..=16384.0, line(50.0, 0.117)), "");
    assert_within(number(assumed(&report, "network.bandwidth")), 0.117e9, 0.01);
}

#[test]
fn large_messages_tell_no_latency() {
    // The handshake of 40 us is no part of a small message.
    for least in [262_144.0, 4_194_304.0] {
        let (scratch, report) = machine(&part("Latency", least..=4_194_304.0, line(40.0, 5.0)), "");
        assumed(&report, "network.latency");
        assert_eq!(setting(&report, "network.bandwidth")["basis"], "measured");
        assert!(send(&scratch, 8.0) < 3e-6);
        assert_within(send(&scratch, 4_194_304.0), 40e-6 + 4_194_304.0 / 5e9, 0.005);
    }
}

#[test]
fn the_sum_over_pairs_is_shared_among_the_nodes_that_sent() {
    for (pairs, per_node, nodes) in [(64, 16, 4.0), (16, 16, 1.0), (24, 12, 2.0)] {
        let report = read(&joint_stream(pairs, 48_000.0), &format!(" --ranks-per-node {per_node}"));
        assert_within(measured(&report, "network.bandwidth"), 48e9 / nodes, 0.001);
    }
    let report = read(&joint_stream(8, 48_000.0), "");
    assert_within(number(assumed(&report, "network.bandwidth")), 6e9, 0.001);
    assert!(report["warnings"].to_string().contains("a node to itself"));
    // A link within a node is one pair's.
    let scratch = Scratch::with(&[("out", &joint_stream(8, 48_000.0))]);
    let report = scratch.json("calibrate --intra-node out --ranks-per-node 16");
    assert_within(measured(&report, "intra_node.bandwidth"), 6e9, 0.001);
}

#[test]
fn a_few_ranks_tell_only_a_bound_on_a_nodes_memory() {
    let hpcc = "Begin of Summary section.\nCommWorldProcs=4\nStarDGEMM_Gflops=3\nStarSTREAM_Triad=10\nEnd of Summary section.\n";
    assert_within(measured(&read(hpcc, " --ranks-per-node 4"), "memory_bandwidth"), 40e9, 0.001);
    assert_within(number(assumed(&read(hpcc, " --ranks-per-node 64"), "memory_bandwidth")), 40e9, 0.001);
    assert_within(number(assumed(&read(hpcc, ""), "memory_bandwidth")), 10e9, 0.001);
}

fn two(first: (f64, f64), second: (f64, f64)) -> Scratch {
    let [a, b] = [first, second].map(|(latency, bandwidth)| osu("Latency", line(latency, bandwidth)));
    Scratch::with(&[("a", &a), ("b", &b)])
}

#[test]
fn two_ping_pongs_that_plainly_differ_are_two_links() {
    for (near, far) in [((0.7, 20.0), (1.2, 12.0)), ((0.9, 10.0), (1.4, 10.0))] {
        let report = two(near, far).json("calibrate a b --ranks-per-node 16");
        assert_within(measured(&report, "intra_node.latency"), near.0 / 1e6, 0.01);
        assert_within(measured(&report, "network.latency"), far.0 / 1e6, 0.01);
        assert_within(measured(&report, "network.bandwidth"), far.1 * 1e9, 0.01);
    }
    for (near, far) in [((2.5, 8.0), (20.0, 8.0)), ((1.1, 5.0), (1.3, 24.0))] {
        let scratch = two(near, far);
        let refusal = scratch.run("calibrate a b --ranks-per-node 16");
        refusal.assert_refused("b:2: this table contradicts a:2");
        refusal.assert_refused("say which is which with `--network` or `--intra-node`");
        let report = scratch.json("calibrate --intra-node a b --ranks-per-node 16");
        assert_within(measured(&report, "network.latency"), far.0 / 1e6, 0.01);
    }
    // Pairs on one network differ a little.
    let report = two((13.0, 5.2), (16.6, 4.4)).json("calibrate a b --ranks-per-node 16");
    assert_eq!(report["warnings"], Value::Array(Vec::new()));
}

#[test]
fn tables_that_contradict_each_other_are_named() {
    let scratch = two((3.0, 10.0), (9.0, 10.0));
    scratch.write("slow", &osu("Bandwidth", |size| size / line(1.0, 1.0)(size)));
    scratch.write("once", &osu("Allreduce Latency", line(20.0, 1.0)));
    scratch.write("again", &osu("Allreduce Latency", line(90.0, 1.0)));
    scratch.write("quick", &osu("Allreduce Latency", line(1.0, 1.0)));
    for (files, named) in [
        ("--network a --network b", "b:2: this table contradicts a:2, with 9 us against 3 us"),
        ("a a a b", "b:2: this table contradicts a:2"),
        ("a slow", "slow:2: this table contradicts a:2"),
        ("once@8 again@8", "again:2: this table contradicts once:2"),
        ("b quick@8", "quick:2: this table contradicts b:2"),
    ] {
        let warnings = scratch.json(&format!("calibrate {files} --ranks-per-node 4"))["warnings"].to_string();
        assert!(warnings.contains(named), "{files}: {warnings}");
    }
}
