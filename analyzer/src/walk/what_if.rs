//! Changes to a program that the language cannot express, made as it is walked.

use superstep_core::Span;
use superstep_core::graph::NodeId;

use super::Walk;
use crate::Result;
use crate::ranks::Ranks;
use crate::timeline::Timeline;

/// A change to the statement at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhatIf {
    /// In a superstep, all that a rank sends to one peer leaves as one message, where the last of them would.
    Packed(Span),
    /// In a statement that only computes, every rank takes the mean time.
    Even(Span),
}

impl<T: Timeline> Walk<'_, T> {
    /// The ledger keeps each rank's own share, which leaves the sums right.
    pub(super) fn evenly(&mut self, node: NodeId, ranks: &Ranks) -> Result<()> {
        let before = self.state.cpu.clone();
        self.task(node, ranks)?;
        let (lanes, cpu, mut all) = (self.lanes(ranks, true)?, &mut self.state.cpu, 0.0);
        let start = |lane: usize| before[lane % before.len()];
        lanes.members().for_each(|_, lane| all += T::seconds(cpu[lane]) - T::seconds(start(lane)));
        lanes.members().for_each(|_, lane| cpu[lane] = T::delay(start(lane), all / lanes.len() as f64));
        Ok(())
    }
}
