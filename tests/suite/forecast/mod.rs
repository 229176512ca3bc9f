//! `forecast`

mod clocks;
mod files;
mod sacct;

use serde_json::Value;

use crate::harness::{Outcome, Scratch, assert_close, assert_within, number, root, run_on};

/// 10 s that is serial and 800 s that is shared, at 500 W a node.
const AMDAHL: &str = "nodes,ranks,time_s,energy_j\n1,64,810,405000\n2,128,410,410000\n4,256,210,420000\n";

fn forecast(runs: &str, flags: &str) -> Outcome {
    run_on("forecast", runs, flags)
}

#[track_caller]
fn json(runs: &str, flags: &str) -> Value {
    forecast(runs, &format!("{flags} --format json")).json()
}

fn column(list: &Value, key: &str) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|row| number(&row[key])).collect()
}

fn width(runs: &str, nodes: u32) -> f64 {
    let row = &json(runs, &format!("--nodes {nodes}"))["rows"][0];
    number(&row["time_high_s"]) / number(&row["time_low_s"])
}

#[test]
fn runs_by_cores_have_their_core_hours_and_a_campaign_is_totalled_for_the_safer_size_too() {
    let report = json("cores,time_s\n100,3600\n200,1980\n400,1170\n", "");
    assert_eq!(column(&report["measured"], "core_hours"), [100.0, 110.0, 130.0]);
    let text = forecast(AMDAHL, "--deadline 100s --campaign 40").stdout;
    assert!(text.contains("ask for") && text.matches("\n  40 runs on").count() == 3, "{text}");
}

#[test]
fn runs_that_follow_amdahls_law_give_its_figures() {
    let row = &json(AMDAHL, "--nodes 16,40")["rows"][0];
    for (key, expected) in [
        ("nodes", 16.0),
        ("ranks", 1024.0),
        ("time_s", 60.0),
        ("efficiency", 810.0 / (16.0 * 60.0)),
        ("node_hours", 16.0 / 60.0),
        ("core_hours", 1024.0 / 60.0),
        ("energy_j", 16.0 * 500.0 * 60.0),
    ] {
        assert_close(number(&row[key]), expected);
    }
    assert_close(number(&row["time_low_s"]) * number(&row["time_high_s"]), 60.0 * 60.0);
    assert_eq!(column(&json(AMDAHL, "")["rows"], "nodes"), [8.0, 16.0, 32.0, 64.0]);
    assert_eq!(json("nodes,time_s\n1,8\n2,4\n", "")["rows"][0]["energy_j"], Value::Null);
}

#[test]
fn the_curve_passes_through_the_median_of_each_size() {
    let runs = "nodes,time_s\n1,100\n2,61\n2,900\n2,60\n4,27\n8,19\n";
    let found = column(&json(runs, "--nodes 1,2,4,8")["rows"], "time_s");
    found.into_iter().zip([100.0, 61.0, 27.0, 19.0]).for_each(|(found, expected)| assert_close(found, expected));
}

#[test]
fn a_range_widens_with_the_reach_and_with_what_the_runs_leave_open() {
    let widths = [4, 5, 8, 16, 64].map(|nodes| width(AMDAHL, nodes));
    assert!(widths[0] > 1.0 && widths.is_sorted_by(|a, b| a < b), "{widths:?}");
    let (clean, two) = (width(AMDAHL, 16), width("nodes,time_s\n2,410\n4,210\n", 16));
    assert!(width("nodes,time_s\n1,810\n2,480\n4,210\n", 16) > 1.2 * clean, "runs that are off the curve");
    assert!(width("nodes,time_s\n1,810\n2,410\n4,160\n4,210\n4,260\n", 16) > 1.2 * clean, "repeats that differ");
    assert!(two > clean && width("nodes,time_s\n39,215\n40,210\n", 160) > 2.0 * two, "two sizes, and two close ones");
    assert!(forecast(AMDAHL, "--nodes 65").stderr.contains("over 16 times the largest run"));
}

#[test]
fn the_questions_on_the_form_are_answered() {
    let report = json(AMDAHL, "--deadline 45s --min-efficiency 75% --campaign 40");
    // 10 + 800 / n is at most 45 from 22.9 nodes, and 810 / (10 n + 800) is at least 0.75 up to 28.
    let cheapest = &report["cheapest_in_deadline"];
    assert_eq!(
        [&cheapest["nodes"], &report["fastest_efficient"]["nodes"], &report["scaling_stops"]["nodes"]],
        [23, 28, 28]
    );
    let safe = &report["cheapest_surely_in_deadline"];
    assert!(safe.is_null() || number(&safe["time_high_s"]) <= 45.0 && number(&safe["nodes"]) > 23.0);
    let (campaign, node_seconds) = (&cheapest["campaign"], 40.0 * (23.0 * 10.0 + 800.0));
    assert_close(number(&campaign["node_hours"]), node_seconds / 3600.0);
    assert_close(number(&campaign["core_hours"]), 64.0 * node_seconds / 3600.0);
    assert_close(number(&campaign["energy_j"]), 500.0 * node_seconds);
    assert_close(number(&campaign["node_hours_high"]), 40.0 * 23.0 * number(&cheapest["time_high_s"]) / 3600.0);

    assert_eq!(json(AMDAHL, "--deadline 45s --nodes 16,32,64")["cheapest_in_deadline"]["nodes"], 32);
    assert!(forecast(AMDAHL, "--deadline 9s").stdout.contains("None of these sizes meets 9 s."));
    assert_close(
        number(&json(AMDAHL, "--nodes 16 --work 1000 --cores-per-node 128")["rows"][0]["core_hours"]),
        2048e3 / 60.0,
    );
}

#[test]
fn the_next_run_is_the_nearest_to_the_widest_range() {
    let next = &json(AMDAHL, "--nodes 16,64")["next_run"];
    assert_eq!([&next["size"], &next["narrows"]], [32, 64]);
    let after = width(&format!("{AMDAHL}32,2048,35,\n"), 64);
    assert_close(number(&next["factor_after"]).powi(2), after);
}

#[test]
fn runs_that_are_superlinear_or_slow_down_are_said_to() {
    let text = |runs: &str| forecast(runs, "").stdout;
    assert!(text("nodes,time_s\n1,100\n2,50\n4,19\n8,10\n").contains("superlinear from 1 to 4 nodes"));
    let slowing = text("nodes,time_s\n1,100\n2,50\n4,26\n8,31\n");
    assert!(slowing.contains("begun to slow down after 4 nodes") && slowing.contains("stops paying after 4 nodes"));
    assert_close(
        number(&json("nodes,time_s\n1,100\n2,55\n4,35\n8,40\n16,60\n", "--nodes 64")["rows"][0]["time_s"]),
        60.0,
    );
    // Twice the nodes took longer, so no gain is promised. After a small step, a slower run may be chance.
    let turned = json("nodes,time_s\n1,1000\n2,520\n4,300\n8,250\n16,320\n", "--deadline 200s");
    assert!(turned["cheapest_in_deadline"].is_null());
    assert_close(number(&turned["rows"].as_array().unwrap().last().unwrap()["time_s"]), 320.0);
    assert!(number(&json("nodes,time_s\n2,400\n4,200\n8,100\n9,110\n", "--nodes 36")["rows"][0]["time_s"]) < 50.0);
    assert!(!text(AMDAHL).contains("superlinear") && !text(AMDAHL).contains("slow down"));
}

#[test]
fn a_problem_that_grows_with_the_nodes_scales_weakly() {
    // 100 s, and 5 s more for each doubling.
    for (runs, flags) in [
        ("nodes,atoms,time_s\n1,1e6,100\n2,2e6,105\n8,8e6,115\n", ""),
        ("nodes,n,time_s\n1,100,100\n2,126,105\n8,200,115\n", ""),
        ("nodes,time_s\n1,100\n2,105\n8,115\n", "--weak"),
    ] {
        let report = json(runs, &format!("--nodes 64 {flags}"));
        assert_close(number(&report["rows"][0]["time_s"]), 130.0);
        assert_close(number(&report["rows"][0]["efficiency"]), 100.0 / 130.0);
        assert!(report["scaling_stops"].is_null() && report["slower_after"].is_null());
    }
    assert!(forecast("nodes,time_s\n1,100\n2,105\n8,115\n", "").stderr.contains("--weak"));
    let two_problems = "nodes,size,time_s\n1,10,80\n2,10,40\n1,50,810\n2,50,410\n";
    forecast(two_problems, "").assert_refused("its sizes are 10, 50");
    assert_close(number(&json(two_problems, "--size 50 --nodes 16")["rows"][0]["time_s"]), 60.0);
}

#[test]
fn a_model_stands_beside_the_forecast() {
    let scratch =
        Scratch::with(&[("runs.csv", AMDAHL), ("a.bsp", "program a { compute 51200 s / p; } machine = generic;")]);
    let row = &scratch.json("forecast runs.csv --nodes 16 --beside a.bsp")["rows"][0];
    assert_close(number(&row["model_time_s"]), 50.0);
    assert_close(number(&row["time_s"]), 60.0);
}

#[test]
fn the_page_draws_the_runs_the_curve_and_its_band() {
    let scratch = Scratch::with(&[("<b>.csv", &format!("{AMDAHL}8,512,,\n")), ("runs.html", AMDAHL)]);
    assert_eq!(scratch.run("forecast <b>.csv --out page.html").code, 0);
    let text = scratch.read("page.html");
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let page = roxmltree::Document::parse_with_options(&text, options).unwrap();
    let count = |tag: &str| page.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(["polyline", "polygon", "b"].map(count), [1, 1, 0]);
    let is_run = |node: &roxmltree::Node<'_, '_>| node.text().is_some_and(|text| text.starts_with("measured, "));
    assert_eq!(page.descendants().filter(|node| node.has_tag_name("title")).filter(is_run).count(), 3);
    scratch.run("forecast runs.html --out runs.html").assert_refused("runs.html");
}

#[test]
fn published_runs_fall_in_their_ranges() {
    let text = std::fs::read_to_string(root().join("tests/data/archer2-scaling.csv")).unwrap();
    let rows: Vec<(&str, &str)> =
        text.lines().filter(|line| !line.starts_with('#')).skip(1).map(|line| line.split_once(',').unwrap()).collect();
    let (mut tried, mut inside) = (0, 0);
    for series in rows.chunk_by(|a, b| a.0 == b.0) {
        let known: String = series[..3].iter().map(|(_, run)| format!("{run}\n")).collect();
        for (nodes, time) in series[3..].iter().filter_map(|(_, run)| run.split_once(',')) {
            let row = &json(&format!("nodes,time_s\n{known}"), &format!("--nodes {nodes}"))["rows"][0];
            let is_inside = (number(&row["time_low_s"])..number(&row["time_high_s"])).contains(&time.parse().unwrap());
            (tried, inside) = (tried + 1, inside + u32::from(is_inside));
        }
    }
    assert_within(f64::from(inside) / f64::from(tried), 0.8, 0.15);
}

#[test]
fn the_interval_of_a_fit_widens_beyond_its_runs() {
    let model = "program a { param work = 1 s; param serial = 1 s; compute work / p + serial; } machine = generic;";
    let scratch = Scratch::with(&[("a.bsp", model), ("runs.csv", "p,time_s\n1,810\n2,410\n4,210\n8,110\n16,60\n")]);
    scratch.json("fit a.bsp runs.csv --free work serial -o fit.json");
    let factor = |ranks: u32| {
        let report = scratch.json(&format!("analyze a.bsp --fitted fit.json -p {ranks}"));
        number(&report["fit"]["time_high_s"]) / number(&report["time_s"])
    };
    // Real programs that follow the law so far have been twice as slow four times further out.
    assert!(factor(12) < 1.02 && factor(64) > 2.0 && factor(256) > factor(64));
}
