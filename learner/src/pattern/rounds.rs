//! Exchanges in a group that do not follow a grid. Most are collectives that a program has written by hand.

use super::Link;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounds {
    /// In round k, with `xor(rank, 2^k)`.
    Butterfly,
    /// A butterfly of each length, as a bitonic sort has.
    Bitonic,
    /// In round k, to the rank 2^k further on, or back.
    Dissemination {
        is_backward: bool,
    },
    /// A binomial tree at rank 0, whose subtrees are runs of ranks or are dealt out.
    Tree {
        is_up: bool,
        is_dealt: bool,
    },
    AllPairs,
    ToFirst,
    FromFirst,
    /// With `xor(rank, 1)`.
    Pairs,
    /// With the rank as far from the other end.
    Mirror,
    /// With the rank half way round.
    Opposite,
    FirstToSecond,
    SecondToFirst,
}

/// A pattern in the language. `k` stands for the name of the round.
pub struct Spelling {
    pub loops: &'static [&'static str],
    pub condition: &'static str,
    pub peer: &'static str,
}

const UP: &str = "for k in 0..ceil(log2(p))";

impl Rounds {
    pub const ALL: [Rounds; 16] = [
        Rounds::Butterfly,
        Rounds::AllPairs,
        Rounds::ToFirst,
        Rounds::FromFirst,
        Rounds::Dissemination { is_backward: false },
        Rounds::Dissemination { is_backward: true },
        Rounds::Tree { is_up: true, is_dealt: false },
        Rounds::Tree { is_up: false, is_dealt: false },
        Rounds::Tree { is_up: true, is_dealt: true },
        Rounds::Tree { is_up: false, is_dealt: true },
        Rounds::Bitonic,
        Rounds::Pairs,
        Rounds::Mirror,
        Rounds::Opposite,
        Rounds::FirstToSecond,
        Rounds::SecondToFirst,
    ];

    /// Whether round k is over a distance of 2^k, which its size may follow.
    pub fn doubles(self) -> bool {
        matches!(self, Rounds::Butterfly | Rounds::Bitonic | Rounds::Dissemination { .. } | Rounds::Tree { .. })
    }

    /// On few ranks, the others are also what half the ranks of a halo do.
    pub fn is_whole(self) -> bool {
        self.doubles() || matches!(self, Rounds::AllPairs | Rounds::ToFirst | Rounds::FromFirst)
    }

    pub fn links(self, p: u32) -> Vec<Link> {
        let rounds = if self.doubles() { p.next_power_of_two().ilog2() } else { 1 };
        let mut links = Vec::new();
        for (k, rank) in (0..rounds).flat_map(|k| (0..p).map(move |rank| (k, rank))) {
            let d = 1 << k;
            let mut send = |peer: u32| links.extend((peer < p).then_some(Link { pair: (rank, peer), class: k as u8 }));
            match self {
                Rounds::Butterfly | Rounds::Pairs => send(rank ^ d),
                Rounds::Bitonic => (k..rounds).for_each(|_| send(rank ^ d)),
                Rounds::Dissemination { is_backward } => send((if is_backward { rank + p - d } else { rank + d }) % p),
                Rounds::Tree { is_up: true, is_dealt: false } if rank % (2 * d) == d => send(rank - d),
                Rounds::Tree { is_up: false, is_dealt: false } if rank % (2 * d) == 0 => send(rank + d),
                Rounds::Tree { is_up: true, is_dealt: true } if rank / d == 1 => send(rank - d),
                Rounds::Tree { is_up: false, is_dealt: true } if rank < d => send(rank + d),
                Rounds::AllPairs => (0..p).for_each(send),
                Rounds::ToFirst => send(0),
                Rounds::FromFirst if rank == 0 => (0..p).for_each(send),
                Rounds::Mirror => send(p - 1 - rank),
                Rounds::Opposite => send((rank + p / 2) % p),
                Rounds::FirstToSecond if rank == 0 => send(1),
                Rounds::SecondToFirst if rank == 1 => send(0),
                Rounds::Tree { .. } | Rounds::FromFirst | Rounds::FirstToSecond | Rounds::SecondToFirst => {}
            }
        }
        links
    }

    /// Whether the longest distance comes first, as it must for the data to arrive.
    pub fn descends(self) -> bool {
        matches!(self, Rounds::Tree { is_up, is_dealt } if is_up == is_dealt)
    }

    /// Its loops stand round a superstep, but for those of `FromFirst`, which stand in it.
    pub fn spelling(self) -> Spelling {
        let (loops, condition, peer): (&[&str], _, _) = match self {
            Rounds::Butterfly => (&[UP], "xor(rank, 2^k) < p", "xor(rank, 2^k)"),
            Rounds::Bitonic => {
                (&["for stage in 0..ceil(log2(p))", "for k in 0..=stage"], "xor(rank, 2^k) < p", "xor(rank, 2^k)")
            }
            Rounds::Dissemination { is_backward: false } => (&[UP], "", "(rank + 2^k) % p"),
            Rounds::Dissemination { is_backward: true } => (&[UP], "", "(rank - 2^k) % p"),
            Rounds::Tree { is_up: true, is_dealt: false } => (&[UP], "rank % (2 * 2^k) == 2^k", "rank - 2^k"),
            Rounds::Tree { is_up: false, is_dealt: false } => {
                (&[UP], "rank % (2 * 2^k) == 0 && rank + 2^k < p", "rank + 2^k")
            }
            Rounds::Tree { is_up: true, is_dealt: true } => (&[UP], "floor(rank / 2^k) == 1", "rank - 2^k"),
            Rounds::Tree { is_up: false, is_dealt: true } => (&[UP], "rank < 2^k && rank + 2^k < p", "rank + 2^k"),
            Rounds::AllPairs => (&["for k in 1..p"], "", "(rank + k) % p"),
            Rounds::ToFirst => (&[], "", "0"),
            Rounds::FromFirst => (&["for k in 1..p"], "rank == 0", "k"),
            Rounds::Pairs => (&[], "xor(rank, 1) < p", "xor(rank, 1)"),
            Rounds::Mirror => (&[], "", "p - 1 - rank"),
            Rounds::Opposite => (&[], "", "(rank + floor(p / 2)) % p"),
            Rounds::FirstToSecond => (&[], "rank == 0", "1 % p"),
            Rounds::SecondToFirst => (&[], "rank == 1", "0"),
        };
        Spelling { loops, condition, peer }
    }
}
