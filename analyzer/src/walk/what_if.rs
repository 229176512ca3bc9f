//! Changes to a program that the language cannot express, made as it is walked.

use std::rc::Rc;

use superstep_core::Span;
use superstep_core::graph::{NodeId, Task};

use super::Walk;
use crate::Result;
use crate::base::ranks::{Ranks, Values};
use crate::timeline::{Activity, Timeline};

/// A change to the statement at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhatIf {
    /// In a superstep, all that a rank sends to one peer leaves as one message, where the last of them would.
    Packed(Span),
    /// In a statement that only computes, the work is shared so that every rank takes as long.
    Even(Span),
}

impl<T: Timeline> Walk<'_, T> {
    pub(super) fn evenly(&mut self, node: NodeId, ranks: &Ranks) -> Result<()> {
        let before = self.state.cpu.clone();
        self.task(node, ranks)?;
        let in_flop = |inner| matches!(&self.graph[inner].task, Task::Compute(compute) if compute.in_flop);
        // A faster node takes on more of the flop.
        let rates = if self.graph.within(node).any(in_flop) { self.rates()? } else { Rc::new(Values::Same(1.0)) };
        let (lanes, width) = (self.lanes(ranks, rates.same().is_some())?, self.state.width());
        let (state, per_node) = (&mut self.state, self.course.machine.ranks_per_node as usize);
        let start = |lane: usize| before[lane % before.len()];
        let (mut work, mut rate) = (0.0, 0.0);
        lanes.members().for_each(|_, lane| {
            work += (T::seconds(state.cpu[lane]) - T::seconds(start(lane))) * rates.at(lane / per_node);
            rate += rates.at(lane / per_node);
        });
        self.ledger.charge(node, (lanes.members(), width), [Activity::Compute], |_, lane| {
            let end = T::delay(start(lane), work / rate);
            let more = T::seconds(end) - T::seconds(std::mem::replace(&mut state.cpu[lane], end));
            ([more], more * state.levels.of(lane).busy)
        });
        Ok(())
    }
}
