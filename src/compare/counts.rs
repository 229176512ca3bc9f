//! What a model and a recorded run each add up to, counted alike.

use std::collections::BTreeMap;

use superstep_analyzer::{Activity, Prediction, Tally};
use superstep_core::Operation;
use superstep_core::graph::{Graph, Task};
use superstep_recorder::{Call, Recording};

use super::point::Point;
use crate::{Error, Machine, Model, Monitor};

/// A kind of communication.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    PointToPoint,
    Collective(Operation),
    AllCollectives,
}

impl Kind {
    fn includes(self, other: Kind) -> bool {
        self == other || self == Kind::AllCollectives && other != Kind::PointToPoint
    }
}

/// The sums over all ranks of one run, without sends to oneself and collectives of one rank.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counts {
    /// The seconds outside communication, as a mean over ranks.
    pub compute: f64,
    /// The seconds until the last rank ends.
    pub time: f64,
    /// What a recorded run's ranks sent to themselves.
    pub(super) to_self: Tally,
    /// By the index of the model's statement, or of the recording's site.
    by_site: Vec<Vec<(Kind, Tally)>>,
}

impl Counts {
    /// Reads every event once.
    pub fn recorded(recording: &Recording, monitor: &Monitor) -> Result<Counts, Error> {
        let mut counts = Counts::empty(recording.sites.len(), recording.wall_time);
        let ranks = f64::from(recording.ranks);
        for rank in 0..recording.ranks {
            monitor.check_cancelled()?;
            monitor.report(f64::from(rank) / ranks);
            for event in recording.events(rank).map_err(|error| Error::unplaced(*error))? {
                let event = event.map_err(|error| Error::unplaced(*error))?;
                counts.compute += event.compute / ranks;
                let (site, one) = (event.site as usize, |bytes| Tally { count: 1.0, bytes });
                match event.call {
                    Call::Send(sent) if sent.peer == rank => counts.to_self.add(one(sent.bytes as f64), 1.0),
                    Call::Send(sent) => counts.add(site, Kind::PointToPoint, one(sent.bytes as f64)),
                    Call::Collective(call) if recording.communicators[call.communicator as usize].members.len() > 1 => {
                        counts.add(site, Kind::Collective(call.operation), one(call.bytes));
                    }
                    _ => {}
                }
            }
        }
        Ok(counts)
    }

    /// Those of a model at these ranks, and at those of the params that it has.
    pub fn predicted(
        model: &Model,
        machine: &Machine,
        ranks: u32,
        params: &BTreeMap<String, f64>,
        monitor: &Monitor,
    ) -> Result<Counts, Error> {
        monitor.run(|| {
            let (study, prediction) = Point::new(model, ranks, params)?.predict(machine, monitor)?;
            Ok(Counts::of(&study.program.graph, &prediction))
        })
    }

    pub(super) fn of(graph: &Graph, prediction: &Prediction) -> Counts {
        let mut counts = Counts::empty(graph.node_count(), prediction.time);
        for node in graph.nodes() {
            let operation = match &graph[node].task {
                Task::Collective(collective) => collective.operation,
                Task::Superstep { .. } => Operation::Barrier,
                // The combining in a reduction is left out, since a run spends that time inside MPI.
                Task::Compute(_) => {
                    counts.compute += prediction.own_parts(node)[Activity::Compute as usize];
                    continue;
                }
                _ => continue,
            };
            counts.add(node.index(), Kind::PointToPoint, prediction.sends(node));
            counts.add(node.index(), Kind::Collective(operation), prediction.calls(node));
        }
        counts
    }

    /// The point-to-point messages, and their bytes.
    pub fn messages(&self) -> Tally {
        self.total(Kind::PointToPoint)
    }

    /// The calls of all collectives and barriers, and their sizes as the language means them.
    pub fn collectives(&self) -> Tally {
        self.total(Kind::AllCollectives)
    }

    pub(super) fn total(&self, kind: Kind) -> Tally {
        let mut total = Tally::default();
        self.sites(kind).for_each(|(_, tally)| total.add(tally, 1.0));
        total
    }

    /// Each site that has some of this kind. One may come several times.
    pub(super) fn sites(&self, kind: Kind) -> impl Iterator<Item = (usize, Tally)> {
        self.by_site.iter().enumerate().flat_map(move |(site, tallies)| {
            tallies.iter().filter(move |(own, _)| kind.includes(*own)).map(move |&(_, tally)| (site, tally))
        })
    }

    fn empty(sites: usize, time: f64) -> Counts {
        Counts { time, by_site: vec![Vec::new(); sites], ..Counts::default() }
    }

    fn add(&mut self, site: usize, kind: Kind, tally: Tally) {
        let tallies = &mut self.by_site[site];
        match tallies.iter_mut().find(|(own, _)| *own == kind) {
            Some((_, sum)) => sum.add(tally, 1.0),
            None if tally.count > 0.0 => tallies.push((kind, tally)),
            None => {}
        }
    }
}

/// One of the two figures of a [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Figure {
    Count,
    Bytes,
}

impl Figure {
    pub fn of(self, tally: Tally) -> f64 {
        match self {
            Figure::Count => tally.count,
            Figure::Bytes => tally.bytes,
        }
    }
}

/// Two sums of the same terms, added in different orders, differ by less than this share.
const ROUNDING: f64 = 1e-9;

/// How far a prediction is above what was recorded, without what only rounding makes.
pub(super) fn excess(predicted: f64, recorded: f64) -> f64 {
    Some(predicted - recorded).filter(|excess| excess.abs() > ROUNDING * recorded).unwrap_or(0.0)
}

/// Whether an excess is at most a share of a whole.
pub(super) fn is_within(excess: f64, share: f64, whole: f64) -> bool {
    excess.abs() <= share * whole * (1.0 + ROUNDING)
}
