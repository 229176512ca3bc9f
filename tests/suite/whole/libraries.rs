//! Calls into other crates on the same disk.

use super::{SUPERSTEP, assert_one_error, manifest, program, seconds};
use crate::harness::Scratch;

const SIMULATE: &str = "#[superstep::phase]
pub fn simulate(steps: usize) { for _ in 0..steps { cost! { compute 1 s; } } }";

#[test]
fn work_in_a_binarys_own_library_breaks_its_budget() {
    let main = "#[superstep::program(budget time <= 1 ms;)] fn main() { own_lib::simulate(1000); }";
    let files = [("Cargo.toml", &*manifest("own-lib", "")), ("src/lib.rs", SIMULATE), ("src/main.rs", main)];
    let outcome = Scratch::with(&files).run("check --allow-missing-baseline");
    assert_eq!(outcome.code, 3);
    assert!(outcome.stdout.contains("most goes on `simulate` at src/lib.rs:2"), "{}", outcome.stdout);
}

#[test]
fn every_kind_of_target_reaches_the_library() {
    let tables = "[lib]\nname = 'core_sim'\npath = 'code/top.rs'\n[[bin]]\nname = 'x'\npath = 'tools/x.rs'";
    for (file, import, call) in [
        ("src/main.rs", "", "core_sim::simulate"),
        ("src/bin/a.rs", "use core_sim::*;", "simulate"),
        ("src/bin/b/main.rs", "use core_sim::{self as sim};", "sim::run"),
        ("examples/e.rs", "extern crate core_sim as sim;", "sim::inner::simulate"),
        ("tests/t.rs", "use ::core_sim::run as go;", "go"),
        ("benches/b.rs", "use core_sim;", "core_sim::run"),
        ("tools/x.rs", "mod a { pub use core_sim::run; }", "crate::a::run"),
    ] {
        let scratch = Scratch::with(&[
            ("Cargo.toml", &manifest("own", tables)),
            ("code/top.rs", "pub mod inner; pub use inner::*; pub fn run(n: usize) { crate::inner::simulate(n) }"),
            ("code/inner.rs", SIMULATE),
            (file, &program(import, &format!("{call}(1000);"))),
        ]);
        assert_eq!([seconds(&scratch, file), seconds(&scratch, ".")], [1001.0; 2], "{file}");
    }
}

/// `app` has these dependencies and this program. `heavy-kernels` takes a second a step.
fn workspace(dependencies: &str, main: &str) -> Scratch {
    let top = "[workspace]\nmembers = ['app', 'crates/*']\n[workspace.dependencies]\nk = { package = 'heavy-kernels', path = 'crates/k' }
               [patch.crates-io]\nheavy-kernels = { path = 'crates/k' }";
    Scratch::with(&[
        ("Cargo.toml", top),
        ("app/Cargo.toml", &manifest("app", dependencies)),
        ("app/src/main.rs", main),
        ("crates/k/Cargo.toml", &manifest("heavy-kernels", "[dev-dependencies]\nfacade = { path = '../facade' }")),
        ("crates/k/src/lib.rs", &format!("{SIMULATE}\n#[cfg(test)] mod tests {{ use facade::*; }}")),
        ("crates/facade/Cargo.toml", "[package]\nname = 'facade'\n[dependencies]\nk.workspace = true"),
        ("crates/facade/src/lib.rs", "pub use k::simulate as run;"),
        ("crates/plain/Cargo.toml", "[package]\nname = 'plain'"),
        (
            "crates/plain/src/lib.rs",
            "pub const STEPS: usize = 7; pub trait System { fn rhs(&self); }
             pub fn integrate(system: &impl System, steps: usize) { for _ in 0..steps { system.rhs(); } }",
        ),
    ])
}

#[test]
fn a_dependency_is_found_however_it_is_declared() {
    for (dependency, call) in [
        ("heavy-kernels = { path = '../crates/k' }", "heavy_kernels::simulate"),
        ("[dependencies.new-name]\npackage = 'heavy-kernels'\npath = '../crates/k'", "new_name::simulate"),
        ("k = { workspace = true }", "k::simulate"),
        ("[target.'cfg(unix)'.dependencies]\nk.workspace = true", "k::simulate"),
        ("heavy-kernels = '1'", "heavy_kernels::simulate"),
        ("facade.path = '../crates/facade'", "facade::run"),
    ] {
        let scratch = workspace(dependency, &program("", &format!("{call}(20);")));
        assert_eq!([seconds(&scratch, "app"), seconds(&scratch, ".")], [21.0; 2], "{dependency}");
    }
}

#[test]
fn a_cycle_through_a_dev_dependency_ends() {
    let scratch = workspace("", "");
    scratch.write("crates/k/tests/t.rs", &program("", "facade::run(2); heavy_kernels::simulate(3);"));
    assert_eq!(seconds(&scratch, "crates/k/tests/t.rs"), 6.0);
    scratch.write("crates/k/src/lib.rs", &program(&format!("{SIMULATE} #[cfg(test)] use facade::*;"), "simulate(4);"));
    assert_eq!(seconds(&scratch, "crates/k"), 5.0);
}

#[test]
fn a_library_without_costs_is_read_only_where_a_cost_needs_it() {
    let dependencies = "plain.path = '../crates/plain'\nk.workspace = true";
    let system = "struct S; impl plain::System for S { fn rhs(&self) { cost! { compute 10 s; } } }";
    assert_eq!(seconds(&workspace(dependencies, &program("", "k::simulate(plain::STEPS);")), "app"), 8.0);
    assert_eq!(seconds(&workspace(dependencies, &program(system, "plain::integrate(&S, 3);")), "app"), 31.0);

    let scratch = workspace(dependencies, &program("", "plain::log();"));
    scratch.write("crates/plain/src/lib.rs", "not Rust");
    scratch.write("crates/k/src/lib.rs", "not Rust");
    assert_eq!(seconds(&scratch, "app"), 1.0);
}

#[test]
fn types_of_one_name_in_two_crates_are_told_apart_by_their_paths() {
    let grid = |cost| format!("pub struct Grid; impl Grid {{ pub fn make() {{ cost! {{ compute {cost} s; }} }} }}");
    let scratch = workspace("k.workspace = true", &program(&grid(10), "Grid::make(); k::Grid::make(); k::make();"));
    scratch.write("crates/k/src/lib.rs", &format!("{} pub fn make() {{ Grid::make() }}", grid(100)));
    assert_eq!(seconds(&scratch, "app"), 211.0);
}

#[test]
fn a_librarys_program_is_checked_once() {
    let scratch = workspace("k.workspace = true", "#[superstep::program] fn main() { k::solve(); }");
    scratch.write("crates/k/src/lib.rs", &program("", ""));
    assert_eq!(scratch.json("check --allow-missing-baseline")["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn a_library_that_cannot_be_read_is_an_error_at_the_first_call() {
    let scratch = workspace("gone.path = '../gone'", &program("use gone::b;", "gone::a();\nb();"));
    assert_one_error(&scratch.run("analyze app"), "app/src/main.rs:5");

    let scratch = workspace("far = '1'\nrand = '1'", &program("", "rand::random();\nfar::run();"));
    let entry =
        |name, needs| format!("[[package]]\nname = \"{name}\"\nsource = \"git+x\"\ndependencies = [\"{needs}\"]\n");
    scratch.write("Cargo.lock", &(entry("far", "superstep") + &entry("rand", "libc")));
    assert_one_error(&scratch.run("analyze app"), "app/src/main.rs:6");

    scratch.write("app/Cargo.toml", &format!("[dependencies]\n{SUPERSTEP}\nk = {{ path = '../crates/k }}"));
    scratch.run("analyze app").assert_refused("app/Cargo.toml:3");
}

#[test]
fn a_revision_does_not_miss_a_library_outside_it_that_has_no_costs() {
    let scratch = workspace("plain.path = '../crates/plain'", &program("", "plain::log();"));
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"] {
        let mut git = std::process::Command::new("git");
        assert!(git.current_dir(scratch.path("app")).args(arguments.split(' ')).status().unwrap().success());
    }
    assert_eq!(scratch.json("check app --baseline-rev HEAD")["compared"], 1);
}
