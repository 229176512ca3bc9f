//! Predicted runs and upgrades, as the reports on HPL share them. The columns of CSV are a contract.

use std::io::{self, Write};

use superstep_core::units::significant;

use crate::Bytes;
use crate::cli::render::page::Page;
use crate::cli::render::{bill, table};
use crate::hpl::{Platform, Row, Settings, Verdict, WhatIf};
use crate::wording::{self, counted, energy, percent, time};

pub const SETTING_KEYS: [&str; 8] = ["N", "NB", "P", "Q", "nodes", "ranks_per_node", "pmap", "depth"];
pub const SETTING_HEADINGS: [&str; 5] = ["N", "NB", "P x Q", "nodes", "depth"];
const ROW_KEYS: [&str; 17] = [
    "variant",
    "time_s",
    "gflops",
    "gflops_low",
    "gflops_high",
    "share_of_peak",
    "memory_per_node_bytes",
    "energy_j",
    "update_s",
    "factorisation_s",
    "broadcast_s",
    "swap_s",
    "solve_s",
    "limited_by",
    "outside_range",
    "measured_gflops",
    "verdict",
];

pub fn setting_cells(Settings { n, nb, p, q, nodes, depth, .. }: Settings) -> [String; 5] {
    [n.to_string(), nb.to_string(), format!("{p} x {q}"), nodes.to_string(), depth.to_string()]
}

pub fn score(gflops: f64) -> String {
    significant(gflops, 4)
}

pub fn csv(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    let billed = rows.first().map(|row| bill::keys(&row.tariff)).unwrap_or_default();
    let keys = [&SETTING_KEYS[..], &ROW_KEYS, billed].concat();
    let illustrative_watts = rows.iter().any(|row| row.illustrative_watts);
    table::energy_csv(out, &keys, rows.iter().map(|row| table::cells(row, &keys)), illustrative_watts)
}

/// A line for each group of runs that are alike.
pub fn overview<'r>(page: &mut Page<'_>, groups: impl Iterator<Item = &'r [Row]>) -> io::Result<()> {
    let cells = |alike: &[Row]| {
        let row = &alike[0];
        let figures = [
            time(row.time_s),
            score(row.gflops),
            percent(row.share_of_peak),
            Bytes(row.memory_per_node_bytes).to_string(),
            row.measured_gflops.map(score).unwrap_or_default(),
            row.measured_gflops.map(|measured| wording::error(measured, row.gflops)).unwrap_or_default(),
            verdict(row).to_string(),
            if alike.len() > 1 { counted(alike.len() as u64, "variant") } else { String::new() },
        ];
        setting_cells(row.settings).into_iter().chain(figures).collect()
    };
    let figures = ["time", "Gflop/s", "of peak", "memory", "measured", "off by", "<", "<"];
    page.table_without_empty_columns(&[&SETTING_HEADINGS[..], &figures].concat(), groups.map(cells).collect())
}

fn verdict(row: &Row) -> &'static str {
    let is_in_range = row.outside_range.is_empty();
    match row.verdict {
        None => "",
        Some(Verdict::Normal) => "normal",
        Some(Verdict::Slow) if is_in_range => "slow",
        Some(Verdict::Fast) if is_in_range => "fast",
        Some(Verdict::Slow) => "slow, or too far from the fit",
        Some(Verdict::Fast) => "fast, or too far from the fit",
    }
}

/// The answer for one run, and where its time goes.
pub fn details(page: &mut Page<'_>, row: &Row, platform: &Platform) -> io::Result<()> {
    let Settings { n, nb, p, q, nodes, .. } = row.settings;
    let joules = row.energy_j.map(|joules| format!(" and {}", energy(joules))).unwrap_or_default();
    let joules = wording::marked(joules, row.illustrative_watts);
    let mut lines = vec![
        format!(
            "N = {n}, NB = {nb}, P x Q = {p} x {q} on {}: {} Gflop/s, {} of peak.",
            counted(nodes, "node"),
            score(row.gflops),
            percent(row.share_of_peak)
        ),
        format!(
            "It takes {}{joules}, and {} on the fullest node. The limit is {}.",
            time(row.time_s),
            Bytes(row.memory_per_node_bytes),
            row.limited_by
        ),
    ];
    if let Some((low, high)) = row.gflops_low.zip(row.gflops_high) {
        lines.push(format!(
            "From the fit, it should score {} to {} Gflop/s, 95 times in 100.",
            score(low),
            score(high)
        ));
    } else if platform.fitted.is_some() {
        lines.push("The fitted runs are too few or too unlike this one to bound its score.".to_string());
    }
    if !row.outside_range.is_empty() {
        lines.push(format!("This is outside the fitted range of {}.", row.outside_range.join(" and ")));
    }
    lines.extend(peak_note(platform).map(String::from));
    page.lines(&lines)?;
    bill::table(page, &row.tariff, row.illustrative_watts, &[("this run", row.energy_j)])?;

    let parts = [
        ("update", row.update_s),
        ("factorisation", row.factorisation_s),
        ("broadcast", row.broadcast_s),
        ("swap", row.swap_s),
        ("solve", row.solve_s),
    ];
    let cells = |(name, seconds): (&str, f64)| vec![name.to_string(), time(seconds), percent(seconds / row.time_s)];
    page.table(&["<where the time goes", "time", "share"], parts.into_iter().map(cells))
}

/// What the peak is, where it was not given.
fn peak_note(platform: &Platform) -> Option<&'static str> {
    match platform {
        Platform { peak: Some(_), .. } => None,
        Platform { fitted: Some(_), machine: None, .. } => {
            Some("The peak is the fitted speed of dgemm at its best block size. `--peak` gives the processor's.")
        }
        _ => Some("The peak is the machine's `rate`, which is taken as dgemm's speed."),
    }
}

pub fn what_ifs(page: &mut Page<'_>, all: &[WhatIf]) -> io::Result<()> {
    let cells = |one: &WhatIf| {
        let doubt = if one.is_pinned == Some(false) { "a guess: the runs did not pin this down" } else { "" };
        vec![
            one.description.into(),
            wording::error(1.0 + one.gain, 1.0),
            score(one.gflops),
            one.settings.n.to_string(),
            time(one.time_s),
            doubt.into(),
        ]
    };
    page.table_without_empty_columns(
        &["<what if", "gain", "Gflop/s", "N", "time", "<"],
        all.iter().map(cells).collect(),
    )
}
