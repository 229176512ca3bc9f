//! Functions that macros write, and callbacks through the traits of other crates.

use super::{assert_one_error, program, seconds};
use crate::harness::Scratch;

/// `cause` is on the first line.
fn file(cause: &str, items: &str, body: &str) -> Scratch {
    let heavy = "fn heavy() { cost! { compute 1000 s; } } struct Sys;";
    Scratch::with(&[("a.rs", &program(&format!("{cause}\n{heavy}\n{items}"), body))])
}

const MAKE: &str = "macro_rules! make { ($n:ident) => { fn $n() { heavy(); } } }";
const METHOD: &str = "macro_rules! method { () => { fn step(&self) { heavy() } } }";

#[test]
fn a_function_that_a_macro_writes_is_one_error_however_often_it_is_called() {
    for (cause, items, body) in [
        ("make!(kernel);", MAKE, "kernel(); kernel();"),
        (
            "mod m { make!(kernel); }",
            &format!("{MAKE} use m::kernel as k; fn helper() {{ k() }}"),
            "helper(); m::kernel();",
        ),
        ("outer!(kernel);", &format!("{MAKE} macro_rules! outer {{ ($n:ident) => {{ make!($n); }} }}"), "run(kernel);"),
        ("wrap!(kernel, heavy);", "macro_rules! wrap { ($n:ident, $f:path) => { fn $n() { $f() } } }", "kernel();"),
        ("other::traced! { fn kernel() { cost! { compute 1 s; } } }", "", "kernel();"),
        ("impl Sys { method!(); }", METHOD, "Sys.step(); Sys::step(&Sys);"),
        ("impl Step for Sys { method!(); }", &format!("{METHOD} trait Step {{ fn step(&self) {{}} }}"), "Sys.step();"),
    ] {
        assert_one_error(&file(cause, items, body).run("analyze a.rs"), "a.rs:1");
    }
}

#[test]
fn a_macro_that_writes_no_cost_or_is_not_called_is_let_be() {
    for (cause, items, body) in [
        ("make!(kernel);", MAKE, "other::kernel(); drop(1);"),
        ("make!(kernel);", MAKE, "#[no_cost] kernel();"),
        ("light!(kernel);", "macro_rules! light { ($n:ident) => { fn $n() { Other::heavy(); } } }", "kernel();"),
        ("impl Sys { method!(); }", METHOD, "let other: Stepper = get(); other.step();"),
    ] {
        assert_eq!(seconds(&file(cause, items, body), "a.rs"), 1.0, "{body}");
    }
}

const SYSTEM: &str = "impl ode::System for Sys { fn rhs(&self) { heavy() } }";

#[test]
fn a_callback_through_another_crates_trait_is_an_error() {
    for (items, body) in [
        ("", "ode::integrate(&Sys, 10); ode::integrate(&Sys, 20);"),
        ("use ode::Solver;", "let system = Box::new(Sys); let mut solver = Solver::new(system); solver.run();"),
        ("", "Sys.integrate(10);"),
        ("", "let all = vec![Sys]; ode::solver().run(&all);"),
        ("", "ode::integrate::<Sys>();"),
        ("struct Both { system: Sys } fn make() -> Both { todo!() }", "ode::integrate(&make().system);"),
        ("fn drive<S: ode::System>(system: &S) { ode::integrate(system) }", "drive(&Sys);"),
    ] {
        assert_one_error(&file(SYSTEM, items, body).run("analyze a.rs"), "a.rs:1");
    }
}

#[test]
fn a_value_with_a_callback_may_be_kept_called_by_name_or_given_a_cost() {
    for (body, expected) in [
        ("let mut all = Vec::new(); all.push(Sys.clone()); std::mem::drop(Some(all)); ode::version();", 1.0),
        ("Sys.rhs();", 1001.0),
        ("#[no_cost] let y = ode::integrate(&Sys, 10); cost! { compute 50 s; } plot::line(y);", 51.0),
    ] {
        assert_eq!(seconds(&file(SYSTEM, "", body), "a.rs"), expected, "{body}");
    }
}

#[test]
fn programs_that_reach_one_cause_share_a_finding() {
    let scratch =
        file("make!(kernel);", &format!("{MAKE} #[superstep::program] fn other() {{ kernel() }}"), "kernel();");
    let outcome = scratch.run("check a.rs");
    assert_eq!((outcome.code, outcome.stdout.matches("BROKEN").count()), (1, 1), "{}", outcome.stdout);
}
