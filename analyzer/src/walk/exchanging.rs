//! From ranks and their groups to the lanes and exchanges that statements run on.

use std::rc::Rc;

use superstep_core::graph::NodeId;

use super::{Course, Walk};
use crate::base::quota::steps;
use crate::base::ranks::{Grouping, Members, Ranks};
use crate::exchange::{Barrier, Exchange, Folding, Setup, Team, Traffic};
use crate::rules::Factors;
use crate::timeline::Timeline;
use crate::workload::{Shape, Workload};
use crate::{CostModel, Result};

impl<T: Timeline> Walk<'_, T> {
    /// The lanes of `ranks`. The state stays narrow only if they are all the ranks and `are_alike`.
    pub(super) fn lanes(&mut self, ranks: &Ranks, are_alike: bool) -> Result<Ranks> {
        if !(are_alike && ranks.is_all()) {
            self.state.widen(self.course.quota)?;
        }
        let lanes = if ranks.is_all() { Ranks::All(self.state.width() as u32) } else { ranks.clone() };
        self.course.quota.spend(steps::RANK * lanes.len() as u64)?;
        Ok(lanes)
    }

    /// Called where all of `ranks` are about to meet, since that is where being alike saves most.
    pub(super) fn narrow_if_alike(&mut self, ranks: &Ranks) {
        if ranks.is_all() && self.state.other_side.is_empty() {
            self.state.narrow_if_alike(self.timeline);
        }
    }

    pub(super) fn grouping(&self) -> Option<Rc<Grouping>> {
        self.evaluator.groupings.last().cloned()
    }

    /// The first rank of each group in `ranks`.
    pub(super) fn leaders(&self, ranks: &Ranks) -> Ranks {
        self.evaluator.groupings.last().map_or(Ranks::All(1), |grouping| grouping.leaders_of(ranks))
    }

    /// The world ranks of the group that `leader` leads.
    pub(super) fn group<'g>(&self, grouping: Option<&'g Grouping>, leader: u32) -> Members<'g> {
        grouping.map_or(Members::All(self.course.ranks), |grouping| Members::Only(grouping.group_of(leader)))
    }

    /// How the traffic of the groups that `leaders` lead may be folded onto one node's lanes.
    pub(super) fn folding(&self, leaders: &Ranks, barrier: Barrier) -> Folding {
        let Course { machine, model, ranks, .. } = self.course;
        // Under `bsp` a rank's cost depends on its group's size, and at a global barrier on who else is in it.
        let groups_allow = self.evaluator.groupings.last().filter(|_| model == CostModel::Bsp).is_none_or(|grouping| {
            let covers_all = grouping.common_size.is_some_and(|size| size as usize * leaders.len() == ranks as usize);
            covers_all && (barrier == Barrier::Oblivious || machine.ranks_per_node == 1)
        });
        match self.state.is_narrow() && groups_allow {
            true => Folding::Over { nodes: machine.nodes_used, ranks_per_node: machine.ranks_per_node },
            false => Folding::No,
        }
    }

    /// Builds the exchange for the groups that `leaders` lead.
    pub(super) fn exchange(
        &self,
        traffic: Traffic,
        leaders: &Ranks,
        barrier: Barrier,
        factors: Rc<[Factors]>,
    ) -> Result<Exchange> {
        let Course { machine, quota, model, ranks, .. } = self.course;
        let (grouping, mut teams) = (self.evaluator.groupings.last().map(Rc::as_ref), Vec::new());
        let is_folded = traffic.folding() != Folding::No;
        let width = if is_folded { self.state.width() } else { ranks as usize };
        if model == CostModel::Bsp {
            teams.extend((0..if is_folded { 1 } else { leaders.len() }).map(|at| {
                let group = self.group(grouping, leaders.members().at(at));
                Team { size: group.len(), lanes: if is_folded { Members::All(width as u32) } else { group } }
            }));
        }
        Exchange::new(
            traffic,
            &teams,
            barrier,
            &Setup { machine, quota, model, ranks, width, keeps_messages: T::SEES_ALL, factors },
        )
    }

    /// The workload, if one is kept, and unless what is being walked runs beside the ranks' own work.
    pub(super) fn own_workload(&mut self) -> Option<&mut Workload> {
        self.ledger.workload.as_mut().filter(|_| self.state.other_side.is_empty())
    }

    /// Counts an exchange against `site`, and lets the ranks enter it.
    pub(super) fn begin(&mut self, site: NodeId, exchange: &Exchange) -> Result<()> {
        if exchange.width > self.state.width() {
            self.state.widen(self.course.quota)?;
        }
        self.course.quota.spend(exchange.steps)?;
        self.timeline.enter(site)?;
        self.ledger.site(site).flow.add(&exchange.flow)?;
        if let Some(workload) = self.own_workload() {
            let lane = |lane: u32| (lane as usize, exchange.width);
            exchange.delays().iter().for_each(|&(at, seconds)| workload.add(lane(at), site, Shape::Delay, seconds));
        }
        exchange.open(self.timeline, &mut self.state);
        Ok(())
    }
}
