//! `superstep::fit`, and models that use a fit.

use superstep::fit::{self, Fit, Options, Runs};
use superstep::{CostModel, Error, Machine, Model, Remedy, analyze};

use crate::harness::{Scratch, assert_within};

const MODEL: &str = "program solve { param work = 1 s; param serial = 1 s; compute serial + work / p; barrier; }";
const MACHINE: &str = "machine lab { bsp { g = 0; l = 0; } network { latency = 1 s; bandwidth = 1 B/s; } }";
/// Amdahl's law, with 2 s that are serial and 12 s that are not.
const RUNS: &str = "p,time_s\n1,14\n2,8\n3,6\n4,5\n6,4\n";

fn model() -> Model {
    Model::parse(MODEL).unwrap().cost_model(CostModel::Bsp)
}

fn options(runs: &str, free: &[&str]) -> Options {
    let mut options = Options::default();
    options.runs = vec![Runs::csv("runs", runs)];
    options.free = free.iter().map(ToString::to_string).collect();
    options
}

fn run(model: &Model, options: &Options) -> Result<fit::Report, Error> {
    fit::run(model, &Machine::parse(MACHINE).unwrap(), options)
}

#[test]
fn it_finds_both_constants_of_amdahls_law() {
    let report = run(&model(), &options(RUNS, &["work", "serial"])).unwrap();
    assert_within(report.values[0].value, 12.0, 1e-3);
    assert_within(report.values[1].value, 2.0, 1e-3);
    assert_eq!((report.range["p"], report.residuals.len()), ([1.0, 6.0], 5));
    assert_within(report.residuals[4].held_out_predicted.unwrap(), 4.0, 1e-2);
}

#[test]
fn a_saved_fit_brings_its_machine_cost_model_and_settings() {
    let scratch = Scratch::with(&[("lab.bsp", MACHINE)]);
    let machine = Machine::open(scratch.path("lab.bsp")).unwrap();
    let report = fit::run(&model().set("serial", "2 s"), &machine, &options(RUNS, &["work"])).unwrap();
    report.fit.save(scratch.path("fit.json")).unwrap();
    assert!(report.fit.save(scratch.path("lab.bsp")).is_err());

    let fit = Fit::open(scratch.path("fit.json")).unwrap();
    let fitted = Model::parse(MODEL).unwrap().fitted(&fit).ranks(4);
    let prediction = fitted.analyze(&fitted.default_machine()).unwrap();
    assert_within(prediction.time().0, 5.0, 1e-3);
    assert!(prediction.warnings().is_empty());

    let refusal = fitted.analyze(&Machine::builtin("taurus").unwrap()).unwrap_err();
    assert_eq!(refusal.remedy(), Some(Remedy::ChooseMachine));
    assert!(!refusal.to_string().contains("--"), "{refusal}");
}

#[test]
fn a_value_that_is_set_replaces_the_fits_in_either_order() {
    let fit = run(&model(), &options(RUNS, &["work", "serial"])).unwrap().fit;
    for model in [model().set("work", "4 s").fitted(&fit), model().fitted(&fit).set("work", "4 s")] {
        assert_within(model.ranks(2).analyze(&Machine::parse(MACHINE).unwrap()).unwrap().time().0, 4.0, 1e-3);
    }
}

#[test]
fn a_larger_run_or_a_changed_model_draws_a_warning() {
    let fit = run(&model(), &options(RUNS, &["work", "serial"])).unwrap().fit;
    let machine = Machine::parse(MACHINE).unwrap();
    let report = analyze::run(&model().fitted(&fit).ranks(12), &machine, &Default::default()).unwrap();
    assert!(report.warnings[0].text().contains("outside the fitted range"));
    assert_eq!(report.fit.unwrap().outside_range, ["p"]);

    let slower = Model::parse(&MODEL.replace("work / p", "2 * work / p")).unwrap().fitted(&fit).ranks(2);
    assert!(slower.analyze(&machine).unwrap().warnings()[0].text().contains("changed since the fit"));

    let renamed = Model::parse(&MODEL.replace("work", "load")).unwrap().fitted(&fit);
    assert_eq!(renamed.analyze(&machine).unwrap_err().messages().next().unwrap().file(), Some("<fit>"));
}

#[test]
fn bad_options_are_refused_with_the_warnings_that_explain_them() {
    let remedy = |model: &Model, options: &Options| run(model, options).unwrap_err().remedy();
    assert_eq!(remedy(&model(), &Options::default()), Some(Remedy::SetOption("runs")));
    assert_eq!(remedy(&model(), &options(RUNS, &[])), Some(Remedy::SetOption("free")));
    let fit = run(&model(), &options(RUNS, &["work"])).unwrap().fit;
    assert_eq!(remedy(&model().fitted(&fit), &options(RUNS, &["work"])), Some(Remedy::UnsetFit));

    // With its column of ranks unknown, every row is a repeat of one run.
    let error = run(&model(), &options(&RUNS.replace("p,", "cpus,"), &["work"])).unwrap_err();
    assert_eq!(error.messages().count(), 1);
    assert!(error.warnings().any(|warning| warning.text().contains("cpus")));
}

#[test]
fn it_can_be_cancelled_while_it_searches() {
    let mut options = options(RUNS, &["work"]);
    let handle = std::sync::Arc::new(std::sync::OnceLock::<superstep::Monitor>::new());
    let own = handle.clone();
    options.monitor = handle.get_or_init(|| superstep::Monitor::new(move |_| own.wait().cancel())).clone();
    assert!(run(&model(), &options).unwrap_err().is_cancelled());
}
