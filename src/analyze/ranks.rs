//! A run's cost by rank.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use superstep_analyzer::{Activity, Prediction, RankCost};

/// The seconds spent on each activity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Activities {
    /// Computing, including a reduction's sums and compression.
    pub compute_s: f64,
    /// Overhead, latency and transfer.
    pub network_s: f64,
    /// Held up by ranks that came later.
    pub waiting_s: f64,
    /// Stopped while a checkpoint is written.
    pub checkpoint_s: f64,
    /// Stalled by changes of frequency.
    pub switching_s: f64,
}

impl Activities {
    pub(super) fn new(seconds: [f64; Activity::ALL.len()]) -> Activities {
        let [compute_s, network_s, waiting_s, checkpoint_s, switching_s] = seconds;
        Activities { compute_s, network_s, waiting_s, checkpoint_s, switching_s }
    }
}

/// What one rank does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rank {
    /// Its number, from 0.
    pub rank: u32,
    /// When it ends.
    pub finish_s: f64,
    /// What it draws until the run ends, if the machine has frequency levels.
    pub energy_j: Option<f64>,
    /// What its time goes on.
    #[serde(flatten)]
    pub activities: Activities,
    /// The time from its end to the run's.
    pub finished_s: f64,
}

impl Rank {
    pub(super) fn new(cost: RankCost, prediction: &Prediction) -> Rank {
        Rank {
            rank: cost.rank,
            finish_s: cost.finish,
            energy_j: cost.energy,
            activities: Activities::new(cost.parts),
            finished_s: prediction.time - cost.finish,
        }
    }
}

/// A rank whose work or link holds up the rest, by at least 5% of the run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bottleneck {
    /// Which rank it is, and what its time goes on.
    #[serde(flatten)]
    pub rank: Rank,
    /// What it has too much of: `computing`, `receiving` or `sending`. More may be added.
    pub cause: &'static str,
    /// How much longer it is at that than the other ranks are on average.
    pub excess_s: f64,
    /// How many ranks have as much of it, this one included.
    pub alike_ranks: u32,
    /// For a link, what it takes in or sends in the whole run.
    pub bytes: Option<f64>,
    /// Whether it may move more than that, in exchanges where another rank's link is busier.
    pub bytes_may_be_more: bool,
    /// For a link, the index of the phase in which it stands out most.
    pub phase: Option<usize>,
}

impl Bottleneck {
    pub(super) fn new(found: superstep_analyzer::Bottleneck, prediction: &Prediction) -> Bottleneck {
        let link = found.cause.link();
        Bottleneck {
            rank: Rank::new(prediction.rank(found.rank), prediction),
            cause: found.cause.name(),
            excess_s: found.excess,
            alike_ranks: found.alike,
            bytes: link.map(|link| link.bytes),
            bytes_may_be_more: link.is_some_and(|link| link.may_be_more),
            phase: link.and_then(|link| link.row),
        }
    }
}

/// Every rank of a run. There may be millions, so each is worked out when it is asked for. It serializes as a list.
#[derive(Clone)]
pub struct Ranks(Arc<Prediction>);

impl Ranks {
    pub(super) fn new(prediction: Prediction) -> Ranks {
        Ranks(Arc::new(prediction))
    }

    /// The rank of that number, if there is one.
    pub fn get(&self, rank: u32) -> Option<Rank> {
        (rank < self.0.ranks).then(|| self.at(rank))
    }

    /// Each, from rank 0.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Rank> + Clone {
        (0..self.0.ranks).map(|rank| self.at(rank))
    }

    fn at(&self, rank: u32) -> Rank {
        Rank::new(self.0.rank(rank), &self.0)
    }
}

impl Serialize for Ranks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranks").field("count", &self.0.ranks).finish_non_exhaustive()
    }
}
