//! Following a frequency plan.

use superstep_core::graph::NodeId;

use super::{Course, Walk};
use crate::Result;
use crate::base::quota::steps;
use crate::base::ranks::{Members, Ranks};
use crate::power::plan::{self, BaseLevels, Order, TaskSchedule};
use crate::rules::Load;
use crate::state::{Current, Levels, State};
use crate::timeline::{Activity, Timeline};

/// A plan, laid out for the walk.
#[derive(Default)]
pub struct Steering<'a> {
    /// Under a phase plan, the level of each node. Otherwise empty.
    levels: Vec<u8>,
    paces: Option<&'a TaskSchedule>,
    /// Under [`Order::Text`], the `compute` statements.
    computations: Vec<NodeId>,
    /// Under [`Order::Run`], how many paces each rank has used.
    turns: Vec<usize>,
}

impl<'a> Steering<'a> {
    /// Also puts the ranks at their first levels, which is free: those are set before the run starts.
    pub fn new(course: &Course<'a>, levels: &mut Levels) -> Result<Steering<'a>> {
        let (graph, mut steering) = (&course.program.graph, Steering::default());
        let Some(plan) = course.plan else { return Ok(steering) };
        plan.check(graph, course.ranks as usize, course.machine.levels.len())?;
        match &plan.base {
            BaseLevels::AsWritten => {}
            &BaseLevels::Job(level) => levels.current = Current::Same(level),
            BaseLevels::Ranks(each) => levels.current = Current::of(each.clone()),
            BaseLevels::Phases { outside, own } => {
                levels.current = Current::Same(*outside);
                steering.levels = plan::levels_of_sites(graph, *outside, own);
            }
        }
        if plan.scales_waits {
            levels.allow_rests(course.machine.switch_time()?);
        }
        steering.paces = plan.tasks.as_ref();
        match steering.paces.map(|paces| paces.order) {
            Some(Order::Text) => steering.computations.extend(plan::computations(graph)),
            Some(Order::Run) => steering.turns.resize(course.ranks as usize, 0),
            None => {}
        }
        Ok(steering)
    }

    pub fn has_paces(&self) -> bool {
        self.paces.is_some()
    }

    /// Refuses a plan that had more or fewer tasks than the run.
    pub fn finish(&self) -> Result<()> {
        let lists = self.paces.iter().flat_map(|paces| &paces.ranks);
        if lists.zip(&self.turns).all(|(own, &used)| own.len() == used) { Ok(()) } else { Err(plan::misfit()) }
    }
}

impl<T: Timeline> Walk<'_, T> {
    /// The level that a phase plan gives `site`, unless all ranks are at it.
    pub(super) fn level_due(&self, site: NodeId) -> Option<u8> {
        let level = *self.steering.levels.get(site.index())?;
        (self.state.levels.current != Current::Same(level)).then_some(level)
    }

    /// Brings `ranks` to the level that a phase plan gives `site`.
    #[inline]
    pub(super) fn steer(&mut self, site: NodeId, ranks: &Ranks) -> Result<()> {
        self.level_due(site).map_or(Ok(()), |level| self.switch(site, &[level], ranks))
    }

    /// Runs a `compute` on each lane at that rank's pace.
    pub(super) fn compute_paced(
        &mut self,
        site: NodeId,
        lanes: Members<'_>,
        load: impl Fn(usize) -> Load,
    ) -> Result<()> {
        let Steering { paces: Some(paces), computations, turns, .. } = &mut self.steering else { return Ok(()) };
        self.course.quota.spend(4 * steps::RANK * lanes.len() as u64)?;
        let (table, switch_time) = (&self.course.machine.levels, self.course.machine.switch_time()?);
        let (timeline, state, statement) = (self.timeline, &mut self.state, computations.binary_search(&site));
        let mut memory_bound = 0.0;
        self.ledger.charge(site, (lanes, state.width()), [Activity::Compute, Activity::Switching], |position, lane| {
            let turn = statement.unwrap_or_else(|_| {
                turns[lane] += 1;
                turns[lane] - 1
            });
            // A plan that has run out is refused at the end.
            let (home, load) = (state.levels.number(lane), load(position));
            let pace = paces.ranks[lane].get(turn).copied().unwrap_or(plan::TaskLevels::at(home));
            let (computing, joules) = pace.computing(table, |level| load.seconds(table[level].speed));
            let (switching, switch_joules) = pace.switching(table, home, switch_time);
            memory_bound += if computing <= load.memory { computing } else { 0.0 };
            state.cpu[lane] = timeline.work(lane, Activity::Compute, state.cpu[lane], computing + switching);
            ([computing, switching], joules + switch_joules)
        });
        self.ledger.site(site).memory_bound += memory_bound;
        Ok(())
    }

    /// Runs something in which each rank is blocked at most once, and lets it rest there if the plan allows.
    #[inline]
    pub(super) fn resting(&mut self, block: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.state.may_rest() {
            return block(self);
        }
        let unworked = |state: &State<T::Time>, lane: usize| {
            T::seconds(state.cpu[lane]) - state.overhead[lane] - state.computed.get(lane).unwrap_or(&0.0)
        };
        let before: Vec<f64> = (0..self.state.width()).map(|lane| unworked(&self.state, lane)).collect();
        block(self)?;
        for (lane, before) in (0..self.state.width()).zip(before.iter().cycle()) {
            self.state.rest(lane, unworked(&self.state, lane) - before);
        }
        self.course.quota.spend(steps::STATEMENT + 2 * steps::RANK * self.state.width() as u64)
    }
}
