//! A model's text, read for the naive simulator. Only the parser is the product's: names, expressions and defaults
//! follow `docs/language.md`. It knows as much of the language as the mixed cases use, and panics at the rest.

mod machine;
mod program;
mod scope;

use std::cell::Cell;

use superstep_core::Source;
use superstep_core::syntax::ast::Item;
use superstep_core::syntax::parse_file;

use super::naive::Simulation;

/// Simulates the one program of a text on its one machine.
pub fn simulate(text: &str) -> Simulation {
    let (items, errors) = parse_file(&Source::new("case", text), &Cell::new(0));
    assert!(errors.is_empty(), "{errors:?}");
    let (mut phases, mut programs, mut machines) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        match item {
            Item::Phase(phase) => phases.push(phase),
            Item::Program(program) => programs.push(program),
            Item::Machine(machine) => machines.push(machine),
            other => unimplemented!("{other:?}"),
        }
    }
    let (settings, frequencies) = machine::read(&machines[0]);
    let (ranks, body) = program::Reader { phases: &phases, frequencies: &frequencies }.program(&programs[0]);
    Simulation::run(&body, ranks, settings)
}
