//! Sorting the ranks by how long after the start of a burst their messages arrive.

use super::NEVER;
use super::kinds::Kinds;
use super::lists::Item;
use super::nodes::{Load, Node, Nodes};
use crate::Result;
use crate::base::catalog::Catalog;
use crate::base::numbers::max;
use crate::base::quota::{Quota, steps};
use crate::machine::Link;
use crate::network::cap::{self, Both, Wires};
use crate::network::loggp::Cost;
use crate::placement::Hop;
use crate::profile::Way;
use crate::time::Plain;

/// One message, timed from the start of its burst.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    pub size: f64,
    /// At the top level.
    pub cost: Cost,
    pub leaves_node: bool,
    pub arrival: f64,
    /// For the cap.
    pub wires: Wires,
    pub arrivals: Both<f64>,
    /// The most that its sender can have lost to its sharers once it has gone.
    pub lost: f64,
}

impl Flight {
    fn key(&self) -> [u64; 15] {
        let Flight { size, cost, leaves_node, arrival, wires, arrivals, lost } = *self;
        let Cost { latency, overhead, gap, wire, occupancy, is_held } = cost;
        let [is_held, leaves_node] = [is_held, leaves_node].map(f64::from);
        let (Both { alone: a, by_statement: b }, Both { alone: c, by_statement: d }) = (wires.sending(), arrivals);
        let e = wires.receiving().by_statement;
        [size, latency, overhead, gap, wire, occupancy, is_held, leaves_node, arrival, a, b, c, d, e, lost]
            .map(f64::to_bits)
    }
}

/// One kind of burst.
pub(super) struct Burst {
    /// The number of each message's flight.
    pub flights: Vec<u32>,
    /// How long after the start those clocks are free.
    pub cpu: f64,
    pub tx: f64,
}

pub(super) struct Senders {
    /// By rank.
    pub kind_of: Vec<u32>,
    pub bursts: Vec<Burst>,
    pub flights: Vec<Flight>,
}

impl Senders {
    /// `outboxes` are the lists spelled out, and `links` has that of each item.
    pub fn new(
        kinds: &mut Kinds,
        outboxes: &[Vec<Item>],
        nodes: &Nodes,
        (links, slowdown): (&[Link], f64),
        quota: &Quota<'_>,
    ) -> Result<Senders> {
        let (mut by_peers, mut bursts) = (Catalog::<[u32], u32>::default(), Catalog::<[u32], Burst>::default());
        let (mut flights, mut key) = (Catalog::default(), Vec::new());
        let (mut memory, mut counted) = (quota.reserve(0)?, 0);
        let mut kind_of = Vec::with_capacity(kinds.list_of[Way::Out as usize].len());
        for (rank, &list) in kinds.list_of[Way::Out as usize].iter().enumerate() {
            let items = &outboxes[list as usize][..];
            let peer = |item: &Item| nodes.kind_of(rank.wrapping_add_signed(item.leg.offset as isize));
            let peers = if nodes.kinds.len() > 1 { items } else { &[] }.iter().map(peer);
            // Most ranks are like the one before.
            if let (Some(&last), [last_list, last_node, last_peers @ ..]) = (kind_of.last(), &key[..])
                && [*last_list, *last_node] == [list, nodes.kind_of(rank)]
                && peers.clone().zip(last_peers).all(|(own, &theirs)| own == theirs)
            {
                kind_of.push(last);
                continue;
            }
            key.clear();
            key.extend([list, nodes.kind_of(rank)]);
            key.extend(peers);
            let number = by_peers.number(&key, || {
                let node = |at: usize| &nodes.kinds[*key.get(1 + at).unwrap_or(&0) as usize];
                let messages = items.iter().zip(1..).map(|(item, at)| (item, &links[item.number as usize], node(at)));
                let burst = Burst::new(node(0), messages, slowdown, &mut flights);
                bursts.number(&burst.flights.clone(), || burst)
            });
            if by_peers.entries().len() > counted {
                counted += 1;
                quota.spend(steps::STATEMENT + 2 * steps::ROUTING * items.len() as u64)?;
                quota.resize(&mut memory, by_peers.bytes() + 2 * bursts.bytes() + flights.bytes())?;
            }
            kind_of.push(by_peers[number]);
        }
        drop(memory);
        quota.grow(&mut kinds.memory, bursts.bytes() + size_of_val(flights.entries()))?;
        Ok(Senders { kind_of, bursts: bursts.into_entries(), flights: flights.into_entries() })
    }
}

impl Burst {
    /// Sends `messages` from clocks at 0 on this `node`. Each comes with its link, and the node that it goes to.
    fn new<'m>(
        node: &Node,
        messages: impl Iterator<Item = (&'m Item, &'m Link, &'m Node)>,
        slowdown: f64,
        flights: &mut Catalog<[u64; 15], Flight>,
    ) -> Burst {
        let (mut cpu, mut tx, mut sender) = (0.0, 0.0, cap::Sender::entering(0.0));
        let (mut numbers, mut sent, mut lost) = (Vec::new(), 0.0, 0.0);
        for (Item { leg, .. }, link, peer) in messages {
            let (size, leaves_node) = (leg.size(), leg.hop == Hop::BetweenNodes);
            let sharers = |load| [node.loads(load, Way::Out), peer.loads(load, Way::In)].map(|own| own.sharers(size));
            let [sending, receiving] = if leaves_node { sharers(Load::Bytes) } else { [1.0; 2] };
            let cost = Cost::new(link, size, max(sending, receiving));
            let mut wires = Wires::within_node(&cost);
            if leaves_node {
                let ends = sharers(Load::BytesOf(leg.batch)).map(|sharers| Cost::new(link, size, sharers).wire);
                wires = Wires::between_nodes(&cost, ends);
                sent += cost.occupancy;
                lost = cap::lost_sending(lost, node.loads(Load::Seconds, Way::Out).moved_with(sent) - sent, &cost);
            }
            let slowed = cost.slowed(slowdown);
            let (wire, arrivals) = cap::send(&mut sender, [cpu, tx], slowed, wires, lost);
            let arrival = Cost { wire, ..slowed }.send(&Plain, 0, &mut cpu, &mut tx);
            let flight = Flight { size, cost, leaves_node, arrival, wires, arrivals, lost };
            numbers.push(flights.number(&flight.key(), || flight));
        }
        if numbers.is_empty() {
            Burst { flights: numbers, cpu: NEVER, tx: NEVER }
        } else {
            Burst { flights: numbers, cpu, tx }
        }
    }
}
