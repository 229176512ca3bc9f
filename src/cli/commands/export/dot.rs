//! The dependency graph for Graphviz: folded, as the program is written, or unfolded, as it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use superstep_analyzer::{Listing, Prediction};
use superstep_core::graph::{BlockId, Edge, Ending, Graph, NodeId, Task};

use super::name_of;
use crate::cli::render::markup::clipped;
use crate::cli::render::page::{self, percent, time};
use crate::study::Study;

/// Graphviz takes minutes over more nodes than these, and nobody could read the result.
pub const MOST_NODES: usize = 2000;
const CRITICAL: &str = "color=\"#d55e00\", penwidth=2.5";
const STYLE: &str = "fontname=\"Helvetica\"; fontsize=12; labelloc=t;\n  \
    node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=\"Helvetica\", fontsize=10];\n  \
    edge [fontname=\"Helvetica\", fontsize=9];";

/// A label with these lines. Graphviz reads entities even inside quotes.
fn quoted(lines: &[&str]) -> String {
    let escape = |line: &&str| {
        clipped(line, 80)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
            .replace(char::is_control, " ")
    };
    format!("\"{}\"", lines.iter().filter(|line| !line.is_empty()).map(escape).collect::<Vec<_>>().join("\\n"))
}

fn blocks(task: &Task) -> Vec<BlockId> {
    match task {
        Task::Superstep { body, .. }
        | Task::Loop { body, .. }
        | Task::Split { body, .. }
        | Task::Phase { body, .. }
        | Task::Beside(body) => vec![*body],
        Task::Branch(arms) => arms.iter().map(|&(_, block)| block).collect(),
        _ => Vec::new(),
    }
}

/// The statements that a node's block ends with, which lead on to whatever follows the node.
fn exits(graph: &Graph, node: NodeId) -> Vec<NodeId> {
    let lasts: Vec<NodeId> =
        blocks(&graph[node].task).into_iter().filter_map(|block| graph.order(block).last().copied()).collect();
    let may_be_skipped =
        matches!(&graph[node].task, Task::Branch(arms) if arms.iter().all(|(condition, _)| condition.is_some()));
    let own = (lasts.is_empty() || may_be_skipped).then_some(node);
    lasts.into_iter().flat_map(|last| exits(graph, last)).chain(own).collect()
}

/// `owner` is the statement that holds the node.
fn folded_node(
    out: &mut dyn Write,
    (study, prediction): (&Study, &Prediction),
    node: NodeId,
    owner: NodeId,
) -> io::Result<()> {
    let (graph, id) = (&study.program.graph, node.index());
    let written = study.sources.text(graph[node].span).split_whitespace().collect::<Vec<_>>().join(" ");
    let text = match graph[node].task {
        Task::Receive if matches!(graph[owner].task, Task::Superstep { ending: Ending::Oblivious, .. }) => {
            "wait for the messages"
        }
        Task::Receive => "wait for all",
        Task::Fork => "fork",
        Task::Beside(_) => "while",
        Task::Join { .. } => "join",
        _ => &written,
    };
    // A superstep's own time is that of its messages and its barrier, which its end stands for.
    let seconds: f64 = match graph[node].task {
        Task::Receive => prediction.own_parts(owner).iter().sum(),
        _ => graph.within(node).flat_map(|inner| prediction.own_parts(inner)).sum(),
    };
    let share = if seconds > 0.0 { seconds / prediction.time } else { 0.0 };
    let cost = if seconds > 0.0 { format!(": {}, {}", time(seconds), percent(share)) } else { String::new() };
    let (label, inner) = (quoted(&[text, &(page::place(study, graph[node].span) + &cost)]), blocks(&graph[node].task));
    if inner.is_empty() {
        return writeln!(out, "  n{id} [label={label}, fillcolor=\"0.08 {:.2} 1\"];", 0.7 * share.min(1.0));
    }
    writeln!(
        out,
        "  subgraph cluster_{id} {{ label=\"\"; color=gray; style=rounded;\n  n{id} [label={label}, fillcolor=gray92];"
    )?;
    for (arm, block) in inner.into_iter().enumerate() {
        let label = match &graph[node].task {
            Task::Branch(arms) => quoted(&[arms[arm].0.map_or("else", |condition| study.sources.text(condition.span))]),
            _ => quoted(&[]),
        };
        graph.order(block).iter().try_for_each(|&inner| folded_node(out, (study, prediction), inner, node))?;
        graph
            .order(block)
            .first()
            .iter()
            .try_for_each(|first| writeln!(out, "  n{id} -> n{} [label={label}];", first.index()))?;
    }
    writeln!(out, "  }}")
}

pub fn folded(out: &mut dyn Write, study: &Study, prediction: &Prediction) -> io::Result<()> {
    let graph = &study.program.graph;
    writeln!(out, "digraph folded {{\n  label={}; {STYLE}", quoted(&[&page::title(study, prediction)]))?;
    graph.order(BlockId::PROGRAM).iter().try_for_each(|&node| folded_node(out, (study, prediction), node, node))?;
    for (from, to, edge) in graph.edges() {
        match edge {
            Edge::Order => exits(graph, from)
                .iter()
                .try_for_each(|exit| writeln!(out, "  n{} -> n{};", exit.index(), to.index()))?,
            Edge::Message(_) => writeln!(
                out,
                "  n{} -> n{} [style=dashed, color=\"#0072b2\", label=message];",
                from.index(),
                to.index()
            )?,
        }
    }
    writeln!(out, "}}")
}

pub fn unfolded(
    out: &mut dyn Write,
    (study, prediction): (&Study, &Prediction),
    Listing { slices, .. }: &Listing,
) -> io::Result<()> {
    let title = quoted(&[
        &page::title(study, prediction),
        "The critical path is orange. A dashed edge is a wait for another rank.",
    ]);
    writeln!(out, "digraph unfolded {{\n  label={title}; newrank=true; {STYLE}")?;
    let tasks = || slices.iter().enumerate().filter_map(|(at, slice)| Some((at, slice, slice.part?)));
    let mut by_rank: BTreeMap<u32, Vec<String>> = BTreeMap::new();
    for (at, slice, part) in tasks() {
        let name = format!("{} ({})", name_of(prediction, slice.site), part.name());
        let label = quoted(&[
            &name,
            &format!("{} from {}", time(slice.end - slice.start), time(slice.start)),
            &slice.slack.map(|slack| format!("slack {}", time(slack))).unwrap_or_default(),
        ]);
        by_rank
            .entry(slice.rank)
            .or_default()
            .push(format!("    t{at} [label={label}, {}];", if slice.is_critical { CRITICAL } else { "color=gray40" }));
    }
    for (rank, nodes) in by_rank {
        writeln!(
            out,
            "  subgraph cluster_{rank} {{ label=\"rank {rank}\"; color=gray; style=rounded;\n{}\n  }}",
            nodes.join("\n")
        )?;
    }
    let (mut last_critical, mut drawn) = (None, BTreeSet::new());
    for (at, slice, _) in tasks() {
        let critical = if slice.is_critical { last_critical.replace(at) } else { None };
        // A link remembers old messages, whose edges to this rank's earlier tasks say enough.
        let is_new = |cause: &usize| {
            Some(*cause) != critical && (slices[*cause].rank == slice.rank || drawn.insert((*cause, slice.rank)))
        };
        for cause in slice.after.iter().copied().filter(is_new).chain(critical) {
            let colour = if Some(cause) == critical { CRITICAL } else { "color=gray40" };
            writeln!(
                out,
                "  t{cause} -> t{at} [{}, {colour}];",
                if slices[cause].rank == slice.rank { "weight=10" } else { "style=dashed" }
            )?;
        }
        drawn.extend(critical.map(|cause| (cause, slice.rank)));
    }
    writeln!(out, "}}")
}
