//! `dissemination`: each rank signals the one 1, 2, 4, ... places up (Hensgen, Finkel and Manber 1988).

use super::Definition;
use crate::collective::closed_form::{BspForm, LogGpForm, ZERO, k};
use crate::collective::stage::{Pairing, Stage, doublings};

pub const BARRIER: Definition = Definition {
    stages: |ranks, _| vec![Stage::permuted(doublings(ranks), ranks, |round| (Pairing::Shift(1 << round), 1.0))],
    loggp: || LogGpForm { text: "K m", rounds: k(), gaps: ZERO, bytes: ZERO },
    bsp: || BspForm { rounds: k(), exchanged: k(), ..BspForm::FREE },
};
