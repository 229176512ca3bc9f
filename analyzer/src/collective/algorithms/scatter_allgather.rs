//! `scatter_allgather`: van de Geijn's broadcast, which scatters blocks down a tree and passes them round a ring.

use super::Definition;
use super::{binomial, ring};
use crate::collective::closed_form::{BspForm, LogGpForm, N, P, ZERO, all_but_own, k, log_p, q};
use crate::collective::stage::Stage;

pub const BROADCAST: Definition = Definition {
    stages: broadcast,
    loggp: || LogGpForm { text: "(K + p - 1) m + 2 q n G", rounds: k() + P - 1.0, gaps: ZERO, bytes: 2.0 * q() * N },
    bsp: || BspForm {
        rounds: log_p() + (P - 1.0),
        one_way: all_but_own(),
        exchanged: all_but_own(),
        needs_power_of_two: true,
        ..BspForm::FREE
    },
};

fn broadcast(ranks: u32, size: f64) -> Vec<Stage> {
    let block = size / f64::from(ranks);
    vec![binomial::down(ranks, move |blocks| block * blocks), ring::lap(ranks, block)]
}
