//! `HPL.dat`, HPL's output and tables of runs, with the quirks that real ones have.

use crate::harness::{Outcome, Scratch, assert_within, number};

/// From line 3 on, with `;` between lines.
const VALUES: &str = "out;6;2;1000 2000 9 Ns;1;64 128;1;2;1\t2;4 3;16.0;1;2;1;4;1;2;1;1;1;3;2;0 1;2;64;0;0;1;8";

fn dat(values: &str) -> String {
    format!("HPLinpack\nany text\n{}", values.replace(';', "  remark\n"))
}

fn predict(text: &str) -> Outcome {
    Scratch::with(&[("in", text)]).run("hpl predict in -m generic --format json")
}

/// Each row as `N NB P Q pmap depth`.
fn settings(text: &str) -> Vec<String> {
    let row = |row: &serde_json::Value| {
        ["N", "NB", "P", "Q", "pmap", "depth"].map(|key| row[key].to_string()).join(" ").replace('"', "")
    };
    predict(text).json()["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn an_input_file_gives_every_combination_in_hpls_order() {
    let expected: Vec<String> = ["1 4", "2 3"]
        .iter()
        .flat_map(|grid| {
            [1000, 2000].into_iter().flat_map(move |n| [0, 1].map(|depth| format!("{n} 64 {grid} C {depth}")))
        })
        .collect();
    for text in [dat(VALUES), dat(VALUES).replace('\n', "\r\n"), dat(VALUES) + "\n### hpcc\n0\n1200\n0\n40 9\n"] {
        assert_eq!(settings(&text), expected);
    }
    assert_eq!(predict(&dat(VALUES)).json()["rows"][0]["variant"], "WC03C2R4");
}

#[test]
fn a_faulty_input_file_is_refused_with_the_line_and_the_cause() {
    for (old, new, cause) in [
        ("2;1000 2000 9 Ns", "2;1000", "in:6: 2 values of N are counted, and this line has 1"),
        ("2;1000", "21;1000", "in:5: 21 values of N are counted, and HPL allows 20"),
        ("1000 2000", "@N@", "in:6: `@N@` stands where N should"),
        ("1000 2000", "1e5 2000", "in:6: HPL would misread `1e5`"),
        ("64 128", "0", "in:8: NB must be at least 1"),
        ("16.0;", "", "in:30: the file ends here, and HPL reads 31 lines"),
        ("4 3", "4 2000000000", "in:12: a grid of"),
    ] {
        predict(&dat(&VALUES.replacen(old, new, 1))).assert_refused(cause);
    }
    predict("").assert_refused("is no `HPL.dat`");
}

#[test]
fn only_the_result_rows_of_an_output_count() {
    let output = "module loaded\nN : 99999\nT/V    N  NB  P  Q  Time  Gflops\n\
        WR11C2R4  1000  64  2  2  0.00  6.6817e+02\n\
        host3 : Column=002112 Fraction=0.005 Mflops=1.0\n\
        WALL 500 500 64 64 2 2 8.90 PASSED 0.352 0.00\n\
        \x1b[32mWC0  30000  896  1  2  18.00  1.000e+03 ( 5.000e+02)\x1b[0m\n\
        WR00L2L2  2000  64  1  1  1.00  5.339e+00\n||Ax-b||_oo/(eps*N)= 99.0 ...... FAILED\n\
        WR00L2L2  0  64  1  1  0.00  0.0000e+00\n\
        WR00L2L2  2000  64  1  1  1.00  5.33";
    assert_eq!(settings(output), ["1000 64 2 2 R 1", "30000 896 1 2 C 0"]);
    let outcome = predict(output);
    assert!(["in:8: ", "in:10: ", "in:11: "].iter().all(|line| outcome.stderr.contains(line)), "{}", outcome.stderr);
    let fit = Scratch::with(&[("in", output)]).json("hpl fit in --link 1Gbit/s --ranks-per-node 4");
    assert_within(number(&fit["rows"][0]["measured_time_s"]), 1e-3, 1e-4);
}

#[test]
fn a_table_has_defaults_and_only_a_fit_needs_its_measurements() {
    let table = "Q;p;n;NB;depth;pmap\n2;1;5000;;;\n1;2;4000;128;0;C\n";
    assert_eq!(settings(table), ["5000 64 1 2 R 1", "4000 128 2 1 C 0"]);
    Scratch::with(&[("in", table)]).run("hpl fit in").assert_refused("in:2: this run has no measured time");
    assert_eq!(settings("Ns,NBs,Ps,Qs,T/V\n9000,256,2,3,WC00C2R4\n"), ["9000 256 2 3 C 0"]);
    assert_eq!(settings("W11R2C4 1000 64 2 2 0.67 1.000e+00\n"), ["1000 64 2 2 R 1"]);
    predict("N,NB,P\n1,1,1\n").assert_refused("in:2: this row has no `Q`");
    predict("N,NB,P,Q\n100.5,1,1,1\n").assert_refused("in:2: `N` must be a whole number from 1");
}

#[test]
fn amds_output_has_a_letter_and_a_column_more() {
    let headings = "T/V         SWP           N    NB     P     Q            Time             Gflops\n";
    let row = "WRC07R8C48c 211       240000   384     1     2         1417.86         6.5000e+03\n";
    assert_eq!(settings(&format!("{headings}{row}")), ["240000 384 1 2 R 0"]);
    assert_within(number(&predict(row).json()["rows"][0]["measured_gflops"]), 6500.0, 1e-9);
    // Rows of two builds, kept without their headings, after a log's line.
    let kept = "WRF4 12 steps\nWCC16R3C38c 100 30000 456 2 4 18.00 1.0000e+03\nWR11C2R4 30000 192 2 4 18 1000\n";
    assert_eq!(settings(kept), ["30000 456 2 4 C 1", "30000 192 2 4 R 1"]);
}

#[test]
fn a_decimal_comma_shows_that_points_part_thousands() {
    assert_eq!(settings("N;NB;P;Q;gflops\n200.000;256;2;2;1.500,5\n"), ["200000 256 2 2 R 1"]);
    predict("N;NB;P;Q\n16.384;256;2;2\n").assert_refused("in:2: `16.384` may have");
    predict("N,NB,P,Q\n200.000,256,2,2\n").assert_refused("in:2: `200.000` may have a thousands separator");
}
