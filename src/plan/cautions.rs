//! Warnings about a search, and about the plan that it found.

use superstep_analyzer::{Job, Limits, Options, Prediction, Quota};
use superstep_core::{Code, Diagnostic, Remedy};
use superstep_optimizer::dvfs::Point;

use super::report::time_lost;
use super::search::{Round, Search};
use crate::study::Study;
use crate::wording::percent;

const OTHER_SEEDS: u64 = 10;

pub(super) fn about_the_search(search: &Search<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if search.planner().hit_limits() {
        warnings.push(
            Diagnostic::warning(Code::Limit, "some plans were too much work to try, so there may be a better one")
                .remedy("allow more with", Remedy::raise_max_work(None))
                .ending(", or use fewer ranks or passes"),
        );
    }
    if search.planner().lacks_task_levels() {
        let message = "the run is too large to unfold, so the `task` plan may only slow down in waits";
        warnings.push(
            Diagnostic::warning(Code::Limit, message)
                .help("a run with fewer ranks or passes shows what single tasks can save"),
        );
    }
    warnings
}

pub(super) fn about_the_plan(
    study: &Study,
    baseline: &Prediction,
    round: &Round,
    limits: Limits<'_>,
) -> Vec<Diagnostic> {
    let trial = &round.best().trial;
    if trial.plan.changes_nothing() {
        return Vec::new();
    }
    let quota = Quota::new(limits, &|_| {});
    let job = Job { plan: Some(&trial.plan), ..study.job() };
    let mut warnings = broken_budgets(study, job, baseline, &quota);
    // Nobody could know each task's draw beforehand, and the report says that no tool applies a plan for tasks.
    if baseline.is_random && trial.plan.tasks.is_none() {
        let slowdown = round.slowdown.unwrap_or(time_lost(baseline, trial.point));
        warnings.extend(on_other_seeds(job, slowdown, &quota));
    }
    warnings
}

fn broken_budgets(study: &Study, job: Job<'_>, baseline: &Prediction, quota: &Quota<'_>) -> Vec<Diagnostic> {
    let budgets = &job.program.budgets;
    if budgets.is_empty() {
        return Vec::new();
    }
    let Ok(planned) = job.predict(quota) else { return Vec::new() };
    let origin = study.origin();
    let holds = |index, run| job.verdict(index, Some(run), origin, quota).ok().map(|verdict| verdict.holds());
    let is_broken = |&index: &usize| holds(index, &planned) == Some(false) && holds(index, baseline) == Some(true);
    let warning = |index: usize| {
        Diagnostic::warning(Code::Budget, "the plan breaks this budget")
            .at(budgets[index].span)
            .remedy("allow less with", Remedy::SetOption("max_slowdown"))
    };
    (0..budgets.len()).filter(is_broken).map(warning).collect()
}

/// A plan is made for one seed's draws, and may only have fitted their noise.
fn on_other_seeds(job: Job<'_>, slowdown: f64, quota: &Quota<'_>) -> Option<Diagnostic> {
    let costs = |offset: u64| {
        let job = Job { options: Options { seed: job.options.seed.wrapping_add(offset), ..job.options }, ..job };
        let [before, after] = [Job { plan: None, ..job }, job].map(|job| job.predict(quota).ok());
        Some((Point::of(&before?), Point::of(&after?)))
    };
    let (before, after): (Vec<Point>, Vec<Point>) = (1..=OTHER_SEEDS).map_while(costs).unzip();
    let ratio =
        |figure: fn(&Point) -> f64| after.iter().map(figure).sum::<f64>() / before.iter().map(figure).sum::<f64>();
    let lost = ratio(|run| run.time) - 1.0;
    let saved = 1.0 - ratio(|run| run.energy);
    (lost > slowdown + 0.001 || saved < 0.0).then(|| {
        let figures = format!(
            "on {} other seeds it loses {} of the time, and saves {} of the energy",
            after.len(),
            percent(lost),
            percent(saved)
        );
        Diagnostic::warning(Code::Value, format!("this plan fits one seed's random draws: {figures}"))
            .remedy("use a coarser", Remedy::SetOption("scope"))
            .ending(", unless the draws stand for loads that you will know beforehand")
    })
}
