//! Walking a run in outline, for a timeline that could not hold all of it.
//!
//! Where all ranks meet, the run falls into pieces that share nothing but the clock. So a few periods of a repeating
//! loop, from one meeting to another, can stand for all of them with their times multiplied. A collective that is
//! made such a meeting is taken to be free, and checkpoints are left out. An outline is thus never slower than the
//! run, which is what a lower bound needs.

use std::cell::Cell;
use std::ops::Range;

use superstep_core::Operation;
use superstep_core::graph::Task;

use super::Walk;
use super::skip::Loop;
use crate::Result;
use crate::base::ranks::Ranks;
use crate::timeline::Timeline;

/// How much to leave out, and what has been.
#[derive(Debug)]
pub struct Outline {
    /// How many periods of a repeating loop stand for the others.
    periods: u64,
    /// Whether every collective in which all ranks meet is free, and not only those that end a piece.
    frees_meetings: bool,
    /// How many times what is being walked counts.
    pub weight: Cell<f64>,
    /// What the next meeting multiplies the weight by.
    pending: Cell<Option<f64>>,
    meetings: Cell<u64>,
    pub has_folded: Cell<bool>,
    /// False once a loop is folded whose ranks exchange messages and never all meet. That outline may be slower.
    pub is_relaxation: Cell<bool>,
}

impl Outline {
    pub fn new(periods: u64, frees_meetings: bool) -> Outline {
        let (pending, meetings, has_folded) = Default::default();
        let (weight, is_relaxation) = (Cell::new(1.0), Cell::new(true));
        Outline { periods, frees_meetings, weight, pending, meetings, has_folded, is_relaxation }
    }
}

impl<T: Timeline> Walk<'_, T> {
    pub(super) fn fold(&mut self, outline: &Outline, looping: &Loop<'_>, mut passes: Range<u64>) -> Result<()> {
        let run = |walk: &mut Self, passes: &mut Range<u64>, count: u64| {
            passes.by_ref().take(count as usize).try_for_each(|pass| {
                walk.set_pass(pass);
                walk.block(looping.body, looping.ranks)
            })
        };
        while !passes.is_empty() {
            let forecast = self.forecast(looping, &passes, u64::MAX)?;
            // One period shows whether the ranks meet, and the piece's last meeting needs one after it.
            let spare = |(period, length): &(u64, u64)| (length / period).saturating_sub(2) / outline.periods >= 2;
            let Some((period, length)) = forecast.map(|forecast| (forecast.period, forecast.passes)).filter(spare)
            else {
                run(self, &mut passes, 1)?;
                continue;
            };
            let (piece, meetings) = (outline.periods * period, outline.meetings.get());
            let repeats = (length - 2 * period) / piece;
            run(self, &mut passes, period)?;
            let ranks_meet = outline.meetings.get() > meetings;
            self.reweigh(outline, looping, ranks_meet, repeats as f64);
            run(self, &mut passes, piece)?;
            passes.start += (repeats - 1) * piece;
            self.reweigh(outline, looping, ranks_meet, 1.0 / repeats as f64);
            run(self, &mut passes, period)?;
        }
        Ok(())
    }

    fn reweigh(&mut self, outline: &Outline, looping: &Loop<'_>, at_next_meeting: bool, factor: f64) {
        outline.has_folded.set(true);
        if at_next_meeting {
            return outline.pending.set(Some(factor * outline.pending.get().unwrap_or(1.0)));
        }
        let exchanges = |node| matches!(self.graph[node].task, Task::Superstep { .. } | Task::Collective(_));
        if self.graph.within(looping.node).any(exchanges) {
            outline.is_relaxation.set(false);
        }
        let cpu = &mut self.state.cpu;
        looping.ranks.members().for_each(|_, lane| cpu[lane] = self.timeline.anchor(cpu[lane]));
        outline.weight.set(outline.weight.get() * factor);
    }

    /// The outline, if `ranks` are all the ranks, in one group and with nothing beside them.
    fn outline_of_all(&self, ranks: &Ranks) -> Option<&Outline> {
        let are_all = ranks.is_all() && self.evaluator.groupings.is_empty() && self.state.other_side.is_empty();
        self.course.outline.filter(|_| are_all)
    }

    /// Makes a collective a free meeting where the outline calls for that, and says whether it did.
    pub(super) fn meet_instead(&mut self, operation: Operation, ranks: &Ranks) -> Result<bool> {
        use Operation::{Allgather, Allreduce, Alltoall, Barrier, ReduceScatter};
        let all_meet = matches!(operation, Barrier | Allreduce | Allgather | Alltoall | ReduceScatter);
        let Some(outline) = self.outline_of_all(ranks).filter(|_| all_meet) else { return Ok(false) };
        if !outline.frees_meetings && outline.pending.get().is_none() {
            outline.meetings.set(outline.meetings.get() + 1);
            return Ok(false);
        }
        self.gather_groups(ranks)?;
        self.note_meeting(ranks);
        Ok(true)
    }

    /// Called once `ranks` have been brought to one clock.
    pub(super) fn note_meeting(&mut self, ranks: &Ranks) {
        let Some(outline) = self.outline_of_all(ranks) else { return };
        let now = self.timeline.anchor(self.state.cpu[0]);
        outline.meetings.set(outline.meetings.get() + 1);
        outline.weight.set(outline.weight.get() * outline.pending.take().unwrap_or(1.0));
        [&mut self.state.cpu, &mut self.state.tx, &mut self.state.rx].into_iter().for_each(|clocks| clocks.fill(now));
    }

    /// Links that are busy now would be free after a write.
    pub(super) fn leave_out_checkpoint(&mut self) {
        self.state.tx.fill(T::START);
        self.state.rx.fill(T::START);
    }
}
