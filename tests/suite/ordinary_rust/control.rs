//! Closures, futures, macros and `cfg`.

use super::{assert_refused, assert_seconds, figure};

const ITEMS: &str = "
fn timed<T>(f: impl FnOnce() -> T) -> T { f() }
fn logged<T, F: FnOnce() -> T>(label: &str, f: F) -> T { let start = now(); let found = timed(f); log(start); found }
fn repeated(times: usize, mut f: impl FnMut()) { f(); for _ in 0..times { f(); } }
fn fenced(f: impl FnOnce()) { cost! { compute 1 s * rank; } f(); cost! { barrier; } }
fn perhaps(f: impl FnOnce()) { if coin() { f() } }
fn unless(f: impl FnOnce()) { if coin() { return; } f() }
fn until(f: impl Fn() -> bool) { for _ in 0..9 { if f() { break; } } }
fn stored(f: impl Fn()) { keep(f) }
fn one() { work(1) }
async fn job() { work(10) }
macro_rules! skip_unless { ($c:expr) => { if !$c { continue; } } }
macro_rules! skip_odd { ($i:expr) => { skip_unless!($i % 2 == 0) } }
macro_rules! stop_if { ($c:expr) => { if $c { break; } } }
macro_rules! done_if { ($c:expr) => { if $c { return; } } }
macro_rules! check { ($c:expr) => { if !$c { return Err(Error); } } }
macro_rules! spin { () => { loop { if ready() { break; } } } }
";

#[test]
fn a_closure_runs_as_often_as_its_callee_plainly_calls_it() {
    assert_seconds(
        ITEMS,
        &[
            ("timed(|| work(1)); timed(|| work(1)); timed(|| work(1));", 3.0),
            ("let x = logged(\"a\", || { timed(one); work(n) }); (|| work(2))();", 15.0),
            ("repeated(n, || work(2));", 26.0),
            ("(0..n).for_each(|_| work(2)); std::thread::scope(|_| work(1));", 25.0),
            ("(3..6).for_each(|i| work(i));", 12.0),
            ("#[trips(2)] timed(|| work(1));", 2.0),
            // Every rank has worked 7 s by the barrier. With the closure after it, rank 0 would take 14 s.
            ("fenced(|| { cost! { compute 1 s * (7 - rank); } }); cost! { compute 1 s * rank; }", 14.0),
            ("fenced(|| { cost! { barrier; compute 1 s * (7 - rank); } });", 14.0),
        ],
    );
    let calls = ["perhaps(|| work(1));", "unless(|| work(1));", "until(|| work(1));", "stored(|| work(1));"];
    assert_refused(ITEMS, &calls.map(|call| (call, "#[trips(1)]")));
}

#[test]
fn what_only_a_debug_build_runs_costs_nothing() {
    assert_seconds(
        ITEMS,
        &[
            ("work(1); debug_assert!(one()); debug_assert_eq!(one(), (), \"{}\", one()); assert!(one());", 2.0),
            ("#[cfg(debug_assertions)] work(1); #[cfg(not(debug_assertions))] work(2);", 2.0),
            ("if cfg!(debug_assertions) { work(1) } else { work(2) }", 2.0),
        ],
    );
}

#[test]
fn a_macro_that_leaves_early_needs_a_hint() {
    assert_refused(
        ITEMS,
        &[
            ("for i in 0..100 { skip_unless!(i % 10 == 0); work(1); }", "#[no_cost]"),
            ("for i in 0..100 { skip_odd!(i); work(1); }", "#[no_cost]"),
            ("for i in 0..100 { work(1); stop_if!(i > 3); }", "this can end a loop"),
            ("done_if!(n > 3); work(1);", "#[no_cost]"),
            ("for i in 0..100 { select! { x = a => continue, } work(1); }", "#[no_cost]"),
        ],
    );
    assert_seconds(
        ITEMS,
        &[
            ("for i in 0..3 { check!(i < n); spin!(); ensure!(ok()); work(1); skip_odd!(i); }", 3.0),
            ("for i in 0..3 { #[no_cost] skip_unless!(i < n); work(1); }", 3.0),
            ("for x in data.iter() { skip_unless!(*x > 0.0); } work(1);", 1.0),
        ],
    );
}

#[test]
fn a_future_costs_only_if_it_is_awaited() {
    assert_seconds(
        ITEMS,
        &[
            ("work(1); let _never_awaited = job(); job(); drop(job()); let _ = job();", 1.0),
            ("job().await; block_on(job()); let later = job(); later.await; timeout(d, job()).await?;", 40.0),
            ("let mut all = Vec::new(); for _ in 0..2 { all.push(job()); } join_all(all).await;", 20.0),
            ("block_on(async { job().await; work(1) });", 11.0),
            ("#[trips(1)] let later = job(); if coin() { later.await; }", 10.0),
        ],
    );
    let unclear = ["let later = job(); if coin() { later.await; }", "let _limited = timeout(d, job());"];
    assert_refused(ITEMS, &unclear.map(|body| (body, "may never be awaited")));
}

#[test]
fn every_hint_is_read_under_cfg_attr() {
    let read = |text| figure(text, 1, "time_s");
    assert_eq!(read(include_str!("../../optional/src/main.rs")), Ok(3.0 + 10.0 + 200.0 + 4000.0 + 50_000.0));
    // Only the feature that brings the annotations is known to be on.
    let other = "#[cfg_attr(feature = \"costs\", superstep::program())]
        fn run() { #[cfg(feature = \"gpu\")] superstep::cost! { compute 1 s; } }";
    assert!(read(other).unwrap_err().contains("under `cfg`"));
}

#[test]
fn a_variable_a_field_or_a_key_in_a_macro_is_not_the_function_of_its_name() {
    let items = "fn report(run: &Run) { json!({\"run\": run.title, \"work\": run.work}); }
        struct Grid; impl Grid { fn sweep(&self) { work(1) } }";
    assert_seconds(items, &[("work(2); report(&last()); info!(work = 3, \"done\"); info!(work = %n, \"done\");", 2.0)]);
    assert_refused(
        items,
        &[
            ("json!({\"a\": work(1)});", "may hold a cost"),
            ("let sweep = 1; json!({\"a\": Grid.sweep()});", "may hold a cost"),
            ("let work = 1; json!({\"a\": crate::work(1)});", "may hold a cost"),
            ("let mut v = vec![0; n]; json!({\"a\": v.pop()}); work(v.len());", "may change"),
        ],
    );
}

#[test]
fn a_map_that_is_used_up_at_once_runs_for_each_element() {
    assert_seconds(
        "fn one(_: &f64) { work(1) }",
        &[
            ("let all: Vec<_> = (0..n).map(|i| work(i)).collect();", 66.0),
            ("let v = vec![0.0; 5]; let total: f64 = v.iter().map(one).sum();", 5.0),
            ("#[trips(2)] let all: Vec<_> = (0..n).map(|_| work(1)).collect();", 2.0),
        ],
    );
    let unclear = [
        "let lazy = (0..n).map(|_| work(1));",
        "let few: Vec<_> = (0..n).map(|_| work(1)).take(2).collect();",
        "let some: Vec<_> = (0..n).filter(odd).map(|_| work(1)).collect();",
    ];
    assert_refused("", &unclear.map(|body| (body, "#[trips(1)]")));
}

#[test]
fn types_of_one_name_in_two_modules_are_told_apart_by_their_paths() {
    let module = |name, cost| {
        format!("mod {name} {{ pub struct Grid; impl Grid {{ pub fn go(&self) {{ crate::work({cost}) }} }} }}")
    };
    let items = module("a", 1) + &module("b", 10);
    assert_refused(&items, &[("let grid = b::Grid; grid.go();", "`crate::a::Grid::go`, `crate::b::Grid::go`")]);
    assert_seconds(&items, &[("#[calls(crate::b::Grid::go)] grid().go(); a::Grid::go(&a::Grid);", 11.0)]);
}
