//! The order of an exchange's sends and receives on each rank, which shows its rounds and any pipeline.

use std::collections::BTreeMap;

use super::exchange::{Sends, Staging};
use crate::pattern::Halo;
use crate::points::Series;
use crate::runs::{Position, Run};

impl Sends<'_> {
    /// The places that got more of their first messages from these than from all others.
    pub(super) fn receivers(&self) -> Vec<usize> {
        let is_own = |place: &usize| {
            let votes = self.study.points.runs.iter().flat_map(|run| &run.tallies[*place].partners);
            votes
                .map(|(sender, &votes)| if self.places.contains(sender) { votes as i64 } else { -(votes as i64) })
                .sum::<i64>()
                > 0
        };
        (0..self.study.points.places.len()).filter(is_own).collect()
    }

    /// Whether every rank that both receives and sends receives first, which makes a pipeline.
    pub(super) fn wait_first(&self, receivers: &[usize]) -> bool {
        let mut orders = self.study.points.runs.iter().flat_map(|run| {
            let received = firsts(run, receivers);
            firsts(run, &self.places).into_iter().filter_map(move |(rank, sent)| Some(*received.get(&rank)? < sent))
        });
        orders.next().is_some_and(|first| first && orders.all(|is_received_first| is_received_first))
    }

    /// How often a rank came to these places from elsewhere.
    pub(super) fn streaks(&self, run: &Run, receivers: &[usize]) -> Option<f64> {
        let own = [&self.places[..], receivers].concat();
        let entries =
            own.iter().flat_map(|&place| &run.tallies[place].predecessors).filter(|(from, _)| !own.contains(from));
        let entries = entries.map(|(_, before)| before.count as f64).sum::<f64>();
        (entries > 0.0).then(|| entries / firsts(run, &own).len() as f64)
    }

    pub(super) fn staging(&self, halo: Halo, passes: &Series) -> Staging {
        let mut staging = Staging::AtOnce;
        for ((run, shape), passes) in self.study.points.runs.iter().zip(&self.study.grid.shapes).zip(passes) {
            let Some(passes) = passes.filter(|passes| *passes > 0.0 && !halo.diagonals) else { continue };
            let mut rounds = BTreeMap::<u32, u64>::new();
            for (rank, visits) in self.places.iter().flat_map(|&place| &run.tallies[place].visits) {
                *rounds.entry(*rank).or_default() += visits.rounds;
            }
            let rounds = rounds.into_values().max().unwrap_or_default() as f64 / passes;
            let axes =
                halo.shape(shape).iter().enumerate().filter(|&(axis, &ranks)| halo.crosses(axis) && ranks > 1).count();
            if rounds > axes as f64 + 0.5 {
                return Staging::ByFace;
            } else if rounds > 1.5 {
                staging = Staging::ByAxis;
            }
        }
        staging
    }
}

/// When each rank first came to any of these places.
fn firsts(run: &Run, places: &[usize]) -> BTreeMap<u32, Position> {
    let mut all = BTreeMap::new();
    for (rank, visits) in places.iter().flat_map(|&place| &run.tallies[place].visits) {
        all.entry(*rank).and_modify(|first: &mut Position| *first = visits.first.min(*first)).or_insert(visits.first);
    }
    all
}
