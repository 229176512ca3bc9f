//! A calibrated machine keeps its user's edits, and knows what it was measured on.

use super::evidence::part;
use super::{line, osu, time};
use crate::harness::{Scratch, assert_within, root};

fn stored(version: u32) -> String {
    std::fs::read_to_string(root().join(format!("tests/stored/machine-{version}/cluster.bsp"))).unwrap()
}

const AGAIN: &str = "calibrate net --ranks-per-node 16 --out m.bsp";

fn calibrated() -> Scratch {
    let scratch = Scratch::with(&[("net", &osu("Latency", line(1.2, 12.0)))]);
    scratch.json(AGAIN);
    scratch
}

/// As the first release wrote it.
fn as_version_1(text: &str) -> String {
    let kept = text.lines().filter(|line| !line.contains("Checksum") && !line.contains("measured_"));
    kept.map(|line| line.replace("version 2", "version 1") + "\n").collect()
}

#[test]
fn calibrating_again_leaves_an_edited_machine_alone() {
    let scratch = calibrated();
    let written = scratch.read("m.bsp");
    let edits = [
        ("rate = 20 Gflop/s", "rate = 35 Gflop/s"),
        ("latency = 1.2 us", "latency = 1.3 us"),
        ("    bsp {", "    nodes = 40;\n    bsp {"),
        ("    bsp {", "    failures { node_mtbf = 9000 h; }\n    bsp {"),
        ("// Machine file", "// Ask Kim about the second rack.\n// Machine file"),
        ("    reduce_rate = 8 GB/s;\n", ""),
    ];
    let edited =
        [as_version_1(&written), written].into_iter().flat_map(|text| edits.map(|(old, new)| text.replace(old, new)));
    for text in edited.chain([stored(1), "machine m { rate = 1 Gflop/s; }".into()]) {
        scratch.write("m.bsp", &text);
        scratch.run(AGAIN).assert_refused("`m.bsp` is left as it is");
        assert_eq!(scratch.read("m.bsp"), text);
    }
}

#[test]
fn calibrating_again_replaces_a_machine_with_no_edits() {
    let scratch = calibrated();
    let written = scratch.read("m.bsp");
    for old in [written.replace('\n', "\r\n"), as_version_1(&written), stored(2), String::new()] {
        scratch.write("m.bsp", &old);
        scratch.json(AGAIN);
        assert_eq!(scratch.read("m.bsp"), written);
    }
}

/// The messages of a command's warnings, on a line each.
fn warnings(scratch: &Scratch, command: &str) -> String {
    let report = scratch.json(&format!("{command} -m m.bsp"));
    report["warnings"].as_array().unwrap().iter().map(|warning| format!("{}\n", warning["message"])).collect()
}

#[test]
fn a_prediction_far_beyond_what_was_measured_says_so() {
    let scratch = Scratch::with(&[
        ("net", &part("Latency", 1.0..=1024.0, line(3.0, 10.0))),
        ("sum", &part("Allreduce Latency", 4096.0..=65536.0, line(30.0, 1.0))),
    ]);
    scratch.json("calibrate net sum@64 --ranks-per-node 2 --out m.bsp");
    let shift = |size: &str| format!("repeat 99 {{ oblivious superstep {{ send {size} to (rank + 2) % p; }} }}");
    for (statement, ranks, said) in [
        ("allreduce 64 KiB;", 512, ""),
        ("compute 1 s;", 65536, ""),
        (&shift("8 KiB"), 64, ""),
        (
            "allreduce 8 KiB;",
            1024,
            "`allreduce` of `m` was timed on runs of at most 64 ranks, and this run has 1,024 ranks",
        ),
        ("allreduce 8 KiB;", 4, "runs of at least 64 ranks"),
        ("allreduce 1 MiB;", 64, "`allreduce` of `m` was timed on sizes of at most"),
        ("allreduce 8 B;", 64, "sizes of at least"),
        ("broadcast 1 MB;", 64, "`network` of `m` was timed on sizes of at most"),
        (&shift("1 MB"), 64, "and this run has 1 MB"),
        (&shift("8 B"), 4096, ": `m` was timed on runs of at most 64 ranks"),
    ] {
        scratch.write("one.bsp", &format!("program one {{ {statement} }}"));
        let found = warnings(&scratch, &format!("analyze one.bsp -p {ranks}"));
        assert!(found.contains(said) && found.lines().count() == usize::from(!said.is_empty()), "{statement}: {found}");
    }
    assert!(warnings(&scratch, "sweep one.bsp --vary p=64..4096:x4").contains("(first at p = 1024)"));
    assert!(warnings(&scratch, "collective allreduce --size 1GB").contains("far beyond what was measured"));
    assert!(warnings(&scratch, "hpl predict -N 90000 --nb 128 -P 32 -Q 64").contains("at most 64 ranks"));

    scratch.write("bsp", "p= 4, r= 2000.0 Mflop/s, g= 160.0, l= 10000.0\n");
    scratch.json("calibrate bsp --out m.bsp");
    assert_eq!(warnings(&scratch, "analyze one.bsp -p 32"), "");
    assert!(warnings(&scratch, "analyze one.bsp -p 64").contains("`bsp` of `m` was timed on runs of at most 4 ranks"));
}

#[test]
fn what_a_machine_was_measured_on_is_no_part_of_its_fingerprint() {
    let scratch = calibrated();
    let text = scratch.read("m.bsp");
    let baseline = |machine: &str| {
        scratch.write("a.bsp", &format!("program a {{ param p = 4; allreduce 8 B; }}\n{machine}"));
        assert_eq!(scratch.run("check a.bsp --update").code, 0);
        scratch.read("superstep-baseline.json")
    };
    assert_eq!(baseline(&as_version_1(&text)), baseline(&text));
}

#[test]
fn the_second_format_of_machine_file_still_opens() {
    let scratch = Scratch::with(&[("m.bsp", &stored(2))]);
    // The timings that it was made from: 5 us and 10 GB/s between nodes, and an allreduce of 8 B on 32 ranks.
    assert_within(time(&scratch, "oblivious superstep { if rank == 0 { send 1 MB to 8; } }", 9), 105e-6, 0.01);
    assert_within(time(&scratch, "allreduce 8 B;", 32), 12.4e-6, 0.05);
    assert!(warnings(&scratch, "analyze one.bsp -p 4096").contains("at most 32 ranks"));
}
