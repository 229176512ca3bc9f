//! [`WhatIf::Even`](crate::WhatIf::Even): a statement's computing, shared so that every rank takes as long.

use superstep_core::graph::{NodeId, Task};

use super::compute::Rates;
use crate::Result;
use crate::base::ranks::{Ranks, Values};
use crate::profile::Kernels;
use crate::state::{ClocksMut, Observer, Run};
use crate::time::Activity;

/// The run as the statement found it.
pub struct Before<Time> {
    clocks: Vec<Time>,
    kernels: Kernels,
    joules: f64,
}

impl<Time: Copy> Before<Time> {
    pub fn take<T: Observer<Time = Time>>(run: &mut Run<'_, T>, site: NodeId) -> Self {
        let kernels = run.accountant.demand().kernels.clone();
        Before { clocks: run.clocks.cpu().to_vec(), kernels, joules: joules_within(run, site) }
    }
}

fn joules_within<T: Observer>(run: &mut Run<'_, T>, site: NodeId) -> f64 {
    run.config.program.graph.within(site).map(|inner| run.accountant.site(inner).energy).sum()
}

/// Called after the statement has run as it is written.
pub fn even_out<T: Observer>(
    run: &mut Run<'_, T>,
    rates: &mut Rates,
    site: NodeId,
    before: Before<T::Time>,
    ranks: &Ranks,
) -> Result<()> {
    let (graph, placement) = (&run.config.program.graph, run.config.placement);
    let in_flop = |inner| matches!(&graph[inner].task, Task::Compute(compute) if compute.in_flop);
    // A faster node takes on more of the flop.
    let rates = if graph.within(site).any(in_flop) { rates.by_node(&run.config)? } else { &Values::Same(1.0) };
    let classes = run.classes_of(ranks, rates.same().is_some())?;
    // The computing is no longer on the ranks that noted it, so it must not hold them back later.
    run.accountant.demand().kernels = before.kernels;
    let joules = (joules_within(run, site) - before.joules) / run.clocks.classes().ranks_in_each() as f64;
    let ClocksMut { cpu, levels, .. } = run.clocks.lend();
    let start = |class: usize| before.clocks[class % before.clocks.len()];
    let (mut work, mut rate, mut at_busy) = (0.0, 0.0, 0.0);
    classes.members().for_each(|_, class| {
        let own_rate = rates.at(placement.node_of(class as u32) as usize);
        let seconds = T::seconds(cpu[class]) - T::seconds(start(class));
        work += seconds * own_rate;
        rate += own_rate;
        at_busy += levels.of(class).computing(seconds);
    });
    let activity = if run.config.has_activity && at_busy > 0.0 { joules / at_busy } else { 1.0 };
    run.accountant.charge(site, classes.members(), [Activity::Compute], |_, class| {
        let end = T::delay(start(class), work / rate);
        let more = T::seconds(end) - T::seconds(std::mem::replace(&mut cpu[class], end));
        ([more], levels.of(class).computing_with(activity, more))
    });
    Ok(())
}
