//! BSP: a rank leaves a superstep `g * h + l` after the last of its partners has finished computing.

use crate::base::numbers::max;
use crate::machine::Bsp;
use crate::time::{Activity, TimeAlgebra};

/// The `h` of a rank that moves so many bytes.
#[inline]
pub fn h(section: &Bsp, sent: f64, received: f64) -> f64 {
    if section.duplex { max(sent, received) } else { sent + received }
}

/// From the end of the last partner's computing to the end of the superstep.
#[inline]
pub fn delay(section: &Bsp, largest_h: f64) -> f64 {
    section.g * largest_h + section.latency
}

/// When a rank leaves, given when the last of its partners was `ready`.
#[inline(always)]
pub fn leave<T: TimeAlgebra>(algebra: &T, rank: usize, ready: T::Time, delay: f64) -> T::Time {
    algebra.work(rank, Activity::Network, ready, delay)
}
