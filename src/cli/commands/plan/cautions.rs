//! Warnings about a search, and about the plan that it found.

use superstep_analyzer::{Job, Options, Quota};
use superstep_core::{Code, Diagnostic};
use superstep_optimizer::dvfs::{Planner, Point};

use super::Findings;
use crate::Model;
use crate::cli::render::page::percent;

const OTHER_SEEDS: u64 = 10;

pub fn about_the_search(planner: &Planner<'_>) -> Vec<Diagnostic> {
    let untried = planner.hit_limits().then(|| {
        Diagnostic::warning(Code::Limit, "some plans were too much work to try, so there may be a better one")
            .help("allow more with `--max-work`, or use fewer ranks or passes")
    });
    let unpaced = planner.lacks_task_levels().then(|| {
        Diagnostic::warning(
            Code::Limit,
            "the run is too large to unfold, so the `task` plan may only slow down in waits",
        )
        .help("a run with fewer ranks or passes shows what single tasks can save")
    });
    untried.into_iter().chain(unpaced).collect()
}

pub fn about_the_plan(model: &Model, findings: &Findings<'_>) -> Vec<Diagnostic> {
    let (plan, quota) = (&findings.lead().trial.plan, Quota::new(model.limits, &|_| {}));
    if plan.changes_nothing() {
        return Vec::new();
    }
    let job = Job { plan: Some(plan), ..findings.study.job() };
    let mut warnings = broken_budgets(job, model, findings, &quota);
    warnings.extend(findings.baseline.is_random.then(|| on_other_seeds(job, findings, &quota)).flatten());
    warnings
}

fn broken_budgets(job: Job<'_>, model: &Model, findings: &Findings<'_>, quota: &Quota<'_>) -> Vec<Diagnostic> {
    let budgets = &job.program.budgets;
    let Some(Ok(planned)) = (!budgets.is_empty()).then(|| job.predict(quota)) else { return Vec::new() };
    let origin = findings.study.origin();
    let holds = |index, run| job.verdict(index, Some(run), origin, quota).ok().map(|verdict| verdict.holds());
    let broken = (0..budgets.len())
        .filter(|&index| holds(index, &planned) == Some(false) && holds(index, findings.baseline) == Some(true));
    let warning = |index: usize| {
        Diagnostic::warning(Code::Budget, "the plan breaks this budget")
            .at(budgets[index].span)
            .help("allow less with `--max-slowdown`")
    };
    broken.map(warning).collect()
}

/// A plan is made for one seed's draws, and may only have fitted their noise.
fn on_other_seeds(job: Job<'_>, findings: &Findings<'_>, quota: &Quota<'_>) -> Option<Diagnostic> {
    // Nobody could know each task's draw beforehand, and the report says that no tool applies such a plan.
    job.plan.filter(|plan| plan.tasks.is_none())?;
    let costs = |seed: u64| {
        let job = Job { options: Options { seed: job.options.seed.wrapping_add(seed), ..job.options }, ..job };
        let [before, after] = [Job { plan: None, ..job }, job].map(|job| job.predict(quota).ok());
        Some([Point::of(&before?), Point::of(&after?)])
    };
    let runs: Vec<[Point; 2]> = (1..=OTHER_SEEDS).map_while(costs).collect();
    let ratio = |figure: fn(Point) -> f64| {
        let sum = |at: usize| runs.iter().map(|run| figure(run[at])).sum::<f64>();
        sum(1) / sum(0)
    };
    let (lost, saved) = (ratio(|run| run.time) - 1.0, 1.0 - ratio(|run| run.energy));
    let allowed = findings.slowdown.unwrap_or(findings.time_lost(findings.lead().trial.point));
    (lost > allowed + 0.001 || saved < 0.0).then(|| {
        let figures = format!(
            "on {} other seeds it loses {} of the time, and saves {} of the energy",
            runs.len(),
            percent(lost),
            percent(saved)
        );
        Diagnostic::warning(Code::Value, format!("this plan fits one seed's random draws: {figures}"))
            .help("use a coarser `--scope`, unless the draws stand for loads that you will know beforehand")
    })
}
