//! Rounding error decides nothing, whole numbers stay exact, and what must be whole is.

use crate::harness::{Scratch, UNIT, analyze, assert_close, number, predict, root, run_on};

/// Each of these, with `N` for the number beside it, and its value on paper.
const CASES: &[(&str, &str, f64)] = &[
    ("floor(N / 100 ms)", "300 ms", 3.0),
    ("ceil(N / 300 us)", "2.1 ms", 7.0),
    ("ceil(N / 300 us)", "2100 us", 7.0),
    ("floor(N^(1/3))", "1000", 10.0),
    ("floor(ln(N) / ln(10))", "1000", 3.0),
    ("ceil(N) / 100 B", "1.1 kB", 11.0),
    ("floor(N * 100) - 400", "4.35", 35.0),
    ("5 + floor(-N / 300 us) + 7", "2.1 ms", 5.0),
    ("round(N / 100 ms)", "150 ms", 2.0),
    ("round(N * 100) - 100", "1.005", 1.0),
    ("floor((N - 10 s) / 100 ms)", "10.1 s", 1.0),
    ("1 + ceil((3 * N - 300 ms) / 1 s)", "100 ms", 1.0),
    ("floor(N / 10 us) - 6999999990", "70000 s", 10.0),
    ("1 + N % 100 ms / 1 ms", "300 ms", 1.0),
    ("N % 100 ms / 1 ms", "350 ms", 50.0),
    ("if N + 0.2 == 0.3 { 1 } else { 2 }", "0.1", 1.0),
    ("if 3 * N > 300 ms || 3 * N != 0.3 s { 1 } else { 2 }", "100 ms", 2.0),
    ("if N / 100 ms < 3 { 1 } else { 2 }", "300 ms", 2.0),
    ("if sqrt(N)^2 <= N { 1 } else { 2 }", "2", 1.0),
    // What really falls short still does.
    ("floor(N)", "2.9999999", 2.0),
    ("floor(N / 100 ms)", "299.99999 ms", 2.0),
    ("ceil(N / 1 year)", "1 ns", 1.0),
    ("2^26 - floor(N / 2^26)", "2^52 - 1", 1.0),
    ("1 + floor(N / 2^53)", "2^53 - 1", 1.0),
    ("ceil(N / 10^15)", "3 * 10^15 + 1", 4.0),
    ("N % 10", "2^53 - 1", 1.0),
    ("if N + 1 > N { 1 } else { 2 }", "2^52", 1.0),
    ("floor(log2(N))", "2^52 - 1", 51.0),
    ("ceil(log2(N))", "2^50 + 1", 51.0),
    ("ceil(log2(N))", "2^50", 50.0),
];

fn seconds(body: &str) -> f64 {
    predict(&format!("program x {{ param p = 2; {body} }} {UNIT}")).unwrap_or_else(|error| panic!("{error}")).time().0
}

#[test]
fn constants_ranks_and_passes_round_alike() {
    let roots = [("9e7 - floor(sqrt(N))", "9e7^2 - 1", 1.0), ("2e5 - floor(cbrt(N))", "2e5^3 - 1", 1.0)];
    for (expr, n, expected) in CASES.iter().chain(&roots) {
        for n in [format!("({n})"), format!("[{n}, {n}][rank]"), format!("[{n}][i]")] {
            let body = format!("for i in 0..1 {{ compute 1 s * ({}); }}", expr.replace('N', &n));
            assert!((seconds(&body) - expected).abs() < 1e-9, "{body} takes {}", seconds(&body));
        }
    }
}

#[test]
fn a_formula_rounds_as_the_simulator_does() {
    for (expr, n, expected) in CASES {
        for name in [&format!("({n})"), "n"] {
            let model = format!("program x {{ param n = {n}; compute 1 s * ({}); }} {UNIT}", expr.replace('N', name));
            let time = number(&run_on("formula", &model, "--format json").json()["time_s"]);
            assert!((time - expected).abs() < 1e-9, "{model} gives {time}");
        }
    }
}

#[test]
fn counts_and_bounds_allow_for_rounding() {
    assert_eq!(seconds("repeat floor(300 ms / 100 ms) { compute 1 s; }"), 3.0);
    assert_eq!(seconds("repeat 6 { checkpoint 1 s every 300 ms / 100 ms; }"), 2.0);
    assert_eq!(seconds("compute 300 ms - 3 * 100 ms; compute 1 s, cpu_share = 3 * 0.1 / 0.3;"), 1.0);
    let machine = "machine m { network { latency = if size <= 1100 B { 1 s } else { 9 s }; bandwidth = 1 PB/s; } }";
    let text = format!("program x {{ param p = 2; oblivious superstep {{ send 1.1 kB to 1 - rank; }} }} {machine}");
    assert_close(predict(&text).unwrap().time().0, 1.0);
}

#[test]
fn skipped_loops_round_as_each_pass_would() {
    for (amount, expected) in [
        // Each of 0 to 9 comes 100,000 times.
        ("floor(i * 30 us / 3 s)", 45e5),
        ("floor(i * 0.1 * 10) % 10", 45e5),
        ("(i * 0.7 / 0.7) % 10", 45e5),
        ("if i * 100 ms <= 70000.7 s { 1 } else { 0 }", 700_008.0),
        ("if i * 100 ms == 70000.7 s { 1 } else { 0 }", 1.0),
    ] {
        assert_close(seconds(&format!("for i in 0..1e6 {{ compute 1 s * ({amount}); }}")), expected);
    }
}

fn rust(text: &str) -> crate::harness::Outcome {
    Scratch::with(&[("a.rs", text), ("unit.bsp", UNIT)]).run("analyze a.rs -m unit.bsp --format json")
}

#[test]
fn annotated_rust_rounds_as_the_language_does() {
    let text = "const END: f64 = 0.3;
        const COMPILED: usize = (END / 0.1) as usize;
        #[superstep::program(param p = 1; param n = 2^52 - 1;)]
        fn run(n: u64) {
            for _ in 0..(END / 0.1).floor() as usize { cost! { compute 1 s; } }
            for _ in 0..(1 << 26) - n / (1 << 26) { cost! { compute 10 s; } }
            for _ in 0..n.ilog2() - 50 { cost! { compute 100 s; } }
            for _ in 0..COMPILED { cost! { compute 1000 s; } }
        }";
    // The compiler confirms a constant's value, and to it 0.3 / 0.1 is under 3.
    assert_eq!(rust(text).json()["time_s"], 2113.0);
}

#[test]
fn a_key_that_is_not_whole_is_refused() {
    for key in ["rank / 4", "rank % 2, rank / 4", "0.5 * floor(rank / 4)", "rank / 1e12", "1 + rank * 1e-10"] {
        analyze(&format!("program x {{ split by {key} {{ allreduce 1 MB; }} }}"), "").assert_refused("floor(rank / n)");
    }
    let program = |body: &str| format!("#[superstep::program(param p = 8;)] fn solve(rank: usize) {{ {body} }}");
    let block = "{ cost! { compute 1 s * p; } }";
    rust(&program(&format!("#[within(split by rank / 4)] {block}"))).assert_refused("floor");
    let groups_of_four = program(&format!("let row = rank / 4; #[within(split by row)] {block}"));
    assert_eq!(rust(&groups_of_four).json()["time_s"], 4.0);
}

#[test]
fn keys_that_differ_by_rounding_are_one_key() {
    let body = "split by (rank + 2) * 0.1 / 0.1 - rank { compute 1 s * p; if group == 2 { barrier; } }";
    assert_eq!(seconds(body), 2.0);
}

#[test]
fn every_unit_in_the_manual_has_the_size_that_its_name_says() {
    let manual = std::fs::read_to_string(root().join("docs/language.md")).unwrap();
    let rows = manual.lines().skip_while(|line| *line != "| Dimension | Units |").take_while(|line| !line.is_empty());
    let units: Vec<&str> =
        rows.flat_map(|row| row.split('`').skip(1).step_by(2)).flat_map(str::split_whitespace).collect();
    assert!(units.len() > 40, "{units:?}");
    let bases = ["s", "B", "bit", "flop", "W", "J", "Wh", "Hz"];
    for unit in units {
        let prefixed = || bases.iter().find_map(|base| Some((power(unit.strip_suffix(base)?)?, *base)));
        let expected = match unit {
            "min" => "60 s".to_string(),
            "h" => "60 min".to_string(),
            "day" => "24 h".to_string(),
            "year" => "365 day".to_string(),
            "bit" => "1 B / 8".to_string(),
            "Wh" => "1 W * 1 h".to_string(),
            _ => prefixed().map(|(power, base)| format!("{power} * 1 {base}")).expect(unit),
        };
        assert_close(seconds(&format!("compute 1 s * (1 {unit} / ({expected}));")), 1.0);
    }
}

fn power(prefix: &str) -> Option<String> {
    let place = |prefixes: &[&str]| prefixes.iter().position(|known| *known == prefix.replace('µ', "u"));
    let decimal = place(&["n", "u", "m", "", "k", "M", "G", "T", "P"]).map(|at| format!("1000^({at} - 3)"));
    decimal.or(place(&["", "Ki", "Mi", "Gi", "Ti", "Pi"]).map(|at| format!("1024^{at}")))
}
