//! `superstep::checkpoint`

use superstep::checkpoint::{self, Formula, Options};
use superstep::{Model, Remedy, Seconds, Watts};

use crate::harness::{assert_close, assert_within, root};

fn figures() -> Options {
    let mut options = Options::default();
    options.write_time = Some(Seconds(50.0));
    options.mtbf = Some(Seconds(10_000.0));
    options
}

#[test]
fn a_period_costs_what_the_exact_formula_says() {
    let report = checkpoint::without_model(&figures()).unwrap();
    assert_close(report.young.unwrap().period_s, f64::sqrt(2.0 * 50.0 * 10_000.0) + 50.0);
    // A period T takes mu * e^(R / mu) * (e^(T / mu) - 1), for T - C of work.
    let expected = 10_000.0 * f64::exp(0.005) * f64::exp_m1(0.2) / 1950.0;
    assert_close(report.at(Seconds(2000.0)).unwrap().time_factor, expected);
    assert_eq!(report.at(Seconds(49.0)), None);
    assert_eq!(report.at(Seconds(f64::NAN)), None);
}

/// Aupy et al. (2013), with a failure every 300 min.
#[test]
fn a_model_gives_the_figures_and_an_option_replaces_one() {
    let model = Model::open(root().join("examples/exascale.bsp")).unwrap();
    let mut options = Options::default();
    options.formula = Formula::FirstOrder;
    let report = checkpoint::run(&model, &model.default_machine(), &options).unwrap();
    assert_close(report.period_s, 60.0 * f64::sqrt(2.0 * 0.5 * 10.0 * (300.0 - 1.0 - 10.0 - 0.5 * 10.0)));
    assert_eq!(report.heading.unwrap().ranks, 100_000);

    options.mtbf = Some(Seconds(3600.0));
    let model = model.set("machine.failures.node_mtbf", "1 year");
    let report = checkpoint::run(&model, &model.default_machine(), &options).unwrap();
    assert_eq!(report.inputs.mtbf_s, 3600.0);
    assert_eq!(report.warnings[0].remedy(), Some(Remedy::UnsetOption("mtbf")));

    options.work = Some(Seconds(1.0));
    let error = checkpoint::run(&model, &model.default_machine(), &options).unwrap_err();
    assert_eq!(error.remedy(), Some(Remedy::UnsetOption("work")));
}

#[test]
fn a_simulation_agrees_with_the_formula_and_keeps_its_cap() {
    let mut options = figures();
    options.simulate = Some(200);
    let report = checkpoint::without_model(&options).unwrap();
    assert_within(report.simulation.unwrap().time_factor, report.chosen.time_factor, 0.01);

    options.max_work = Some(1000);
    assert!(checkpoint::without_model(&options).unwrap_err().is_past_a_limit());
    options.monitor.cancel();
    assert!(checkpoint::without_model(&options).unwrap_err().is_cancelled());
}

#[test]
fn figures_that_are_missing_or_out_of_range_are_refused() {
    let refuses = |name: &str, spoil: fn(&mut Options)| {
        let mut options = figures();
        spoil(&mut options);
        let error = checkpoint::without_model(&options).unwrap_err().to_string();
        assert!(error.contains(&format!("`{name}`")) && !error.contains("--"), "{error}");
    };
    refuses("write_time", |options| options.write_time = None);
    refuses("mtbf", |options| options.mtbf = Some(Seconds(0.0)));
    refuses("recovery", |options| options.recovery = Some(Seconds(-1.0)));
    refuses("overlap", |options| options.overlap = Some(1.5));
    refuses("io_power", |options| options.io_power = Some(Watts(f64::NAN)));
    refuses("static_power", |options| options.max_slowdown = Some(0.05));
    refuses("simulate", |options| options.simulate = Some(0));
    refuses("simulate", |options| options.weibull = Some(0.7));
}
