//! Recordings, summed up by the place in the program that made each call.

mod pace;
mod read;

use std::collections::BTreeMap;
use std::ops::AddAssign;

use superstep_core::Operation;
use superstep_recorder::{Clock, Communicator, Recording, Result, Site};

/// Runs of one build, with the same params. Their size does not grow with the length of a run.
pub struct Runs {
    /// The params' names, in the order of each run's values.
    pub(crate) names: Vec<String>,
    pub(crate) places: Vec<Place>,
    pub(crate) all: Vec<Run>,
}

/// A stack, and what was done there. `MPI_Sendrecv` is two places.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub site: Site,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Send,
    Receive,
    Collective(Operation),
}

pub(crate) struct Run {
    pub ranks: u32,
    pub nodes: u32,
    pub placement: superstep_recorder::Placement,
    pub params: Vec<f64>,
    pub clock: Clock,
    pub communicators: Vec<Communicator>,
    /// For each of [`Runs::places`].
    pub tallies: Vec<Tally>,
    /// For each rank, the seconds of computing that belong to no loop.
    pub setup: Vec<f64>,
}

/// A sender and a receiver.
pub(crate) type Pair = (u32, u32);

/// Messages, or calls of a collective, and the bytes in them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    pub count: f64,
    pub bytes: f64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Traffic) {
        self.count += other.count;
        self.bytes += other.bytes;
    }
}

impl std::iter::Sum for Traffic {
    fn sum<I: Iterator<Item = Traffic>>(all: I) -> Traffic {
        let mut sum = Traffic::default();
        all.for_each(|traffic| sum += traffic);
        sum
    }
}

/// What all ranks did at one place in one run.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// Sends, without those of a rank to itself.
    pub pairs: BTreeMap<Pair, Traffic>,
    /// Collectives, by communicator.
    pub calls: BTreeMap<u32, Traffic>,
    pub pace: pace::Pace,
    pub is_varying: bool,
    pub sends_to_nobody: bool,
    pub sends_to_itself: bool,
    /// How many sizes one peer got, where they shrink as the levels of a multigrid do.
    pub levels: usize,
    pub visits: BTreeMap<u32, Visits>,
    /// Each place that came just before this one.
    pub predecessors: BTreeMap<usize, Succession>,
    /// The places that its first calls met on other ranks, and how often: a receive's sends, and for a collective
    /// those from which others called it.
    pub partners: BTreeMap<usize, u64>,
}

/// The calls at one place that came straight after those at another.
#[derive(Clone, Copy, Default)]
pub(crate) struct Succession {
    pub count: u64,
    /// The computing between the two.
    pub seconds: f64,
    /// The same, without each rank's first call at the place.
    pub later_seconds: f64,
}

impl AddAssign for Succession {
    fn add_assign(&mut self, other: Succession) {
        self.count += other.count;
        self.seconds += other.seconds;
        self.later_seconds += other.later_seconds;
    }
}

/// What one rank did at one place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Visits {
    pub first: Position,
    pub count: u64,
    /// The numbers of its first and last event here, among all of its events.
    pub span: [u64; 2],
    pub first_peer: u32,
    /// Seconds of computing that led up to the calls.
    pub compute: f64,
    /// Of those, the seconds in which a message or a collective was under way.
    pub overlapped: f64,
    /// Of the others, the seconds before sends to any peer but the first.
    pub between: f64,
    /// The sends that had to wait for something else than a send.
    pub rounds: u64,
}

/// How far a rank has come. Counting from the collectives of all ranks lets those of different ranks be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub collectives: u64,
    pub events_since: u64,
}

impl Runs {
    /// Reads every event of `recordings`, which are of one build and have the same params.
    ///
    /// # Errors
    /// A recording is damaged, or `proceed`, which is told the share that is done, gave an error.
    pub fn read(recordings: &[Recording], proceed: &dyn Fn(f64) -> Result<()>) -> Result<Runs> {
        let mut places = read::Places::default();
        let mut all = Vec::new();
        for (done, recording) in recordings.iter().enumerate() {
            let proceed = |share| proceed((done as f64 + share) / recordings.len() as f64);
            all.push(read::run(recording, &mut places, &proceed)?);
        }
        all.iter_mut().for_each(|run| run.tallies.resize(places.all.len(), Tally::default()));
        let names = recordings.first().map(|first| first.params.keys().cloned().collect()).unwrap_or_default();
        Ok(Runs { names, places: places.all, all })
    }
}

impl Run {
    /// The sends of some places, together.
    pub fn pairs(&self, places: &[usize]) -> Vec<(Pair, Traffic)> {
        let mut pairs = BTreeMap::<Pair, Traffic>::new();
        for (pair, traffic) in places.iter().flat_map(|&place| &self.tallies[place].pairs) {
            *pairs.entry(*pair).or_default() += *traffic;
        }
        pairs.into_iter().collect()
    }

    pub fn messages(&self) -> Traffic {
        self.tallies.iter().flat_map(|tally| tally.pairs.values().copied()).sum()
    }

    /// The collectives of more than one rank.
    pub fn collectives(&self) -> Traffic {
        let calls = self.tallies.iter().flat_map(|tally| &tally.calls);
        calls.filter(|(at, _)| self.members(**at).len() > 1).map(|(_, traffic)| *traffic).sum()
    }

    pub fn members(&self, communicator: u32) -> &[u32] {
        &self.communicators[communicator as usize].members
    }

    /// The mean seconds of computing of a rank.
    pub fn compute(&self) -> f64 {
        let visits = self.tallies.iter().flat_map(|tally| tally.visits.values());
        (visits.map(|visits| visits.compute).sum::<f64>() + self.setup.iter().sum::<f64>()) / f64::from(self.ranks)
    }
}
