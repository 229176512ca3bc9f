//! `superstep::formula`

use superstep::formula::{self, Options};
use superstep::{CostModel, Machine, Model, Remedy, Value};

use crate::harness::{assert_close, root};

fn inner_product() -> (Model, Machine) {
    let model = Model::open(root().join("examples/inner_product.bsp")).unwrap();
    let machine = model.default_machine();
    (model, machine)
}

#[test]
fn the_inner_product_has_the_textbooks_cost() {
    let (model, machine) = inner_product();
    let report = formula::run(&model.ranks(10), &machine, &Options::default()).unwrap();
    // (2n/p + p) / r + 8 (p - 1) g + 2 l
    assert_close(report.time_s.unwrap(), (2e5 + 10.0) / 1e9 + 72e-9 + 40e-6);
    let p = report.symbols.iter().find(|symbol| symbol.name == "p").unwrap();
    assert_eq!(p.value, Some(Value::Number(10.0)));
    assert!(report.warnings.is_empty());
}

#[test]
fn loggp_and_cancelling_are_errors() {
    let (model, machine) = inner_product();
    let options = Options::default();
    let error = formula::run(&model.clone().cost_model(CostModel::LogGp), &machine, &options).unwrap_err();
    assert_eq!(error.remedy(), Some(Remedy::UnsetCostModel("loggp")));
    options.monitor.cancel();
    assert!(formula::run(&model, &machine, &options).unwrap_err().is_cancelled());
}
