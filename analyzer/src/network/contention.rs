//! How the messages of one superstep or round compete for their nodes' links.

use crate::base::message::Message;
use crate::base::numbers::max;
use crate::base::ranks::Members;
use crate::placement::{Classes, Hop, Placement};
use crate::time::sharing::sharers;

pub(crate) struct Contention {
    placement: Placement,
    classes: Classes,
    /// By class, how many ranks share its way off its node, and onto it.
    sending: Vec<f64>,
    receiving: Vec<f64>,
}

impl Contention {
    /// `messages` are those that the first rank of each class sends.
    pub fn new(messages: &[Message], placement: Placement, classes: Classes) -> Contention {
        if !placement.shares_nodes() {
            return Contention { placement, classes, sending: Vec::new(), receiving: Vec::new() };
        }
        let (mut sending, mut receiving) = (vec![0.0; classes.width()], vec![0.0; classes.width()]);
        for message in messages.iter().filter(|sent| placement.hop(sent.from, sent.to) == Hop::BetweenNodes) {
            sending[message.from as usize] += message.size;
            receiving[classes.of(message.to)] += message.size;
        }
        for node in placement.by_node(Members::All(classes.width() as u32)) {
            sharers(&mut sending[node.clone()]);
            sharers(&mut receiving[node]);
        }
        Contention { placement, classes, sending, receiving }
    }

    /// How far a message goes, and how many ranks share the link that it takes.
    #[inline]
    pub fn route(&self, message: &Message) -> (Hop, f64) {
        if !self.placement.shares_nodes() {
            return (Hop::BetweenNodes, 1.0);
        }
        match self.placement.hop(message.from, message.to) {
            Hop::WithinNode => (Hop::WithinNode, 1.0),
            Hop::BetweenNodes => (
                Hop::BetweenNodes,
                max(self.sending[message.from as usize], self.receiving[self.classes.of(message.to)]),
            ),
        }
    }
}
