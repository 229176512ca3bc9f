//! `superstep::plan`

use superstep::plan::{self, Objective, Options, Plan, Report, Scope, Tool};
use superstep::{Error, Model, Monitor, Remedy, Watts};

use crate::harness::{Scratch, assert_close, root};
use crate::plans::{LOPSIDED, TWO_LEVELS};

fn lopsided() -> Model {
    Model::parse(&format!("{LOPSIDED}\n{TWO_LEVELS}")).unwrap()
}

fn plan(model: &Model, choose: impl FnOnce(&mut Options)) -> Result<Report, Error> {
    let mut options = Options::default();
    choose(&mut options);
    plan::run(model, &model.default_machine(), &options)
}

#[test]
fn the_rank_with_half_the_work_runs_at_half_the_speed() {
    let report = plan(&lopsided(), |options| options.frontier = true).unwrap();
    assert_eq!((report.best.verdict.scope, report.max_slowdown), (Scope::Rank, Some(0.02)));
    assert_close(report.baseline.energy_j, 2.0 * (100.0 + 100.0));
    assert_close(report.best.planned.energy_j, 2.0 * (100.0 + 30.0));
    let ranks: Vec<_> = report.best.settings.ranks.iter().map(|ranks| (ranks.first, ranks.frequency_hz)).collect();
    assert_eq!(ranks, [(0, 2e9), (1, 1e9)]);
    assert!(report.frontier.iter().any(|point| point.max_slowdown == 0.5));
    assert!(report.frontier.iter().all(|point| point.verdict.lower_bound_j <= point.planned.energy_j * (1.0 + 1e-9)));
}

#[test]
fn a_script_has_the_best_plan_that_its_tool_can_apply() {
    let report = plan(&lopsided(), |options| {
        options.emit = Some(Tool::Slurm);
        options.max_slowdown = Some(1.0);
    });
    let report = report.unwrap();
    assert_close(report.best.planned.energy_j, 4.0 * (30.0 + 30.0));
    assert!(report.script.unwrap().contains("srun --cpu-freq=1000000 "));
}

#[test]
fn a_released_plan_is_saved_as_it_was_read() {
    let scratch = Scratch::with(&[]);
    for name in ["as_written", "job", "phases", "ranks", "run_order", "text_order"] {
        let stored = root().join(format!("tests/stored/plan-1/{name}.json"));
        Plan::open(&stored).unwrap().save(scratch.path("plan.json")).unwrap();
        assert_eq!(scratch.read("plan.json"), std::fs::read_to_string(stored).unwrap());
    }
}

#[test]
fn a_plan_is_not_saved_over_its_model() {
    let scratch = Scratch::with(&[("model.bsp", &format!("{LOPSIDED}\n{TWO_LEVELS}"))]);
    let report = plan(&Model::open(scratch.path("model.bsp")).unwrap(), |_| {}).unwrap();
    assert!(report.plan.save(scratch.path("model.bsp")).is_err());
    assert!(scratch.read("model.bsp").starts_with(LOPSIDED));
}

#[test]
fn a_cap_that_no_plan_keeps_is_an_error_with_the_warnings_so_far() {
    let error = plan(&lopsided().seed(1), |options| {
        options.objective = Objective::TimeUnderCap(Watts(10.0));
        options.max_slowdown = Some(1.0);
    });
    let error = error.unwrap_err();
    assert!(error.to_string().contains("the nearest draws 60 W") && !error.to_string().contains("--"), "{error}");
    assert_eq!(error.remedy(), Some(Remedy::SetOption("max_slowdown")));
    assert_eq!(error.warnings().next().unwrap().remedy(), Some(Remedy::UnsetSeed));
}

#[test]
fn options_out_of_range_are_refused() {
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        let error = plan(&lopsided(), |options| options.max_slowdown = Some(bad)).unwrap_err();
        assert!(error.to_string().contains("`max_slowdown`"), "{error}");
        assert!(plan(&lopsided(), |options| options.objective = Objective::TimeUnderCap(Watts(bad))).is_err());
    }
    assert!(
        plan(&lopsided(), |options| (options.emit, options.scope) = (Some(Tool::Slurm), Some(Scope::Rank))).is_err()
    );
}

#[test]
fn a_search_is_cancelled_part_of_the_way() {
    static MONITOR: std::sync::LazyLock<Monitor> = std::sync::LazyLock::new(|| {
        Monitor::new(|done| {
            if done > 0.1 {
                MONITOR.cancel();
            }
        })
    });
    let model = Model::open(root().join("examples/uneven.bsp")).unwrap();
    assert!(plan(&model, |options| options.monitor = MONITOR.clone()).unwrap_err().is_cancelled());
}
