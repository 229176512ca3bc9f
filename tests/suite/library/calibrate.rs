//! Calibrating through the public API, on timings made from known constants.

use superstep::calibrate::{self, Basis, Benchmark, Link, Options, Report};
use superstep::{Machine, Model, Remedy};

use crate::harness::{Scratch, assert_within};

/// OSU's table for a link of 5 us and 10 GB/s.
fn osu(title: &str) -> String {
    let rows: String = (0..23).map(|power| format!("{} {:.2}\n", 1 << power, 5.0 + 2f64.powi(power) / 10e3)).collect();
    format!("# OSU MPI {title} Test v7.5\n# Size Latency (us)\n{rows}")
}

fn ping_pong() -> Benchmark {
    Benchmark::from_text("latency", &osu("Latency"))
}

fn measured(report: &Report, name: &str) -> Option<f64> {
    report.settings.iter().find(|setting| setting.name == name && setting.basis == Basis::Measured)?.value
}

#[test]
fn a_ping_pong_gives_a_machine_that_sends_as_it_was_timed() {
    let scratch = Scratch::with(&[("latency.txt", &osu("Latency")), ("own.bsp", "program own {}")]);
    let mut options = Options::default();
    options.name = Some("lab".into());
    let report = calibrate::run(&[Benchmark::open(scratch.path("latency.txt")).unwrap()], &options).unwrap();
    report.save(scratch.path("lab.bsp")).unwrap();
    assert_eq!(scratch.read("lab.bsp"), report.text());

    let model = Model::parse("program one { param p = 2; oblivious superstep { if rank == 0 { send 1 MB to 1; } } }");
    for machine in [report.to_machine().unwrap(), Machine::open(scratch.path("lab.bsp")).unwrap()] {
        assert_eq!(machine.name(), "lab");
        assert_within(model.as_ref().unwrap().analyze(&machine).unwrap().time().0, 5e-6 + 1e6 / 10e9, 0.005);
    }
    for (file, cause) in [("own.bsp", "holds a program"), ("latency.txt", "one of the files that were read")] {
        assert!(report.save(scratch.path(file)).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_benchmark_is_told_what_it_does_not_print() {
    let options = Options::default();
    let report = calibrate::run(&[ping_pong().link(Link::IntraNode)], &options).unwrap();
    assert_within(measured(&report, "intra_node.latency").unwrap(), 5e-6, 0.005);
    assert_eq!(measured(&report, "network.latency"), None);

    let allreduce = Benchmark::from_text("allreduce", &osu("Allreduce Latency"));
    let error = calibrate::run(std::slice::from_ref(&allreduce), &options).unwrap_err();
    assert_eq!(error.remedy(), Some(Remedy::SetBenchmarkRanks));
    let report = calibrate::run(&[ping_pong(), allreduce.ranks(2)], &options).unwrap();
    assert_eq!(report.files[1].holds, "allreduce on 2 ranks");
    assert_eq!(report.warnings[0].remedy(), Some(Remedy::SetOption("ranks_per_node")));
    assert!(!format!("{:?}{}", report.warnings, report.text()).contains("--"));
}

#[test]
fn what_is_out_of_range_is_refused() {
    let refusal = |benchmarks: &[Benchmark], change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        calibrate::run(benchmarks, &options).unwrap_err().to_string()
    };
    assert!(refusal(&[], |_| {}).contains("no benchmarks"));
    assert!(refusal(&[ping_pong().ranks(0)], |_| {}).contains("on 0 ranks"));
    assert!(refusal(&[ping_pong()], |options| options.ranks_per_node = Some(0)).contains("`ranks_per_node`"));
    assert!(refusal(&[ping_pong()], |options| options.name = Some("my lab".into())).contains("no name"));
}

#[test]
fn a_cancelled_calibration_gives_no_machine() {
    let options = Options::default();
    options.monitor.cancel();
    assert!(calibrate::run(&[ping_pong()], &options).unwrap_err().is_cancelled());
    assert!(calibrate::measure(&options).unwrap_err().is_cancelled());
}
