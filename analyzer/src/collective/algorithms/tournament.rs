//! `tournament`: signals go up a binomial tree, and down again.

use super::Definition;
use super::binomial;
use crate::collective::closed_form::{BspForm, LogGpForm, ZERO, k};

pub const BARRIER: Definition = Definition {
    stages: |ranks, _| vec![binomial::up(ranks, |_| 1.0), binomial::down(ranks, |_| 1.0)],
    loggp: || LogGpForm { text: "2 K m", rounds: 2.0 * k(), gaps: ZERO, bytes: ZERO },
    bsp: || BspForm { rounds: 2.0 * k(), one_way: 2.0 * k(), ..BspForm::FREE },
};
