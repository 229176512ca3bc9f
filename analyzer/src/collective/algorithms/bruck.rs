//! `bruck`: blocks travel together over distances that double, on any number of ranks (Bruck et al. 1997).

use super::Definition;
use crate::collective::closed_form::{BspForm, LogGpForm, N, P, ZERO, k, log_p};
use crate::collective::stage::{Pairing, Stage, doublings};

pub const ALLGATHER: Definition = Definition {
    stages: |ranks, size| vec![allgather(ranks, size)],
    loggp: || LogGpForm { text: "K m + (p - 1) n G", rounds: k(), gaps: ZERO, bytes: (P - 1.0) * N },
    bsp: || BspForm { rounds: k(), exchanged: (P - 1.0) * N, ..BspForm::FREE },
};

pub const ALLTOALL: Definition = Definition {
    stages: |ranks, size| vec![alltoall(ranks, size)],
    loggp: || LogGpForm { text: "K (m + p n G / 2)", rounds: k(), gaps: ZERO, bytes: k() * P * N / 2.0 },
    bsp: || BspForm { rounds: log_p(), exchanged: 0.5 * (log_p() * P * N), needs_power_of_two: true, ..BspForm::FREE },
};

/// Each rank passes all that it has to the rank 1, 2, 4, ... places down, or as much as that one still lacks.
fn allgather(ranks: u32, block: f64) -> Stage {
    Stage::permuted(doublings(ranks), ranks, move |round| {
        let distance = 1 << round;
        (Pairing::Shift(ranks - distance), block * f64::from(distance.min(ranks - distance)))
    })
}

/// In round k, a block moves 2^k places up if bit k is set in the distance that it has to go.
fn alltoall(ranks: u32, block: f64) -> Stage {
    Stage::permuted(doublings(ranks), ranks, move |round| {
        let bit = 1 << round;
        let blocks = ranks / (2 * bit) * bit + (ranks % (2 * bit)).saturating_sub(bit);
        (Pairing::Shift(bit), block * f64::from(blocks))
    })
}
