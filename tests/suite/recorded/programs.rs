//! Small MPI programs as closures. Each can be written at any size, so a large run is the arithmetic for its model.

use superstep_core::Operation;

use super::writer::Rank;

/// A row-major grid of ranks.
pub struct Grid {
    pub shape: Vec<u32>,
    pub wraps: Vec<bool>,
}

/// As even as can be, the largest side first, by trying every way.
pub fn dims(ranks: u32, axes: usize) -> Vec<u32> {
    if axes == 1 {
        return vec![ranks];
    }
    let each = (1..=ranks)
        .filter(|&side| ranks.is_multiple_of(side))
        .map(|side| [vec![side], dims(ranks / side, axes - 1)].concat());
    each.filter(|shape| shape[0] >= shape[1]).min().unwrap()
}

impl Grid {
    pub fn open(ranks: u32, axes: usize) -> Grid {
        Grid { shape: dims(ranks, axes), wraps: vec![false; axes] }
    }

    pub fn place(&self, rank: u32) -> Vec<u32> {
        (0..self.shape.len())
            .map(|axis| rank / self.shape[axis + 1..].iter().product::<u32>() % self.shape[axis])
            .collect()
    }

    pub fn neighbor(&self, rank: u32, offsets: &[i32]) -> Option<u32> {
        self.place(rank).into_iter().enumerate().try_fold(0, |peer, (axis, place)| {
            let (moved, side) = (place as i32 + offsets[axis], self.shape[axis] as i32);
            (self.wraps[axis] || (0..side).contains(&moved)).then(|| peer * side as u32 + moved.rem_euclid(side) as u32)
        })
    }

    /// The first ranks of an axis get one more of its cells, if they do not divide.
    pub fn block(&self, rank: u32, cells: u32) -> Vec<u32> {
        self.place(rank)
            .iter()
            .zip(&self.shape)
            .map(|(place, side)| cells / side + u32::from(*place < cells % side))
            .collect()
    }

    pub fn line(&self, rank: u32, axis: usize) -> Vec<u32> {
        let others = |rank| Vec::from_iter(self.place(rank).into_iter().enumerate().filter(|(own, _)| *own != axis));
        (0..self.shape.iter().product()).filter(|&other| others(other) == others(rank)).collect()
    }
}

/// How a program writes its halo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// One call in a loop over the neighbours, and one wait.
    Loop,
    /// A blocking exchange for each direction.
    Calls,
    /// The same through one wrapper.
    Wrapper,
    /// Even ranks send first, and odd ranks receive first.
    Parity,
}

#[derive(Clone, Copy, Debug)]
pub struct Halo {
    pub style: Style,
    pub diagonals: bool,
    /// Whether each axis passes on the ghost cells of those before it.
    pub is_staged: bool,
    pub width: u32,
    pub cell: u32,
}

pub const FACES: Halo = Halo { style: Style::Calls, diagonals: false, is_staged: false, width: 1, cell: 8 };

impl Halo {
    pub fn exchange(self, rank: &Rank, grid: &Grid, block: &[u32], caller: &str) {
        let axes = grid.shape.len();
        let all = (0..3i32.pow(axes as u32))
            .map(|code| Vec::from_iter((0..axes as u32).map(|axis| code / 3i32.pow(axis) % 3 - 1)));
        let crossed = |offsets: &Vec<i32>| offsets.iter().filter(|offset| **offset != 0).count();
        let mut all: Vec<_> =
            all.filter(|offsets| crossed(offsets) == 1 || self.diagonals && crossed(offsets) > 1).collect();
        all.sort_by_key(|offsets| offsets.iter().position(|offset| *offset != 0));
        let bytes = |offsets: &[i32]| {
            let first = offsets.iter().position(|offset| *offset != 0).unwrap();
            let side = |axis| {
                if offsets[axis] != 0 {
                    self.width
                } else {
                    block[axis] + 2 * self.width * u32::from(self.is_staged && axis < first)
                }
            };
            u64::from(self.cell) * (0..axes).map(|axis| u64::from(side(axis))).product::<u64>()
        };
        let at = |call: &str, direction: usize| match self.style {
            Style::Loop => rank.at(&[&format!("exchange:{call}"), caller]),
            Style::Wrapper => rank.at(&[&format!("swap:{call}"), &format!("exchange:{direction}"), caller]),
            Style::Calls => rank.at(&[&format!("exchange:{call}{direction}"), caller]),
            Style::Parity => rank.at(&[&format!("exchange:{call}{direction}_{}", rank.id % 2), caller]),
        };
        let receive = |direction: usize| {
            let back: Vec<i32> = all[direction].iter().map(|offset| -offset).collect();
            if let Some(peer) = grid.neighbor(rank.id, &back) {
                at("receive", direction).receive(peer, bytes(&back));
            }
        };
        for (direction, offsets) in all.iter().enumerate() {
            let receives_first = self.style == Style::Parity && rank.id % 2 == 1;
            receives_first.then(|| receive(direction));
            if let Some(peer) = grid.neighbor(rank.id, offsets) {
                at("send", direction).send(peer, bytes(offsets));
            }
            (self.style != Style::Loop && !receives_first).then(|| receive(direction));
        }
        (0..all.len()).filter(|_| self.style == Style::Loop).for_each(receive);
    }
}

/// A solver on an open plane, which checks its residual in every tenth step.
pub fn jacobi(rank: &Rank, n: u32, steps: u32) {
    let grid = Grid::open(rank.ranks, 2);
    let block = grid.block(rank.id, n);
    rank.at(&["read_input:1", "main:1"]).collective(Operation::Broadcast, &rank.world(), 16.0);
    for step in 0..steps {
        FACES.exchange(rank, &grid, &block, "main:2");
        rank.compute(2e-9 * f64::from(block[0] * block[1]));
        if step % 10 == 0 {
            rank.at(&["residual:1", "main:3"]).collective(Operation::Allreduce, &rank.world(), 8.0);
        }
    }
}

/// Each rank swaps `bytes(k)` with `members[place ^ 2^k]`.
pub fn butterfly(rank: &Rank, members: &[u32], bytes: impl Fn(u32) -> u32) {
    let place = members.iter().position(|member| *member == rank.id).unwrap();
    for k in 0..members.len().ilog2() {
        rank.at(&["swap:1", "main:4"]).send(members[place ^ 1 << k], bytes(k).into());
        rank.at(&["swap:1", "main:4"]).receive(members[place ^ 1 << k], bytes(k).into());
    }
}
