//! Which node each rank is on, and which ranks are therefore alike.
//!
//! Ranks fill the nodes in order. Here ten ranks run on nodes of four:
//!
//! ```
//! use superstep_analyzer::placement::{Hop, Placement};
//!
//! let placement = Placement::new(10, 4);
//! assert_eq!((placement.nodes(), placement.empty_slots()), (3, 2));
//! assert_eq!(placement.node_of(7), 1);
//! assert_eq!([placement.hop(4, 7), placement.hop(7, 8)], [Hop::WithinNode, Hop::BetweenNodes]);
//! ```

mod classes;
mod crossing;

use std::ops::Range;

pub(crate) use self::classes::{Classes, is_same_on_every_node};
pub(crate) use self::crossing::Crossing;
use crate::base::ranks::Members;

/// How far a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hop {
    /// To another rank of its sender's node.
    WithinNode,
    /// Over the network.
    BetweenNodes,
}

/// How ranks are dealt to nodes, however many there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    ranks_per_node: u32,
}

impl Layout {
    pub fn new(ranks_per_node: u32) -> Layout {
        Layout { ranks_per_node }
    }

    pub fn ranks_per_node(self) -> u32 {
        self.ranks_per_node
    }

    #[inline]
    pub fn node_of(self, rank: u32) -> u32 {
        rank / self.ranks_per_node
    }
}

/// Where the ranks of one run are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    layout: Layout,
    ranks: u32,
}

impl Placement {
    /// Both counts are at least 1.
    pub fn new(ranks: u32, ranks_per_node: u32) -> Placement {
        Placement { layout: Layout::new(ranks_per_node), ranks }
    }

    pub(crate) fn layout(self) -> Layout {
        self.layout
    }

    /// How many ranks there are.
    #[inline]
    pub fn ranks(self) -> u32 {
        self.ranks
    }

    /// How many ranks fill a node.
    #[inline]
    pub fn ranks_per_node(self) -> u32 {
        self.layout.ranks_per_node
    }

    /// How many nodes have a rank.
    pub fn nodes(self) -> u32 {
        self.ranks.div_ceil(self.ranks_per_node())
    }

    /// How many ranks those nodes have room for.
    pub fn slots(self) -> u32 {
        self.nodes() * self.ranks_per_node()
    }

    /// How many places on them hold no rank.
    pub fn empty_slots(self) -> u32 {
        self.slots() - self.ranks
    }

    /// The most ranks on one node.
    #[inline]
    pub fn fullest_node(self) -> u32 {
        self.ranks_per_node().min(self.ranks)
    }

    /// Whether every node has as many ranks.
    pub(crate) fn is_even(self) -> bool {
        self.ranks.is_multiple_of(self.fullest_node())
    }

    /// Whether a node has room for several ranks, which then share its link.
    #[inline]
    pub fn shares_nodes(self) -> bool {
        self.ranks_per_node() > 1
    }

    /// The node of a rank, from 0.
    #[inline]
    pub fn node_of(self, rank: u32) -> u32 {
        self.layout.node_of(rank)
    }

    /// The ranks on a node.
    #[inline]
    pub(crate) fn ranks_of(self, node: u32) -> Range<usize> {
        let first = node as usize * self.ranks_per_node() as usize;
        first..(first + self.ranks_per_node() as usize).min(self.ranks as usize)
    }

    /// How far it is between two ranks.
    #[inline]
    pub fn hop(self, from: u32, to: u32) -> Hop {
        if self.node_of(from) == self.node_of(to) { Hop::WithinNode } else { Hop::BetweenNodes }
    }

    /// How far the longest message of the run can go.
    pub fn longest_hop(self) -> Hop {
        self.hop(0, self.ranks - 1)
    }

    /// The positions of the members on each node that has any.
    pub(crate) fn by_node(self, members: Members<'_>) -> impl Iterator<Item = Range<usize>> {
        let per_node = self.ranks_per_node();
        let mut start = 0;
        std::iter::from_fn(move || {
            let first = (start < members.len()).then(|| members.at(start))?;
            let next_node = (u64::from(self.node_of(first)) + 1) * u64::from(per_node);
            let most = members.len().min(start + per_node as usize);
            let end = match members {
                Members::All(_) => most,
                Members::Only(ranks) => start + ranks[start..most].partition_point(|&rank| u64::from(rank) < next_node),
            };
            Some(std::mem::replace(&mut start, end)..end)
        })
    }

    /// Whether a group spans nodes and has several ranks on one.
    pub(crate) fn is_layered(self, group: Members<'_>) -> bool {
        let node = |position: usize| self.node_of(group.at(position));
        self.shares_nodes() && node(0) != node(group.len() - 1) && (1..group.len()).any(|at| node(at - 1) == node(at))
    }
}
