//! Plans for programs to read: JSON, and its tables as CSV. The keys are a contract.

use std::io::{self, Write};

use serde::Serialize;
use superstep_optimizer::dvfs::{Objective, Point};

use super::settings::Settings;
use super::{Findings, Outcome};
use crate::cli::output::Format;
use crate::cli::render::table;
use crate::records::Heading;

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    heading: Heading,
    objective: &'static str,
    max_slowdown: Option<f64>,
    power_cap_w: Option<f64>,
    baseline: Cost,
    #[serde(flatten)]
    lead: Plan<'a>,
    scopes: Vec<Plan<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    frontier: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
}

#[derive(Serialize)]
struct Cost {
    time_s: f64,
    energy_j: f64,
    mean_power_w: f64,
}

impl From<Point> for Cost {
    fn from(point: Point) -> Cost {
        Cost { time_s: point.time, energy_j: point.energy, mean_power_w: point.mean_power() }
    }
}

#[derive(Serialize)]
struct Plan<'a> {
    #[serde(flatten)]
    verdict: Verdict,
    planned: Cost,
    keeps_limits: bool,
    settings: Settings<'a>,
}

#[derive(Serialize)]
struct Verdict {
    scope: &'static str,
    leave_it: bool,
    energy_saved: f64,
    time_lost: f64,
    lower_bound_j: f64,
    bound_method: &'static str,
    gap: Option<f64>,
}

#[derive(Serialize)]
struct Row {
    max_slowdown: Option<f64>,
    #[serde(flatten)]
    cost: Cost,
    #[serde(flatten)]
    verdict: Verdict,
}

fn verdict(findings: &Findings<'_>, outcome: &Outcome) -> Verdict {
    Verdict {
        scope: outcome.scope.name(),
        leave_it: outcome.trial.plan.changes_nothing(),
        energy_saved: findings.energy_saved(outcome.trial.point.energy),
        time_lost: findings.time_lost(outcome.trial.point),
        lower_bound_j: outcome.bound.energy,
        bound_method: outcome.bound.proof.name(),
        gap: outcome.gap(),
    }
}

fn rows(findings: &Findings<'_>, max_slowdown: Option<f64>, outcomes: &[Outcome]) -> Vec<Row> {
    let row =
        |outcome: &Outcome| Row { max_slowdown, cost: outcome.trial.point.into(), verdict: verdict(findings, outcome) };
    outcomes.iter().map(row).collect()
}

fn frontier(findings: &Findings<'_>) -> Vec<Row> {
    findings.frontier.iter().flat_map(|(slowdown, outcomes)| rows(findings, Some(*slowdown), outcomes)).collect()
}

pub fn report<'a>(findings: &Findings<'a>, script: Option<String>) -> Report<'a> {
    let plan = |outcome: &Outcome| Plan {
        verdict: verdict(findings, outcome),
        planned: outcome.trial.point.into(),
        keeps_limits: findings.goal.allows(outcome.trial.point),
        settings: Settings::of(&outcome.trial.plan, findings),
    };
    let (objective, power_cap_w) = match findings.goal.objective {
        Objective::Energy => ("energy", None),
        Objective::EnergyDelay => ("edp", None),
        Objective::TimeUnderCap(watts) => ("time", Some(watts)),
    };
    Report {
        heading: Heading::new(findings.study, findings.baseline),
        objective,
        max_slowdown: findings.slowdown,
        power_cap_w,
        baseline: Point::of(findings.baseline).into(),
        lead: plan(findings.lead()),
        scopes: findings.outcomes.iter().map(plan).collect(),
        frontier: frontier(findings),
        script,
    }
}

/// The frontier if there is one, else the scopes.
pub fn write_csv(out: &mut dyn Write, findings: &Findings<'_>) -> io::Result<()> {
    let keys = ["max_slowdown", "scope", "time_s", "energy_j", "mean_power_w", "energy_saved", "time_lost"];
    let keys = [&keys[..], &["lower_bound_j", "gap", "bound_method", "leave_it"]].concat();
    let rows = if findings.frontier.is_empty() {
        rows(findings, findings.slowdown, &findings.outcomes)
    } else {
        frontier(findings)
    };
    table::write(out, Format::Csv, &keys, rows.iter().map(|row| table::cells(row, &keys)))
}
