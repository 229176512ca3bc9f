//! What a rank's time goes on.

/// What a rank's time goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Computing, including a reduction's sums and compression.
    Compute,
    /// Overhead, latency and transfer.
    Network,
    /// Held up because another rank came later.
    Waiting,
    /// Stopped while a checkpoint is written.
    Checkpoint,
    /// Stalled by a change of frequency.
    Switching,
}

impl Activity {
    /// Its word in reports.
    pub fn name(self) -> &'static str {
        ["compute", "network", "waiting", "checkpoint", "switching"][self as usize]
    }

    /// Every activity, in the order of their numbers.
    pub const ALL: [Activity; 5] =
        [Activity::Compute, Activity::Network, Activity::Waiting, Activity::Checkpoint, Activity::Switching];
}
