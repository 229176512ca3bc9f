//! Collectives, round for round in all the groups that reach them, blocking or beside a `while` block.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use superstep_core::graph::{BlockId, Collective, NodeId};
use superstep_core::units::Dimension;
use superstep_core::{Algorithm, Code, Diagnostic};

use super::Walk;
use crate::base::quota::{Reservation, steps};
use crate::base::ranks::{Members, Ranks, Values};
use crate::collective::{Call, Message, Schedule, machine_algorithm};
use crate::eval::Need;
use crate::exchange::{Barrier, Exchange, Folding, Traffic};
use crate::rules::Factors;
use crate::timeline::{Event, Timeline, max};
use crate::{CostModel, Result};

/// One collective, for the groups that run it together.
pub struct Itinerary {
    leaders: Ranks,
    /// For each group, its place in `schedules`.
    schedule_of: Vec<u32>,
    schedules: Vec<Schedule>,
    rounds: u32,
    algorithms: u16,
    /// One for all, or one for each rank where the groups' differ.
    factors: Rc<[Factors]>,
    /// For each group, how long compressing takes at the top level.
    compression: Option<Values>,
    /// Rounds built so far, by number and by whether the state was narrow.
    built: RefCell<BTreeMap<(u32, bool), Rc<Exchange>>>,
    _memory: Reservation,
}

impl<T: Timeline> Walk<'_, T> {
    /// The end of a global superstep under `loggp`.
    pub(super) fn closing_barrier(&mut self, site: NodeId, ranks: &Ranks) -> Result<()> {
        self.collective(site, &Collective::barrier(None), ranks)
    }

    pub(super) fn collective(&mut self, site: NodeId, collective: &Collective, ranks: &Ranks) -> Result<()> {
        if self.meet_instead(collective.operation, ranks)? {
            return Ok(());
        }
        self.steer(site, ranks)?;
        self.narrow_if_alike(ranks);
        let graph = self.graph;
        let key =
            self.itineraries.key(site, || graph.operands(site), ranks, false, &mut self.evaluator, &self.course)?;
        let itinerary = match self.itineraries.get(site, &key) {
            Some(known) => known,
            None => {
                let itinerary = self.itinerary(collective, ranks)?;
                self.itineraries.keep(site, key, itinerary, self.course.quota)
            }
        };
        self.ledger.site(site).algorithms |= itinerary.algorithms;
        self.mark_settled(ranks)?;
        self.note_lateness(ranks)?;
        self.compress(&itinerary, ranks)?;
        self.rounds(site, &itinerary)?;
        self.compress(&itinerary, ranks)?;
        // Beside a `while` block, the join settles up.
        if self.state.other_side.is_empty() { self.settle(site, ranks) } else { Ok(()) }
    }

    fn itinerary(&mut self, collective: &Collective, ranks: &Ranks) -> Result<Itinerary> {
        const BYTES_PER_SCHEDULE: usize = 1000;
        let (quota, per_node) = (self.course.quota, self.course.machine.ranks_per_node);
        let (leaders, grouping) = (self.leaders(ranks), self.grouping());
        let mut memory = quota.reserve(size_of::<Itinerary>() + 24 * leaders.len() + ranks.bytes())?;
        let sizes = self.optional(collective.size, &leaders, Need::NotNegative("the size", Dimension::DATA))?;
        let sizes = sizes.unwrap_or(Values::Same(1.0));
        let roots =
            self.optional(collective.root, &leaders, Need::Whole("the root", 0.0))?.unwrap_or(Values::Same(0.0));
        let (ratio, rate) = collective.compress.unzip();
        let ratios = self.optional(ratio, &leaders, Need::AtLeastOne("`compress`, the ratio of before to after,"))?;
        let rates = self.optional(rate, &leaders, Need::Positive("`compress_rate`", Dimension::BANDWIDTH))?;

        let (mut schedules, mut schedule_of, mut algorithms) = (Vec::new(), Vec::with_capacity(leaders.len()), 0);
        let (machine, mut last, mut factors) = (self.course.machine, None, Vec::new());
        for at in 0..leaders.len() {
            let group = self.group(grouping.as_deref(), leaders.members().at(at));
            if let Some(root) = collective.root.filter(|_| roots.at(at) >= group.len() as f64) {
                let message = format!("the root is {}, but the ranks are 0 to {}", roots.at(at), group.len() - 1);
                return Err(Diagnostic::error(Code::Value, message).at(root.span).help("wrap round with `% p`").into());
            }
            let size = sizes.at(at) / ratios.as_ref().map_or(1.0, |ratios| ratios.at(at));
            let call =
                Call { operation: collective.operation, ranks: group.len() as u32, root: roots.at(at) as u32, size };
            let algorithm = match collective.algorithm {
                Some(own) => own,
                None => machine_algorithm(&call, is_layered(group, per_node), machine.algorithm(call.operation, size)?),
            };
            let starts: Vec<u32> = match algorithm {
                Algorithm::Hierarchical => group.by_node(per_node).map(|node| node.start as u32).collect(),
                _ => Vec::new(),
            };
            quota.spend(
                steps::ROUTING * (1 + starts.len() as u64) + if grouping.is_some() { group.len() as u64 } else { 0 },
            )?;
            let this = (call, algorithm, starts);
            if last.as_ref() != Some(&this) {
                quota.grow(&mut memory, BYTES_PER_SCHEDULE + 8 * this.2.len())?;
                quota.spend(2 * steps::SETUP)?;
                schedules.push(Schedule::new(&this.0, algorithm, || this.2.clone()));
                factors.push(match self.course.model {
                    CostModel::LogGp => machine.factors(collective.operation, size)?,
                    CostModel::Bsp => Factors::NONE,
                });
                last = Some(this);
            }
            schedule_of.push(schedules.len() as u32 - 1);
            algorithms |= 1 << algorithm as u16;
        }
        if factors.iter().all(|own| *own == factors[0]) {
            factors.truncate(1);
        } else {
            quota.grow(&mut memory, size_of::<Factors>() * self.course.ranks as usize)?;
            let of_schedule = std::mem::replace(&mut factors, vec![Factors::NONE; self.course.ranks as usize]);
            leaders.members().for_each(|at, leader| {
                let group = self.group(grouping.as_deref(), leader as u32);
                group.for_each(|_, rank| factors[rank] = of_schedule[schedule_of[at] as usize]);
            });
        }
        let rounds = schedules.iter().map(Schedule::rounds).max().unwrap_or(0);
        let compression = rates.map(|rates| sizes.zip(&rates, |size, rate| size / rate));
        Ok(Itinerary {
            leaders,
            schedule_of,
            schedules,
            rounds,
            algorithms,
            factors: factors.into(),
            compression,
            built: RefCell::default(),
            _memory: memory,
        })
    }

    fn compress(&mut self, itinerary: &Itinerary, ranks: &Ranks) -> Result<()> {
        let Some(seconds) = &itinerary.compression else { return Ok(()) };
        let (lanes, grouping) = (self.lanes(ranks, seconds.same().is_some())?, self.grouping());
        match (seconds, grouping) {
            (Values::Each(seconds), Some(grouping)) => itinerary.leaders.members().for_each(|at, leader| {
                for &rank in grouping.group_of(leader as u32) {
                    self.state.work_unsettled(self.timeline, rank as usize, seconds[at]);
                }
            }),
            _ => lanes.members().for_each(|_, lane| self.state.work_unsettled(self.timeline, lane, seconds.at(0))),
        }
        Ok(())
    }

    fn rounds(&mut self, site: NodeId, itinerary: &Itinerary) -> Result<()> {
        let quota = self.course.quota;
        let (parts, mut round, mut last) = (quota.divide(itinerary.rounds.into()), 0, None);
        while round < itinerary.rounds {
            parts.start(round.into());
            if let Some((stage, 0)) = itinerary.schedules[0].find(round)
                && let Some(rule) = stage.as_regular().filter(|rule| self.can_run_regular(rule(0).0))
            {
                self.regular_stage(site, stage, rule, itinerary.factors[0], |done| parts.start((round + done).into()))?;
                round += stage.rounds;
                continue;
            }
            quota.spend(steps::RANK * itinerary.schedules.len() as u64)?;
            let repeats = round > 0 && itinerary.schedules.iter().all(|schedule| schedule.repeats(round));
            let exchange = last.take().filter(|_| repeats).map_or_else(|| self.round(itinerary, round), Ok)?;
            self.begin(site, &exchange)?;
            exchange.send(self.timeline, &mut self.state, 0);
            self.resting(|walk| {
                exchange.close::<T, false>(walk.timeline, &mut walk.state);
                Ok(())
            })?;
            (round, last) = (round + 1, Some(exchange));
        }
        Ok(())
    }

    fn round(&self, itinerary: &Itinerary, round: u32) -> Result<Rc<Exchange>> {
        // A pairwise all-to-all has a new pattern in every round, and keeping them all would take p^2.
        const KEPT_BYTES_PER_RANK: u64 = 4096;
        let key = (round, self.state.is_narrow());
        if let Some(built) = itinerary.built.borrow().get(&key) {
            return Ok(built.clone());
        }
        let (quota, grouping) = (self.course.quota, self.grouping());
        let schedule = |at: usize| &itinerary.schedules[itinerary.schedule_of[at] as usize];
        let running =
            itinerary.leaders.filter(|at| round < schedule(at).rounds()).unwrap_or_else(|| itinerary.leaders.clone());
        let list = |folding| -> Result<Traffic> {
            let mut traffic = Traffic::new(folding, quota)?;
            traffic.make_room(self.course.ranks as usize, quota)?;
            itinerary.leaders.members().for_each(|at, leader| {
                let group = self.group(grouping.as_deref(), leader as u32);
                let place = |sent: Message| Message {
                    from: group.at(sent.from as usize),
                    to: group.at(sent.to as usize),
                    ..sent
                };
                schedule(at).list(round, &mut |sent| traffic.push(place(sent)));
            });
            quota.spend(4 * steps::RANK * itinerary.leaders.len() as u64)?;
            traffic.make_room(0, quota)?;
            traffic.end_batch(quota)?;
            Ok(traffic)
        };
        let folding =
            if itinerary.factors.len() == 1 { self.folding(&running, Barrier::Oblivious) } else { Folding::No };
        let folded = Some(list(folding)?).filter(|traffic| traffic.folding() != Folding::Failed);
        let traffic = folded.map_or_else(|| list(Folding::No), Ok)?;
        let exchange = Rc::new(self.exchange(traffic, &running, Barrier::Oblivious, itinerary.factors.clone())?);
        let kept = exchange.bytes() * itinerary.built.borrow().len() as u64;
        let is_in_loop = !self.evaluator.passes.is_empty();
        if is_in_loop
            && quota.has_room_to_cache()
            && kept < KEPT_BYTES_PER_RANK * u64::from(self.course.ranks).max(1 << 13)
        {
            itinerary.built.borrow_mut().insert(key, exchange.clone());
        }
        Ok(exchange)
    }

    pub(super) fn fork(&mut self, site: NodeId, ranks: &Ranks) -> Result<()> {
        // The collective follows its fork, and is charged for the switch.
        self.steer(NodeId::new(site.index() + 1), ranks)?;
        self.narrow_if_alike(ranks);
        self.course.quota.spend(self.state.width() as u64)?;
        self.state.other_side.extend_from_slice(&self.state.cpu);
        self.timeline.observe(Event::Fork);
        Ok(())
    }

    pub(super) fn beside(&mut self, body: BlockId, ranks: &Ranks) -> Result<()> {
        let switch_sides = |walk: &mut Self| {
            std::mem::swap(&mut walk.state.cpu, &mut walk.state.other_side);
            walk.timeline.observe(Event::SwitchSides);
        };
        switch_sides(self);
        self.block(body, ranks)?;
        switch_sides(self);
        Ok(())
    }

    /// The block has paid for its own time. What the collective takes beyond that is spent blocked.
    pub(super) fn join(&mut self, collective: NodeId, ranks: &Ranks) -> Result<()> {
        self.timeline.enter(collective)?;
        self.timeline.observe(Event::Join);
        let lanes = self.lanes(ranks, true)?;
        let state = &mut self.state;
        lanes.members().for_each(|_, lane| {
            let block_end = T::seconds(state.other_side[lane]);
            state.late[lane] = max(state.late[lane] - (block_end - state.settled[lane]), 0.0);
            (state.settled[lane], state.overhead[lane]) = (block_end, 0.0);
            state.cpu[lane] = self.timeline.later(lane, state.cpu[lane], state.other_side[lane]);
        });
        state.computed.clear();
        state.other_side.clear();
        if state.may_rest() {
            lanes.members().for_each(|_, lane| state.rest(lane, T::seconds(state.cpu[lane]) - state.settled[lane]));
        }
        self.settle(collective, ranks)
    }
}

/// Whether a group spans nodes and has several ranks on one.
fn is_layered(group: Members<'_>, ranks_per_node: u32) -> bool {
    let node = |position: usize| group.at(position) / ranks_per_node;
    ranks_per_node > 1 && node(0) != node(group.len() - 1) && (1..group.len()).any(|at| node(at - 1) == node(at))
}
