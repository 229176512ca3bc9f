//! rayon, on ranks of four threads.

use super::figure;

fn program(imports: &str, body: &str) -> String {
    format!(
        "{imports}
         fn work(amount: usize) {{ superstep::cost! {{ compute 1 s * amount; }} }}
         fn one() {{ work(1) }}
         fn meet() {{ superstep::cost! {{ compute 1 s; barrier; }} }}
         #[superstep::program(param n = 10;)] fn run(n: usize, data: &[f64]) {{ let mut v = vec![0.0; n]; {body} }}"
    )
}

fn seconds(text: &str, threads: u32) -> Result<f64, String> {
    super::figure_with(text, &format!("-p 2 --set machine.threads_per_rank={threads}"), "time_s")
}

#[track_caller]
fn assert_seconds(imports: &str, cases: &[(&str, f64)]) {
    let found = cases.iter().map(|&(body, expected)| (body, expected, seconds(&program(imports, body), 4)));
    let wrong: Vec<_> = found
        .filter(|(_, expected, found)| !found.as_ref().is_ok_and(|found| (found - expected).abs() < 1e-9))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_halves_of_a_join_run_side_by_side_where_a_rank_has_two_threads() {
    let text = "#[superstep::phase] fn half() { cost! { compute 1 s; } }
                #[superstep::program(param p = 2;)] pub fn run() { #[trips(1)] rayon::join(|| half(), || half()); }";
    assert_eq!([figure(text, 2, "time_s"), seconds(text, 2)], [Ok(2.0), Ok(1.0)]);
}

#[test]
fn joins_scopes_and_pools_need_no_hint() {
    assert_seconds(
        "use rayon::{self as pool, join};",
        &[
            ("rayon::join(|| work(3), one);", 3.0),
            ("let (a, b) = join(|| work(3), || 7);", 3.0),
            ("pool::join(|| join(one, one), || join(one, || work(2)));", 2.0),
            ("rayon::scope(|s| { let m = n / 2; s.spawn(|_| work(m)); s.spawn(move |_| work(m + 1)); });", 6.0),
            ("rayon::scope(|s| for i in 0..n { s.spawn(move |_| one()); });", 3.0),
            ("let own = rayon::ThreadPoolBuilder::new().build().unwrap(); own.install(|| join(one, one));", 1.0),
            ("work(rayon::current_num_threads());", 4.0),
            // Threads that communicate under a hint stand for ranks.
            ("#[trips(1)] rayon::join(|| meet(), || work(2));", 3.0),
        ],
    );
}

#[test]
fn a_parallel_iterator_is_a_parallel_loop_over_its_length() {
    assert_seconds(
        "use rayon::prelude::*;",
        &[
            ("(0..n).into_par_iter().for_each(|_| one());", 3.0),
            ("(1..4).into_par_iter().for_each(|i| work(i));", 3.0),
            ("v.par_iter_mut().for_each(|x| work(2));", 6.0),
            ("let total: f64 = v.par_iter().zip(&v).map(|(a, b)| { one(); a * b }).sum();", 3.0),
            ("v.par_iter().enumerate().for_each(|(i, _)| if i == 7 { work(5) });", 5.0),
            ("v.par_chunks_mut(6).for_each(|chunk| work(chunk.len()));", 6.0),
            ("v.par_chunks(3).enumerate().for_each(|(i, chunk)| if i == 3 { work(chunk.len()) });", 1.0),
            ("(0..2).into_par_iter().for_each(|_| (0..2).into_par_iter().for_each(|_| one()));", 1.0),
            ("#[trips(9)] data.par_iter().filter(|x| **x > 0.0).for_each(|_| one());", 3.0),
            ("#[trips(i in 0..3)] (0..data.len()).into_par_iter().for_each(|i| work(i));", 2.0),
            ("v.iter().for_each(|_| one());", 10.0),
            ("#[trips(8)] v.par_iter().map(|x| 1).collect::<Vec<_>>().iter().any(|_| { one(); true });", 8.0),
        ],
    );
}

#[test]
fn other_pools_take_a_hint_and_namesakes_stay_serial() {
    assert_seconds(
        "use futures::join;",
        &[
            ("#[within(parallel)] for i in 0..n { work(2); }", 5.0),
            ("#[trips(1)] join(one, one);", 2.0),
            ("#[trips(5)] v.par_iter().for_each(|_| one());", 5.0),
        ],
    );
}

#[test]
fn what_cannot_be_counted_asks_for_its_passes() {
    for (body, mention) in [
        ("v.par_iter().filter(|x| **x > 0.0).for_each(|_| one());", "#[trips(40)]"),
        ("v.par_iter().map(|_| one()).any(|_| true);", "once for each element"),
        ("v.par_sort_by(|a, b| { one(); a.total_cmp(b) });", "once for each element"),
        ("rayon::scope(|s| { one(); s.spawn(|_| one()); });", "#[trips(1)]"),
        ("v.par_iter().for_each(|_| meet());", "cannot stand in a `parallel` block"),
    ] {
        let errors = seconds(&program("use rayon::prelude::*;", body), 4).unwrap_err();
        assert!(errors.contains(mention), "{body}\n{errors}");
    }
}
