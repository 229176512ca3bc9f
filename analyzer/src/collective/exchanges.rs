//! Rounds in which ranks exchange as equals, after Thakur, Rabenseifner and Gropp (2005).

use std::rc::Rc;

use super::{Message, Pairing, Stage, doublings};

pub fn dissemination(ranks: u32) -> Stage {
    Stage::regular(doublings(ranks), ranks, |round| (Pairing::Shift(1 << round), 1.0))
}

pub fn ring(ranks: u32, size: f64) -> Stage {
    Stage { repeats: Rc::new(|_| true), ..Stage::regular(ranks - 1, ranks, move |_| (Pairing::Shift(1), size)) }
}

pub fn pairwise(ranks: u32, size: f64) -> Stage {
    Stage::regular(ranks - 1, ranks, move |round| (Pairing::Shift(round + 1), size))
}

/// Each rank passes all that it has to the rank 1, 2, 4, ... places down, or as much as that one still lacks.
pub fn bruck_allgather(ranks: u32, block: f64) -> Stage {
    Stage::regular(doublings(ranks), ranks, move |round| {
        let distance = 1 << round;
        (Pairing::Shift(ranks - distance), block * f64::from(distance.min(ranks - distance)))
    })
}

/// In round k, a block moves 2^k places up if bit k is set in the distance that it has to go.
pub fn bruck_alltoall(ranks: u32, block: f64) -> Stage {
    Stage::regular(doublings(ranks), ranks, move |round| {
        let bit = 1 << round;
        let blocks = ranks / (2 * bit) * bit + (ranks % (2 * bit)).saturating_sub(bit);
        (Pairing::Shift(bit), block * f64::from(blocks))
    })
}

/// Partners swap their running totals. A rank whose partner does not exist sits that round out.
pub fn doubling_scan(ranks: u32, size: f64) -> Stage {
    if ranks.is_power_of_two() {
        return flips(ranks, move |round| (1 << round, size)).combining();
    }
    let stage = Stage::listed(doublings(ranks), move |round, emit| {
        let pairs = (0..ranks).map(|rank| (rank, rank ^ (1 << round))).filter(|&(_, partner)| partner < ranks);
        pairs.for_each(|(rank, partner)| emit(Message::new(rank, partner, size)));
    });
    stage.combining()
}

/// A round for each bit of a power of two. `round` gives the bit and the size.
fn flips(ranks: u32, round: impl Fn(u32) -> (u32, f64) + 'static) -> Stage {
    Stage::regular(doublings(ranks), ranks, move |number| {
        let (bit, size) = round(number);
        (Pairing::Flip(bit), size)
    })
}

/// How any number of ranks runs an algorithm made for a power of two: the first ranks pair up, and one of each pair
/// stands for both in the core.
#[derive(Clone, Copy)]
struct Fold {
    core: u32,
    pairs: u32,
    /// Which of a pair joins the core: 1 as in MPICH, or 0 to keep the root there.
    kept: u32,
}

impl Fold {
    fn new(ranks: u32, kept: u32) -> Fold {
        let core = 1 << ranks.ilog2();
        Fold { core, pairs: ranks - core, kept }
    }

    /// The first rank that a member of the core stands for.
    fn first(self, member: u32) -> u32 {
        member + member.min(self.pairs)
    }

    /// How many ranks the aligned run of `length` members around `member` stands for.
    fn represented(self, member: u32, length: u32) -> f64 {
        let start = member / length * length;
        f64::from(self.first(start + length) - self.first(start))
    }

    fn within_pairs(self, sender: u32, size: f64) -> Stage {
        Stage::listed(1, move |_, emit| {
            (0..self.pairs).for_each(|pair| emit(Message::new(2 * pair + sender, 2 * pair + 1 - sender, size)));
        })
    }

    fn hand_in(self, size: f64) -> Stage {
        self.within_pairs(1 - self.kept, size)
    }

    fn hand_back(self, size: f64) -> Stage {
        self.within_pairs(self.kept, size)
    }

    /// Flips in the core whose sizes count the ranks stood for. `round` gives the bit, and `owner` says whose run
    /// of ranks a message carries, from the sender and the bit.
    fn flips_of_blocks(self, block: f64, bit: impl Fn(u32) -> u32 + 'static, owner: fn(u32, u32) -> u32) -> Stage {
        if self.pairs == 0 {
            return flips(self.core, move |round| (bit(round), block * f64::from(bit(round))));
        }
        Stage::listed(doublings(self.core), move |round, emit| {
            let bit = bit(round);
            for member in 0..self.core {
                emit(Message::new(member, member ^ bit, block * self.represented(owner(member, bit), bit)));
            }
        })
    }

    fn around(self, first: Stage, core: Vec<Stage>, last: Option<Stage>) -> Vec<Stage> {
        if self.pairs == 0 {
            return core;
        }
        let player = move |member| self.first(member) + if member < self.pairs { self.kept } else { 0 };
        std::iter::once(first).chain(core.into_iter().map(|stage| stage.played_by(player))).chain(last).collect()
    }
}

pub fn doubling_allreduce(ranks: u32, size: f64) -> Vec<Stage> {
    let fold = Fold::new(ranks, 1);
    let core = flips(fold.core, move |round| (1 << round, size)).combining();
    fold.around(fold.hand_in(size).combining(), vec![core], Some(fold.hand_back(size)))
}

pub fn doubling_allgather(ranks: u32, block: f64) -> Vec<Stage> {
    let fold = Fold::new(ranks, 1);
    let core = fold.flips_of_blocks(block, |round| 1 << round, |sender, _| sender);
    fold.around(fold.hand_in(block), vec![core], Some(fold.hand_back(block * f64::from(ranks - 1))))
}

pub fn halving_reduce_scatter(ranks: u32, size: f64) -> Vec<Stage> {
    let (fold, block) = (Fold::new(ranks, 1), size / f64::from(ranks));
    let core = fold.flips_of_blocks(block, move |round| fold.core >> (round + 1), |sender, bit| sender ^ bit);
    fold.around(fold.hand_in(size).combining(), vec![core.combining()], Some(fold.hand_back(block)))
}

/// The first half of Rabenseifner's algorithms: the distance doubles as the part exchanged halves.
fn halve(core: u32, size: f64) -> Stage {
    flips(core, move |round| (1 << round, size / f64::from(2u32 << round))).combining()
}

pub fn rabenseifner_allreduce(ranks: u32, size: f64) -> Vec<Stage> {
    let fold = Fold::new(ranks, 1);
    let retrace = flips(fold.core, move |round| (fold.core >> (round + 1), size / f64::from(fold.core >> round)));
    fold.around(fold.hand_in(size).combining(), vec![halve(fold.core, size), retrace], Some(fold.hand_back(size)))
}

pub fn rabenseifner_reduce(ranks: u32, size: f64) -> Vec<Stage> {
    let fold = Fold::new(ranks, 0);
    let gather = Stage::listed(doublings(fold.core), move |round, emit| {
        let bit = fold.core >> (round + 1);
        (0..bit).for_each(|member| emit(Message::new(member + bit, member, size / f64::from(2 * bit))));
    });
    fold.around(fold.hand_in(size).combining(), vec![halve(fold.core, size), gather], None)
}
