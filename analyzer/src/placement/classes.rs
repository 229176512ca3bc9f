//! Classes of ranks that are alike.
//!
//! While every node is in the same state, the ranks at one place on their nodes form a class, and only the first node
//! is simulated: the classes are *collapsed*. A statement that tells nodes apart *expands* them to one rank each.

use super::Placement;
use crate::base::message::Message;

/// The classes that a run's ranks are in. Their number is the run's *width*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Classes {
    ranks: u32,
    width: u32,
}

impl Classes {
    /// A class for each rank.
    pub fn expanded(placement: Placement) -> Classes {
        Classes { ranks: placement.ranks(), width: placement.ranks() }
    }

    /// A class for each place on a node, if the ranks fill several nodes exactly.
    pub fn collapsed(placement: Placement) -> Option<Classes> {
        let width = placement.ranks_per_node();
        (placement.nodes() > 1 && placement.is_even()).then_some(Classes { width, ..Classes::expanded(placement) })
    }

    #[inline]
    pub fn width(self) -> usize {
        self.width as usize
    }

    #[inline]
    pub fn is_collapsed(self) -> bool {
        self.width < self.ranks
    }

    /// How many ranks each class stands for.
    #[inline]
    pub fn ranks_in_each(self) -> usize {
        (self.ranks / self.width) as usize
    }

    #[inline]
    pub fn of(self, rank: u32) -> usize {
        // Dividing is slow, and expanded classes never need it.
        (if rank < self.width { rank } else { rank % self.width }) as usize
    }

    /// Turns a value for each of other classes into one for each of these. An empty list stays empty.
    pub fn adopt<T: Copy>(self, values: &mut Vec<T>) {
        let width = self.width();
        values.truncate(width);
        if !values.is_empty() {
            values.reserve_exact(width - values.len());
        }
        while (1..width).contains(&values.len()) {
            values.extend_from_within(..values.len().min(width - values.len()));
        }
    }
}

/// Whether each node's n-th message is like the first node's, and those n-th messages reach every node once.
pub(crate) fn is_same_on_every_node(batch: &[Message], placement: Placement) -> bool {
    let (nodes, ranks_per_node) = (placement.nodes() as usize, placement.ranks_per_node());
    if !batch.len().is_multiple_of(nodes) {
        return false;
    }
    let per_node = batch.len() / nodes;
    let mut reached = vec![false; batch.len()];
    batch.chunks(per_node).zip(0..).all(|(sends, node)| {
        sends.iter().zip(batch).enumerate().all(|(nth, (sent, first))| {
            let (to_node, to_place) = (sent.to / ranks_per_node, sent.to % ranks_per_node);
            first.from < ranks_per_node
                && sent.from == node * ranks_per_node + first.from
                && to_place == first.to % ranks_per_node
                && (to_node == node) == (first.to < ranks_per_node)
                && (sent.size, sent.combined) == (first.size, first.combined)
                && !std::mem::replace(&mut reached[to_node as usize * per_node + nth], true)
        })
    })
}
