//! What users read when something is wrong. Each file of `tests/errors/` has its messages as a snapshot.

use crate::harness::{UNIT, analyze, models_in, root, run};

#[test]
fn a_newcomers_guesses_lead_to_the_right_words() {
    for (statements, help) in [
        ("split by rank < 2 { if group == 1 { barrier; } }", "test it on its own"),
        ("compute 1 s * random();", "`uniform(a, b)`"),
        ("superstep { send 1 B to neighbors; }", "`neighbor(dims(p, 2), axis, step)`"),
        ("superstep { send 1 B to 0, 1; }", "write one for each"),
    ] {
        crate::harness::analyze(&format!("program x {{ {statements} }}"), "").assert_refused(help);
    }
}

#[test]
fn messages_read_as_in_their_snapshots() {
    for path in models_in("tests/errors") {
        let outcome = run(&format!("analyze {}", path.strip_prefix(root()).unwrap().display()));
        outcome.assert_refused("error");
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({ snapshot_path => "../errors", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, outcome.stderr);
        });
    }
}

#[test]
fn values_are_checked_when_they_are_known() {
    for (body, mention) in [
        ("param p = 0;", "`p` is 0, and must be at least 1"),
        ("param p = 2.5;", "2.5, which is not a whole number"),
        ("repeat -1 { }", "is -1, and must be at least 0"),
        ("for i in 0..p / 3 { }", "bound is 21.3333333333"),
        ("compute 1 s / (rank - 3);", "is -333.333 ms"),
        ("compute 1 s / rank;", "divides by zero"),
        ("compute 1 s * ln(rank)^2;", "logarithm"),
        ("compute 1 s * [1, 0 / 0][1];", "divides by zero"),
        ("compute 1 s * 10^400;", "too large"),
        ("repeat 1e15 { compute 1e300 s; }", "too large"),
        ("compute 1 s * xor(rank, -1);", "an argument of `xor` is -1"),
        ("compute 1 s * min([]);", "empty array"),
        ("compute 1 s, cpu_share = 1.5;", "from 0 to 1"),
        ("compute uniform(2 s, 1 s);", "lower bound first"),
        ("compute 1 s * coord([3, 3], 0);", "the grid holds 9 ranks, but `p` is 64"),
        ("compute 1 s * coord([8, 8], 2);", "the axis is 2"),
        ("broadcast 1 B, root = p;", "the root is 64"),
        ("gather 1 B, compress = 0.5, compress_rate = 1 B/s;", "at least 1"),
        ("checkpoint 1 s every 0;", "`every` is 0"),
        ("checkpoint 1 s every 5, overlap = 2;", "from 0 to 1"),
        ("compute 1 s, memory = 1 B;", "has no `memory_bandwidth`"),
        ("split by rank % 2 { superstep { get 1 B from 40; } }", "rank 0 gets from rank 40, but the ranks are 0 to 31"),
    ] {
        analyze(&format!("program x {{ {body} }} {UNIT}"), "").assert_refused(mention);
    }
}

#[test]
fn machines_are_checked_against_the_run() {
    for (settings, flags, mention) in [
        ("", "", "has no `network` section"),
        ("network { latency = 1 s; }", "", "has no `bandwidth` in `network`"),
        ("network { latency = 1 s - size * 2 s/B; bandwidth = 1 B/s; }", "", "is -1 s"),
        ("bsp { g = 0; }", "", "has no `l` in `bsp`"),
        ("bsp { g = 0; l = 0; }", "--model loggp", "has no `network` section"),
        ("network { latency = 1 s; bandwidth = 1 B/s; }", "--model bsp", "has no `bsp` section"),
        ("nodes = 3; ranks_per_node = 16;", "", "needs 4 nodes, and `m` has 3"),
        ("frequency 1 GHz { busy = 1 W; }", "", "has no `idle`"),
        ("frequency 1 GHz { busy = 1 W; idle = 0; speed = 0.9; }", "", "`speed` is 1 at the highest"),
        ("frequency 1 GHz { } frequency 1000 MHz { }", "", "given twice"),
    ] {
        analyze(&format!("program x {{ barrier; }} machine m {{ {settings} }}"), flags).assert_refused(mention);
    }
}
