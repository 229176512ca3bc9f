//! How messages compete for their nodes' links.

use crate::base::message::Message;
use crate::base::numbers::max;
use crate::placement::{Classes, Hop, Placement};
use crate::time::sharing::{Loads, Ranked};

/// The loads of some messages on the links out of their nodes, and into others.
pub(crate) struct Contention {
    placement: Placement,
    classes: Classes,
    outbound: Links,
    inbound: Links,
}

/// One direction of every node's link.
struct Links {
    /// By class.
    loads: Vec<f64>,
    /// The same in order within each node.
    ranked: Vec<Ranked>,
    /// Those that may have a load, so that a few messages take little work.
    nodes: Vec<u32>,
}

impl Contention {
    pub const BYTES_PER_CLASS: usize = 2 * (size_of::<f64>() + size_of::<Ranked>() + size_of::<u32>());

    /// With no loads yet.
    pub fn new(placement: Placement, classes: Classes) -> Contention {
        let width = if placement.shares_nodes() { classes.width() } else { 0 };
        let links = || Links { loads: vec![0.0; width], ranked: vec![Ranked::default(); width], nodes: Vec::new() };
        Contention { placement, classes, outbound: links(), inbound: links() }
    }

    /// Replaces the loads by those of `messages`, which the first rank of each class sends. `load` is given the place
    /// of each. It gives the number of classes that it went through.
    pub fn load(&mut self, messages: &[Message], load: impl Fn(usize) -> f64) -> usize {
        let Contention { placement, classes, .. } = *self;
        if !placement.shares_nodes() {
            return 0;
        }
        let leaving = messages.iter().enumerate().filter(|(_, sent)| leaves(placement, sent));
        self.outbound.load(placement, leaving.clone().map(|(at, sent)| (sent.from as usize, load(at))))
            + self.inbound.load(placement, leaving.map(|(at, sent)| (classes.of(sent.to), load(at))))
    }

    /// How far a message goes, and its sharers at the end that has more. The loads must be in bytes.
    #[inline]
    pub fn route(&self, message: &Message) -> (Hop, f64) {
        if !self.placement.shares_nodes() {
            return (Hop::BetweenNodes, 1.0);
        }
        if !leaves(self.placement, message) {
            return (Hop::WithinNode, 1.0);
        }
        let sharers = |links: &Links, class| links.around(self.placement, class).sharers(message.size);
        let ends =
            [sharers(&self.outbound, message.from as usize), sharers(&self.inbound, self.classes.of(message.to))];
        (Hop::BetweenNodes, max(ends[0], ends[1]))
    }

    /// What the other ranks of a class's node send while it sends the first `own` of its load.
    pub fn sent_beside(&self, class: usize, own: f64) -> f64 {
        self.outbound.around(self.placement, class).moved_with(own) - own
    }

    /// What they receive while it receives all of its own.
    pub fn received_beside(&self, class: usize) -> f64 {
        let own = self.inbound.loads[class];
        self.inbound.around(self.placement, class).moved_with(own) - own
    }
}

#[inline]
fn leaves(placement: Placement, message: &Message) -> bool {
    placement.hop(message.from, message.to) == Hop::BetweenNodes
}

impl Links {
    fn load(&mut self, placement: Placement, loads: impl Iterator<Item = (usize, f64)>) -> usize {
        for node in self.nodes.drain(..) {
            self.loads[placement.ranks_of(node)].fill(0.0);
            self.ranked[placement.ranks_of(node)].fill(Ranked::default());
        }
        for (class, load) in loads.filter(|&(_, load)| load > 0.0) {
            if self.loads[class] == 0.0 {
                self.nodes.push(placement.node_of(class as u32));
            }
            self.loads[class] += load;
        }
        self.nodes.sort_unstable();
        self.nodes.dedup();
        for ranks in self.nodes.iter().map(|&node| placement.ranks_of(node)) {
            Loads::rank(self.loads[ranks.clone()].iter().copied(), &mut self.ranked[ranks]);
        }
        self.nodes.len() * placement.fullest_node() as usize
    }

    #[inline]
    fn around(&self, placement: Placement, class: usize) -> Loads<'_> {
        Loads(&self.ranked[placement.ranks_of(placement.node_of(class as u32))])
    }
}
