//! The exact method: the network simplex on the dual flow, whose gain on each arc is piecewise linear.
//!
//! The tree is kept strongly feasible, which rules out cycling (Ahuja, Magnanti and Orlin 1993, chapter 11). The flow
//! is conserved after every pivot, so a search that is cut short still proves a bound.

use super::{Arc, Corner, CurveId, Network, Solution};

const NONE: usize = usize::MAX;

/// The work of visiting one arc or node.
const STEPS_PER_VISIT: u64 = 5;

/// An arc and its flow, which is the price of a second on it.
struct Pipe<'a> {
    from: usize,
    to: usize,
    lag: f64,
    corners: &'a [Corner],
    flow: f64,
    /// How many pieces of its curve are worth taking at that price. Outside the tree, the flow is the least for this.
    taken: usize,
}

impl Pipe<'_> {
    fn length(&self, taken: usize) -> f64 {
        self.lag + taken.checked_sub(1).map_or(0.0, |last| self.corners[last].stretch)
    }

    fn least_flow(&self) -> f64 {
        self.corners.get(self.taken).map_or(0.0, |next| next.price)
    }

    /// How far the flow can rise or fall before the length changes.
    fn headroom(&self, rising: bool) -> f64 {
        let most = self.taken.checked_sub(1).map_or(f64::INFINITY, |last| self.corners[last].price);
        if rising { most - self.flow } else { self.flow - self.least_flow() }.max(0.0)
    }
}

#[derive(Clone, Copy)]
struct Node {
    time: f64,
    depth: u32,
    parent: usize,
    /// The pipe to its parent.
    pipe: usize,
    first_child: usize,
    siblings: [usize; 2],
}

struct Simplex<'a> {
    pipes: Vec<Pipe<'a>>,
    nodes: Vec<Node>,
    tolerance: f64,
    next_to_price: usize,
    visits: u64,
}

pub fn solve(network: &Network, deadline: f64, effort: u64) -> Solution {
    let mut simplex = Simplex::new(network, deadline);
    let mut is_exact = false;
    while !is_exact && STEPS_PER_VISIT * simplex.visits < effort {
        match simplex.entering() {
            Some((pipe, rising)) if simplex.pivot(pipe, rising) => {}
            Some(_) => break,
            None => is_exact = true,
        }
    }
    let flow = |at: usize| simplex.pipes[at].flow.max(0.0);
    let bound = network.bound(flow, flow(network.arcs.len()), deadline);
    Solution { times: simplex.nodes.iter().map(|node| node.time).collect(), bound, is_exact }
}

impl<'a> Simplex<'a> {
    /// Starts from the tree of longest paths, with each node's power flowing down it.
    fn new(network: &'a Network, deadline: f64) -> Simplex<'a> {
        let back = Arc { from: network.end() as u32, to: 0, lag: -deadline, curve: CurveId::FLAT };
        let pipe = |arc: &Arc| {
            let ((from, to), corners) = (arc.ends(), network.curves.corners(arc.curve));
            Pipe { from, to, lag: arc.lag, corners, flow: 0.0, taken: corners.len() }
        };
        let root = Node { time: 0.0, depth: 0, parent: NONE, pipe: NONE, first_child: NONE, siblings: [NONE; 2] };
        let mut simplex = Simplex {
            pipes: network.arcs.iter().chain([&back]).map(pipe).collect(),
            nodes: vec![root; network.powers.len()],
            tolerance: 1e-13 * deadline,
            next_to_price: 0,
            visits: 0,
        };
        let (earliest, mut needed) = (network.earliest(|_| 0.0), network.powers.clone());
        for (at, arc) in network.arcs.iter().enumerate().rev() {
            let (from, to) = arc.ends();
            if simplex.nodes[to].parent == NONE && earliest[from] + arc.lag >= earliest[to] {
                let pipe = &mut simplex.pipes[at];
                pipe.flow = needed[to];
                pipe.taken = pipe.corners.partition_point(|corner| corner.price > pipe.flow);
                needed[from] += pipe.flow;
                simplex.attach(to, from, at);
            }
        }
        (1..simplex.nodes.len()).for_each(|node| simplex.place(node));
        simplex
    }

    fn attach(&mut self, node: usize, parent: usize, pipe: usize) {
        let next = std::mem::replace(&mut self.nodes[parent].first_child, node);
        if next != NONE {
            self.nodes[next].siblings[0] = node;
        }
        self.nodes[node] = Node { parent, pipe, siblings: [NONE, next], ..self.nodes[node] };
    }

    fn detach(&mut self, node: usize) {
        let Node { parent, siblings: [previous, next], .. } = self.nodes[node];
        match previous {
            NONE => self.nodes[parent].first_child = next,
            _ => self.nodes[previous].siblings[1] = next,
        }
        if next != NONE {
            self.nodes[next].siblings[0] = previous;
        }
    }

    /// Works out a node's time and depth from its parent's.
    #[inline]
    fn place(&mut self, node: usize) {
        let (parent, pipe) = (self.nodes[self.nodes[node].parent], &self.pipes[self.nodes[node].pipe]);
        let length = pipe.length(pipe.taken);
        self.nodes[node].time = if pipe.to == node { parent.time + length } else { parent.time - length };
        self.nodes[node].depth = parent.depth + 1;
    }

    /// The pipe whose length is most wrong, in the next block that has one, and whether its flow should rise.
    fn entering(&mut self) -> Option<(usize, bool)> {
        let (count, mut worst, mut found) = (self.pipes.len(), self.tolerance, None);
        let block = count.isqrt();
        for seen in 1..=count {
            let (at, pipe) = (self.next_to_price, &self.pipes[self.next_to_price]);
            self.next_to_price = if at + 1 == count { 0 } else { at + 1 };
            self.visits += 1;
            let gap = self.nodes[pipe.to].time - self.nodes[pipe.from].time;
            let too_short = pipe.length(pipe.taken) - gap;
            let too_long = if pipe.taken < pipe.corners.len() { gap - pipe.length(pipe.taken + 1) } else { 0.0 };
            if too_short.max(too_long) > worst {
                (worst, found) = (too_short.max(too_long), Some((at, too_short > too_long)));
            }
            if found.is_some() && seen % block == 0 {
                break;
            }
        }
        found
    }

    /// Whether flow that goes down or up the tree through `node`'s pipe makes that pipe's flow rise.
    fn rises(&self, node: usize, downwards: bool) -> bool {
        (self.pipes[self.nodes[node].pipe].to == node) == downwards
    }

    /// Sends flow round the cycle that `entering` closes. False if nothing limits it, which only rounding can cause.
    fn pivot(&mut self, entering: usize, rising: bool) -> bool {
        let pipe = &mut self.pipes[entering];
        pipe.taken += usize::from(!rising);
        // Flow goes down the tree to the first end, through the pipe, and up from the second.
        let ends = if rising { [pipe.from, pipe.to] } else { [pipe.to, pipe.from] };
        let own_limit = pipe.headroom(rising);
        let (mut climbers, mut limits) = (ends, [(f64::INFINITY, NONE); 2]);
        while climbers[0] != climbers[1] {
            let side = usize::from(self.nodes[climbers[0]].depth < self.nodes[climbers[1]].depth);
            let node = climbers[side];
            let limit = self.pipes[self.nodes[node].pipe].headroom(self.rises(node, side == 0));
            // Of the pipes that block it, the first that the flow meets leaves.
            if limit < limits[side].0 || side == 0 && limit == limits[0].0 {
                limits[side] = (limit, node);
            }
            climbers[side] = self.nodes[node].parent;
            self.visits += 3;
        }
        let amount = limits[0].0.min(own_limit).min(limits[1].0);
        if amount == f64::INFINITY {
            return false;
        }
        self.pipes[entering].flow += if rising { amount } else { -amount };
        for (side, mut node) in ends.into_iter().enumerate().filter(|_| amount > 0.0) {
            while node != climbers[0] {
                let (rises, Node { pipe, parent, .. }) = (self.rises(node, side == 0), self.nodes[node]);
                self.pipes[pipe].flow += if rises { amount } else { -amount };
                node = parent;
            }
        }
        let side = usize::from(limits[0].0 > amount);
        if side == 1 && own_limit == amount {
            self.leave(entering, rising);
        } else {
            let cut = limits[side].1;
            self.leave(self.nodes[cut].pipe, self.rises(cut, side == 0));
            self.regraft(ends[side], cut, ends[1 - side], entering);
        }
        true
    }

    fn leave(&mut self, pipe: usize, has_risen: bool) {
        let pipe = &mut self.pipes[pipe];
        pipe.taken -= usize::from(has_risen);
        pipe.flow = pipe.least_flow();
    }

    /// Cuts the tree above `cut`, and hangs that part from `parent` by its node `top`.
    fn regraft(&mut self, top: usize, cut: usize, mut parent: usize, mut pipe: usize) {
        let mut node = top;
        while parent != cut {
            let old = self.nodes[node];
            self.detach(node);
            self.attach(node, parent, pipe);
            (parent, pipe, node) = (node, old.pipe, old.parent);
        }
        let mut node = top;
        loop {
            self.place(node);
            self.visits += 2;
            if self.nodes[node].first_child != NONE {
                node = self.nodes[node].first_child;
                continue;
            }
            while node != top && self.nodes[node].siblings[1] == NONE {
                node = self.nodes[node].parent;
            }
            if node == top {
                return;
            }
            node = self.nodes[node].siblings[1];
        }
    }
}
