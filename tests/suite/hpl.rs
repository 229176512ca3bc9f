//! HPL's model against the paper, real clusters, arithmetic and the simulator. `--nocapture` prints the manual's figures.

use std::collections::BTreeMap;

use serde_json::Value;
use superstep_calibration::fitting::{Errors, median};

use crate::harness::{Scratch, assert_close, assert_within, number, record, root, run};

const DAWNING: &str =
    "machine dawning { rate = 1 flop / 0.3472 ns; network { latency = 5 ns; bandwidth = 2.5 Gbit/s; } }";

fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

#[test]
fn the_papers_base_case_and_what_ifs_are_reproduced() {
    let scratch = Scratch::with(&[("dawning.bsp", DAWNING)]);
    for (n, setting, published, tolerance) in [
        (720_000, "", 35_164.0, 0.006),
        (509_120, "", 12_610.0, 0.006),
        (1_018_230, "", 98_483.0, 0.006),
        (2_036_460, "", 778_690.0, 0.006),
        (720_000, "network.bandwidth=0.25Gbit/s", 40_768.0, 0.03),
        (720_000, "network.bandwidth=25Gbit/s", 34_715.0, 0.006),
        (720_000, "network.latency=5us", 35_183.0, 0.006),
        (720_000, "network.latency=5ms", 53_757.0, 0.006),
        (720_000, "rate=1flop/0.45ns", 45_439.0, 0.006),
        (720_000, "rate=1flop/0.25ns", 25_443.0, 0.006),
    ] {
        let set = if setting.is_empty() { String::new() } else { format!("--set machine.{setting}") };
        let report =
            scratch.json(&format!("hpl predict -N {n} --nb 232 -P 32 -Q 80 -m dawning.bsp --model paper {set}"));
        println!("{n} {setting}: {} for {published}", rows(&report)[0]["time_s"]);
        assert_within(number(&rows(&report)[0]["time_s"]), published, tolerance);
    }
}

#[test]
fn two_panels_cost_what_the_formulas_say() {
    let machine = "machine m { rate = 1 flop/s; network { latency = 100 s; bandwidth = 8 B/s; } frequency 1 GHz { busy = 3 W; wait = 2 W; idle = 1 W; } }";
    let report = Scratch::with(&[("m.bsp", machine)]).json("hpl predict -N 12 --nb 6 -P 2 -Q 2 --depth 0 -m m.bsp");
    // In both panels the busiest rank holds 6 rows. After the first it has 6 by 6 to update, and after the second none.
    let (factorisation, broadcast) = (2.0 * ((6.0 - 1.0) * 36.0 + 6.0 * (100.0 + 12.0)), 2.0 * (100.0 + 36.0));
    let (swap, update) = (2.0 * 200.0 + 36.0, 2.0 * 216.0 + 216.0);
    let (row, others) = (&rows(&report)[0], factorisation + broadcast + swap);
    let time = update + others;
    let expected = [
        ("factorisation_s", factorisation),
        ("broadcast_s", broadcast),
        ("swap_s", swap),
        ("update_s", update),
        ("time_s", time),
    ];
    let derived = [("energy_j", 4.0 * (3.0 * update + 2.0 * others)), ("share_of_peak", (1152.0 + 216.0) / time / 4.0)];
    expected.into_iter().chain(derived).for_each(|(key, expected)| assert_close(number(&row[key]), expected));
    assert_eq!(row["limited_by"], "latency");
}

#[test]
fn no_score_passes_the_limit_that_memory_sets() {
    let machine = |memory: &str| {
        let link = "network { latency = 1 us; bandwidth = 10 GB/s; }";
        Scratch::with(&[(
            "m.bsp",
            &format!("machine m {{ ranks_per_node = 128; rate = 20 Gflop/s; {memory} {link} }}"),
        )])
    };
    // The update does NB / 8 flop for each byte that it reads or writes.
    for (memory, run, limit) in [
        ("memory_bandwidth = 50 GB/s;", "--nb 64 -P 8 -Q 16", 64.0 / 8.0 * 50.0),
        ("memory_bandwidth = 50 GB/s;", "--nb 32 -P 16 -Q 16 --depth 0", 32.0 / 8.0 * 50.0 * 2.0),
        ("memory_bandwidth = 900 GB/s; rank_memory_bandwidth = 2 GB/s;", "--nb 40 -P 2 -Q 2", 40.0 / 8.0 * 2.0 * 4.0),
    ] {
        let report = machine(memory).json(&format!("hpl predict -m m.bsp -N 100000 {run}"));
        let row = &rows(&report)[0];
        assert!((0.9 * limit..limit).contains(&number(&row["gflops"])), "{row}");
        assert_eq!(row["limited_by"], "memory bandwidth");
        assert_within(number(&record(&report["what_ifs"], "change", "memory_bandwidth")["gain"]), 1.0, 0.1);
        assert!(number(&record(&report["what_ifs"], "change", "flop_rate")["gain"]) < 0.02);
    }
    // 128 ranks of 20 Gflop/s outrun 50 GB/s up to NB = 409.
    let scratch = machine("memory_bandwidth = 50 GB/s;");
    let tune = |flags: &str| scratch.json(&format!("hpl tune -m m.bsp --nodes 1 --memory 256GiB {flags}"));
    assert_eq!((&tune("")["NB"], &tune("--nb 128,320")["NB"]), (&448.into(), &320.into()));
    let narrow = tune("--nb 64");
    assert!(number(&narrow["gflops"]) < 400.0 && narrow["limited_by"] == "memory bandwidth");
}

#[test]
fn a_knee_joins_the_updates_arithmetic_to_its_traffic() {
    // At NB = 60 an entry takes 120 flop and 16 B, so 3 ns and 4 ns. On one rank there is little else.
    let scratch = Scratch::with(&[("m.bsp", "machine m { rate = 40 Gflop/s; memory_bandwidth = 4 GB/s; }")]);
    let time = |knee: &str| {
        let run = format!("hpl predict -m m.bsp -N 600000 --nb 60 -P 1 -Q 1 --set machine.knee={knee}");
        number(&rows(&scratch.json(&run))[0]["time_s"])
    };
    let entries = 6e5_f64.powi(3) / (3.0 * 60.0);
    for (knee, each) in [("sharp", 4e-9), ("2", 5e-9), ("1", 7e-9)] {
        assert_within(time(knee), entries * each, 2e-3);
    }
}

/// For each set of runs that differ only in NB, the share of the best score that the model's choice loses.
fn losses(rows: &[Value]) -> Vec<f64> {
    let mut sets: BTreeMap<String, BTreeMap<u64, Vec<&Value>>> = BTreeMap::new();
    for row in rows {
        // N was often rounded to the block size.
        let key = format!("{} {} {} {}", row["P"], row["Q"], row["depth"], (8.0 * number(&row["N"]).ln()).round());
        sets.entry(key).or_default().entry(row["NB"].as_u64().unwrap()).or_default().push(row);
    }
    let loss = |by_size: BTreeMap<u64, Vec<&Value>>| {
        let scores = by_size.values().map(|rows| {
            ["gflops", "measured_gflops"].map(|key| median(rows.iter().map(|row| number(&row[key]))).unwrap())
        });
        let [_, chosen] = scores.clone().max_by(|a, b| a[0].total_cmp(&b[0])).unwrap();
        1.0 - chosen / scores.map(|[_, measured]| measured).fold(0.0, f64::max)
    };
    sets.into_values().filter(|by_size| by_size.len() >= 3).map(loss).collect()
}

#[test]
fn real_clusters_are_predicted_from_their_smaller_runs() {
    let mut medians = Vec::new();
    // Each is fitted on the rows whose cell in that column is at most that.
    for (name, column, most, link, allowed) in [
        ("dahu_sizes", 0, 175_000, "100Gbit/s", 0.08),
        ("netlib_athlon", 0, 5000, "200Mbit/s", 0.08),
        ("pi4_8node", 0, 18_400, "1Gbit/s", 0.08),
        ("archer2", 0, 100_000, "200Gbit/s", 0.08),
        ("hamilton", 4, 4, "200Gbit/s", 0.08),
        ("lbnl_etna", 0, 118_848, "56Gbit/s", 0.08),
        ("pi5_4node", 4, 1, "1Gbit/s", 0.2),
        ("dahu_grids", 2, 16, "100Gbit/s", 0.2),
    ] {
        let text = std::fs::read_to_string(root().join(format!("tests/data/hpl-runs/{name}.csv"))).unwrap();
        let (header, body) = text.split_once('\n').unwrap();
        let (smaller, larger): (Vec<&str>, Vec<&str>) =
            body.lines().partition(|row| row.split(',').nth(column).unwrap().parse::<u32>().unwrap() <= most);
        let [smaller, larger] = [smaller, larger].map(|rows| format!("{header}\n{}\n", rows.join("\n")));
        let scratch = Scratch::with(&[("smaller.csv", &smaller), ("larger.csv", &larger)]);
        let fit = scratch.json(&format!("hpl fit smaller.csv --link {link} --out fit.json"));
        let report = scratch.json("hpl predict larger.csv --fitted fit.json");

        let per_rank = |row: &Value| number(&row["measured_gflops"]) / number(&row["P"]) / number(&row["Q"]);
        let largest = rows(&fit).iter().map(|row| row["N"].as_u64()).max().flatten();
        let usual = median(rows(&fit).iter().filter(|row| row["N"].as_u64() == largest).map(per_rank)).unwrap();
        let naive = Errors::of(rows(&report).iter().map(|row| per_rank(row) / usual)).unwrap().median;
        let errors =
            Errors::of(rows(&report).iter().map(|row| number(&row["measured_gflops"]) / number(&row["gflops"])))
                .unwrap();
        let is_inside = |row: &&Value| {
            (number(&row["gflops_low"])..number(&row["gflops_high"])).contains(&number(&row["measured_gflops"]))
        };
        let (inside, losses) = (rows(&report).iter().filter(is_inside).count(), losses(rows(&report)));
        let (loss, worst_loss) = (median(losses.iter().copied()), losses.iter().copied().reduce(f64::max));
        println!(
            "{name}: {errors:.3?}, naive {naive:.3}, {inside} inside; NB loses {loss:.3?}, at worst {worst_loss:.3?}, in {}",
            losses.len()
        );
        assert!(errors.median <= allowed && loss.is_none_or(|loss| loss <= 0.04), "{name}");
        // Dahu counts once.
        medians.extend((name != "dahu_grids").then_some(errors.median));
    }
    assert!(median(medians).unwrap() <= 0.06);
}

#[test]
fn the_example_agrees_with_the_closed_form_without_look_ahead() {
    for (machine, p, q) in [("generic", 8, 8), ("generic", 6, 16), ("generic", 16, 16), ("ethernet", 4, 4)] {
        let simulated =
            run(&format!("analyze examples/hpl.bsp -m {machine} -p {} --set grid_rows={p} --format json", p * q))
                .json();
        let closed =
            run(&format!("hpl predict -N 40000 --nb 200 -P {p} -Q {q} --depth 0 -m {machine} --format json")).json();
        println!("{machine} {p} x {q}: {} for {}", simulated["time_s"], rows(&closed)[0]["time_s"]);
        assert_within(number(&simulated["time_s"]), number(&rows(&closed)[0]["time_s"]), 0.15);
    }
}

#[test]
fn tuning_fills_the_memory_with_whole_blocks_and_writes_what_it_predicts() {
    let scratch = Scratch::with(&[("gamma.csv", "NB;gflops\n128;30\n240;40\n257;38\n")]);
    let tune = "hpl tune -m generic --nodes 8 --memory 64GiB --gamma gamma.csv";
    let best = scratch.json(&format!("{tune} --out HPL.dat"));
    let [n, nb, p, q] = ["N", "NB", "P", "Q"].map(|key| number(&best[key]));
    let (room, matrix) = (0.85 * 64.0 * 1024f64.powi(3), 8.0 * n * n / 8.0);
    assert!(nb == 240.0 && n % nb == 0.0 && p * q == 128.0 && (0.9 * room..room).contains(&matrix), "{best}");
    assert!((matrix..=room).contains(&number(&best["memory_per_node_bytes"])));
    assert_eq!(rows(&scratch.json("hpl predict HPL.dat -m generic --gamma gamma.csv"))[0]["time_s"], best["time_s"]);

    let refusal = scratch.run(&format!("{tune} -N 500000 --out other.dat"));
    refusal.assert_refused("the largest that does is ");
    let largest: u32 =
        refusal.stderr.split("does is ").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert_eq!([largest, largest + 1].map(|n| scratch.run(&format!("{tune} -N {n}")).code), [0, 1]);
    assert!(!scratch.path("other.dat").exists());
    for limit in ["10min", "0:10:00"] {
        assert!((500.0..=600.0).contains(&number(&scratch.json(&format!("{tune} --max-time {limit}"))["time_s"])));
    }
}

#[test]
fn what_ifs_keep_the_limit_on_time() {
    // At 1 Gflop/s on a free network, 2/3 N^3 flop take 18,000 s at N = 30,000. Such a matrix is 7.2 GB.
    let machine = "machine m { rate = 1 Gflop/s; network { latency = 0; bandwidth = 1 PB/s; } }";
    let report =
        Scratch::with(&[("m.bsp", machine)]).json("hpl tune -m m.bsp --nodes 1 --memory 64GiB --nb 10 --max-time 5h");
    let what_if = |change| record(&report["what_ifs"], "change", change);
    assert_within(number(&report["N"]), 30_000.0, 0.005);
    assert_eq!((&what_if("memory")["N"], number(&what_if("memory")["gain"])), (&report["N"], 0.0));
    assert_within(number(&what_if("nodes")["N"]), 30_000.0 * 2f64.cbrt(), 0.005);
    assert!(report["what_ifs"].as_array().unwrap().iter().all(|own| number(&own["time_s"]) <= 18_000.0), "{report}");
}

#[test]
fn a_scan_on_one_node_chooses_the_block_size_and_leaves_the_network_open() {
    let scratch = Scratch::with(&[]);
    let scan = scratch
        .json("hpl tune --scan -m generic --ranks-per-node 4 --memory 8GiB --nb 96,128,192,240,256 --out HPL.dat");
    assert_eq!(rows(&scratch.json("hpl predict HPL.dat -m generic")).len(), 5);
    // This BLAS is a fifth faster at 192 than at its neighbours.
    let row = |row: &Value| format!("{},{},2,2,{}\n", row["N"], row["NB"], if row["NB"] == 192 { 60 } else { 50 });
    scratch.write("scan.csv", &format!("N,NB,P,Q,gflops\n{}", rows(&scan).iter().map(row).collect::<String>()));
    scratch.json("hpl fit scan.csv --link 10Gbit/s --ranks-per-node 4 --out fit.json");
    let best = scratch.json("hpl tune --fitted fit.json --nodes 16 --memory 8GiB");
    assert_eq!((&best["NB"], &best["outside_range"][1]), (&192.into(), &"nodes".into()));
    let gains: Vec<f64> = best["what_ifs"].as_array().unwrap().iter().map(|what_if| number(&what_if["gain"])).collect();
    assert!(gains.len() == 5 && gains.is_sorted_by(|a, b| a >= b) && gains[0] < 1.05 && gains[4] >= 0.0, "{gains:?}");
    assert_eq!(record(&best["what_ifs"], "change", "bandwidth")["is_pinned"], false);
}

#[test]
fn no_block_size_scores_above_the_fitted_peak() {
    let scan =
        [(96, 50), (128, 50), (192, 75), (240, 50), (256, 50)].map(|(nb, score)| format!("8000,{nb},2,2,{score}\n"));
    let scratch = Scratch::with(&[("scan.csv", &format!("N,NB,P,Q,gflops\n{}", scan.concat()))]);
    scratch.json("hpl fit scan.csv --link 10Gbit/s --ranks-per-node 4 --out fit.json");
    let report = scratch.json("hpl predict --fitted fit.json -N 100000 --nb 192 -P 2 -Q 2");
    // So large a matrix spends nearly all its time in dgemm.
    assert!((0.95..1.0).contains(&number(&rows(&report)[0]["share_of_peak"])), "{report}");
}

#[test]
fn the_first_format_of_fit_still_opens_and_tells_a_slow_run() {
    let scratch = Scratch::with(&[("runs.csv", "N,NB,P,Q,gflops\n200000,256,16,32,8468\n200000,256,16,32,5000\n")]);
    let report = scratch.json(&format!(
        "hpl predict runs.csv --fitted {}",
        root().join("tests/stored/hpl-fit-1/archer2.json").display()
    ));
    assert_within(number(&rows(&report)[0]["time_s"]), 629.84, 0.05);
    assert_eq!([0, 1].map(|row| rows(&report)[row]["verdict"].as_str()), [Some("normal"), Some("slow")]);
}
