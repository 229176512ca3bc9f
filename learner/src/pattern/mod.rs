//! Who sends to whom: the patterns that are looked for, and how well each matches recorded sends.

mod halo;
mod rounds;

use std::collections::BTreeMap;

pub use self::halo::Halo;
pub use self::rounds::Rounds;
use crate::groups::Groups;
use crate::runs::{Pair, Run, Traffic};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Halo(Halo),
    /// One diagonal neighbour in a plane.
    Diagonal {
        offsets: [i8; 2],
        wraps: bool,
    },
    /// Each group goes through the rounds by itself.
    Rounds(Groups, Rounds),
    /// Rank (i, j) of a plane sends to (j, i). Where there are more columns than rows, runs of ranks in a row move
    /// together if `keeps_runs`, and otherwise the plane changes its shape.
    Transpose {
        keeps_runs: bool,
    },
}

/// One message of a pattern. Its class is a halo's crossed axes as bits, or the power of two of a round's distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub pair: Pair,
    pub class: u8,
}

impl Pattern {
    /// Every pattern on a grid of so many axes, the likeliest first.
    pub fn all(axes: usize) -> Vec<Pattern> {
        let mut all: Vec<Pattern> = Halo::all(axes).into_iter().map(Pattern::Halo).collect();
        let lines = (0..axes).rev().filter(|_| axes > 1).map(|axis| Groups::Along(1 << axis));
        for groups in [Groups::World].into_iter().chain(lines) {
            all.extend(Rounds::ALL.map(|rounds| Pattern::Rounds(groups, rounds)));
        }
        if axes == 2 {
            all.extend([false, true].map(|keeps_runs| Pattern::Transpose { keeps_runs }));
            for wraps in [false, true] {
                all.extend([[1, 1], [-1, -1], [1, -1], [-1, 1]].map(|offsets| Pattern::Diagonal { offsets, wraps }));
            }
        }
        all
    }

    /// Its messages in one pass, in order, without those of a rank to itself.
    pub fn links(self, run: &Run, shape: &[u32]) -> Vec<Link> {
        let ranks: u32 = shape.iter().product();
        let each = |peer: &dyn Fn(u32) -> Option<u32>| {
            (0..ranks).filter_map(|rank| Some(Link { pair: (rank, peer(rank)?), class: 0 })).collect()
        };
        let mut links: Vec<Link> = match self {
            Pattern::Halo(halo) => halo.links(shape),
            Pattern::Diagonal { offsets, wraps } => {
                each(&|rank| halo::neighbor(rank, shape, &offsets, 3 * u8::from(wraps)))
            }
            Pattern::Transpose { keeps_runs } => {
                let (rows, columns) = (shape[0], shape[1]);
                let together = columns / rows;
                each(&|rank| match keeps_runs {
                    true if !columns.is_multiple_of(rows) => None,
                    true => Some((rank / together % rows * rows + rank / columns) * together + rank % together),
                    false => Some(rank % columns * rows + rank / columns),
                })
            }
            Pattern::Rounds(groups, rounds) => {
                let mut members = BTreeMap::<u32, Vec<u32>>::new();
                (0..ranks).for_each(|rank| members.entry(groups.key(rank, run, shape)).or_default().push(rank));
                let of_group = |members: Vec<u32>| {
                    let links = rounds.links(members.len() as u32).into_iter();
                    links.map(move |Link { pair: (from, to), class }| Link {
                        pair: (members[from as usize], members[to as usize]),
                        class,
                    })
                };
                members.into_values().flat_map(of_group).collect()
            }
        };
        links.retain(|link| link.pair.0 != link.pair.1);
        links.sort_unstable();
        links
    }

    /// Whether it is an exchange by itself, and not likely to be one direction of a larger one.
    pub fn is_whole(self) -> bool {
        match self {
            Pattern::Halo(halo) => halo.axis.is_none() && halo.step.is_none(),
            Pattern::Diagonal { .. } => false,
            Pattern::Rounds(_, rounds) => rounds.is_whole(),
            Pattern::Transpose { .. } => true,
        }
    }
}

/// The links of each of [`Pattern::all`] in one run.
pub struct Patterns {
    pub links: Vec<Vec<Link>>,
}

impl Patterns {
    pub fn new(run: &Run, shape: &[u32]) -> Patterns {
        // All pairs of a large run would take long to list, and cannot match where most never met.
        let pairs: usize = run.tallies.iter().map(|tally| tally.pairs.len()).sum();
        let is_hopeless = |pattern: Pattern| {
            pattern == Pattern::Rounds(Groups::World, Rounds::AllPairs)
                && (run.ranks as usize).pow(2) > 4096 + 2 * pairs
        };
        let links = |pattern: Pattern| if is_hopeless(pattern) { Vec::new() } else { pattern.links(run, shape) };
        Patterns { links: Pattern::all(shape.len()).into_iter().map(links).collect() }
    }

    pub fn overlaps(&self, sends: &[(Pair, Traffic)]) -> impl Iterator<Item = f64> {
        self.links.iter().map(|links| overlap(links, sends))
    }
}

/// The share of `sends` that passes of `links`, with as many messages in all, also have.
pub fn overlap(links: &[Link], sends: &[(Pair, Traffic)]) -> f64 {
    let messages: f64 = sends.iter().map(|(_, traffic)| traffic.count).sum();
    let (mut shared, mut rest) = (0.0, links);
    for (pair, traffic) in sends {
        rest = &rest[rest.partition_point(|link| link.pair < *pair)..];
        let times = rest.iter().take_while(|link| link.pair == *pair).count();
        shared += (traffic.count / messages).min(times as f64 / links.len().max(1) as f64);
    }
    shared
}
