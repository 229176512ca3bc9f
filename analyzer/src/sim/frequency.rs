//! Changes of level: by a `frequency` statement, or as a plan says.

use superstep_core::expr::Operand;
use superstep_core::graph::NodeId;
use superstep_core::units::Dimension;

use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::Ranks;
use crate::eval::Need;
use crate::power::Current;
use crate::power::plan::BaseLevels;
use crate::state::{ClocksMut, Event, Observer, Run, RunConfig};
use crate::time::Activity;

pub fn run<T: Observer>(run: &mut Run<'_, T>, site: NodeId, operand: Operand, ranks: &Ranks) -> Result<()> {
    let RunConfig { machine, power, quota, plan, .. } = run.config;
    if plan.is_some_and(|plan| plan.base != BaseLevels::AsWritten) {
        return Ok(());
    }
    let hertz = run.scope.evaluate(operand, ranks, Need::Positive("the level", Dimension::FREQUENCY))?;
    quota.spend(steps::STATEMENT + (10 + power.levels().len() as u64) * hertz.distinct().len() as u64)?;
    let level_of = |(position, &hertz)| {
        let place = || run.scope.place(operand, ranks.members().at(position));
        machine.level(hertz).map_err(|error| Box::new(error.label(operand.span, place())))
    };
    let targets = hertz.distinct().iter().enumerate().map(level_of).collect::<Result<Vec<u8>>>()?;
    switch(run, site, &targets, ranks)
}

/// Brings `ranks` to the level that a phase plan gives `site`.
#[inline]
pub fn follow_plan<T: Observer>(run: &mut Run<'_, T>, site: NodeId, ranks: &Ranks) -> Result<()> {
    match run.governor.level_due(site, run.clocks.levels()) {
        Some(level) => switch(run, site, &[level], ranks),
        None => Ok(()),
    }
}

/// Moves `ranks` to one level, or to one each.
fn switch<T: Observer>(run: &mut Run<'_, T>, site: NodeId, targets: &[u8], ranks: &Ranks) -> Result<()> {
    let target = |position: usize| targets[position.min(targets.len() - 1)];
    let classes = run.classes_of(ranks, targets.len() == 1)?;
    let seconds = run.config.machine.switch_time()?;
    let ClocksMut { cpu, levels, .. } = run.clocks.lend();
    run.accountant.charge(site, classes.members(), [Activity::Switching], |position, class| {
        if levels.number(class) == target(position) {
            return ([0.0], 0.0);
        }
        let joules = levels.switching(class, target(position), seconds);
        run.algebra.draws(class, cpu[class], seconds, || joules / seconds);
        run.algebra.observe(Event::Switched { class, level: target(position) });
        cpu[class] = run.algebra.work(class, Activity::Switching, cpu[class], seconds);
        ([seconds], joules)
    });
    let current = if targets.len() == 1 && ranks.is_all() {
        Current::Same(targets[0])
    } else {
        run.config.quota.spend(cpu.len() as u64)?;
        let mut each: Vec<u8> = (0..cpu.len()).map(|class| levels.number(class)).collect();
        classes.members().for_each(|position, class| each[class] = target(position));
        Current::of(each)
    };
    run.clocks.set_levels(current);
    Ok(())
}
