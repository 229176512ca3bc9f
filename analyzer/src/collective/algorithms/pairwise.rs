//! `pairwise`: each rank sends a block to the rank 1, 2, 3, ... places up.

use super::Definition;
use crate::collective::closed_form::{BspForm, LogGpForm, N, P, ZERO, all_but_own, q};
use crate::collective::stage::{Pairing, Stage};

pub const ALLTOALL: Definition = Definition {
    stages: |ranks, size| vec![to_each(ranks, size)],
    loggp: || LogGpForm { text: "(p - 1) (m + n G)", rounds: P - 1.0, gaps: ZERO, bytes: (P - 1.0) * N },
    bsp: || BspForm { rounds: P - 1.0, exchanged: (P - 1.0) * N, ..BspForm::FREE },
};

pub const REDUCE_SCATTER: Definition = Definition {
    stages: |ranks, size| vec![to_each(ranks, size / f64::from(ranks)).combining()],
    loggp: || LogGpForm { text: "(p - 1) m + q n G", rounds: P - 1.0, gaps: ZERO, bytes: q() * N },
    bsp: || BspForm { rounds: P - 1.0, exchanged: all_but_own(), combined: all_but_own(), ..BspForm::FREE },
};

fn to_each(ranks: u32, block: f64) -> Stage {
    Stage::permuted(ranks - 1, ranks, move |round| (Pairing::Shift(round + 1), block))
}
