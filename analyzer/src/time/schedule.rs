//! How long a rank's threads take over the passes of a parallel loop.

use crate::base::numbers::max;

/// Some passes that are equally long.
#[derive(Clone, Copy)]
pub(crate) struct Equal {
    /// How long each keeps its own thread.
    pub seconds: f64,
    pub count: f64,
}

/// How many of so many equal `passes` the busiest thread runs.
pub(crate) fn rounds(passes: f64, threads: f64) -> f64 {
    (passes / threads).ceil()
}

/// The time that no schedule can beat, for so much `work` in all, whose slowest pass takes `longest`.
///
/// Of the `k` longest passes, some thread runs `ceil(k / threads)`. No term falls when a pass is added or grows.
pub(crate) fn least_time(work: f64, longest: f64, passes: &mut [Equal], threads: f64) -> f64 {
    passes.sort_unstable_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let mut so_far = 0.0;
    passes.iter().fold(max(work / threads, longest), |time, equal| {
        so_far += equal.count;
        max(time, rounds(so_far, threads) * equal.seconds)
    })
}
