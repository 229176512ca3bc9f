//! `checkpoint`: on every n-th pass, all ranks wait for the latest and stop while the data is written.

use superstep_core::graph::{Checkpoint, Every, NodeId};
use superstep_core::units::Dimension;
use superstep_core::{Code, Diagnostic};

use super::Walk;
use super::forecast::{gcd, lcm};
use crate::base::quota::steps;
use crate::base::ranks::{Members, Ranks};
use crate::eval::Need;
use crate::state::Pause;
use crate::timeline::{Activity, Event, Timeline, max};
use crate::{Result, rules};

/// The count of one written `checkpoint`, over the whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counter {
    pub passes: u64,
    pub writes: u64,
    /// The least common multiple of every `every` seen, after which its writes repeat; 0 if it never writes.
    cycle: u64,
    /// Their greatest common divisor. It writes only on multiples of this.
    step: u64,
    /// The length and the overlap of a write on its first pass.
    pub write: Option<(f64, f64)>,
    /// The seconds of all its writes, and of the stops that they caused.
    pub written: f64,
    pub stopped: f64,
}

impl Counter {
    /// What has been added since `earlier`.
    fn since(&self, earlier: &Counter) -> Counter {
        Counter {
            passes: self.passes - earlier.passes,
            writes: self.writes - earlier.writes,
            written: self.written - earlier.written,
            stopped: self.stopped - earlier.stopped,
            ..*self
        }
    }

    /// Its writes, with the passes since the last as a fraction of one more.
    pub fn periods(&self) -> f64 {
        let writes = self.writes as f64;
        if self.writes > 0 && self.cycle == self.step {
            writes.max(self.passes as f64 / self.cycle as f64)
        } else {
            writes
        }
    }

    /// How many more times the passes since `earlier` can be repeated with the same writes in them.
    pub(super) fn repeats_left(&self, earlier: &Counter) -> u64 {
        let advance = self.passes - earlier.passes;
        let room = (u64::MAX - self.passes).checked_div(advance).unwrap_or(u64::MAX);
        match self.cycle {
            0 => room,
            cycle if advance.is_multiple_of(cycle) => room,
            _ if self.writes > earlier.writes => 0,
            _ => room.min((self.step - 1 - self.passes % self.step) / advance),
        }
    }

    /// The count after the passes from `earlier` to `self` have been repeated so many times.
    pub(super) fn repeated(&self, earlier: &Counter, times: u64) -> Counter {
        let more = self.since(earlier);
        Counter {
            passes: self.passes + times * more.passes,
            writes: self.writes + times * more.writes,
            written: self.written + times as f64 * more.written,
            stopped: self.stopped + times as f64 * more.stopped,
            ..*self
        }
    }
}

/// An outermost loop in which checkpoints are passed, or a checkpoint outside all loops.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The latest clock before it, and after.
    pub start: f64,
    pub end: f64,
    /// The number of each `checkpoint` in it, and what it counted there.
    pub counts: Vec<(usize, Counter)>,
}

impl<T: Timeline> Walk<'_, T> {
    /// Runs a loop or a checkpoint, and notes it as a stretch if it is one.
    pub(super) fn noting_stretch(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.counters.is_empty() || !self.evaluator.passes.is_empty() {
            return run(self);
        }
        self.course.quota.spend(steps::RANK * (self.state.width() + 10 * self.counters.len()) as u64)?;
        let (start, before) = (self.state.latest::<T>(), self.counters.clone());
        run(self)?;
        let counts = self.counters.iter().zip(&before).map(|(now, before)| now.since(before)).enumerate();
        let counts: Vec<(usize, Counter)> = counts.filter(|(_, counter)| counter.passes > 0).collect();
        if !counts.is_empty() {
            self.stretches.push(Stretch { start, end: self.state.latest::<T>(), counts });
        }
        Ok(())
    }

    /// On every how many passes a checkpoint writes, if that has been decided.
    fn cadence(&mut self, checkpoint: &Checkpoint) -> Result<Option<u64>> {
        let chosen = self.course.cadences.get(checkpoint.statement).copied().flatten();
        Ok(match checkpoint.every {
            Every::Pass => Some(1),
            Every::Passes(every) => Some(self.evaluator.agreed(every, Need::Whole("`every`", 1.0))? as u64),
            Every::Time(period) => {
                self.evaluator.agreed(period, Need::Positive("`every`", Dimension::TIME)).map(|_| chosen)?
            }
            Every::Auto => chosen,
        })
    }

    pub(super) fn checkpoint(&mut self, site: NodeId, checkpoint: &Checkpoint) -> Result<()> {
        let every = self.cadence(checkpoint)?;
        let counter = &mut self.counters[checkpoint.statement];
        let uncountable = || Diagnostic::error(Code::Limit, "this is passed more than 2^64 times");
        counter.passes = counter.passes.checked_add(1).ok_or_else(uncountable)?;
        if let Some(every) = every.filter(|&every| (every, every) != (counter.cycle, counter.step)) {
            (counter.cycle, counter.step) = (lcm(counter.cycle.max(1), every), gcd(counter.step, every));
        }
        let writes = every.is_some_and(|every| counter.passes.is_multiple_of(every));
        // The first pass works the write out even if it is not due, so that a mistake in it shows in a short run.
        if !writes && counter.write.is_some() {
            return Ok(());
        }
        let length = self.write_time(checkpoint)?;
        let overlap =
            checkpoint.overlap.map_or(Ok(0.0), |share| self.evaluator.agreed(share, Need::Share("`overlap`")))?;
        let counter = &mut self.counters[checkpoint.statement];
        counter.write.get_or_insert((length, overlap));
        if !writes {
            return Ok(());
        }
        let stop = rules::stop(length, overlap);
        (counter.writes, counter.written, counter.stopped) =
            (counter.writes + 1, counter.written + length, counter.stopped + stop);
        self.stop_all(site, length, stop)
    }

    fn write_time(&mut self, checkpoint: &Checkpoint) -> Result<f64> {
        let (machine, everyone) = (self.course.machine, Members::All(self.course.ranks));
        let dimension = if checkpoint.in_bytes { Dimension::DATA } else { Dimension::TIME };
        let amounts =
            self.evaluator.evaluate(checkpoint.amount, everyone, Need::NotNegative("the checkpoint", dimension))?;
        self.course.quota.spend(steps::SETTINGS + steps::RANK * amounts.distinct().len() as u64)?;
        if !checkpoint.in_bytes {
            return Ok(amounts.distinct().iter().copied().fold(0.0, max));
        }
        let per_node = machine.ranks_per_node.min(self.course.ranks);
        let (all, fullest_node) = match amounts.same() {
            Some(each) => (each * f64::from(self.course.ranks), each * f64::from(per_node)),
            None => {
                let nodes = amounts.distinct().chunks(per_node as usize).map(|node| node.iter().sum::<f64>());
                nodes.fold((0.0, 0.0), |(all, fullest), node| (all + node, max(fullest, node)))
            }
        };
        Ok(machine.storage()?.write_time(all, fullest_node))
    }

    fn stop_all(&mut self, site: NodeId, length: f64, stop: f64) -> Result<()> {
        let everyone = Ranks::All(self.course.ranks);
        let storage_energy = length * self.course.machine.storage_power()?;
        self.gather_groups(&everyone)?;
        let (timeline, width, state) = (self.timeline, self.state.width(), &mut self.state);
        self.ledger.charge(
            site,
            (Members::All(width as u32), width),
            [Activity::Waiting, Activity::Checkpoint],
            |_, lane| {
                let (waited, levels) = (std::mem::take(&mut state.late[lane]), &state.levels);
                timeline.observe(Event::Stopped { rank: lane as u32, seconds: waited + stop });
                state.cpu[lane] = timeline.work(lane, Activity::Checkpoint, state.cpu[lane], stop);
                let paused = levels.energy_of(lane, Pause::Wait, waited) + levels.energy_of(lane, Pause::Stop, stop);
                ([waited, stop], paused + storage_energy)
            },
        );
        Ok(())
    }
}
