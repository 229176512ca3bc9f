//! The size of a run, given in nodes.

use superstep_analyzer::{Limits, Quota, ranks_per_node};
use superstep_core::graph::Program;
use superstep_core::machine::MachineSpec;
use superstep_core::units::Dimension;
use superstep_core::{Assignment, Code, Diagnostic, Remedy, SetBy, Source, Sources, quantity};

use crate::model::NODES;

/// The assignment to `p` that fills the nodes which are asked for, if any are. Its text joins `sources`.
pub fn ranks(
    nodes: &[Assignment],
    named: &[Assignment],
    machine: &MachineSpec,
    sources: &mut Sources,
) -> Result<Option<Assignment>, Diagnostic> {
    let [given, more @ ..] = nodes else { return Ok(None) };
    let twice = |other: &Assignment| {
        Diagnostic::error(Code::Name, "the size of the run is given twice").at(given.span()).at(other.span())
    };
    if let Some(other) = more.first() {
        return Err(twice(other).help("remove one"));
    }
    if let Some(other) = named.iter().find(|set| set.name() == "p") {
        let lead = "give the nodes or the ranks; for fewer ranks on each node, give `machine.ranks_per_node` with";
        return Err(twice(other).remedy(lead, Remedy::SetParam));
    }
    let count = sources.text(given.span()).split_once('=').and_then(|(_, count)| quantity::parse_any(count));
    let is_count =
        |&(count, dimension): &(f64, _)| dimension == Dimension::NONE && count >= 1.0 && count.fract() == 0.0;
    let Some((count, _)) = count.filter(is_count) else {
        return Err(Diagnostic::error(Code::Value, "the nodes must be one whole number, at least 1").at(given.span()));
    };
    let per_node = ranks_per_node(machine, &Quota::new(Limits::default(), &|_| {})).map_err(|error| *error)?;
    let source = Source::setting(SetBy::Ranks, &format!("p={count} * {per_node}"));
    sources.add(&source);
    Assignment::from_source(source).map(Some).map_err(|(error, _)| error)
}

/// The warning for a run that is sized in nodes, of a program with a param that might be taken for them.
pub fn namesake(program: &Program) -> Option<Diagnostic> {
    let param = program.params.iter().find(|param| param.name == NODES && param.replaced.is_none())?;
    let warning =
        Diagnostic::warning(Code::Value, "the number of nodes sets `p`, and leaves the param `nodes` as it is");
    Some(warning.at(param.value.span).remedy("set the param with", Remedy::SetParam))
}
