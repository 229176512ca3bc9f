//! Rounds in which every rank of the world sends one message and gets one. They store no pattern: the cost is
//! worked out once or twice a round, and the rules then run down the arrays in loops that vectorise.

use std::ops::Range;

use superstep_core::graph::NodeId;

use super::Walk;
use crate::base::quota::steps;
use crate::collective::{Pairing, RegularRounds, Stage};
use crate::ledger::Flow;
use crate::rules::{self, Cost, Factors};
use crate::state::State;
use crate::timeline::{Activity, Timeline};
use crate::workload::Shape;
use crate::{CostModel, Result};

/// The work of going through a node's runs one by one, where some of its messages stay on it and some leave.
const STEPS_PER_MIXED_NODE: u64 = 100;

/// One round under `loggp`. A message costs `near` within a node and `far` between two.
struct Round {
    per_node: usize,
    /// How far up and how far down each rank's receiver is, wrapping round.
    reach: [usize; 2],
    near: Cost,
    far: Cost,
}

#[derive(Clone, Copy)]
enum Side {
    Senders,
    Receivers,
}

/// The places on a node of `size` ranks whose peers, so far up or down, are on another.
#[inline(always)]
fn far_places(size: usize, [up, down]: [usize; 2]) -> Range<usize> {
    size.saturating_sub(up).min(down)..size.min(down)
}

impl Round {
    /// Visits the runs of lanes that share a cost.
    #[inline(always)]
    fn for_each_run(&self, side: Side, width: usize, mut visit: impl FnMut(Range<usize>, Cost)) {
        let reach = match (side, self.reach) {
            (Side::Senders, reach) => reach,
            (Side::Receivers, [up, down]) => [down, up],
        };
        let leaving = far_places(self.per_node, reach).len();
        if leaving == 0 || leaving == self.per_node {
            return visit(0..width, if leaving == 0 { self.near } else { self.far });
        }
        for first in (0..width).step_by(self.per_node) {
            let size = self.per_node.min(width - first);
            let far = far_places(size, reach);
            for (places, cost) in [(0..far.start, self.near), (far.clone(), self.far), (far.end..size, self.near)] {
                visit(first + places.start..first + places.end, cost);
            }
        }
    }
}

impl<T: Timeline> Walk<'_, T> {
    /// Whether a stage with rounds like `first` can run without a listing.
    pub(super) fn can_run_regular(&self, first: Pairing) -> bool {
        let (ranks, per_node) = (self.course.ranks, self.course.machine.ranks_per_node);
        // Otherwise some pairs of a round would straddle nodes and others not.
        let flips_alike = self.course.model == CostModel::Bsp || ranks <= per_node || per_node.is_power_of_two();
        let is_even = flips_alike || matches!(first, Pairing::Shift(_));
        let keep_one_level = self.state.levels.common().is_some() && !self.state.may_rest();
        self.course.shortcuts && is_even && self.evaluator.groupings.is_empty() && keep_one_level
    }

    pub(super) fn regular_stage(
        &mut self,
        site: NodeId,
        stage: &Stage,
        rule: &RegularRounds,
        factors: Factors,
        report: impl Fn(u32),
    ) -> Result<()> {
        let (machine, quota, ranks, width) =
            (self.course.machine, self.course.quota, self.course.ranks, self.state.width());
        let steps_per_round = steps::STATEMENT / 2 + steps::REGULAR_MESSAGE * width as u64;
        quota.expect(steps_per_round as f64 * f64::from(stage.rounds))?;
        let reduce_rate = if stage.combines { machine.top("reduce_rate")? } else { None };
        let section =
            (self.course.model == CostModel::Bsp).then(|| machine.bsp(ranks as usize, false, true)).transpose()?;
        let slowdown = self.state.levels.slowdown(0);
        self.state.in_flight.resize(width, T::START);

        let mut flow = Flow { messages: u128::from(stage.rounds) * u128::from(ranks), ..Flow::default() };
        let (mut overhead, mut computed, mut bytes, mut delays) = (0.0, 0.0, 0.0, 0.0);
        for number in 0..stage.rounds {
            quota.spend(steps_per_round)?;
            report(number);
            let (pairing, size) = rule(number);
            bytes += size;
            if let Some(section) = &section {
                let delay = section.delay(section.h(size, size));
                flow.add_bsp(section, delay, ranks.into());
                delays += delay;
                bsp_round(self.timeline, &mut self.state, pairing, delay);
            } else {
                let round = self.cost_round(pairing, size, factors, slowdown)?;
                let far_share = far_places(round.per_node, round.reach).len() as f64 / round.per_node as f64;
                if far_share > 0.0 && far_share < 1.0 {
                    quota.spend(STEPS_PER_MIXED_NODE * width.div_ceil(round.per_node) as u64 + width as u64)?;
                }
                flow.add_loggp(&round.near, f64::from(ranks) * (1.0 - far_share));
                flow.add_loggp(&round.far, f64::from(ranks) * far_share);
                overhead += loggp_round(self.timeline, &mut self.state, pairing, &round);
            }
            if let Some(rate) = reduce_rate {
                let seconds = factors.combining_time(size, rate) * slowdown;
                computed += seconds;
                for (lane, cpu) in self.state.cpu.iter_mut().enumerate() {
                    *cpu = self.timeline.work(lane, Activity::Compute, *cpu, seconds);
                }
            }
        }
        self.state.overhead.iter_mut().for_each(|paid| *paid += overhead);
        if let Some(workload) = self.own_workload() {
            (0..width).for_each(|lane| workload.add((lane, width), site, Shape::Delay, delays));
        }
        if computed > 0.0 {
            self.state.computed.resize(width, 0.0);
            self.state.computed.iter_mut().for_each(|seconds| *seconds += computed);
        }
        self.ledger.site(site).flow.add(&Flow { bytes: bytes * f64::from(ranks), ..flow })
    }

    #[inline(always)]
    fn cost_round(&self, pairing: Pairing, size: f64, factors: Factors, slowdown: f64) -> Result<Round> {
        let (machine, ranks) = (self.course.machine, self.course.ranks as usize);
        let per_node = ranks.min(machine.ranks_per_node as usize);
        let reach = match pairing {
            Pairing::Shift(up) => [up as usize, ranks - up as usize],
            Pairing::Flip(bit) if (bit as usize) < per_node => [0, 0],
            Pairing::Flip(_) => [per_node, per_node],
        };
        // All loads are equal, so each rank that sends off its node is one whole sharer. A last node that is not full
        // has fewer, but each of its messages has a full node at the other end.
        let leaving = far_places(per_node, reach).len();
        let cost = |within_node, sharers: usize| -> Result<Cost> {
            let cost = Cost::new(&machine.link(within_node, size)?, size, sharers as f64);
            Ok(cost.scaled(factors.of_message(within_node)).slowed(slowdown))
        };
        let first = if leaving == 0 { cost(true, 1)? } else { cost(false, leaving)? };
        let near = if leaving == 0 || leaving == per_node { first } else { cost(true, 1)? };
        Ok(Round { per_node, reach, near, far: first })
    }
}

#[inline(always)]
fn bsp_round<T: Timeline>(timeline: &T, state: &mut State<T::Time>, pairing: Pairing, delay: f64) {
    state.in_flight.copy_from_slice(&state.cpu);
    let turn = pair_up(&mut state.in_flight, pairing);
    state.in_flight.rotate_right(turn);
    for (lane, (cpu, &done)) in state.cpu.iter_mut().zip(&state.in_flight).enumerate() {
        *cpu = timeline.work(lane, Activity::Network, timeline.later(lane, *cpu, done), delay);
    }
}

/// Runs a round, and gives the overhead that every rank paid. What only some paid is noted in the state.
#[inline(always)]
fn loggp_round<T: Timeline>(timeline: &T, state: &mut State<T::Time>, pairing: Pairing, round: &Round) -> f64 {
    let State { cpu, tx, rx, in_flight: arrivals, entries, overhead, .. } = state;
    let (width, any_held) = (cpu.len(), round.near.is_held || round.far.is_held);
    if any_held {
        entries.clear();
        entries.extend_from_slice(cpu);
        let turn = pair_up(entries, pairing);
        entries.rotate_left(turn);
    }
    round.for_each_run(
        Side::Senders,
        width,
        #[inline(always)]
        |run, cost| {
            let lanes = [&mut cpu[run.clone()], &mut tx[run.clone()], &mut arrivals[run.clone()]];
            timeline.for_each_lane(
                run.start,
                lanes,
                #[inline(always)]
                move |timeline, lane, [cpu, tx, arrival]| {
                    *arrival = cost.send(timeline, lane, cpu, tx);
                },
            );
            // From here on, `entries` holds each held message's arrival for its sender.
            for lane in if cost.is_held { run } else { 0..0 } {
                arrivals[lane] = rules::hold(timeline, lane, arrivals[lane], entries[lane]);
                entries[lane] = arrivals[lane];
            }
        },
    );
    let turn = pair_up(arrivals, pairing);
    round.for_each_run(
        Side::Receivers,
        width,
        #[inline(always)]
        |run, cost| {
            let (service, spare, wrap) = (cost.service(), cost.spare(), turn.clamp(run.start, run.end));
            for run in [run.start..wrap, wrap..run.end].into_iter().filter(|run| !run.is_empty()) {
                let source = if run.start < turn { run.start + width - turn } else { run.start - turn };
                let lanes = [&mut cpu[run.clone()], &mut rx[run.clone()], &mut arrivals[source..source + run.len()]];
                timeline.for_each_lane(
                    run.start,
                    lanes,
                    #[inline(always)]
                    move |timeline, lane, [cpu, rx, arrival]| {
                        *rx = rules::take(timeline, lane, *rx, *arrival, service);
                        *cpu = rules::leave(timeline, lane, *cpu, *rx, cost.overhead, spare);
                    },
                );
            }
        },
    );
    if any_held {
        round.for_each_run(Side::Senders, width, |run, cost| {
            run.filter(|_| cost.is_held)
                .for_each(|lane| cpu[lane] = rules::release(timeline, lane, cpu[lane], entries[lane]));
        });
    }
    if round.near.overhead == round.far.overhead {
        return 2.0 * round.far.overhead;
    }
    for side in [Side::Senders, Side::Receivers] {
        round.for_each_run(side, width, |run, cost| overhead[run].iter_mut().for_each(|paid| *paid += cost.overhead));
    }
    0.0
}

/// Arranges values by sender so that lane `l` finds its message at `l - turn`, wrapping round, and gives `turn`.
#[inline(always)]
fn pair_up<Time>(lanes: &mut [Time], pairing: Pairing) -> usize {
    #[inline(always)]
    fn swap_halves<Time>(lanes: &mut [Time], half: usize) {
        for pair in lanes.chunks_exact_mut(2 * half) {
            let (low, high) = pair.split_at_mut(half);
            low.iter_mut().zip(high).for_each(|(low, high)| std::mem::swap(low, high));
        }
    }
    match pairing {
        _ if lanes.len() == 1 => {}
        Pairing::Shift(places) => return (places % lanes.len() as u32) as usize,
        // Short halves get a loop of their own, unrolled.
        Pairing::Flip(1) => swap_halves(lanes, 1),
        Pairing::Flip(2) => swap_halves(lanes, 2),
        Pairing::Flip(4) => swap_halves(lanes, 4),
        Pairing::Flip(bit) => swap_halves(lanes, bit as usize),
    }
    0
}
