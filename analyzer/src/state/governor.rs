//! Following a frequency plan.

use superstep_core::expr::Op;
use superstep_core::graph::NodeId;

use super::RunConfig;
use crate::Result;
use crate::power::plan::{self, BaseLevels, Order, TaskLevels, TaskSchedule};
use crate::power::{ClassLevels, Current};

/// A plan, laid out for the run. It needs no snapshot: only `turns` changes, and those rule out the shortcuts.
#[derive(Default)]
pub(crate) struct Governor<'a> {
    /// Under a phase plan, the level of each node. Otherwise empty.
    levels: Vec<u8>,
    tasks: Option<&'a TaskSchedule>,
    /// Under [`Order::Text`], the `compute` statements.
    computations: Vec<NodeId>,
    /// Under [`Order::Run`], how many tasks each rank has run.
    turns: Vec<usize>,
    /// Whether another seed may give a rank more or fewer tasks than the plan has.
    has_draws: bool,
}

impl<'a> Governor<'a> {
    /// Also puts the ranks at their first levels, which is free: those are set before the run starts.
    pub(super) fn new(config: &RunConfig<'a>, levels: &mut ClassLevels) -> Result<Governor<'a>> {
        let mut governor = Governor::default();
        let Some(plan) = config.plan else { return Ok(governor) };
        let graph = &config.program.graph;
        plan.check(graph, config.ranks() as usize, config.power.levels().len())?;
        match &plan.base {
            BaseLevels::AsWritten => {}
            &BaseLevels::Job(level) => levels.set(Current::Same(level)),
            BaseLevels::Ranks(each) => levels.set(Current::of(each.clone())),
            BaseLevels::Phases { outside, own } => {
                levels.set(Current::Same(*outside));
                governor.levels = plan::levels_of_sites(graph, *outside, own);
            }
        }
        if plan.scales_waits {
            levels.allow_wait_scaling(config.machine.switch_time()?);
        }
        governor.tasks = plan.tasks.as_ref();
        let exprs = &config.program.exprs;
        governor.has_draws = plan.tasks.is_some() && exprs.ids().any(|id| matches!(exprs[id].op, Op::Draw(..)));
        match governor.tasks.map(|tasks| tasks.order) {
            Some(Order::Text) => governor.computations.extend(plan::computations(graph)),
            Some(Order::Run) => governor.turns.resize(config.ranks() as usize, 0),
            None => {}
        }
        Ok(governor)
    }

    /// Refuses a plan that had more or fewer tasks than the run.
    pub(super) fn finish(&self) -> Result<()> {
        let lists = self.tasks.iter().flat_map(|tasks| &tasks.ranks);
        let fits = self.has_draws || lists.zip(&self.turns).all(|(own, &used)| own.len() == used);
        if fits { Ok(()) } else { Err(plan::misfit()) }
    }

    /// The level that a phase plan gives `site`, unless all ranks are at it.
    #[inline]
    pub fn level_due(&self, site: NodeId, levels: &ClassLevels) -> Option<u8> {
        let level = *self.levels.get(site.index())?;
        (*levels.current() != Current::Same(level)).then_some(level)
    }

    /// Where tasks have levels of their own, what gives them for a `compute`: from a rank, and its base level.
    #[inline]
    pub fn task_levels(&mut self, site: NodeId) -> Option<impl FnMut(usize, u8) -> TaskLevels> {
        let tasks = self.tasks?;
        let statement = self.computations.binary_search(&site);
        let turns = &mut self.turns;
        Some(move |rank: usize, base: u8| {
            let turn = statement.unwrap_or_else(|_| {
                turns[rank] += 1;
                turns[rank] - 1
            });
            // A plan that has run out is refused at the end, unless a draw may be the cause.
            tasks.ranks[rank].get(turn).copied().unwrap_or(TaskLevels::at(base))
        })
    }
}
