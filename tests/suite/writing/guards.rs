//! Files that no output may replace.

use std::os::unix::fs::symlink;

use super::{MODEL, WRITERS, folder, shell};
use crate::harness::Scratch;

#[track_caller]
fn assert_kept(scratch: &Scratch, writer: &str, name: &str, why: &str) {
    let before = scratch.read(name);
    // A plot's name must end so.
    symlink(name, scratch.path("link.svg")).unwrap();
    for name in [name, "link.svg"].into_iter().skip(usize::from(writer.starts_with("sweep"))) {
        scratch.run(&format!("{writer} {name}")).assert_refused(why);
    }
    std::fs::remove_file(scratch.path("link.svg")).unwrap();
    assert_eq!(scratch.read(name), before);
}

#[test]
fn no_command_replaces_a_model_or_rust() {
    let scratch = folder();
    let files = [
        ("other.bsp", "program other { compute 1 s; }"),
        ("draft.bsp", "progam draft { compute"),
        ("other.model", "// Mine.\nprogram other { compute 1 s }"),
        ("phases.txt", "phase step() { compute 1 s; }"),
        ("main.rs", "pub struct Mine;"),
    ];
    for (name, text) in files {
        scratch.write(name, text);
        for writer in WRITERS.map(|(writer, _)| writer).into_iter().chain(["export a.bsp --to bsp --out"]) {
            assert_kept(&scratch, writer, name, "would be lost");
        }
    }
    scratch.write("lab.bsp", "machine lab { rate = 1 Gflop/s; }");
    assert_kept(&scratch, "plan a.bsp --out", "lab.bsp", "holds a machine");
    // Nothing is lost where the text is the same.
    scratch.write("copy.bsp", MODEL);
    assert_eq!(scratch.run("export a.bsp --to bsp --out copy.bsp").code, 0);
}

#[test]
fn a_stored_file_is_replaced_only_by_one_of_its_format() {
    let scratch = folder();
    for (writer, name) in
        [("check a.bsp --update --baseline", "baseline"), (WRITERS[2].0, "plan"), (WRITERS[5].0, "fit")]
    {
        assert_eq!(scratch.run(&format!("{writer} {name}.json")).code, 0);
        for (other, _) in WRITERS.into_iter().filter(|&(other, _)| other != writer) {
            assert_kept(&scratch, other, &format!("{name}.json"), "would be lost");
        }
    }
    scratch.write("merged.json", &format!("<<<<<<< HEAD\n{}", scratch.read("baseline.json")));
    assert_kept(&scratch, "plan a.bsp --out", "merged.json", "a stored baseline");
    assert_kept(&scratch, "check a.bsp --update --baseline", "plan.json", "not a baseline");
}

#[test]
fn no_command_replaces_a_file_that_it_reads() {
    let scratch = folder();
    scratch.write("loads.csv", "load\n1\n2\n3\n4\n");
    scratch.write("a.bsp", &MODEL.replace("(1 + rank)", "column(\"loads.csv\", \"load\")[rank]"));
    for (writer, _) in WRITERS[..6].iter().chain(&[("export a.bsp --to bsp --out", "")]) {
        assert_kept(&scratch, writer, "loads.csv", "files that were read");
    }
    assert_eq!(scratch.run("fit a.bsp runs.csv --free work --out fit.svg").code, 0);
    assert_kept(&scratch, "sweep a.bsp --fitted fit.svg --vary p=2,4 --plot", "fit.svg", "files that were read");

    std::fs::hard_link(scratch.path("runs.csv"), scratch.path("same.csv")).unwrap();
    assert_kept(&scratch, WRITERS[5].0, "same.csv", "files that were read");
    shell(&scratch, "\"$S\" fit a.bsp - --free work --out runs.csv < runs.csv").assert_refused("files that were read");
}
