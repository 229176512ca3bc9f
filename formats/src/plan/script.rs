//! A plan as a shell script for one tool.

use std::collections::BTreeMap;

use superstep_analyzer::power::plan::BaseLevels;
use superstep_core::units::significant;

use super::{LevelRange, level_ranges, range_text};

/// A plan for the job or for each rank, and the nodes that it is for.
pub struct Script<'a> {
    /// The lines of the comment that it opens with.
    pub comments: Vec<String>,
    /// The plan.
    pub levels: &'a BaseLevels,
    /// The frequency of each of the machine's levels.
    pub hertz: Vec<f64>,
    /// The number of ranks.
    pub ranks: u32,
    /// The number of nodes.
    pub nodes: u32,
    /// How many ranks fill a node.
    pub ranks_per_node: u32,
}

impl Script<'_> {
    /// One that starts the job with `srun`, which takes one frequency for all of it.
    pub fn for_slurm(&self) -> String {
        let &Script { ranks, nodes, ranks_per_node, .. } = self;
        let clock = match *self.levels {
            BaseLevels::Job(level) => format!("--cpu-freq={:.0} ", self.hertz_of(level) / 1e3),
            _ => String::new(),
        };
        // Slurm would otherwise spread the ranks evenly, where the model fills each node in turn.
        let fills_nodes = nodes == 1 || ranks.is_multiple_of(ranks_per_node);
        let placement = if fills_nodes { String::new() } else { format!(" --distribution=plane={ranks_per_node}") };
        self.text(vec![
            "# Give this script the program to run, with its arguments.".into(),
            format!("srun {clock}--nodes={nodes} --ntasks={ranks}{placement} \"$@\""),
        ])
    }

    /// One that runs `likwid-setFrequencies` on a node.
    pub fn for_likwid(&self) -> String {
        self.on_each_node(|levels| {
            self.by_level(levels, |cpus, hertz| {
                format!("likwid-setFrequencies -c {cpus} -f {}", significant(hertz / 1e9, 7))
            })
        })
    }

    /// One that runs `cpupower` on a node.
    pub fn for_cpupower(&self) -> String {
        self.on_each_node(|levels| {
            self.by_level(levels, |cpus, hertz| format!("cpupower -c {cpus} frequency-set -f {:.0}", hertz / 1e3))
        })
    }

    /// One that runs `geopmwrite` on a node.
    pub fn for_geopm(&self) -> String {
        let command =
            |core, level| format!("geopmwrite CPU_FREQUENCY_MAX_CONTROL core {core} {:.0}", self.hertz_of(level));
        self.on_each_node(|levels| levels.iter().enumerate().map(|(core, &level)| command(core, level)).collect())
    }

    /// `commands` puts one node's CPUs at the levels that it is given.
    fn on_each_node(&self, commands: impl Fn(&[u8]) -> Vec<String>) -> String {
        let per_node = self.ranks_per_node as usize;
        let mut lines: Vec<String> = Vec::new();
        match self.levels {
            &BaseLevels::Job(level) => {
                lines.push("# Run it on each node. A node's ranks are taken to be on its CPUs from 0 up.".into());
                lines.push("set -e".into());
                lines.extend(commands(&vec![level; per_node.min(self.ranks as usize)]));
            }
            BaseLevels::Ranks(each) => {
                lines.push("# Run it on each node, with the node's number from 0 unless Slurm sets that.".into());
                lines.push(format!("# Rank r is taken to be on node r / {per_node}, pinned to CPU r % {per_node}."));
                lines.push("set -e\ncase \"${1:-${SLURM_NODEID:-}}\" in".into());
                for (levels, nodes) in alike_nodes(each, per_node) {
                    lines.push(format!("{})", nodes.iter().map(usize::to_string).collect::<Vec<_>>().join("|")));
                    lines.extend(commands(levels).iter().map(|command| format!("    {command}")));
                    lines.push("    ;;".into());
                }
                lines.push(format!("*)\n    echo \"give the node's number, from 0 to {}\" >&2", self.nodes - 1));
                lines.push("    exit 2\n    ;;\nesac".into());
            }
            BaseLevels::AsWritten | BaseLevels::Phases { .. } => {}
        }
        self.text(lines)
    }

    /// One command for each level, given its list of CPUs and its frequency.
    fn by_level(&self, levels: &[u8], command: impl Fn(&str, f64) -> String) -> Vec<String> {
        let mut lists: BTreeMap<u8, Vec<String>> = BTreeMap::new();
        for LevelRange { first, last, level } in level_ranges(levels) {
            lists.entry(level).or_default().push(range_text(first, last));
        }
        lists.into_iter().map(|(level, cpus)| command(&cpus.join(","), self.hertz_of(level))).collect()
    }

    fn hertz_of(&self, level: u8) -> f64 {
        self.hertz[usize::from(level)]
    }

    fn text(&self, body: Vec<String>) -> String {
        let comments = self.comments.iter().map(|comment| format!("# {}", superstep_core::plain(comment)));
        std::iter::once("#!/bin/sh".to_string()).chain(comments).chain(body).map(|line| line + "\n").collect()
    }
}

/// Each pattern of levels, with the nodes that have it, in the order of the nodes.
fn alike_nodes(each: &[u8], per_node: usize) -> Vec<(&[u8], Vec<usize>)> {
    let mut nodes: BTreeMap<&[u8], Vec<usize>> = BTreeMap::new();
    for (node, levels) in each.chunks(per_node).enumerate() {
        nodes.entry(levels).or_default().push(node);
    }
    let mut nodes: Vec<_> = nodes.into_iter().collect();
    nodes.sort_by_key(|(_, alike)| alike[0]);
    nodes
}
