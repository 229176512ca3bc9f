//! `every 30 min` and `every auto` as numbers of passes.

use superstep_core::expr::Unary;
use superstep_core::graph::{Every, Task};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic};

use super::{Exposure, Formula, exact};
use crate::Result;
use crate::base::quota::steps;
use crate::eval::{Evaluator, Need};
use crate::state::{Outcome, RunConfig, Stretch};

/// More passes than any run has.
const NEVER: u64 = u64::MAX;

/// For each written checkpoint whose `every` is a time or `auto`, the number of passes that it stands for.
/// `survey` simulates the program with those checkpoints passed and never written; it is called only if there are any.
pub(crate) fn cadences<'a>(
    config: &RunConfig<'a>,
    writes_auto: bool,
    survey: impl FnOnce() -> Result<(Outcome<f64>, Evaluator<'a>)>,
) -> Result<Vec<Option<u64>>> {
    let program = config.program;
    let is_timed = |every| matches!(every, Every::Time(_)) || writes_auto && matches!(every, Every::Auto);
    let timed = program.graph.nodes().filter_map(|node| match &program.graph[node].task {
        Task::Checkpoint(checkpoint) if is_timed(checkpoint.every) => Some((node, checkpoint)),
        _ => None,
    });
    let timed: Vec<_> = timed.collect();
    if timed.is_empty() {
        return Ok(Vec::new());
    }
    let (survey, mut evaluator) = survey()?;
    let time = survey.time();
    let mut cadences = vec![None; program.checkpoints];
    for (node, checkpoint) in timed {
        if !survey.profile.sites()[node.index()].was_reached {
            continue;
        }
        config.quota.spend(steps::SETUP * (1 + survey.stretches.len() as u64))?;
        let own = survey.stretches.iter().filter_map(|stretch| {
            let count = stretch.counts.iter().find(|(statement, _)| *statement == checkpoint.statement)?;
            Some(Stretch { counts: vec![*count], ..*stretch })
        });
        let exposure = Exposure::new(config, &own.collect::<Vec<_>>(), time, None)?;
        let span = program.graph[node].span;
        let varies =
            || Diagnostic::error(Code::Value, "a time after `every` must be the same for the whole run").at(span);
        let count = match checkpoint.every {
            Every::Time(period) if !program.exprs[period.expr].reach.is_constant() => return Err(varies().into()),
            Every::Time(period) => {
                nearest_count(&exposure, evaluator.agreed(period, Need::Positive("`every`", Dimension::TIME))?)
            }
            _ => best_count(&exposure).map_err(|error| error.at(span))?,
        };
        if cadences[checkpoint.statement].replace(count).is_some_and(|other| other != count) {
            return Err(varies().into());
        }
    }
    Ok(cadences)
}

fn nearest_count(exposure: &Exposure, period: f64) -> u64 {
    exposure
        .pass()
        .map_or(NEVER, |pass| (Unary::Round.apply_with(true, (period - exposure.stop()) / pass) as u64).max(1))
}

/// The count with the least expected time.
fn best_count(exposure: &Exposure) -> std::result::Result<u64, Diagnostic> {
    let scenario = exposure.scenario().ok_or_else(|| {
        Diagnostic::error(Code::Value, "`every auto` needs to know how often the machine fails")
            .help("add `failures { node_mtbf = 5 year; }` to the machine")
    })?;
    let Some(pass) = exposure.pass() else { return Ok(NEVER) };
    let best = scenario.whole_passes(Formula::Exact, exact::time_optimum(&scenario), pass, |choice| choice.time_factor);
    let (best, _) =
        best.ok_or_else(|| Diagnostic::error(Code::Value, "no `every` lets this run end: failures come too often"))?;
    let best = best.min(((exposure.work - exposure.unprotected()) / pass).round() as u64);
    let cost = |between| {
        exposure.writing(between).expected().and_then(std::result::Result::ok).map_or(f64::INFINITY, |cost| cost.time)
    };
    Ok(if cost(None) < cost(Some(best as f64 * pass)) { NEVER } else { best })
}
