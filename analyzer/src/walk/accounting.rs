//! Putting the time that ranks spend communicating into the ledger.
//!
//! Rounds only move clocks and note a few sums. The ledger is brought up to date once a statement, which keeps
//! the rounds fast. Of the time that a rank is blocked, what late partners account for is waiting, and the rest is
//! network.

use superstep_core::graph::NodeId;

use super::Walk;
use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::{Grouping, Members, Ranks};
use crate::machine::Level;
use crate::rules::Load;
use crate::state::{Levels, State};
use crate::timeline::{Activity, Timeline, max, min};

impl<T: Timeline> Walk<'_, T> {
    /// Notes that the ledger is up to date for these ranks.
    pub(super) fn mark_settled(&mut self, ranks: &Ranks) -> Result<()> {
        let lanes = self.lanes(ranks, true)?;
        let width = self.state.width();
        let (settled, cpu) = (&mut self.state.settled[..width], &self.state.cpu[..width]);
        lanes.members().for_each_within(width, |_, lane| settled[lane] = T::seconds(cpu[lane]));
        Ok(())
    }

    /// Runs a statement that charges for its own time, and keeps that time out of what is still to be settled.
    pub(super) fn apart(&mut self, ranks: &Ranks, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        // The first call turns each mark into the time since it, and the second turns that back.
        let reflect = |walk: &mut Self| -> Result<()> {
            let (lanes, width) = (walk.lanes(ranks, true)?, walk.state.width());
            let (settled, cpu) = (&mut walk.state.settled[..width], &walk.state.cpu[..width]);
            lanes.members().for_each_within(width, |_, lane| settled[lane] = T::seconds(cpu[lane]) - settled[lane]);
            Ok(())
        };
        reflect(self)?;
        run(self)?;
        reflect(self)
    }

    /// Charges `site` for the time since [`Walk::mark_settled`].
    pub(super) fn settle(&mut self, site: NodeId, ranks: &Ranks) -> Result<()> {
        let lanes = self.lanes(ranks, true)?;
        let (lanes, width) = (lanes.members(), self.state.width());
        if let Some(workload) = &mut self.ledger.workload {
            let State { overhead, computed, levels, .. } = &self.state;
            let chores = |lane: usize| (overhead[lane] + computed.get(lane).unwrap_or(&0.0)) / levels.slowdown(lane);
            lanes.for_each(|_, lane| workload.add_task((lane, width), site, Load::clocked(chores(lane))));
        }
        if !self.state.saved.is_empty() {
            let saved = &mut self.state.saved;
            self.ledger.charge(site, (lanes, width), [], |_, lane| ([], -std::mem::take(&mut saved[lane])));
        }
        if !self.state.computed.is_empty() {
            let State { settled, computed, levels, .. } = &mut self.state;
            self.ledger.charge(site, (lanes, width), [Activity::Compute], |_, lane| {
                let seconds = std::mem::take(&mut computed[lane]);
                settled[lane] += seconds;
                ([seconds], seconds * levels.of(lane).busy)
            });
        }
        match self.state.levels.common() {
            Some(level) => self.settle_blocked(site, lanes, |_, _| level),
            None => self.settle_blocked(site, lanes, |levels, lane| *levels.of(lane)),
        }
        Ok(())
    }

    #[inline(always)]
    fn settle_blocked(&mut self, site: NodeId, lanes: Members<'_>, level: impl Fn(&Levels, usize) -> Level) {
        let width = self.state.width();
        let State { cpu, settled, overhead, late, levels, .. } = &mut self.state;
        let (cpu, settled, overhead, late) =
            (&cpu[..width], &settled[..width], &mut overhead[..width], &mut late[..width]);
        self.ledger.charge(
            site,
            (lanes, width),
            [Activity::Network, Activity::Waiting],
            #[inline(always)]
            |_, lane| {
                let (level, overhead) = (level(levels, lane), std::mem::take(&mut overhead[lane]));
                let blocked = max(T::seconds(cpu[lane]) - settled[lane] - overhead, 0.0);
                let waiting = min(std::mem::take(&mut late[lane]), blocked);
                ([overhead + (blocked - waiting), waiting], overhead * level.busy + blocked * level.wait)
            },
        );
    }

    /// Visits the lanes of each group in `ranks`.
    fn for_each_group(&mut self, ranks: &Ranks, mut visit: impl FnMut(&mut State<T::Time>, Members<'_>)) -> Result<()> {
        let grouping = self.grouping().filter(|_| self.state.width() > 1 || !ranks.is_all());
        let lanes = self.lanes(ranks, grouping.is_none())?;
        match grouping {
            None => visit(&mut self.state, lanes.members()),
            Some(grouping) => {
                let leaders = grouping.leaders_of(ranks);
                self.course.quota.spend(2 * steps::RANK * leaders.len() as u64)?;
                leaders
                    .members()
                    .for_each(|_, leader| visit(&mut self.state, Members::Only(grouping.group_of(leader as u32))));
            }
        }
        Ok(())
    }

    /// For each lane of a narrow state, the latest clock in its ranks' groups, unless those differ.
    fn latest_by_lane(&self, grouping: &Grouping) -> Result<Option<Vec<f64>>> {
        let clocks: Vec<f64> = self.state.cpu.iter().map(|&cpu| T::seconds(cpu)).collect();
        if clocks.iter().all(|&clock| clock == clocks[0]) {
            return Ok(Some(clocks));
        }
        self.course.quota.spend(2 * steps::RANK * u64::from(self.course.ranks))?;
        let mut found = vec![None; clocks.len()];
        for at in 0..grouping.leaders.len() {
            let lanes = grouping
                .group_of(grouping.leaders.members().at(at))
                .iter()
                .map(|&rank| (rank % clocks.len() as u32) as usize);
            let latest = lanes.clone().map(|lane| clocks[lane]).fold(f64::NEG_INFINITY, max);
            if lanes.into_iter().any(|lane| *found[lane].get_or_insert(latest) != latest) {
                return Ok(None);
            }
        }
        Ok(found.into_iter().collect())
    }

    /// Notes how long before the last of its group each rank has come.
    pub(super) fn note_lateness(&mut self, ranks: &Ranks) -> Result<()> {
        if let Some(grouping) = self.grouping().filter(|_| self.state.is_narrow() && ranks.is_all())
            && let Some(latest) = self.latest_by_lane(&grouping)?
        {
            self.state.late =
                latest.iter().zip(&self.state.cpu).map(|(latest, &cpu)| latest - T::seconds(cpu)).collect();
            return Ok(());
        }
        self.for_each_group(ranks, |state, lanes| {
            let (late, cpu) = (&mut state.late[..state.cpu.len()], &state.cpu[..]);
            let latest = lanes.largest(cpu, T::seconds);
            lanes.for_each_within(cpu.len(), |_, lane| late[lane] = latest - T::seconds(cpu[lane]));
        })
    }

    /// Makes each rank wait for the last of its group.
    pub(super) fn gather_groups(&mut self, ranks: &Ranks) -> Result<()> {
        self.note_lateness(ranks)?;
        let timeline = self.timeline;
        self.for_each_group(ranks, |state, lanes| {
            let mut latest = state.cpu[lanes.at(0) as usize];
            lanes.for_each(|_, lane| latest = timeline.later(lane, latest, state.cpu[lane]));
            lanes.for_each(|_, lane| state.cpu[lane] = latest);
        })
    }
}
