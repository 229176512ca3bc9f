//! A plan as a shell script for one tool.

use std::collections::BTreeMap;

use clap::ValueEnum;
use superstep_analyzer::power::plan::{BaseLevels, Scope};
use superstep_core::units::significant;

use super::settings::{range, runs};
use super::{Findings, text};
use crate::cli::render::page;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Tool {
    /// srun --cpu-freq, for a job plan
    Slurm,
    /// likwid-setFrequencies, for a job or rank plan
    Likwid,
    /// cpupower frequency-set, for a job or rank plan
    Cpupower,
    /// geopmwrite, for a job or rank plan
    Geopm,
}

impl Tool {
    pub fn can_apply(self, scope: Scope) -> bool {
        scope == Scope::Job || scope == Scope::Rank && self != Tool::Slurm
    }

    /// The commands that put one node's CPUs at these levels.
    fn commands(self, levels: &[u8], hertz: impl Fn(u8) -> f64) -> Vec<String> {
        if self == Tool::Geopm {
            let command =
                |(core, &level)| format!("geopmwrite CPU_FREQUENCY_MAX_CONTROL core {core} {:.0}", hertz(level));
            return levels.iter().enumerate().map(command).collect();
        }
        let mut lists: BTreeMap<u8, Vec<String>> = BTreeMap::new();
        runs(levels).for_each(|(first, last, level)| lists.entry(level).or_default().push(range(first, last)));
        let command = |(level, list): (u8, Vec<String>)| match self {
            Tool::Likwid => {
                format!("likwid-setFrequencies -c {} -f {}", list.join(","), significant(hertz(level) / 1e9, 7))
            }
            _ => format!("cpupower -c {} frequency-set -f {:.0}", list.join(","), hertz(level) / 1e3),
        };
        lists.into_iter().map(command).collect()
    }
}

pub fn script(tool: Tool, findings: &Findings<'_>) -> String {
    let (baseline, per_node) = (findings.baseline, findings.baseline.ranks_per_node as usize);
    let hertz = |level: u8| baseline.levels()[usize::from(level)].hertz;
    let mut lines = vec![
        "#!/bin/sh".to_string(),
        format!("# {}", page::title(findings.study, baseline)),
        format!("# {}", text::headline(findings)),
    ];
    let mut add = |line: String| lines.push(line);
    add("# That is the best that this tool can apply. Without `--emit`, the other scopes are shown too.".into());
    text::replaced_statements(findings).inspect(|note| add(format!("# {note}")));
    match findings.lead().trial.plan.base {
        ref homes if tool == Tool::Slurm => {
            add("# Give this script the program to run, with its arguments.".into());
            let clock = if let &BaseLevels::Job(level) = homes {
                format!("--cpu-freq={:.0} ", hertz(level) / 1e3)
            } else {
                String::new()
            };
            // Slurm would otherwise spread the ranks evenly, where the model fills each node in turn.
            let fills_nodes = baseline.nodes == 1 || baseline.ranks.is_multiple_of(baseline.ranks_per_node);
            let placement = if fills_nodes { String::new() } else { format!(" --distribution=plane={per_node}") };
            add(format!("srun {clock}--nodes={} --ntasks={}{placement} \"$@\"", baseline.nodes, baseline.ranks));
        }
        BaseLevels::Job(level) => {
            add("# Run it on each node. A node's ranks are taken to be on its CPUs from 0 up.\nset -e".into());
            tool.commands(&vec![level; per_node.min(baseline.ranks as usize)], hertz).into_iter().for_each(add);
        }
        BaseLevels::Ranks(ref each) => {
            add("# Run it on each node, with the node's number from 0 unless Slurm sets that.".into());
            add(format!("# Rank r is taken to be on node r / {per_node}, pinned to CPU r % {per_node}.\nset -e"));
            add("case \"${1:-${SLURM_NODEID:-}}\" in".into());
            for (levels, nodes) in alike_nodes(each, per_node) {
                add(format!("{})", nodes.iter().map(usize::to_string).collect::<Vec<_>>().join("|")));
                tool.commands(levels, hertz).iter().for_each(|command| add(format!("    {command}")));
                add("    ;;".into());
            }
            let last = baseline.nodes - 1;
            add(format!("*)\n    echo \"give the node's number, from 0 to {last}\" >&2\n    exit 2\n    ;;\nesac"));
        }
        BaseLevels::AsWritten | BaseLevels::Phases { .. } => {}
    }
    lines.join("\n") + "\n"
}

/// Each pattern of levels, with the nodes that have it, in the order of the nodes.
fn alike_nodes(each: &[u8], per_node: usize) -> Vec<(&[u8], Vec<usize>)> {
    let mut nodes: BTreeMap<&[u8], Vec<usize>> = BTreeMap::new();
    each.chunks(per_node).enumerate().for_each(|(node, levels)| nodes.entry(levels).or_default().push(node));
    let mut nodes: Vec<_> = nodes.into_iter().collect();
    nodes.sort_by_key(|(_, alike)| alike[0]);
    nodes
}
