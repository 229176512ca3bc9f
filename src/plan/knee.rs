//! What a plan would do on a machine with a knee, where the machine states none.

use serde::Serialize;
use superstep_optimizer::advice::share_saved;
use superstep_optimizer::dvfs::{ASSUMED_KNEE, Point, Score};

use super::report::{time_lost, trade};

/// A plan under the knee that was assumed for it.
///
/// Without a `knee`, work that waits for memory loses no time at a lower clock. Meters show that it does, so such a plan
/// keeps its slowdown limit under this knee too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AssumedKnee {
    /// The value of the setting.
    pub knee: f64,
    /// The share of the energy that the plan saves under it.
    pub energy_saved: f64,
    /// The share by which the run takes longer.
    pub time_lost: f64,
}

impl AssumedKnee {
    pub(crate) fn new(as_written: Point, plan: Score) -> AssumedKnee {
        AssumedKnee {
            knee: ASSUMED_KNEE,
            energy_saved: share_saved(as_written.energy, plan.with_knee.energy),
            time_lost: time_lost(as_written, plan.with_knee),
        }
    }

    /// That it was assumed.
    #[cfg(feature = "cli")]
    pub(crate) fn note(&self) -> String {
        let knee = self.knee;
        format!(
            "The machine states no `knee`, so a plan must keep its limit under a knee of {knee} too. `knee = sharp;` turns that off."
        )
    }

    /// What the plan then gives, in one sentence.
    pub(crate) fn effect(&self) -> String {
        format!("Under a knee of {} the plan gives {}.", self.knee, trade(self.energy_saved, self.time_lost, false))
    }
}
