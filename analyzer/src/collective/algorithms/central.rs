//! `central`: every rank signals rank 0, which then answers each.

use super::Definition;
use super::linear;
use crate::collective::closed_form::{BspForm, LogGpForm, P, ZERO, once};

pub const BARRIER: Definition = Definition {
    stages: |ranks, _| vec![linear::inward(ranks, 1.0), linear::outward(ranks, 1.0)],
    loggp: || LogGpForm { text: "2 m + 2 (p - 2) g", rounds: 2.0.into(), gaps: 2.0 * (P - 2.0), bytes: ZERO },
    bsp: || BspForm { rounds: 2.0 * once(), one_way: 2.0 * (P - 1.0), ..BspForm::FREE },
};
