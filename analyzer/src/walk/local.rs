//! What a rank does alone: `compute` and `frequency`.

use std::rc::Rc;

use superstep_core::expr::Operand;
use superstep_core::graph::{Compute, NodeId};
use superstep_core::machine::Section;
use superstep_core::units::Dimension;

use super::Walk;
use crate::base::quota::steps;
use crate::base::ranks::{Ranks, Values};
use crate::eval::Need;
use crate::rules::Load;
use crate::state::Current;
use crate::timeline::{Activity, Timeline, max};
use crate::{Result, rules};

impl<T: Timeline> Walk<'_, T> {
    pub(super) fn compute(&mut self, node: NodeId, compute: &Compute, ranks: &Ranks) -> Result<()> {
        self.steer(node, ranks)?;
        let at_top = self.time_at_top(compute, ranks)?;
        let cpu_share =
            self.optional(compute.cpu_share, ranks, Need::Share("`cpu_share`"))?.unwrap_or(Values::Same(1.0));
        let memory = self.optional(compute.memory, ranks, Need::NotNegative("`memory`", Dimension::DATA))?;
        let memory_time = memory.map(|bytes| self.memory_time(bytes, ranks)).transpose()?.unwrap_or(Values::Same(0.0));
        let lanes =
            self.lanes(ranks, [&at_top, &cpu_share, &memory_time].iter().all(|values| values.same().is_some()))?;
        let (lanes, width) = (lanes.members(), self.state.width());

        let load = |at: usize| Load { at_top: at_top.at(at), cpu_share: cpu_share.at(at), memory: memory_time.at(at) };
        if let Some(workload) = &mut self.ledger.workload {
            lanes.for_each(|position, lane| workload.add_task((lane, width), node, load(position)));
            workload.computations += ranks.len() as f64;
            self.course.quota.reserve(workload.bytes())?;
        }
        if self.steering.has_paces() {
            return self.compute_paced(node, lanes, load);
        }

        let levels = &self.state.levels;
        let mut durations = match levels.common() {
            Some(level) => {
                at_top.clone().zip(&cpu_share, |at_top, share| rules::compute_time(at_top, share, level.speed))
            }
            None => Values::Each(
                (0..lanes.len())
                    .map(|at| {
                        rules::compute_time(at_top.at(at), cpu_share.at(at), levels.of(lanes.at(at) as usize).speed)
                    })
                    .collect(),
            ),
        };
        if memory_time != Values::Same(0.0) {
            let bound = memory_time.clone().zip(&durations, |memory, cpu| if memory > cpu { memory } else { 0.0 });
            let on_lanes = bound.same().map_or_else(|| bound.distinct().iter().sum(), |each| each * lanes.len() as f64);
            self.ledger.site(node).memory_bound += on_lanes * (self.course.ranks as usize / width) as f64;
            durations = durations.zip(&memory_time, max);
        }
        let (timeline, cpu) = (self.timeline, &mut self.state.cpu[..width]);
        self.ledger.charge(
            node,
            (lanes, width),
            [Activity::Compute],
            #[inline(always)]
            |position, lane| {
                let seconds = durations.at(position);
                cpu[lane] = timeline.compute(lane, cpu[lane], seconds, || load(position));
                ([seconds], seconds * levels.of(lane).busy)
            },
        );
        Ok(())
    }

    pub(super) fn optional(&mut self, operand: Option<Operand>, ranks: &Ranks, need: Need) -> Result<Option<Values>> {
        operand.map(|operand| self.evaluator.evaluate(operand, ranks.members(), need)).transpose()
    }

    fn time_at_top(&mut self, compute: &Compute, ranks: &Ranks) -> Result<Values> {
        let dimension = if compute.in_flop { Dimension::WORK } else { Dimension::TIME };
        let amount =
            self.evaluator.evaluate(compute.amount, ranks.members(), Need::NotNegative("the work", dimension))?;
        if !compute.in_flop {
            return Ok(amount);
        }
        let (rates, per_node) = (self.rates()?, self.course.machine.ranks_per_node);
        let of_rank = |position| rates.at((ranks.members().at(position) / per_node) as usize);
        let rates = rates.same().map_or_else(|| Values::Each((0..ranks.len()).map(of_rank).collect()), Values::Same);
        Ok(amount.zip(&rates, |flop, rate| flop / rate))
    }

    pub(super) fn rates(&mut self) -> Result<Rc<Values>> {
        if let Some(rates) = &self.rates {
            return Ok(rates.clone());
        }
        let machine = self.course.machine;
        let nodes = if machine.rate_varies() { machine.nodes_used } else { 1 };
        self.course.quota.grow(&mut self.memory, 8 * nodes as usize)?;
        self.course.quota.spend(steps::ROUTING * u64::from(nodes))?;
        let rates =
            (0..nodes).map(|node| machine.required(Section::Top, "rate", node.into())).collect::<Result<_>>()?;
        Ok(self.rates.insert(Rc::new(Values::of(rates))).clone())
    }

    /// How long each rank's traffic takes through the memory that it shares with its node.
    fn memory_time(&self, bytes: Values, ranks: &Ranks) -> Result<Values> {
        if bytes == Values::Same(0.0) {
            return Ok(bytes);
        }
        let machine = self.course.machine;
        let node_bandwidth = machine.required(Section::Top, "memory_bandwidth", f64::NAN)?;
        let rank_bandwidth = machine.top("rank_memory_bandwidth")?.unwrap_or(f64::INFINITY);
        let per_node = machine.ranks_per_node.min(self.course.ranks);
        let sharers = if per_node == 1
            || bytes.same().is_some() && ranks.is_all() && self.course.ranks.is_multiple_of(per_node)
        {
            self.course.quota.spend(steps::STATEMENT)?;
            Values::Same(per_node.into())
        } else {
            let per_rank = if bytes.same().is_some() { 2 * steps::RANK } else { steps::ROUTING };
            self.course.quota.spend(steps::SETUP / 2 + per_rank * ranks.len() as u64)?;
            let mut loads: Vec<f64> = (0..ranks.len()).map(|position| bytes.at(position)).collect();
            ranks.members().by_node(per_node).for_each(|node| rules::sharers(&mut loads[node]));
            Values::of(loads)
        };
        Ok(sharers.zip(&bytes, |sharers, bytes| rules::transfer_time(bytes, sharers, node_bandwidth, rank_bandwidth)))
    }

    pub(super) fn frequency(&mut self, node: NodeId, operand: Operand, ranks: &Ranks) -> Result<()> {
        let machine = self.course.machine;
        let hertz =
            self.evaluator.evaluate(operand, ranks.members(), Need::Positive("the level", Dimension::FREQUENCY))?;
        self.course
            .quota
            .spend(steps::STATEMENT + (10 + machine.levels.len() as u64) * hertz.distinct().len() as u64)?;
        let level_of = |(position, &hertz)| {
            let place = || self.evaluator.place(operand.expr, ranks.members().at(position));
            machine.level(hertz).map_err(|error| Box::new(error.label(operand.span, place())))
        };
        let targets = hertz.distinct().iter().enumerate().map(level_of).collect::<Result<Vec<u8>>>()?;
        self.switch(node, &targets, ranks)
    }

    /// Moves `ranks` to one level, or to one each.
    pub(super) fn switch(&mut self, node: NodeId, targets: &[u8], ranks: &Ranks) -> Result<()> {
        let machine = self.course.machine;
        let target = |position: usize| targets[position.min(targets.len() - 1)];
        let lanes = self.lanes(ranks, targets.len() == 1)?;

        let switch_time = machine.switch_time()?;
        let (timeline, width, state) = (self.timeline, self.state.width(), &mut self.state);
        self.ledger.charge(node, (lanes.members(), width), [Activity::Switching], |position, lane| {
            let (old, new) = (state.levels.number(lane), target(position));
            if old == new {
                return ([0.0], 0.0);
            }
            state.cpu[lane] = timeline.work(lane, Activity::Switching, state.cpu[lane], switch_time);
            ([switch_time], switch_time * rules::switch_power(&machine.levels, old, new))
        });
        state.levels.current = if targets.len() == 1 && ranks.is_all() {
            Current::Same(targets[0])
        } else {
            self.course.quota.spend(width as u64)?;
            let mut each: Vec<u8> = (0..width).map(|lane| state.levels.number(lane)).collect();
            lanes.members().for_each(|position, lane| each[lane] = target(position));
            Current::of(each)
        };
        Ok(())
    }
}
