//! The public API, as a user's crate sees it.

use superstep::{CostModel, Joules, Machine, Model, Seconds};

use crate::harness::{assert_close, root};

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
fn public_types_can_cross_threads() {
    fn crosses<T: Send + Sync + Clone + 'static>() -> usize {
        size_of::<T>()
    }
    assert!(crosses::<(Model, Machine, superstep::Prediction, superstep::Error)>() > 0);
}
