//! `superstep::collective`

use superstep::collective::{self, BreakEven, Operation, Options, Report};
use superstep::{Bytes, Error, Machine, Remedy};

use crate::harness::assert_close;

fn compare(operation: Operation, choose: impl FnOnce(&mut Options)) -> Result<Report, Error> {
    let machine = Machine::parse("machine lab { network { latency = 1 s; bandwidth = 1 GB/s; } }").unwrap();
    let mut options = Options::default();
    options.ranks = Some(8);
    choose(&mut options);
    collective::run(operation, &machine, &options)
}

#[test]
fn a_barrier_takes_a_latency_for_each_round() {
    let set = |options: &mut Options| options.set.push(("machine.network.latency".into(), "2 s".into()));
    let report = compare(Operation::Barrier, set).unwrap();
    let of = |name| report.algorithms.iter().find(|cost| cost.algorithm == name).unwrap();
    // log2 p rounds of p messages, or up and down a tree.
    assert_close(of("dissemination").time_s.unwrap(), 3.0 * 2.0);
    assert_close(of("tournament").time_s.unwrap(), 6.0 * 2.0);
    assert_eq!((of("dissemination").messages, of("tournament").messages), (Some(24), Some(14)));
    assert!(report.algorithms.is_sorted_by_key(|cost| cost.time_s));
    assert_eq!(of("central").compression_saves_time_from, BreakEven::Unknown);
}

#[test]
fn every_operation_has_an_algorithm_by_default() {
    for &operation in Operation::ALL {
        let size = (operation != Operation::Barrier).then_some(Bytes(1024.0));
        let report = compare(operation, |options| options.size = size).unwrap();
        assert_eq!(report.algorithms.iter().filter(|cost| cost.is_default).count(), 1, "{operation:?}");
    }
}

#[test]
fn options_that_are_missing_or_out_of_range_are_refused() {
    assert!(compare(Operation::Allreduce, |_| {}).unwrap_err().to_string().contains("needs a size"));
    let error = compare(Operation::Barrier, |options| options.size = Some(Bytes(8.0))).unwrap_err();
    assert_eq!(error.remedy(), Some(Remedy::UnsetOption("size")));
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        let error = compare(Operation::Allreduce, |options| options.size = Some(Bytes(bad))).unwrap_err();
        assert!(error.to_string().contains("`size`"), "{error}");
    }
    assert!(compare(Operation::Barrier, |options| options.ranks = Some(0)).is_err());
}

#[test]
fn it_can_be_cancelled() {
    assert!(compare(Operation::Barrier, |options| options.monitor.cancel()).unwrap_err().is_cancelled());
}
