//! [`WhatIf::Even`](crate::WhatIf::Even): a statement's computing, shared so that every rank takes as long.

use superstep_core::graph::{NodeId, Task};

use super::compute::Rates;
use crate::Result;
use crate::base::ranks::{Ranks, Values};
use crate::state::{ClocksMut, Observer, Run};
use crate::time::Activity;

/// Called after the statement has run as it is written, from the clocks `before`.
pub fn even_out<T: Observer>(
    run: &mut Run<'_, T>,
    rates: &mut Rates,
    site: NodeId,
    before: &[T::Time],
    ranks: &Ranks,
) -> Result<()> {
    let (graph, placement) = (&run.config.program.graph, run.config.placement);
    let in_flop = |inner| matches!(&graph[inner].task, Task::Compute(compute) if compute.in_flop);
    // A faster node takes on more of the flop.
    let rates = if graph.within(site).any(in_flop) { rates.by_node(&run.config)? } else { &Values::Same(1.0) };
    let classes = run.classes_of(ranks, rates.same().is_some())?;
    let ClocksMut { cpu, levels, .. } = run.clocks.lend();
    let start = |class: usize| before[class % before.len()];
    let (mut work, mut rate) = (0.0, 0.0);
    classes.members().for_each(|_, class| {
        let own_rate = rates.at(placement.node_of(class as u32) as usize);
        work += (T::seconds(cpu[class]) - T::seconds(start(class))) * own_rate;
        rate += own_rate;
    });
    run.accountant.charge(site, classes.members(), [Activity::Compute], |_, class| {
        let end = T::delay(start(class), work / rate);
        let more = T::seconds(end) - T::seconds(std::mem::replace(&mut cpu[class], end));
        ([more], levels.of(class).computing(more))
    });
    Ok(())
}
