//! `superstep::sweep`

use std::sync::{Arc, Mutex, OnceLock};

use superstep::sweep::{self, Axis, Options, Report, Shard};
use superstep::{Error, Machine, Model, Monitor, Remedy, Seconds};

use crate::harness::{UNIT, assert_close, run_on};

/// `work / p + 1 s`
const AMDAHL: &str = "program amdahl { param p = 1; param work = 16 s; compute work / p; compute 1 s; }";

fn varying(axes: impl IntoIterator<Item = Axis>) -> Options {
    let mut options = Options::default();
    options.vary.extend(axes);
    options
}

fn run(options: &Options) -> Result<Report, Error> {
    sweep::run(&Model::parse(AMDAHL)?, &Machine::parse(UNIT)?, options)
}

#[test]
fn each_series_follows_amdahls_law() {
    let mut options = varying([Axis::new("work", [Seconds(16.0), Seconds(4.0)]), "p=1..16:x2".parse().unwrap()]);
    options.min_efficiency = Some(0.7);
    let report = run(&options).unwrap();
    for (series, work) in report.rows.chunks(5).zip([16.0, 4.0]) {
        for (row, p) in series.iter().zip([1.0, 2.0, 4.0, 8.0, 16.0]) {
            assert_close(row.efficiency.unwrap(), (work + 1.0) / (work + p));
        }
    }
    // 17/24 and 5/6 are the last that reach 0.7.
    let last: Vec<_> = report.rows.iter().filter(|row| row.scaling_stops).map(|row| row.ranks).collect();
    assert_eq!(last, [Some(8), Some(2)]);
}

#[test]
fn a_shard_keeps_the_base_of_the_whole() {
    let mut options = varying([Axis::new("p", [1, 2, 4, 8])]);
    options.shard = Some(Shard::new(2, 2).unwrap());
    let rows = run(&options).unwrap().rows;
    assert_eq!(rows.iter().map(|row| row.index).collect::<Vec<_>>(), [1, 3]);
    assert_close(rows[1].speedup.unwrap(), 17.0 / 3.0);
}

#[test]
fn only_the_failure_of_every_point_is_an_error() {
    let rows = run(&varying([Axis::new("p", [0, 4])])).unwrap().rows;
    assert!(rows[0].error.as_ref().unwrap().to_string().contains("at least 1"));
    assert_eq!((rows[0].time_s, rows[1].time_s), (None, Some(5.0)));
    let error = run(&varying([Axis::new("m", [1, 2])])).unwrap_err().to_string();
    assert!(error.contains("`m`") && !error.contains("--"), "{error}");
}

#[test]
fn it_serializes_as_the_command_prints() {
    let report = run(&varying([Axis::new("p", [0, 4]), Axis::new("work", ["2 ms"])])).unwrap();
    let printed = run_on("sweep", &format!("{AMDAHL} {UNIT}"), "--vary p=0,4 --vary work=2ms --format json").json();
    assert_eq!(serde_json::to_value(&report).unwrap(), printed);
}

#[test]
fn bad_options_are_refused() {
    assert_eq!(run(&Options::default()).unwrap_err().remedy(), Some(Remedy::SetOption("vary")));
    for share in [f64::NAN, f64::INFINITY, -0.1] {
        let mut options = varying([Axis::new("p", [1, 2])]);
        options.min_efficiency = Some(share);
        assert_eq!(run(&options).unwrap_err().remedy(), Some(Remedy::SetOption("min_efficiency")));
    }
    for (axes, mention) in [
        (vec![Axis::new("p", 0..0)], "no values"),
        (vec![Axis::new("p", [1]), Axis::new("p", [2])], "twice"),
        (vec![Axis::new("p", 1..=1001), Axis::new("work", 1..=1000)], "more than"),
    ] {
        assert!(run(&varying(axes)).unwrap_err().to_string().contains(mention));
    }
    assert!([(0, 2), (3, 2), (0, 0)].into_iter().all(|(number, count)| Shard::new(number, count).is_err()));
}

#[test]
fn it_reports_progress_and_stops_when_cancelled() {
    let mut options = varying([Axis::new("p", 1..=1000)]);
    let (monitor, shares) = (Arc::new(OnceLock::<Monitor>::new()), Arc::new(Mutex::new(Vec::new())));
    let (own, seen) = (monitor.clone(), shares.clone());
    options.monitor = Monitor::new(move |done| {
        seen.lock().unwrap().push(done);
        own.get().unwrap().cancel();
    });
    monitor.set(options.monitor.clone()).unwrap();
    assert!(run(&options).unwrap_err().is_cancelled());
    assert!((1..1000).contains(&shares.lock().unwrap().len()));
}
