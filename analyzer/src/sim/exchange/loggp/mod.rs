//! An exchange under `loggp`.

mod caps;
mod receive;
mod tiers;

use std::ops::Range;

use foldhash::HashMap;
use superstep_core::graph::NodeId;

use self::caps::Caps;
use self::tiers::TierWaits;
use super::{Setup, Traffic};
use crate::Result;
use crate::base::memory::push;
use crate::base::numbers::max;
use crate::base::quota::{Reservation, steps};
use crate::network::loggp::{self, Cost};
use crate::network::{Contention, Flow, cap};
use crate::placement::{Classes, Hop, Participants};
use crate::power::ClassLevels;
use crate::profile::Use;
use crate::state::{ClocksMut, Observer, Run, RunConfig};
use crate::time::sharing::Resource;

/// Most patterns have a few costs. Past this many, messages seldom share one, and looking for it is wasted.
const MOST_SHARED_COSTS: usize = 4096;

/// Every message has a slot, and the slots of one receiver lie together.
pub struct Routes {
    /// In the order sent.
    sends: Vec<Send>,
    /// By slot, the place of its cost in `costs`.
    kinds: Vec<u32>,
    costs: Vec<Cost>,
    /// In the order of the slots.
    receivers: Vec<u32>,
    /// The receivers in runs: how many messages each gets, and how many of them there are.
    runs: Vec<(u32, u32)>,
    /// The messages above the eager limit, with their receivers.
    held: Vec<(Send, u32)>,
    caps: Option<Box<Caps>>,
    tiers: Option<Box<TierWaits>>,
    /// Each class that sends off a node that it shares, and each that receives, with how long that keeps the link.
    demand: [Vec<(u32, Use)>; 2],
}

#[derive(Clone, Copy)]
struct Send {
    from: u32,
    slot: u32,
    kind: u32,
}

impl Routes {
    pub fn new(
        traffic: &Traffic,
        participants: &Participants,
        setup: &Setup<'_, '_>,
        flow: &mut Flow,
        memory: &mut Reservation,
    ) -> Result<Routes> {
        let RunConfig { machine, placement, quota, .. } = *setup.scope.config();
        let (messages, classes) = (&traffic.messages[..], participants.members());
        let mut next_slot = vec![0; classes.len()];
        messages.iter().enumerate().for_each(|(at, message)| next_slot[participants.ends(at, message)[1]] += 1);
        let (mut receivers, mut runs, mut slots) = (Vec::new(), Vec::<(u32, u32)>::new(), 0);
        for (place, count) in next_slot.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            receivers.push(classes.at(place));
            match runs.last_mut() {
                Some((messages, length)) if messages == count => *length += 1,
                _ => runs.push((*count, 1)),
            }
            slots += std::mem::replace(count, slots);
        }

        let shared = if placement.shares_nodes() { classes.len() } else { 0 };
        let _scratch = quota.set_aside((Contention::BYTES_PER_CLASS + 2 * size_of::<(f64, u32, Use)>()) * shared)?;
        let mut contention = Contention::new(placement, participants);
        contention.load(messages, 0..messages.len(), |at| messages[at].size);
        let (mut outbound, mut inbound) = (vec![0.0; shared], vec![0.0; shared]);
        let (sends, kinds) = (Vec::with_capacity(messages.len()), vec![0; messages.len()]);
        let mut routes = Routes {
            sends,
            kinds,
            costs: Vec::new(),
            receivers,
            runs,
            held: Vec::new(),
            caps: None,
            tiers: None,
            demand: Default::default(),
        };
        let tiers = setup.scope.config().tiers();
        let crossed = tiers.crossed_by(messages);
        let (mut known, mut last) = (HashMap::default(), None);
        for (at, message) in messages.iter().enumerate() {
            let [from, to] = participants.ends(at, message);
            let (hop, [sending, receiving]) = contention.route(at, message);
            let sharers = max(sending, receiving);
            let factors = setup.factors_of(message);
            let factor = loggp::factor(factors, hop);
            // Tiers that add no latency leave messages with one cost, which is quicker.
            let slowing = crossed.get(at).map_or(0, |&crossed| tiers.slowing(crossed));
            let key =
                (hop as u8 + slowing, sharers.to_bits(), message.size.to_bits(), factor.to_bits(), factors.stripes);
            let kind = match last {
                Some((before, kind)) if before == key => kind,
                _ => last.insert((key, known.get(&key).copied().unwrap_or(routes.costs.len()))).1,
            };
            if kind == routes.costs.len() {
                quota.grow(memory, size_of::<Cost>())?;
                let link = loggp::link_in(factors, hop, tiers.lengthen(machine.link(hop, message.size)?, slowing));
                push(&mut routes.costs, Cost::new(&link, message.size, sharers).scaled(factor));
                if known.len() < MOST_SHARED_COSTS {
                    known.insert(key, kind);
                }
            }
            let send = Send { from: message.from, slot: next_slot[to], kind: kind as u32 };
            next_slot[to] += 1;
            routes.kinds[send.slot as usize] = kind as u32;
            routes.sends.push(send);
            if routes.costs[kind].is_held {
                push(&mut routes.held, (send, classes.at(to)));
            }
            flow.add_loggp(&routes.costs[kind], 1.0);
            if shared > 0 && hop == Hop::BetweenNodes {
                outbound[from] += routes.costs[kind].occupancy;
                inbound[to] += routes.costs[kind].occupancy;
            }
        }
        routes.costs.shrink_to_fit();
        routes.held.shrink_to_fit();
        routes.demand = [outbound, inbound].map(|all| {
            let loaded = (0..).zip(all).filter(|&(_, seconds)| seconds > 0.0);
            loaded.map(|(place, seconds)| (classes.at(place), Use::new(NodeId::new(0), seconds))).collect()
        });
        let routed = |at: usize| (routes.sends[at].slot as usize, routes.costs[routes.sends[at].kind as usize]);
        routes.caps = Caps::new(traffic, participants, setup, &mut contention, routed, memory)?.map(Box::new);
        if let Some(caps) = &routes.caps {
            flow.transfer = caps.transfer;
        }
        let least_cost = |at| {
            let (slot, cost) = routed(at);
            Cost { wire: routes.caps.as_ref().map_or(cost.wire, |caps| caps.wires[slot].least()), ..cost }
        };
        routes.tiers = TierWaits::new(traffic, participants, setup, &crossed, least_cost)?.map(Box::new);
        Ok(routes)
    }

    pub fn bytes(&self) -> usize {
        24 * (self.sends.len() + self.held.len())
            + size_of_val(&self.costs[..])
            + 4 * self.receivers.len()
            + 8 * self.runs.len()
            + self.demand.iter().map(|loaded| size_of_val(&loaded[..])).sum::<usize>()
            + self.caps.as_deref().map_or(0, Caps::bytes)
            + self.tiers.as_deref().map_or(0, TierWaits::bytes)
    }

    pub fn steps(&self) -> u64 {
        let sorting = |&(messages, count): &(u32, u32)| {
            4 * steps::RANK + u64::from(count) * u64::from(messages) * u64::from(messages.ilog2())
        };
        steps::MESSAGE * (self.sends.len() + self.held.len()) as u64
            + self.runs.iter().map(sorting).sum::<u64>()
            + self.tiers.as_deref().map_or(0, TierWaits::steps)
    }

    pub fn open<T: Observer>(&self, run: &mut Run<'_, T>, site: NodeId, classes: Classes) -> Result<()> {
        if run.scratch.arrivals.len() < self.sends.len() {
            run.scratch.arrivals.resize(self.sends.len(), T::START);
        }
        run.scratch.entries.clear();
        run.scratch.entries.extend(self.held.iter().map(|&(_, to)| run.clocks.cpu()[to as usize]));
        if let Some(caps) = &self.caps {
            caps.open(run)?;
        }
        if let Some(tiers) = &self.tiers {
            tiers.open(run, site, classes)?;
        }
        for (resource, loaded) in [Resource::Outbound, Resource::Inbound].into_iter().zip(&self.demand) {
            if !loaded.is_empty() {
                let uses = run.demand_of(classes)?.by_class(resource, classes);
                loaded.iter().for_each(|&(class, used)| uses[class as usize].add(used.at(site), 1.0));
            }
        }
        Ok(())
    }

    pub fn send<T: Observer>(&self, run: &mut Run<'_, T>, messages: Range<usize>) {
        if let Some(tiers) = &self.tiers {
            tiers.send(run, &messages);
        }
        let (sends, costs, caps) = (&self.sends[messages], &self.costs[..], self.caps.as_deref());
        let at_own_level = |levels: &ClassLevels, class, kind: usize| costs[kind].slowed(levels.slowdown(class));
        match (costs, run.clocks.levels().common_slowdown()) {
            // A rank may slow down while its link is busy with the message before.
            _ if run.scales_waits() => sends.iter().for_each(|&send| {
                let from = send.from as usize;
                let ClocksMut { cpu, tx, .. } = run.clocks.lend();
                let wait = T::seconds(tx[from]) - T::seconds(cpu[from]);
                run.scale_wait(from, wait);
                send_at(run, &[send], caps, at_own_level);
            }),
            _ if caps.is_some() => send_at(run, sends, caps, at_own_level),
            (&[only], Some(slowdown)) => send_at(run, sends, None, |_, _, _| only.slowed(slowdown)),
            (_, Some(slowdown)) => send_at(run, sends, None, |_, _, kind| costs[kind].slowed(slowdown)),
            (_, None) => send_at(run, sends, None, at_own_level),
        }
    }
}

/// `cost` is given the levels, the sender and the message's kind.
#[inline(always)]
fn send_at<T: Observer>(
    run: &mut Run<'_, T>,
    sends: &[Send],
    caps: Option<&Caps>,
    cost: impl Fn(&ClassLevels, usize, usize) -> Cost,
) {
    let ClocksMut { cpu, tx, levels, .. } = run.clocks.lend();
    // Of one length, which spares checks of the index.
    let (tx, overhead) = (&mut tx[..cpu.len()], &mut run.accountant.overhead()[..cpu.len()]);
    let (algebra, arrivals) = (run.algebra, &mut run.scratch.arrivals[..]);
    let (senders, cap_arrivals) = (&mut run.scratch.senders[..], &mut run.scratch.cap_arrivals[..]);
    for send in sends {
        let (from, slot) = (send.from as usize, send.slot as usize);
        let mut cost = cost(levels, from, send.kind as usize);
        match caps {
            // A bound on plans may count only what holds however the ranks are timed.
            Some(caps) if algebra.drops_queues() => cost.wire = caps.wires[slot].sending().by_statement,
            Some(caps) => {
                let clocks = [T::seconds(cpu[from]), T::seconds(tx[from])];
                (cost.wire, cap_arrivals[slot]) =
                    cap::send(&mut senders[from], clocks, cost, caps.wires[slot], caps.lost_sending[slot]);
            }
            None => {}
        }
        arrivals[slot] = cost.send(algebra, from, &mut cpu[from], &mut tx[from]);
        overhead[from] += cost.overhead;
    }
}
