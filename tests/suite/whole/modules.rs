//! Files that are included, and modules that are lost.

use super::{assert_one_error, manifest, program, seconds};
use crate::harness::Scratch;

const KERNEL: &str = "pub fn kernel() { cost! { compute 1000 s; } }";

fn package(lib: &str, others: &[(&str, &str)]) -> Scratch {
    Scratch::with(&[&[("Cargo.toml", &*manifest("a", "")), ("src/lib.rs", lib)], others].concat())
}

#[test]
fn a_file_with_a_known_path_is_read() {
    let files = [
        ("src/k.in", KERNEL),
        ("src/k.rs", KERNEL),
        ("src/deep/outer.rs", "include!(\"../k.in\");"),
        ("src/body.in", "for _ in 0..n { cost! { compute 250 s; } }"),
    ];
    for (items, body) in [
        ("include!(\"k.in\");", "kernel();"),
        ("mod m { std::include!(\"deep/outer.rs\"); }", "m::kernel();"),
        ("include!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/src/k.in\"));", "kernel();"),
        ("", "let n = 4; include!(\"body.in\");"),
        ("#[cfg_attr(unix, path = \"k.rs\")] mod system;", "system::kernel();"),
        ("cfg_if::cfg_if! { if #[cfg(unix)] { mod k; } else { mod absent; } }", "k::kernel();"),
        ("with_feature! { mod k; }", "k::kernel();"),
    ] {
        assert_eq!(seconds(&package(&program(items, body), &files), "."), 1001.0, "{items}{body}");
    }
}

#[test]
fn a_file_that_is_missing_or_includes_itself_is_an_error() {
    for items in ["include!(\"k.in\");", "mod k;", "include!(\"lib.rs\");"] {
        package(&program(items, "k::kernel();"), &[]).run("analyze .").assert_refused("src/lib.rs:1");
    }
    assert_one_error(&package(&program("", "include!(\"k.in\");"), &[]).run("analyze ."), "src/lib.rs:5");
}

#[test]
fn generated_code_is_refused_where_its_script_names_a_cost() {
    let lib = program("include!(concat!(env!(\"OUT_DIR\"), \"/k.rs\"));", "kernel();");
    let script = format!("fn main() {{ write({KERNEL:?}); }}");
    assert_one_error(&package(&lib, &[("build.rs", &script)]).run("analyze ."), "src/lib.rs:1");
    assert_eq!(seconds(&package(&lib, &[("build.rs", "fn main() { bindgen::builder().generate(); }")]), "."), 1.0);
}

#[test]
fn a_program_that_no_mod_reaches_has_vanished() {
    let solve = program("", "crate::kernels::kernel();");
    let scratch = package("mod kernels; mod solve;", &[("src/kernels.rs", KERNEL), ("src/solve.rs", &solve)]);
    assert_eq!(scratch.run("check --update").code, 0);
    scratch.write("src/lib.rs", "mod kernels;");
    let outcome = scratch.run("check");
    assert_eq!(outcome.code, 3);
    assert!(outcome.stdout.contains("src/solve.rs") && !outcome.stdout.contains("fell"), "{}", outcome.stdout);
    assert_one_error(&scratch.run("analyze src/solve.rs"), "src/solve.rs:5");
}

#[test]
fn calls_into_a_module_that_no_mod_reaches_are_one_error() {
    for (import, call) in
        [("", "kernels::kernel();"), ("", "crate::kernels::kernel();"), ("use crate::kernels::kernel;", "kernel();")]
    {
        let scratch = package(&program(import, &[call; 2].join("\n")), &[("src/kernels.rs", KERNEL)]);
        let outcome = scratch.run("analyze .");
        assert_one_error(&outcome, "src/lib.rs:5");
        outcome.assert_refused("no `mod` reaches");
        assert_eq!(scratch.run("check --update").code, 3);
        assert!(!scratch.path("superstep-baseline.json").exists());
    }
}
