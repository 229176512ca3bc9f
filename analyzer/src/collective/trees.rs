//! Rounds that spread from rank 0 or converge on it.

use super::{Message, Stage, doublings};

/// The binomial tree's edges of one length: parent, child, and how many ranks the child's subtree holds.
fn edges(ranks: u32, distance: u32) -> impl Iterator<Item = (u32, u32, f64)> {
    let children = (distance..ranks).step_by(2 * distance as usize);
    children.map(move |child| (child - distance, child, f64::from(distance.min(ranks - child))))
}

/// Down a binomial tree, the longest edges first. `size` is given the number of ranks that a message is for.
pub fn down(ranks: u32, size: impl Fn(f64) -> f64 + 'static) -> Stage {
    let rounds = doublings(ranks);
    Stage::listed(rounds, move |round, emit| {
        edges(ranks, 1 << (rounds - 1 - round))
            .for_each(|(parent, child, below)| emit(Message::new(parent, child, size(below))));
    })
}

/// Up a binomial tree, the shortest edges first. `size` is given the number of ranks that a message is from.
pub fn up(ranks: u32, size: impl Fn(f64) -> f64 + 'static) -> Stage {
    Stage::listed(doublings(ranks), move |round, emit| {
        edges(ranks, 1 << round).for_each(|(parent, child, below)| emit(Message::new(child, parent, size(below))));
    })
}

pub fn linear_gather(ranks: u32, size: f64) -> Stage {
    Stage::listed(1, move |_, emit| (1..ranks).for_each(|rank| emit(Message::new(rank, 0, size))))
}

pub fn linear_scatter(ranks: u32, size: f64) -> Stage {
    Stage::listed(1, move |_, emit| (1..ranks).for_each(|rank| emit(Message::new(0, rank, size))))
}
