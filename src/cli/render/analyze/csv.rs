//! One table of an analysis, under its JSON keys.

use std::io::{self, Write};

use crate::analyze::{Phase, Ranks, Report};
use crate::cli::render::table;

const ACTIVITIES: [&str; 5] = ["compute_s", "network_s", "waiting_s", "checkpoint_s", "switching_s"];

/// The ranks if they were asked for, or else the phases.
pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    match &report.per_rank {
        Some(all) => ranks(out, all, report.heading.illustrative_watts),
        None => phases(out, report),
    }
}

fn ranks(out: &mut dyn Write, ranks: &Ranks, illustrative_watts: bool) -> io::Result<()> {
    let keys = [&["rank", "finish_s", "energy_j"][..], &ACTIVITIES, &["finished_s"]].concat();
    table::energy_csv(out, &keys, ranks.iter().map(|rank| table::cells(&rank, &keys)), illustrative_watts)
}

fn phases(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let first = ["name", "kind", "file", "line", "depth", "algorithm", "time_s", "share"];
    let slack: &[&str] = if report.critical_path.is_some() { &["critical_s", "slack_s", "max_slack_s"] } else { &[] };
    let before = [&first[..], &ACTIVITIES, &["energy_j"]].concat();
    let after = [&["bytes", "limited_by"], slack, &["group_size", "min_group_size", "hidden_s"]].concat();
    let row = |phase: &Phase| {
        // Cells go through JSON values, which cannot hold a count past 2^64.
        let rest = Phase { messages: 0, ..phase.clone() };
        [table::cells(&rest, &before), vec![phase.messages.to_string()], table::cells(&rest, &after)].concat()
    };
    let keys = [&before[..], &["messages"], &after].concat();
    table::energy_csv(out, &keys, report.phases.iter().map(row), report.heading.illustrative_watts)
}
