//! Huge and hostile models get an answer or a clear refusal. A hang would stop the suite, so nothing is timed.

use crate::harness::{UNIT, analyze, assert_close, number, predict};

fn model(body: &str) -> String {
    format!("program x {{ {body} }} {UNIT}")
}

#[test]
fn long_chains_are_worked_out() {
    let chain = |term| vec![term; 300_000].join(" + ");
    let body = format!("param p = 3; compute {}; compute 1 s * ({});", chain("1 s"), chain("rank"));
    assert_close(predict(&model(&body)).unwrap().time().0, 900_000.0);
    let lets = format!("param p = 2; let x = rank; {} compute x * 1 s;", "let x = x + 1;".repeat(100_000));
    assert_close(predict(&model(&lets)).unwrap().time().0, 100_001.0);
}

#[test]
fn calls_that_double_sixty_times_are_refused() {
    let phases: String = (0..60).map(|n| format!("phase f{}() {{ f{n}(); f{n}(); }}", n + 1)).collect();
    analyze(&format!("phase f0() {{ }} {phases} {}", model("f60();")), "").assert_refused("calls expanded");
    let functions: String = (0..60).map(|n| format!("fn f{}(x) = f{n}(x) + f{n}(x);", n + 1)).collect();
    analyze(&format!("fn f0(x) = x; {functions} {}", model("compute f60(1 s);")), "").assert_refused("calls expanded");
}

#[test]
fn nesting_works_to_the_limit_on_any_stack_and_is_refused_past_it() {
    let nested =
        |open: &str, inner: &str, close: &str, depth| format!("{}{inner}{}", open.repeat(depth), close.repeat(depth));
    let shapes: [&dyn Fn(usize) -> String; 5] = [
        &|depth| nested("repeat 1 {", "compute 1 s;", "}", depth),
        &|depth| format!("compute {};", nested("0 + 1 * (", "1 s", ")", depth)),
        &|depth| format!("compute 1 s * {};", nested("-", "1", "", depth)),
        &|depth| format!("compute 1 s * {};", nested("1^", "1", "", depth)),
        &|depth| format!("compute {}{};", nested("[", "1 s", "]", depth - 2), "[0]".repeat(depth - 2)),
    ];
    for shape in shapes {
        assert_eq!(predict(&model(&shape(256))).unwrap().time().0, 1.0);
        assert!(predict(&model(&shape(100_000))).unwrap_err().to_string().contains("256 deep"));
    }
}

#[test]
fn the_caps_on_work_and_memory_can_be_raised() {
    analyze(&model("for i in 0..1e12 { compute 1 ns * sqrt(i); }"), "--exact").assert_refused("--max-work");
    let irregular = model("for i in 0..1000 { compute 1 s * (i * i % 2); }");
    analyze(&irregular, "--max-work 1e4 --exact").assert_refused("the cap of 1e4 steps");
    assert_eq!(number(&analyze(&irregular, "--max-work 1e6 --format json").json()["time_s"]), 500.0);

    let all_pairs = model("param p = 400; oblivious superstep { for k in 0..p { send 1 B to (7 * rank + k) % p; } }");
    analyze(&all_pairs, "--max-memory 1MB").assert_refused("--max-memory");
    assert_eq!(analyze(&all_pairs, "--max-memory 100MB --format json").json()["messages"], 400 * 399);
}

#[test]
fn a_round_size_is_advised_only_where_ranks_could_be_alike() {
    let advises = |work: &str| {
        let text = model(&format!("param p = 5000; compute {work}; allreduce 8 B;"));
        let outcome = analyze(&text, "--max-work 1e4 --exact");
        outcome.assert_refused("--max-work");
        outcome.stderr.contains("a power of two")
    };
    assert_eq!([advises("1 s"), advises("1 s * rank")], [true, false]);
}

#[test]
fn ranks_and_source_have_stated_limits() {
    assert_eq!(
        analyze(&model("barrier using dissemination;"), "-p 16777216 --format json").json()["messages"],
        24 << 24
    );
    analyze(&model(""), "-p 16777217").assert_refused("2^24");
    analyze(&" ".repeat((64 << 20) + 1), "").assert_refused("64 MiB");
    analyze(&model("for i in 0..1e5 { compute i * 1 ns; barrier; }"), "-p 1024 --critical-path")
        .assert_refused("unfolded graph");
}

#[test]
fn counts_past_two_to_the_32_are_exact() {
    let body = "param p = 7; repeat 5000000001 { repeat 4000000003 { superstep { send 1 B to (rank + 1) % p; } } }";
    let expected = 7u128 * 5_000_000_001 * 4_000_000_003;
    assert_eq!(predict(&model(body)).unwrap().messages(), expected);
    assert!(analyze(&model(body), "--format json").stdout.contains(&format!("\"messages\": {expected},")));
}
