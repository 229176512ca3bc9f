//! rsmpi's calls in annotated Rust. Each program is held to a model that was written by hand from MPI's meaning.

mod calls;
mod cover;
mod ranks;

use crate::harness::{Outcome, Scratch, UNIT, assert_close, number};

/// A crate with `items`, and a program of 4 ranks with this body. `mode` is `mpi;` or nothing.
fn project(mode: &str, items: &str, body: &str) -> Scratch {
    let text = format!(
        "use mpi::traits::*;\n{items}\n#[superstep::program({mode} param p = 4; param n = 6;)]\n\
         fn run(world: &impl Communicator, n: usize, data: &mut Data) {{\n\
         let (rank, size, sum) = (world.rank(), world.size(), SystemOperation::sum());\n{body}\n}}"
    );
    Scratch::with(&[("src/main.rs", &text), ("Cargo.toml", ""), ("unit.bsp", UNIT)])
}

fn analyze(mode: &str, items: &str, body: &str) -> Outcome {
    project(mode, items, body).run("analyze src/main.rs -m unit.bsp --format json")
}

/// With `mpi;`, the Rust must cost what the statements of `expected` do.
#[track_caller]
fn assert_reads(items: &str, body: &str, expected: &str) {
    let project = project("mpi;", items, body);
    project.write("expected.bsp", &format!("program run {{ param p = 4; let n = 6; {expected} }}"));
    let read = project.run("export src/main.rs --to bsp");
    assert_eq!((read.code, read.stderr.as_str()), (0, ""), "{body}");
    for machine in ["unit.bsp", "generic"] {
        let [found, wanted] =
            ["src/main.rs", "expected.bsp"].map(|file| project.json(&format!("analyze {file} -m {machine}")));
        for key in ["time_s", "messages", "bytes"] {
            let (found, wanted) = (number(&found[key]), number(&wanted[key]));
            assert!(
                (found - wanted).abs() <= 1e-9 * wanted,
                "{key} is {found}, not {wanted}:\n{body}\n{}",
                read.stdout
            );
        }
    }
}

#[test]
fn real_allreduces_break_a_budget_of_no_messages_once_they_are_counted() {
    let text = "use mpi::{collective::SystemOperation, traits::*};
#[superstep::program(param steps = 1000; budget messages <= 0;)]
pub fn run(world: &impl Communicator, steps: usize) {
    for _ in 0..steps {
        cost! { compute 1 ms; }
        let mut total = 0.0;
        world.all_reduce_into(&1.0, &mut total, SystemOperation::sum());
    }
}";
    let project = Scratch::with(&[("src/lib.rs", text), ("Cargo.toml", "")]);
    for command in ["analyze .", "check . --update"] {
        assert!(project.run(command).stderr.contains("src/lib.rs:7"), "{command}");
        let warnings = &project.json(command)["warnings"];
        assert_eq!(warnings.as_array().unwrap().len(), 1, "{command}");
        assert!(warnings[0].to_string().contains("`all_reduce_into` at "), "{warnings}");
    }
    project.write("src/lib.rs", &text.replace("param steps", "mpi; param steps"));
    assert_eq!(project.run("check . --update").code, 3);
    // Recursive doubling on 64 ranks, each on its own node, has 6 rounds.
    project.write("unit.bsp", UNIT);
    assert_close(number(&project.run("analyze . -m unit.bsp --format json").json()["messages"]), 1000.0 * 64.0 * 6.0);
}
