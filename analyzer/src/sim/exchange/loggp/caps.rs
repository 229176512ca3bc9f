//! What an exchange needs for [`cap`], where ranks share a link and have several messages.

use std::mem::replace;

use crate::Result;
use crate::base::numbers::max;
use crate::base::quota::Reservation;
use crate::base::ranks::Ranks;
use crate::network::Contention;
use crate::network::cap::{self, Both, Wires};
use crate::network::loggp::{self, Cost};
use crate::placement::{Hop, Participants};
use crate::sim::exchange::{Setup, Traffic};
use crate::state::{Observer, Run, RunConfig, Scratch};

pub struct Caps {
    /// By slot.
    pub wires: Vec<Wires>,
    /// By slot, the most that its sender can have lost to its sharers once it has gone.
    pub lost_sending: Vec<f64>,
    /// By slot, the most that its receiver can lose in receiving all its messages.
    pub lost_receiving: Vec<f64>,
    /// The sum of [`Wires::in_turn`].
    pub transfer: f64,
    participants: Ranks,
}

impl Caps {
    const BYTES_PER_MESSAGE: usize = size_of::<Wires>() + 2 * size_of::<f64>();

    /// Nothing, if the cap can shorten no message. `routed` gives the slot and the cost of the message at a place.
    pub fn new(
        traffic: &Traffic,
        participants: &Participants,
        setup: &Setup<'_, '_>,
        contention: &mut Contention<'_>,
        routed: impl Fn(usize) -> (usize, Cost),
        memory: &mut Reservation,
    ) -> Result<Option<Caps>> {
        let RunConfig { machine, placement, quota, .. } = *setup.scope.config();
        let messages = &traffic.messages[..];
        let leaves = |at: usize| placement.hop(messages[at].from, messages[at].to) == Hop::BetweenNodes;
        if !placement.shares_nodes() || !(0..messages.len()).any(leaves) {
            return Ok(None);
        }
        let has_fan = fans(traffic, participants);
        // The cap leaves a rank's only message its whole `wire`.
        if has_fan == [false; 2] && traffic.batches().nth(1).is_none() {
            return Ok(None);
        }
        quota.grow(memory, Self::BYTES_PER_MESSAGE * messages.len() + 3 * size_of::<f64>() * participants.len())?;

        let (mut wires, mut is_needed) = (vec![Wires::default(); messages.len()], false);
        let mut last = None;
        for batch in traffic.batches() {
            contention.load(messages, batch.clone(), |at| messages[at].size);
            for (at, message) in batch.clone().zip(&messages[batch]) {
                let ((slot, cost), (hop, sharers)) = (routed(at), contention.route(at, message));
                wires[slot] = Wires::within_node(&cost);
                if hop == Hop::BetweenNodes {
                    let link = match last {
                        Some((size, link)) if size == message.size => link,
                        _ => last.insert((message.size, machine.link(hop, message.size)?)).1,
                    };
                    let factors = setup.factors_of(message);
                    let (link, factor) = (loggp::link_in(factors, hop, link), loggp::factor(factors, hop));
                    let ends = sharers.map(|sharers| Cost::new(&link, message.size, sharers).scaled(factor).wire);
                    wires[slot] = Wires::between_nodes(&cost, ends);
                    is_needed |= wires[slot].may_cap(&cost);
                }
            }
        }
        if !is_needed {
            return Ok(None);
        }

        contention.load(messages, 0..messages.len(), |at| routed(at).1.occupancy);
        let (mut by_receiver, mut lost_sending) = (contention.received_beside(), vec![0.0; messages.len()]);
        // By participant, what it has sent off its node and the most that it can have lost.
        let mut so_far = vec![(0.0, 0.0); participants.len()];
        for (at, message) in messages.iter().enumerate() {
            let ((slot, cost), [from, to]) = (routed(at), participants.ends(at, message));
            let (sent, lost) = &mut so_far[from];
            if leaves(at) {
                *sent += cost.occupancy;
                *lost = cap::lost_sending(*lost, contention.sent_beside(from, *sent), &cost);
            }
            lost_sending[slot] = *lost;
            let receiving = &mut by_receiver[to];
            *receiving = max(*receiving, *lost);
        }
        let (mut lost_receiving, mut transfer) = (vec![0.0; messages.len()], 0.0);
        for (at, message) in messages.iter().enumerate() {
            let (slot, cost) = routed(at);
            lost_receiving[slot] = by_receiver[participants.ends(at, message)[1]];
            transfer += wires[slot].in_turn(&cost, has_fan);
        }
        Ok(Some(Caps { wires, lost_sending, lost_receiving, transfer, participants: participants.to_ranks() }))
    }

    pub fn bytes(&self) -> usize {
        Self::BYTES_PER_MESSAGE * self.wires.len()
    }

    pub fn open<T: Observer>(&self, run: &mut Run<'_, T>) -> Result<()> {
        let (messages, classes) = (self.wires.len(), run.width());
        let Scratch { cap_arrivals, senders, .. } = &mut run.scratch;
        let more = size_of::<Both<f64>>() * messages.saturating_sub(cap_arrivals.capacity())
            + size_of::<Both<cap::Sender>>() * classes.saturating_sub(senders.capacity());
        run.config.quota.expect_memory(more)?;
        cap_arrivals.reserve_exact(messages.saturating_sub(cap_arrivals.len()));
        cap_arrivals.resize(messages, Both::default());
        senders.reserve_exact(classes.saturating_sub(senders.len()));
        senders.resize(classes, Both::default());
        let tx = run.clocks.lend().tx;
        self.participants.members().for_each(|_, class| senders[class] = cap::Sender::entering(T::seconds(tx[class])));
        if more > 0 { run.make_room(1) } else { Ok(()) }
    }
}

/// Whether some participant sends several messages in one statement, and whether some participant gets several.
fn fans(traffic: &Traffic, participants: &Participants) -> [bool; 2] {
    let (mut last_batch, mut found) = (vec![[u32::MAX; 2]; participants.len()], [false; 2]);
    for (batch, places) in (0..).zip(traffic.batches()) {
        for at in places {
            for (end, own) in participants.ends(at, &traffic.messages[at]).into_iter().enumerate() {
                found[end] |= replace(&mut last_batch[own][end], batch) == batch;
            }
        }
    }
    found
}
