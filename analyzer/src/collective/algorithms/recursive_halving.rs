//! `recursive_halving`: partners swap the half of their data that the other is to keep, the furthest first.

use super::Definition;
use super::power_of_two::Fold;
use crate::collective::closed_form::{BspForm, LogGpForm, N, ZERO, all_but_own, k, log_p, q};
use crate::collective::stage::Stage;

pub const REDUCE_SCATTER: Definition = Definition {
    stages: reduce_scatter,
    loggp: || LogGpForm { text: "K m + q n G", rounds: k(), gaps: ZERO, bytes: q() * N },
    bsp: || BspForm {
        rounds: log_p(),
        exchanged: all_but_own(),
        combined: all_but_own(),
        needs_power_of_two: true,
        ..BspForm::FREE
    },
};

fn reduce_scatter(ranks: u32, size: f64) -> Vec<Stage> {
    let (fold, block) = (Fold::new(ranks, 1), size / f64::from(ranks));
    let core = fold.flips_of_blocks(block, move |round| fold.core >> (round + 1), |sender, bit| sender ^ bit);
    fold.around(fold.hand_in(size).combining(), vec![core.combining()], Some(fold.hand_back(block)))
}
