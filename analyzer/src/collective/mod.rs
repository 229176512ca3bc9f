//! Collective algorithms, as rounds of messages between the ranks of one group. They know nothing of cost.

mod choice;
mod exchanges;
mod hierarchy;
mod trees;

use std::rc::Rc;

use superstep_core::{Algorithm, Operation};

pub use self::choice::default_algorithm;
pub use self::choice::machine_algorithm;

/// One message of a round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    /// The sender.
    pub from: u32,
    /// The receiver.
    pub to: u32,
    /// Bytes.
    pub size: f64,
    /// Whether the receiver then combines it with its own data.
    pub combined: bool,
}

impl Message {
    pub fn new(from: u32, to: u32, size: f64) -> Message {
        Message { from, to, size, combined: false }
    }
}

/// A call of a collective by one group.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// What it does.
    pub operation: Operation,
    /// The size of the group.
    pub ranks: u32,
    /// The root, or 0.
    pub root: u32,
    /// Bytes, as in MPI, after any compression.
    pub size: f64,
}

/// A round in which every rank sends one message and gets one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// To the rank so many places up, wrapping round.
    Shift(u32),
    /// With the rank that differs in this one bit.
    Flip(u32),
}

impl Pairing {
    pub fn peer(self, rank: u32, ranks: u32) -> u32 {
        match self {
            Pairing::Shift(places) if rank + places < ranks => rank + places,
            Pairing::Shift(places) => rank + places - ranks,
            Pairing::Flip(bit) => rank ^ bit,
        }
    }
}

type Emit<'a> = &'a mut dyn FnMut(Message);
type Lister = dyn Fn(u32, Emit<'_>);
pub type RegularRounds = dyn Fn(u32) -> (Pairing, f64);

enum Moves {
    /// For each round, its pairing among so many ranks and the size of all its messages. Nothing need be stored.
    Regular(u32, Box<RegularRounds>),
    /// Lists a round's messages. Those of one sender come in the order sent.
    Listed(Box<Lister>),
}

/// Rounds that follow one rule.
pub struct Stage {
    pub rounds: u32,
    pub combines: bool,
    moves: Moves,
    /// Whether a round after the first is the same as the one before.
    repeats: Rc<dyn Fn(u32) -> bool>,
}

impl Stage {
    fn regular(rounds: u32, ranks: u32, round: impl Fn(u32) -> (Pairing, f64) + 'static) -> Stage {
        Stage { rounds, combines: false, moves: Moves::Regular(ranks, Box::new(round)), repeats: Rc::new(|_| false) }
    }

    fn listed(rounds: u32, round: impl Fn(u32, Emit<'_>) + 'static) -> Stage {
        Stage { rounds, combines: false, moves: Moves::Listed(Box::new(round)), repeats: Rc::new(|_| false) }
    }

    fn combining(self) -> Stage {
        Stage { combines: true, ..self }
    }

    /// The same rounds, with each rank `r` played by `player(r)`.
    fn played_by(self, player: impl Fn(u32) -> u32 + 'static) -> Stage {
        let repeats = self.repeats.clone();
        let renamed = Stage::listed(self.rounds, move |round, emit| {
            self.list(round, &mut |sent| emit(Message { from: player(sent.from), to: player(sent.to), ..sent }));
        });
        Stage { repeats, ..renamed }
    }

    pub fn as_regular(&self) -> Option<&RegularRounds> {
        match &self.moves {
            Moves::Regular(_, round) => Some(round),
            Moves::Listed(_) => None,
        }
    }

    fn list(&self, round: u32, emit: Emit<'_>) {
        match &self.moves {
            Moves::Regular(ranks, rule) => {
                let (pairing, size) = rule(round);
                for from in 0..*ranks {
                    emit(Message { from, to: pairing.peer(from, *ranks), size, combined: self.combines });
                }
            }
            Moves::Listed(list) if self.combines => list(round, &mut |sent| emit(Message { combined: true, ..sent })),
            Moves::Listed(list) => list(round, emit),
        }
    }
}

/// The rounds of one collective.
pub struct Schedule {
    stages: Vec<Stage>,
}

impl Schedule {
    /// The schedule of `algorithm`. `node_starts` gives the first rank on each node, and is asked only for a
    /// hierarchy.
    pub fn new(call: &Call, algorithm: Algorithm, node_starts: impl FnOnce() -> Vec<u32>) -> Schedule {
        let stages = match algorithm {
            _ if call.ranks == 1 => Vec::new(),
            Algorithm::Hierarchical => hierarchy::stages(call, node_starts()),
            _ => flat_stages(call, algorithm),
        };
        Schedule { stages }
    }

    /// How many rounds it has.
    pub fn rounds(&self) -> u32 {
        self.stages.iter().map(|stage| stage.rounds).sum()
    }

    /// Lists the messages of a round. Past the last round there are none.
    pub fn list(&self, round: u32, emit: &mut dyn FnMut(Message)) {
        if let Some((stage, round)) = self.find(round) {
            stage.list(round, emit);
        }
    }

    /// Whether `round` is known to be the same as the one before.
    pub fn repeats(&self, round: u32) -> bool {
        self.find(round).map_or(round > self.rounds(), |(stage, round)| round > 0 && (stage.repeats)(round))
    }

    /// The stage that holds `round`, and the round's place in it.
    pub fn find(&self, mut round: u32) -> Option<(&Stage, u32)> {
        for stage in &self.stages {
            match round.checked_sub(stage.rounds) {
                Some(later) => round = later,
                None => return Some((stage, round)),
            }
        }
        None
    }
}

/// `ceil(log2 ranks)`
pub fn doublings(ranks: u32) -> u32 {
    ranks.next_power_of_two().ilog2()
}

fn flat_stages(call: &Call, algorithm: Algorithm) -> Vec<Stage> {
    use {Algorithm as A, Operation as O};
    let Call { operation, ranks: p, root, size: n } = *call;
    let block = n / f64::from(p);
    let stages = match (operation, algorithm) {
        (O::Barrier, A::Central) => vec![trees::linear_gather(p, 1.0), trees::linear_scatter(p, 1.0)],
        (O::Barrier, A::Tournament) => vec![trees::up(p, |_| 1.0), trees::down(p, |_| 1.0)],
        (O::Barrier, _) => vec![exchanges::dissemination(p)],
        (O::Broadcast, A::ScatterAllgather) => {
            vec![trees::down(p, move |blocks| block * blocks), exchanges::ring(p, block)]
        }
        (O::Broadcast, _) => vec![trees::down(p, move |_| n)],
        (O::Reduce, A::Rabenseifner) => exchanges::rabenseifner_reduce(p, n),
        (O::Reduce, _) => vec![trees::up(p, move |_| n).combining()],
        (O::Allreduce, A::Ring) => vec![exchanges::ring(p, block).combining(), exchanges::ring(p, block)],
        (O::Allreduce, A::Rabenseifner) => exchanges::rabenseifner_allreduce(p, n),
        (O::Allreduce, _) => exchanges::doubling_allreduce(p, n),
        (O::Scan, _) => vec![exchanges::doubling_scan(p, n)],
        (O::Gather, A::Linear) => vec![trees::linear_gather(p, n)],
        (O::Gather, _) => vec![trees::up(p, move |blocks| n * blocks)],
        (O::Scatter, A::Linear) => vec![trees::linear_scatter(p, n)],
        (O::Scatter, _) => vec![trees::down(p, move |blocks| n * blocks)],
        (O::Allgather, A::Ring) => vec![exchanges::ring(p, n)],
        (O::Allgather, A::Bruck) => vec![exchanges::bruck_allgather(p, n)],
        (O::Allgather, _) => exchanges::doubling_allgather(p, n),
        (O::Alltoall, A::Bruck) => vec![exchanges::bruck_alltoall(p, n)],
        (O::Alltoall, _) => vec![exchanges::pairwise(p, n)],
        (O::ReduceScatter, A::Pairwise) => vec![exchanges::pairwise(p, block).combining()],
        (O::ReduceScatter, _) => exchanges::halving_reduce_scatter(p, n),
    };
    let from_root = |stage: Stage| if root == 0 { stage } else { stage.played_by(move |rank| (rank + root) % p) };
    stages.into_iter().map(from_root).collect()
}
