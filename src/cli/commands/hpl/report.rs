//! Predicted runs and upgrades, as `hpl predict` and `hpl tune` show them. The keys are a contract.

use std::io;

use serde::Serialize;
use superstep_calibration::hpl::{Problem, Upgrade};
use superstep_core::units::significant;
use superstep_core::{Code, Diagnostic};

use super::basis::{Basis, Figures};
use crate::cli::render::page::{self, Page, counted, energy, percent, time};
use crate::cli::render::table;
use crate::{Bytes, Error};

#[derive(Clone, Serialize)]
pub struct Row {
    #[serde(skip)]
    pub problem: Problem,
    #[serde(flatten)]
    settings: Settings,
    pub variant: String,
    pub time_s: f64,
    pub gflops: f64,
    /// Where a fit puts the score, 95 times in 100.
    pub gflops_low: Option<f64>,
    pub gflops_high: Option<f64>,
    share_of_peak: f64,
    memory_per_node_bytes: f64,
    energy_j: Option<f64>,
    update_s: f64,
    factorisation_s: f64,
    broadcast_s: f64,
    swap_s: f64,
    solve_s: f64,
    limited_by: &'static str,
    outside_range: Vec<&'static str>,
    pub measured_gflops: Option<f64>,
    pub verdict: Option<&'static str>,
}

/// A run's settings, under the headings that a table of runs has.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct Settings {
    n: u32,
    nb: u32,
    p: u32,
    q: u32,
    #[serde(rename = "nodes")]
    nodes: u64,
    #[serde(rename = "ranks_per_node")]
    ranks_per_node: u32,
    #[serde(rename = "pmap")]
    pmap: char,
    #[serde(rename = "depth")]
    depth: u32,
}

impl Settings {
    pub const KEYS: [&str; 8] = ["N", "NB", "P", "Q", "nodes", "ranks_per_node", "pmap", "depth"];
    pub const HEADINGS: [&str; 5] = ["N", "NB", "P x Q", "nodes", "depth"];

    pub fn cells(&self) -> Vec<String> {
        vec![
            self.n.to_string(),
            self.nb.to_string(),
            format!("{} x {}", self.p, self.q),
            self.nodes.to_string(),
            self.depth.to_string(),
        ]
    }
}

impl From<&Problem> for Settings {
    fn from(problem: &Problem) -> Settings {
        let &Problem { n, nb, p, q, ranks_per_node, depth, is_column_major } = problem;
        Settings {
            n,
            nb,
            p,
            q,
            nodes: problem.nodes(),
            ranks_per_node,
            pmap: if is_column_major { 'C' } else { 'R' },
            depth,
        }
    }
}

pub fn score(gflops: f64) -> String {
    significant(gflops, 4)
}

impl Row {
    pub fn new(problem: &Problem, basis: &Basis<'_>) -> Result<Row, Error> {
        let Figures { cluster, power, peak } = basis.figures(problem)?;
        let parts = cluster.predict(problem);
        let (time_s, gflops) = (parts.time(), problem.flop() / parts.time() / 1e9);
        if !(time_s.is_normal() && gflops.is_normal()) {
            return Err(Error::unplaced(
                Diagnostic::error(Code::Value, "the time is too large or too small for a number")
                    .help("check the units"),
            ));
        }
        let factor = basis.fit.as_ref().and_then(|fit| fit.uncertainty().prediction_factor(&cluster.slopes(problem)));
        Ok(Row {
            problem: *problem,
            settings: problem.into(),
            variant: String::new(),
            time_s,
            gflops,
            gflops_low: factor.map(|factor| gflops / factor),
            gflops_high: factor.map(|factor| gflops * factor),
            share_of_peak: gflops * 1e9 / peak,
            memory_per_node_bytes: problem.node_memory(),
            energy_j: power.map(|power| power.energy(problem, &parts)),
            update_s: parts.update,
            factorisation_s: parts.factorisation,
            broadcast_s: parts.broadcast,
            swap_s: parts.swap,
            solve_s: parts.solve,
            limited_by: cluster.limit(problem).name(),
            outside_range: basis.fit.as_ref().map(|fit| fit.outside_range(problem)).unwrap_or_default(),
            measured_gflops: None,
            verdict: None,
        })
    }

    pub fn write_csv(out: &mut dyn io::Write, rows: &[Row]) -> io::Result<()> {
        let figures = [
            "variant",
            "time_s",
            "gflops",
            "gflops_low",
            "gflops_high",
            "share_of_peak",
            "memory_per_node_bytes",
            "energy_j",
        ];
        let parts = [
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
        let keys = [&Settings::KEYS[..], &figures, &parts].concat();
        table::write(out, crate::cli::output::Format::Csv, &keys, rows.iter().map(|row| table::cells(row, &keys)))
    }

    /// Each row with how many runs it stands for.
    pub fn write_table<'r>(page: &mut Page<'_>, rows: impl Iterator<Item = (&'r Row, usize)>) -> io::Result<()> {
        let cells = |(row, count): (&Row, usize)| {
            let measured = row
                .measured_gflops
                .map(|measured| (score(measured), page::error(measured, row.gflops)))
                .unwrap_or_default();
            let figures = [
                time(row.time_s),
                score(row.gflops),
                percent(row.share_of_peak),
                Bytes(row.memory_per_node_bytes).to_string(),
            ];
            let others = [
                measured.0,
                measured.1,
                match row.verdict {
                    Some(verdict @ ("slow" | "fast")) if !row.outside_range.is_empty() => {
                        format!("{verdict}, or too far from the fit")
                    }
                    verdict => verdict.unwrap_or_default().into(),
                },
                if count > 1 { counted(count as u64, "variant") } else { String::new() },
            ];
            row.settings.cells().into_iter().chain(figures).chain(others).collect()
        };
        let headings =
            [&Settings::HEADINGS[..], &["time", "Gflop/s", "of peak", "memory", "measured", "off by", "<", "<"]]
                .concat();
        page.table_without_empty_columns(&headings, rows.map(cells).collect())
    }

    /// The answer for one run, and where its time goes.
    pub fn write_details(&self, page: &mut Page<'_>, basis: &Basis<'_>) -> io::Result<()> {
        let Settings { n, nb, p, q, nodes, .. } = self.settings;
        let joules = self.energy_j.map(|joules| format!(" and {}", energy(joules))).unwrap_or_default();
        let mut lines = vec![
            format!(
                "N = {n}, NB = {nb}, P x Q = {p} x {q} on {}: {} Gflop/s, {} of peak.",
                counted(nodes, "node"),
                score(self.gflops),
                percent(self.share_of_peak)
            ),
            format!(
                "It takes {}{joules}, and {} on the fullest node. The limit is {}.",
                time(self.time_s),
                Bytes(self.memory_per_node_bytes),
                self.limited_by
            ),
        ];
        lines.extend(basis.fit.as_ref().map(|_| match self.gflops_low.zip(self.gflops_high) {
            Some((low, high)) => {
                format!("From the fit, it should score {} to {} Gflop/s, 95 times in 100.", score(low), score(high))
            }
            None => "The fitted runs are too few or too unlike this one to bound its score.".to_string(),
        }));
        lines.extend(
            (!self.outside_range.is_empty())
                .then(|| format!("This is outside the fitted range of {}.", self.outside_range.join(" and "))),
        );
        lines.extend(basis.peak_note().map(String::from));
        page.lines(&lines)?;
        let parts = [
            ("update", self.update_s),
            ("factorisation", self.factorisation_s),
            ("broadcast", self.broadcast_s),
            ("swap", self.swap_s),
            ("solve", self.solve_s),
        ];
        let rows = parts
            .into_iter()
            .map(|(name, seconds)| vec![name.to_string(), time(seconds), percent(seconds / self.time_s)]);
        page.table(&["<where the time goes", "time", "share"], rows)
    }
}

#[derive(Serialize)]
pub struct WhatIf {
    change: &'static str,
    description: &'static str,
    #[serde(flatten)]
    settings: Settings,
    time_s: f64,
    gflops: f64,
    /// As a share of the score before.
    gain: f64,
    /// Whether the fitted runs pinned down what it changes. Absent without a fit.
    is_pinned: Option<bool>,
}

impl WhatIf {
    /// The largest gain first.
    pub fn ranked(before: &Row, basis: &Basis<'_>) -> Vec<WhatIf> {
        let uncertainty = basis.fit.as_ref().map(|fit| fit.uncertainty());
        let what_if = |upgrade: Upgrade| {
            let (after, time_s) =
                upgrade.apply(&before.problem, &|problem| Some(basis.figures(problem).ok()?.cluster))?;
            let (gflops, (change, description)) = (after.flop() / time_s / 1e9, upgrade.name());
            let is_pinned = uncertainty
                .as_ref()
                .map(|all| upgrade.rests_on().iter().all(|&constant| all.is_pinned(constant as usize)));
            Some(WhatIf {
                change,
                description,
                settings: (&after).into(),
                time_s,
                gflops,
                gain: gflops / before.gflops - 1.0,
                is_pinned,
            })
        };
        let mut all: Vec<WhatIf> = Upgrade::ALL.into_iter().filter_map(what_if).collect();
        all.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        all
    }

    pub fn write(page: &mut Page<'_>, all: &[WhatIf]) -> io::Result<()> {
        let cells = |one: &WhatIf| {
            let flag = if one.is_pinned == Some(false) { "a guess: the runs did not pin this down" } else { "" };
            vec![
                one.description.into(),
                page::error(1.0 + one.gain, 1.0),
                score(one.gflops),
                one.settings.n.to_string(),
                time(one.time_s),
                flag.into(),
            ]
        };
        page.table_without_empty_columns(
            &["<what if", "gain", "Gflop/s", "N", "time", "<"],
            all.iter().map(cells).collect(),
        )
    }
}
