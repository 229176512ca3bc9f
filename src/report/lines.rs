//! The cost of each line of the model.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use superstep_core::graph::{NodeId, Task};

use super::{Breakdown, Subject};
use crate::rust::is_rust;
use crate::wording::file_name;

/// Of longer models, only the costliest lines are shown, each with its neighbours.
const MOST_LINES: usize = 500;
const NEIGHBOURS: usize = 2;
/// Of one superstep in Rust.
const MOST_SENDS: usize = 26;

/// A file's name, and a line's number in it.
type Place<'a> = (&'a str, usize);

pub struct File<'a> {
    pub name: &'a str,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// Its own, as a mean over ranks.
    pub cost: Breakdown,
}

/// The files that hold the program or any of its costs, each with the lines to show.
pub fn files(subject: &Subject) -> Vec<File<'_>> {
    let costs = costs(subject);
    let mut costliest: Vec<Place<'_>> = costs.keys().copied().collect();
    costliest.sort_by(|a, b| costs[b].total().total_cmp(&costs[a].total()));
    costliest.truncate(MOST_LINES / (2 * NEIGHBOURS + 1));
    let (statements, signatures) = outline(subject, &costliest.iter().copied().collect());

    let names: BTreeSet<&str> = costliest.iter().chain(&statements).map(|&(file, _)| file).collect();
    let originals =
        subject.study.sources.iter().filter(|source| source.marks().is_empty() && !source.text().is_empty());
    let texts: BTreeMap<&str, &str> =
        originals.filter(|source| names.contains(source.name())).map(|source| (source.name(), source.text())).collect();
    let models = texts.iter().filter(|(name, _)| !is_rust(Path::new(name)));
    let shows_all = models.map(|(_, text)| text.lines().count()).sum::<usize>() <= MOST_LINES;

    let mut files = Vec::new();
    for (name, text) in texts {
        let (mut lines, mut is_in_signature) = (Vec::new(), false);
        let is_model = !is_rust(Path::new(name));
        for (number, text) in (1..).zip(text.lines()) {
            let is_near = || costliest.iter().any(|&(file, line)| file == name && line.abs_diff(number) <= NEIGHBOURS);
            is_in_signature |= !is_model && signatures.contains(&(name, number));
            // Only a small part of a crate is the model, and the rest is not the reader's business.
            let shown = if is_model {
                (shows_all || is_near()).then_some(text)
            } else if statements.contains(&(name, number)) {
                Some(text)
            } else {
                text.split_inclusive('{').next().filter(|_| is_in_signature)
            };
            is_in_signature &= !text.contains('{');
            let cost = costs.get(&(name, number)).copied().unwrap_or_default();
            lines.extend(shown.map(|text| Line { number, text, cost }));
        }
        files.push(File { name: file_name(&subject.study, name), lines });
    }
    files
}

/// Those of `lines` that take time, with the sends of their supersteps, and where the functions that hold them start.
fn outline<'a>(subject: &'a Subject, lines: &BTreeSet<Place<'a>>) -> (BTreeSet<Place<'a>>, BTreeSet<Place<'a>>) {
    let Subject { study, prediction, .. } = subject;
    let graph = &study.program.graph;
    let place = |site: NodeId| study.sources.line(graph[site].span);
    let is_shown =
        |site: NodeId| prediction.own_parts(site).iter().any(|&seconds| seconds > 0.0) && lines.contains(&place(site));
    let mut statements = BTreeSet::new();
    for site in graph.nodes().filter(|&site| is_shown(site)) {
        let sends = graph.within(site).filter(|&inner| matches!(graph[inner].task, Task::Transfer));
        statements.extend(sends.take(MOST_SENDS).chain([site]).map(place));
    }
    let declarations = graph.nodes().filter_map(|site| match graph[site].task {
        Task::Phase { declared, .. } if graph.within(site).any(|inner| statements.contains(&place(inner))) => {
            Some(declared)
        }
        _ => None,
    });
    let signatures = declarations.chain([study.program.span]).map(|span| study.sources.line(span)).collect();
    (statements, signatures)
}

/// The lines that take any time, and the program's first.
fn costs(Subject { study, prediction, .. }: &Subject) -> BTreeMap<Place<'_>, Breakdown> {
    let graph = &study.program.graph;
    let mut costs = BTreeMap::from([(study.sources.line(study.program.span), Breakdown::default())]);
    for site in graph.nodes() {
        let own = prediction.own_parts(site);
        if own.iter().any(|&seconds| seconds > 0.0) {
            let sums = costs.entry(study.sources.line(graph[site].span)).or_default();
            for (sum, seconds) in sums.0.iter_mut().zip(own) {
                *sum += seconds;
            }
        }
    }
    costs
}
