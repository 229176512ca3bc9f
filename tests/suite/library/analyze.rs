//! `superstep::analyze`

use superstep::analyze::{self, Options, Report};
use superstep::{Error, Machine, Metric, Model, Remedy, Value};

use crate::harness::{UNIT, assert_close, assert_within};

const UNEVEN: &str = "program uneven {
    param p = 4;
    superstep work { compute (rank + 1) * 1 s; send 2 B to (rank + 1) % p; }
    budget time <= 6 s;
    budget time <= 6 s at p = 8;
    budget energy <= 1 J;
}";

fn run(model: &Model, choose: impl FnOnce(&mut Options)) -> Result<Report, Error> {
    let mut options = Options::default();
    choose(&mut options);
    analyze::run(model, &Machine::parse(UNIT).unwrap(), &options)
}

#[test]
fn the_last_rank_sets_the_time_and_the_others_wait() {
    let report = run(&Model::parse(UNEVEN).unwrap(), |options| {
        options.per_rank = true;
        options.critical_path = true;
    })
    .unwrap();
    // w + h g, with w = 4 s and h = 2 B.
    assert_close(report.time_s, 6.0);
    assert_eq!((report.messages, &report.params["p"]), (4, &Some(Value::Number(4.0))));
    assert_close(report.phases[0].slack.unwrap().critical_s, 6.0);
    assert_eq!((report.busiest_rank.rank, report.critical_path.unwrap()[0].rank), (3, 3));

    let ranks = report.per_rank.unwrap();
    assert_eq!(ranks.iter().map(|rank| rank.activities.waiting_s).collect::<Vec<_>>(), [3.0, 2.0, 1.0, 0.0]);
    assert_eq!(ranks.get(4), None);
}

#[test]
fn each_budget_is_judged_at_its_own_point() {
    let budgets = run(&Model::parse(UNEVEN).unwrap(), |_| {}).unwrap().budgets;
    let verdicts: Vec<_> = budgets.iter().map(|budget| (budget.metric, budget.predicted, budget.holds)).collect();
    let expected =
        [(Metric::Time, Some(6.0), Some(true)), (Metric::Time, Some(10.0), Some(false)), (Metric::Energy, None, None)];
    assert_eq!(verdicts, expected);
}

#[test]
fn samples_follow_the_distribution() {
    let model = Model::parse("program x { param p = 1; compute uniform(0 s, 2 s); }").unwrap();
    let samples = run(&model, |options| options.samples = Some(2000)).unwrap().samples.unwrap();
    assert_within(samples.time_s.median, 1.0, 0.1);
    assert_within(samples.time_s.p95, 1.9, 0.03);
}

#[test]
fn choices_that_change_nothing_draw_warnings_that_name_no_flag() {
    let report = run(&Model::parse(UNEVEN).unwrap().seed(7), |options| options.samples = Some(3)).unwrap();
    let remedies: Vec<_> = report.warnings.iter().map(|warning| warning.remedy()).collect();
    assert_eq!(remedies, [Some(Remedy::UnsetSeed), Some(Remedy::UnsetOption("samples"))]);
    assert!(report.warnings.iter().all(|warning| !warning.to_string().contains("--")));
}

#[test]
fn no_samples_and_cancelling_are_errors() {
    let model = Model::parse(UNEVEN).unwrap();
    let error = run(&model, |options| options.samples = Some(0)).unwrap_err();
    assert_eq!(error.remedy(), Some(Remedy::SetOption("samples")));
    assert!(run(&model, |options| options.monitor.cancel()).unwrap_err().is_cancelled());
}
