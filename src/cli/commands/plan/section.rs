//! The frontier of time against energy, with the suggested plan, for a report.

use std::io;

use superstep_analyzer::power::plan::Scope;
use superstep_core::units::Dimension;
use superstep_optimizer::dvfs::{Goal, Objective, Planner};

use super::{Findings, Outcome, lead, search, text};
use crate::cli::render::chart::{self, Chart, Dot, Line};
use crate::cli::render::page::Page;
use crate::cli::render::subject::{Subject, Weight, excuse};

const SLOWDOWNS: [f64; 6] = [0.0, 0.01, 0.05, 0.1, 0.2, 0.5];
/// With more ranks than these, searching for each rank's level at every slowdown takes too long.
const MOST_RANKS: u32 = 4096;

pub fn section(page: &mut Page<'_>, subject: &Subject<'_>) -> io::Result<()> {
    if subject.prediction.levels().len() < 2 || subject.prediction.time == 0.0 {
        return Ok(());
    }
    let mut planner = match Planner::new(subject.study.job(), subject.limits, &|_| {}) {
        Ok(planner) => planner,
        Err(error) => {
            return excuse(page, &error, "Planning this run is too much work for a report. `superstep plan` does it.");
        }
    };
    let count = match subject.weight {
        Weight::Heavy => 1,
        _ if subject.prediction.ranks > MOST_RANKS => 2,
        _ => 3,
    };
    let scopes = &[Scope::Job, Scope::Phase, Scope::Rank][..count];
    // Each level for the whole job is analyzed only once, so that frontier is always affordable.
    let swept = &scopes[..if subject.weight == Weight::Light { count } else { 1 }];
    let within =
        |slowdown: f64| Goal { objective: Objective::Energy, deadline: subject.prediction.time * (1.0 + slowdown) };
    let goal = within(subject.slowdown);
    let outcomes = search(&mut planner, scopes, &goal, |done| done);
    let frontier =
        SLOWDOWNS.map(|slowdown| (slowdown, search(&mut planner, swept, &within(slowdown), |done| done))).into();
    let lead = lead(&outcomes, &goal).unwrap_or(0);
    let findings = Findings {
        study: subject.study,
        baseline: &planner.baseline,
        goal,
        slowdown: Some(subject.slowdown),
        outcomes,
        lead,
        frontier,
    };
    page.paragraph(&text::headline(&findings))?;

    let dot = |outcome: &Outcome, mark| {
        let point = outcome.trial.point;
        Dot { x: 100.0 * findings.time_lost(point), y: 100.0 * findings.energy_saved(point.energy).max(0.0), mark }
    };
    let line = |(at, scope): (usize, &Scope)| {
        let own = dot(&findings.outcomes[at], (at == lead).then_some("the suggested plan"));
        let dots = findings.frontier.iter().filter_map(|(_, outcomes)| Some(dot(outcomes.get(at)?, None))).chain([own]);
        Line {
            name: format!(
                "a level for {}",
                if *scope == Scope::Job { "the job".into() } else { format!("each {}", scope.name()) }
            ),
            dots: dots.collect(),
        }
    };
    let mut lines: Vec<Line> = scopes.iter().enumerate().map(line).collect();
    // A scope that gains nothing over a simpler one would lie hidden under it.
    let is_same =
        |a: &Line, b: &Line| a.dots.iter().all(|a| a.mark.is_none() && b.dots.iter().any(|b| a.x == b.x && a.y == b.y));
    for at in (1..lines.len()).rev() {
        if lines[..at].iter().any(|simpler| is_same(&lines[at], simpler)) {
            lines.remove(at);
        }
    }
    let dots = || lines.iter().flat_map(|line| &line.dots);
    if dots().any(|dot| dot.y > 0.0) {
        let mut ticks = chart::ticks(dots().map(|dot| dot.x.abs()).fold(1.0, f64::max), Dimension::NONE);
        // A plan gains time where it drops the program's own `frequency` statements.
        let gained = dots().map(|dot| -dot.x - 1e-9).fold(0.0, f64::max);
        let below: Vec<_> = ticks
            .windows(2)
            .filter(|pair| pair[0].0 < gained)
            .map(|pair| (-pair[1].0, format!("-{}", pair[1].1)))
            .collect();
        ticks.extend(below);
        page.chart(&Chart {
            title: "energy saved, %".into(),
            x_name: "time lost, %".into(),
            ticks,
            dimension: Dimension::NONE,
            lines,
        })?;
    }
    text::scopes(page, &findings)?;
    page.paragraph(&text::bound(&findings))?;
    text::settings(page, &findings)?;
    let is_partial = planner.hit_limits() || count < 3;
    let partial = is_partial
        .then_some("A report does not try every plan for a run this large. `superstep plan` may find a better one.");
    page.lines(&text::replaced_statements(&findings).into_iter().chain(partial).map(String::from).collect::<Vec<_>>())
}
