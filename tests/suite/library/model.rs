//! The public API, as a user's crate sees it.

use superstep::{BuiltinMachine, CostModel, Joules, Machine, Metric, Model, Remedy, Seconds};

use crate::harness::{Scratch, assert_close, root};

#[test]
fn choices_apply_in_order_and_quantities_keep_every_digit() {
    let model = Model::parse("program a { param t = 1 s; compute t; barrier; } program b { }").unwrap().program("a");
    let machine =
        Machine::parse("machine m { bsp { g = 0; l = 2 s; } network { latency = 1 s; bandwidth = 1 B/s; } }").unwrap();
    let model = model.ranks(2).ranks(8).set("t", Seconds(0.001_234_567_891));
    let prediction = model.analyze(&machine).unwrap();
    assert_close(prediction.time().0, 3.001_234_567_891);
    assert_eq!((prediction.ranks(), prediction.messages(), prediction.finish(8)), (8, 24, None));
    assert_eq!(prediction.phases().iter().map(|phase| phase.name()).collect::<Vec<_>>(), ["barrier", "compute"]);
    assert_close(model.cost_model(CostModel::Bsp).analyze(&machine).unwrap().time().0, 2.001_234_567_891);
}

#[test]
fn taurus_gives_back_its_published_figures() {
    // NAS EP took 28.2 s at turbo, and 62.7 s at 125.88 W at 1200 MHz.
    let model = Model::parse("program ep { param p = 12; frequency 1.2 GHz; compute 28.2 s; }").unwrap();
    let prediction = model.set("machine.switch_time", 0).analyze(&Machine::builtin("taurus").unwrap()).unwrap();
    assert_close(prediction.time().0, 62.7);
    assert_close(prediction.mean_power().unwrap().0, 125.88);
    assert_eq!(format!("{:>9}|{:.5}", Joules(7200.0), prediction.time()), "     2 Wh|62.7 s");
}

#[test]
fn errors_and_warnings_have_their_places() {
    let error = Model::parse("program x {\n  compute 1 s + 1 B;\n  repeat n { }\n}").unwrap_err();
    let places: Vec<_> = error.messages().map(|message| (message.line(), message.column())).collect();
    assert_eq!(places, [(Some(2), Some(11)), (Some(3), Some(10))]);
    assert!(error.to_string().starts_with("<model>:2:11: cannot add a time and a size"), "{error}");

    let model = Model::open(root().join("examples/jacobi.bsp")).unwrap();
    let machine = model.machine("small_cluster").unwrap();
    assert!(model.clone().set("m", 1).analyze(&machine).unwrap_err().to_string().contains("no param `m`"));
    assert_eq!(model.set("n", 16384).analyze(&machine).unwrap().warnings().len(), 1);
}

#[test]
fn params_and_budgets_are_listed_as_they_are_declared() {
    let text = "program x {
        param link = 8 Gbit/s; param n = (1 + 2) * (3 + 4); param m = n; param k = (2); param fast = true;
        compute 1 s;
        budget  bytes <= 1 kB
            at n = 2;
    }";
    let model = Model::parse(text).unwrap().set("n", 5);
    let params = model.params().unwrap();
    let found: Vec<_> = params
        .iter()
        .map(|param| (&*param.name, &*param.default, param.default_value, param.unit.as_deref()))
        .collect();
    let expected = [
        ("link", "8 Gbit/s", Some(1e9), Some("B/s")),
        ("n", "(1 + 2) * (3 + 4)", None, None),
        ("m", "n", None, None),
        ("k", "(2)", Some(2.0), None),
        ("fast", "true", None, None),
        ("p", "64", Some(64.0), None),
    ];
    assert_eq!(found, expected);
    let budget = &model.budgets().unwrap()[0];
    assert_eq!((&*budget.text, budget.metric, budget.line), ("bytes <= 1 kB at n = 2", Metric::Bytes, 4));
}

#[test]
fn annotated_rust_opens_as_a_file_or_a_crate() {
    let rust = "
        #[superstep::program(param steps = 10; budget time <= 1 min;)]
        fn solve(steps: usize) { for _ in 0..steps { cost! { compute 2 s; } } }
        #[superstep::program]
        fn other() { cost! { compute 1 s; } }";
    let scratch = Scratch::with(&[("lib.rs", rust)]);
    for path in [scratch.path("lib.rs"), scratch.path("")] {
        let model = Model::open(path).unwrap();
        assert_eq!(model.params().unwrap_err().remedy(), Some(Remedy::ChooseProgram));
        let model = model.program("solve");
        assert_eq!((&*model.params().unwrap()[0].default, model.budgets().unwrap()[0].line), ("10", 2));
        assert_close(model.clone().set("steps", 3).analyze(&model.default_machine()).unwrap().time().0, 6.0);
    }
}

#[test]
fn each_built_in_machine_is_its_own_source() {
    for listed in BuiltinMachine::all() {
        assert_eq!(Machine::parse(listed.source).unwrap().name(), listed.name);
    }
    assert!(BuiltinMachine::find("tauros").unwrap_err().to_string().contains("`taurus`"));
}

#[test]
fn public_types_can_cross_threads() {
    fn crosses<T: Send + Sync + Clone + 'static>() -> usize {
        size_of::<T>()
    }
    assert!(crosses::<(Model, Machine, superstep::Prediction, superstep::Error)>() > 0);
}
