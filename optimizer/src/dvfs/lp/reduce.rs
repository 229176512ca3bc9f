//! Making a network smaller without changing its answer. Supersteps between global barriers become a single arc.

use super::{Arc, CurveId, Network};

/// Each round nests curves once more, and sharing out their room recurses.
const MOST_ROUNDS: usize = 12;

/// For each node, how many arcs have it at one end, and one of them.
fn incidence(network: &Network, end: impl Fn(&Arc) -> u32) -> Vec<(u32, u32)> {
    let mut found = vec![(0, 0); network.powers.len()];
    for (arc, at) in network.arcs.iter().zip(0..) {
        let node = &mut found[end(arc) as usize];
        *node = (node.0 + 1, at);
    }
    found
}

impl Network {
    pub fn reduce(&mut self) {
        for _ in 0..MOST_ROUNDS {
            let before = self.arcs.len();
            self.merge_into_predecessors();
            self.merge_into_successors();
            self.join_series();
            self.join_parallels();
            self.renumber();
            if self.arcs.len() + before / 100 >= before {
                break;
            }
        }
        self.arcs.shrink_to_fit();
    }

    /// A node with one arc in, and no task on it, is only a delay after another.
    fn merge_into_predecessors(&mut self) {
        let (incoming, end) = (incidence(self, |arc| arc.to), self.end());
        let mut stands_for: Vec<(u32, f64)> = (0..=end as u32).map(|node| (node, 0.0)).collect();
        let Network { arcs, powers, constant, .. } = self;
        arcs.retain_mut(|arc| {
            let ((from, lag), to) = (stands_for[arc.from as usize], arc.to as usize);
            (arc.from, arc.lag) = (from, arc.lag + lag);
            let is_delay = incoming[to].0 == 1 && arc.curve == CurveId::FLAT && to != end;
            if is_delay {
                stands_for[to] = (from, arc.lag);
                *constant += powers[to] * arc.lag;
                powers[from as usize] += std::mem::take(&mut powers[to]);
            }
            !is_delay
        });
    }

    /// A free node with one arc out, and no task on it, may as well be as late as that allows.
    fn merge_into_successors(&mut self) {
        let outgoing = incidence(self, |arc| arc.from);
        let mut stands_for: Vec<(u32, f64)> = (0..=self.end() as u32).map(|node| (node, 0.0)).collect();
        for (node, &(count, at)) in outgoing.iter().enumerate().skip(1).rev() {
            if count == 1 && self.arcs[at as usize].curve == CurveId::FLAT && self.powers[node] == 0.0 {
                let arc = self.arcs[at as usize];
                let (to, lag) = stands_for[arc.to as usize];
                stands_for[node] = (to, lag + arc.lag);
            }
        }
        self.arcs.retain_mut(|arc| {
            let (to, lag) = stands_for[arc.to as usize];
            (arc.to, arc.lag) = (to, arc.lag + lag);
            stands_for[arc.from as usize].0 == arc.from
        });
    }

    fn join_series(&mut self) {
        let (incoming, outgoing) = (incidence(self, |arc| arc.to), incidence(self, |arc| arc.from));
        let is_inside = |node: u32| {
            incoming[node as usize].0 == 1 && outgoing[node as usize].0 == 1 && self.powers[node as usize] == 0.0
        };
        let (mut joined, mut curves) = (Vec::new(), Vec::new());
        for mut arc in self.arcs.iter().copied().filter(|arc| !is_inside(arc.from)) {
            curves.clear();
            curves.push(arc.curve);
            while is_inside(arc.to) {
                let next = self.arcs[outgoing[arc.to as usize].1 as usize];
                (arc.to, arc.lag) = (next.to, arc.lag + next.lag);
                curves.push(next.curve);
            }
            curves.retain(|&curve| curve != CurveId::FLAT);
            joined.push(Arc { curve: self.curves.series(&curves), ..arc });
        }
        self.arcs = joined;
    }

    fn join_parallels(&mut self) {
        self.arcs.sort_by_key(|arc| (arc.to, arc.from));
        let mut parts = Vec::new();
        let join = |alike: &[Arc]| {
            let lag = alike.iter().map(|arc| arc.lag).fold(f64::NEG_INFINITY, f64::max);
            parts.clear();
            parts.extend(alike.iter().filter(|arc| arc.curve != CurveId::FLAT).map(|arc| (arc.curve, lag - arc.lag)));
            let (curve, saved) = match parts[..] {
                [] => (CurveId::FLAT, 0.0),
                [(only, 0.0)] => (only, 0.0),
                _ => self.curves.parallel(&parts),
            };
            self.constant -= saved;
            Arc { lag, curve, ..alike[0] }
        };
        self.arcs = self.arcs.chunk_by(|a, b| a.ends() == b.ends()).map(join).collect();
    }

    /// Drops the nodes that no arc leads to any more.
    fn renumber(&mut self) {
        let (mut numbers, mut powers, mut last) = (vec![0; self.powers.len()], vec![self.powers[0]], 0);
        for arc in &mut self.arcs {
            if arc.to != std::mem::replace(&mut last, arc.to) {
                numbers[arc.to as usize] = powers.len() as u32;
                powers.push(self.powers[arc.to as usize]);
            }
            (arc.from, arc.to) = (numbers[arc.from as usize], numbers[arc.to as usize]);
        }
        self.powers = powers;
    }
}
