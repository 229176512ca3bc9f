//! The state of a loop's ranks between two passes, gathered from its owners.

use super::checkpoints::CheckpointSnapshot;
use super::clocks::{Advance, ClockSnapshot};
use super::{Observer, Run};
use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::Ranks;

/// It leaves out the profile, which only grows: the accountant snapshots that on its own.
#[derive(Clone)]
pub(crate) struct Snapshot {
    clocks: ClockSnapshot,
    checkpoints: CheckpointSnapshot,
}

impl Snapshot {
    pub fn take<T: Observer>(run: &mut Run<'_, T>, ranks: &Ranks) -> Result<Snapshot> {
        let classes = run.classes_of(ranks, true)?;
        let clocks = run.clocks.snapshot(classes.members());
        let checkpoints = run.checkpoints.snapshot();
        run.config.quota.spend(steps::SETUP / 2 + clocks.steps() + checkpoints.steps())?;
        Ok(Snapshot { clocks, checkpoints })
    }

    /// Puts the run where it would be at this snapshot, and after so many `repeats` of the `advance` since `start`.
    pub fn restore<T: Observer>(
        &self,
        run: &mut Run<'_, T>,
        ranks: &Ranks,
        start: &Snapshot,
        advance: &Advance,
        repeats: u64,
    ) -> Result<()> {
        let Snapshot { clocks, checkpoints } = self;
        // The classes may have collapsed since.
        let classes = run.classes_of(ranks, clocks.width() <= run.width())?;
        run.config.quota.spend(steps::RANK * classes.len() as u64)?;
        run.clocks.restore(classes.members(), clocks, advance, repeats);
        run.checkpoints.restore(&start.checkpoints, checkpoints, repeats);
        Ok(())
    }

    /// Nothing, if the passes between did more than move clocks.
    pub fn since(&self, earlier: &Snapshot) -> Option<Advance> {
        if self.repeats_left(earlier) == 0 { None } else { self.clocks.since(&earlier.clocks) }
    }

    /// How many more times the passes since `earlier` can be repeated, for all that the checkpoints care.
    pub fn repeats_left(&self, earlier: &Snapshot) -> u64 {
        self.checkpoints.repeats_left(&earlier.checkpoints)
    }

    /// Its latest clock.
    pub fn latest(&self) -> f64 {
        self.clocks.latest()
    }
}
