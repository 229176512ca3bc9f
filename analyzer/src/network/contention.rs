//! How messages compete for their nodes' links.

use std::ops::Range;

use crate::base::message::Message;
use crate::base::ranks::Members;
use crate::placement::{Hop, Participants, Placement};
use crate::time::sharing::{Loads, Ranked};

/// The loads of some messages on the links out of their nodes, and into others.
pub(crate) struct Contention<'p> {
    placement: Placement,
    participants: &'p Participants,
    /// How many ranks of its node have each class's load.
    copies: f64,
    outbound: Links,
    inbound: Links,
}

/// One direction of every node's link.
struct Links {
    /// By participant.
    loads: Vec<f64>,
    /// Those that have a load, in order, and their classes.
    loaded: Vec<u32>,
    classes: Vec<u32>,
    /// Their loads, in rising order within each node.
    ranked: Vec<Ranked>,
    /// By participant that has a load, where those of its node start and end.
    spans: Vec<[u32; 2]>,
}

impl<'p> Contention<'p> {
    pub const BYTES_PER_CLASS: usize = 2 * (size_of::<f64>() + size_of::<Ranked>() + 4 * size_of::<u32>());

    /// With no loads yet.
    pub fn new(placement: Placement, participants: &'p Participants) -> Self {
        let count = if placement.shares_nodes() { participants.len() } else { 0 };
        let links = || Links {
            loads: vec![0.0; count],
            loaded: Vec::new(),
            classes: Vec::new(),
            ranked: Vec::new(),
            spans: vec![[0; 2]; count],
        };
        let copies = participants.classes().ranks_in_each_on_a_node(placement).into();
        Contention { placement, participants, copies, outbound: links(), inbound: links() }
    }

    /// Replaces the loads by those of `some` of the participants' `messages`. `load` is given the place of each.
    pub fn load(&mut self, messages: &[Message], some: Range<usize>, load: impl Fn(usize) -> f64) {
        let Contention { placement, participants, .. } = *self;
        if !placement.shares_nodes() {
            return;
        }
        let Contention { outbound, inbound, .. } = self;
        outbound.clear();
        inbound.clear();
        for (at, sent) in some.clone().zip(&messages[some]).filter(|(_, sent)| leaves(placement, sent)) {
            let (load, [from, to]) = (load(at), participants.ends(at, sent));
            outbound.add(from, load);
            inbound.add(to, load);
        }
        outbound.rank(placement, participants);
        inbound.rank(placement, participants);
    }

    /// How far the message `at` a place goes, and its sharers at the sender and the receiver. The loads must be in bytes.
    #[inline]
    pub fn route(&self, at: usize, message: &Message) -> (Hop, [f64; 2]) {
        if !self.placement.shares_nodes() {
            return (Hop::BetweenNodes, [1.0; 2]);
        }
        if !leaves(self.placement, message) {
            return (Hop::WithinNode, [1.0; 2]);
        }
        let [from, to] = self.participants.ends(at, message);
        let ends = [self.outbound.around(from), self.inbound.around(to)];
        (Hop::BetweenNodes, ends.map(|loads| self.copies * loads.sharers(message.size)))
    }

    /// What the other ranks of a participant's node send while it sends the first `own` of its load.
    pub fn sent_beside(&self, participant: usize, own: f64) -> f64 {
        self.copies * self.outbound.around(participant).moved_with(own) - own
    }

    /// By participant, what they receive while it receives all of its own.
    pub fn received_beside(&self) -> Vec<f64> {
        let beside = |(participant, &own)| self.copies * self.inbound.around(participant).moved_with(own) - own;
        self.inbound.loads.iter().enumerate().map(beside).collect()
    }
}

#[inline]
fn leaves(placement: Placement, message: &Message) -> bool {
    placement.hop(message.from, message.to) == Hop::BetweenNodes
}

impl Links {
    fn clear(&mut self) {
        for at in self.loaded.drain(..).map(|at| at as usize) {
            (self.loads[at], self.spans[at]) = (0.0, [0; 2]);
        }
    }

    #[inline]
    fn add(&mut self, participant: usize, load: f64) {
        if self.loads[participant] == 0.0 && load > 0.0 {
            self.loaded.push(participant as u32);
        }
        self.loads[participant] += load;
    }

    /// Puts each node's loads in order.
    fn rank(&mut self, placement: Placement, participants: &Participants) {
        // They come in a few rising runs, which this sort merges.
        self.loaded.sort();
        self.classes.clear();
        self.classes.extend(self.loaded.iter().map(|&at| participants.members().at(at as usize)));
        self.ranked.resize(self.loaded.len(), Ranked::default());
        for own in placement.by_node(Members::Only(&self.classes)) {
            let on_node = || own.positions().map(|position| self.loaded[position] as usize);
            on_node().for_each(|at| self.spans[at] = [own.places.start as u32, own.places.end as u32]);
            Loads::rank(on_node().map(|at| self.loads[at]), &mut self.ranked[own.places.clone()]);
        }
    }

    #[inline]
    fn around(&self, participant: usize) -> Loads<'_> {
        let [start, end] = self.spans[participant];
        Loads(&self.ranked[start as usize..end as usize])
    }
}
