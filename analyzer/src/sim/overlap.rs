//! A collective and the `while` block beside it. Each side runs on clocks of its own, from the fork to the join.

use superstep_core::graph::NodeId;

use super::frequency;
use crate::Result;
use crate::base::ranks::Ranks;
use crate::state::{Event, Observer, Run};

pub fn fork<T: Observer>(run: &mut Run<'_, T>, site: NodeId, ranks: &Ranks) -> Result<()> {
    // The collective follows its fork, and is charged for the switch.
    frequency::follow_plan(run, NodeId::new(site.index() + 1), ranks)?;
    run.collapse_if_alike(ranks);
    run.config.quota.spend(run.width() as u64)?;
    run.clocks.fork();
    run.algebra.observe(Event::Fork);
    Ok(())
}

pub fn switch_sides<T: Observer>(run: &mut Run<'_, T>) {
    run.clocks.switch_sides();
    run.algebra.observe(Event::SwitchSides);
}

/// The block has paid for its own time. What the collective takes beyond that is spent blocked.
pub fn join<T: Observer>(run: &mut Run<'_, T>, collective: NodeId, ranks: &Ranks) -> Result<()> {
    run.algebra.enter(collective)?;
    run.algebra.observe(Event::Join);
    let classes = run.classes_of(ranks, true)?;
    let mut hidden = 0.0;
    run.clocks.join(run.algebra, classes.members(), |class, own_end, block_end| {
        hidden += run.accountant.hide_behind(class, own_end, block_end);
    });
    run.accountant.site(collective).hidden += hidden * run.clocks.classes().ranks_in_each() as f64;
    run.accountant.hide_computing();
    if run.scales_waits() {
        classes.members().for_each(|_, class| {
            run.scale_wait(class, run.accountant.since_settled(class, T::seconds(run.clocks.cpu()[class])));
        });
    }
    run.settle(collective, ranks)
}
