//! The cost of each line of the model.

use std::collections::{BTreeMap, BTreeSet};

use super::{Breakdown, Subject};

/// Of longer files together, only the costliest lines are shown, each with its neighbours.
const MOST_LINES: usize = 500;
const NEIGHBOURS: usize = 2;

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

    let names: BTreeSet<&str> = costliest.iter().map(|&(file, _)| file).collect();
    let originals = subject.study.sources.iter().filter(|source| source.marks().is_empty());
    let texts: BTreeMap<&str, &str> =
        originals.filter(|source| names.contains(source.name())).map(|source| (source.name(), source.text())).collect();
    let shows_all = texts.values().map(|text| text.lines().count()).sum::<usize>() <= MOST_LINES;
    let is_shown = |name: &str, number: usize| {
        shows_all || costliest.iter().any(|&(file, line)| file == name && line.abs_diff(number) <= NEIGHBOURS)
    };

    let mut files = Vec::new();
    for (name, text) in texts {
        let lines = (1..).zip(text.lines()).filter(|&(number, _)| is_shown(name, number));
        let cost = |number| costs.get(&(name, number)).copied().unwrap_or_default();
        files.push(File {
            name,
            lines: lines.map(|(number, text)| Line { number, text, cost: cost(number) }).collect(),
        });
    }
    files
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
