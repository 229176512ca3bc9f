//! Collectives, round for round in all the groups that reach them.

use superstep_core::graph::{Collective, NodeId};

use super::frequency;
use super::patterns::{CollectiveInstance, Patterns, Round};
use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::{Ranks, Values};
use crate::collective::Stage;
use crate::fast::{matching, permutation, rounds};
use crate::machine::CostModel;
use crate::placement::Layout;
use crate::state::{Observer, Run, meeting};

/// The most messages of a pairwise exchange that are worth listing to keep the classes collapsed.
const MOST_LISTED: u64 = 1 << 25;

/// So many rounds show what the others will take.
const ROUNDS_TO_FORESEE: u32 = 32;

pub fn run<T: Observer>(
    run: &mut Run<'_, T>,
    patterns: &mut Patterns,
    site: NodeId,
    collective: &Collective,
    ranks: &Ranks,
) -> Result<()> {
    frequency::follow_plan(run, site, ranks)?;
    run.collapse_if_alike(ranks);
    let instance = patterns.collective(&mut run.scope, site, collective, ranks)?;
    let totals = run.accountant.site(site);
    totals.algorithms.include(instance.algorithms());
    totals.group_sizes.include(instance.group_sizes());
    totals.calls.add(instance.calls(), 1.0);
    run.mark_settled(ranks)?;
    if ranks.is_all() && run.scope.grouping().is_none() {
        run.accountant.note_last_entry();
    } else {
        meeting::note_lateness(run, ranks)?;
    }
    compress(run, &instance, ranks)?;
    run_rounds(run, site, &instance, ranks)?;
    compress(run, &instance, ranks)?;
    // The profile's new lists can then have this memory, which is quicker than fresh pages.
    if !run.scope.is_in_loop() {
        run.scratch.arrivals = Vec::new();
    }
    // Beside a `while` block, the join settles up.
    if run.clocks.is_forked() { Ok(()) } else { run.settle(site, ranks) }
}

/// Compresses the data, or expands it again, which takes as long.
fn compress<T: Observer>(run: &mut Run<'_, T>, instance: &CollectiveInstance, ranks: &Ranks) -> Result<()> {
    let Some(seconds) = instance.compression() else { return Ok(()) };
    let classes = run.classes_of(ranks, seconds.same().is_some())?;
    match (seconds, run.scope.grouping().cloned()) {
        (Values::Each(seconds), Some(grouping)) => instance.leaders().members().for_each(|at, leader| {
            for &rank in grouping.group_of(leader as u32) {
                run.work_unsettled(rank as usize, seconds[at]);
            }
        }),
        _ => classes.members().for_each(|_, class| run.work_unsettled(class, seconds.at(0))),
    }
    Ok(())
}

fn run_rounds<T: Observer>(
    run: &mut Run<'_, T>,
    site: NodeId,
    instance: &CollectiveInstance,
    ranks: &Ranks,
) -> Result<()> {
    let (quota, schedules) = (run.config.quota, instance.schedules());
    let (progress, may_stretch) =
        (quota.divide(instance.rounds().into()), instance.is_even() && matching::can_run(run));
    let (mut round, mut least_steps) = (0, u64::MAX);
    while round < instance.rounds() {
        let (first, before) = (round, quota.work());
        let report = |done: u32| progress.start((first + done).into());
        report(0);
        if let Some((stage, 0)) = schedules[0].find(round)
            && instance.is_even()
            && let Some(permutations) = stage.permutations()
        {
            let may_leap = may_stretch && can_leap(run, stage);
            if let Some(factors) = instance.common_factors()
                && (!may_leap || run.clocks.classes().is_collapsed())
                && (!stage.repeats(1) || permutation::suits_ring(run))
                && permutation::can_run(run, permutations.0(0).0)
            {
                let walk = |run: &mut Run<'_, T>, rounds| {
                    permutation::run_rounds(run, site, rounds, permutations, factors, &report)
                };
                if stage.repeats(1) && run.config.tiers.is_empty() && rounds::are_many(run, stage.rounds()) {
                    rounds::repeat(run, site, ranks, stage.rounds(), |run, number| walk(run, number..number + 1))?;
                } else {
                    walk(run, 0..stage.rounds())?;
                }
                round += stage.rounds();
                continue;
            }
            // To find that each round treats the nodes alike, all its messages are listed.
            if may_leap && !stage.repeats(1) && u64::from(stage.rounds()) * ranks.len() as u64 > MOST_LISTED {
                run.expand()?;
            }
        }
        let exchange = match instance.round(&mut run.scope, run.clocks.classes(), first, may_stretch, T::SEES_ALL)? {
            Round::Asymmetric => {
                run.expand()?;
                continue;
            }
            Round::Stretch(stretch) => {
                stretch.run(run, site, &report)?;
                round += stretch.rounds();
                continue;
            }
            Round::BspStretch(stretch) => {
                stretch.run(run, site)?;
                round += stretch.rounds();
                continue;
            }
            Round::Silent => None,
            Round::Exchange(exchange) => Some(exchange),
        };
        let repeats = |&round: &u32| schedules.iter().all(|schedule| schedule.repeats(round));
        round += 1 + (first + 1..instance.rounds()).take_while(repeats).count() as u32;
        quota.spend(steps::RANK * schedules.len() as u64 * u64::from(round - first))?;
        // The rounds of one stage take about as long to list as each other.
        if let [schedule] = schedules
            && let Some((stage, done)) = schedule.find(first).filter(|_| round == first + 1)
        {
            least_steps = (quota.work() - before).min(if done == 0 { u64::MAX } else { least_steps });
            if done >= ROUNDS_TO_FORESEE {
                quota.expect(0.5 * least_steps as f64 * f64::from(stage.rounds() - done))?;
            }
        }
        let Some(exchange) = exchange else { continue };
        rounds::repeat(run, site, ranks, round - first, |run, number| {
            report(number);
            exchange.open(run, site)?;
            (0..exchange.batches()).for_each(|batch| exchange.send(run, batch));
            run.blocking(|run| {
                exchange.close::<T, false>(run);
                Ok(())
            })
        })?;
    }
    Ok(())
}

/// Whether a stage is a ring, or a pairwise exchange in which most rounds cost the same, and long enough to leap through.
fn can_leap<T: Observer>(run: &Run<'_, T>, stage: &Stage) -> bool {
    let placement = run.config.placement;
    let has_alike_rounds = run.config.model == CostModel::Bsp
        || placement.layout() == Layout::Block && stage.rounds() > 5 * placement.fullest_node();
    stage.rounds() as usize >= matching::FEWEST_RANKS && (stage.repeats(1) || has_alike_rounds)
}
