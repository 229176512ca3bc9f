//! A collective: its groups, its count and its size.

use std::collections::BTreeMap;

use superstep_core::Operation;

use super::{Body, Statement};
use crate::fit::Curve;
use crate::groups::{Amount, Groups};
use crate::points::Series;
use crate::runs::{Role, Traffic};
use crate::study::Study;

#[derive(Clone)]
pub struct Collective {
    pub kind: Kind,
    pub is_varying: bool,
    pub size: Curve,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub operation: Operation,
    pub groups: Groups,
    /// Whether only rank 0's group runs it.
    pub is_first_only: bool,
    /// Whether its groups are not those that were recorded.
    pub is_guess: bool,
    /// Groups whose calls at the same place another statement has.
    other: Option<Groups>,
}

impl Collective {
    pub fn is_like(&self, other: &Collective) -> bool {
        self.kind == other.kind
    }
}

/// A statement for each collective of the runs.
pub fn all(study: &Study<'_>) -> Vec<Statement> {
    // One collective has several places where its root has a call of its own, or the compiler has copied a loop.
    let mut sets: Vec<(Operation, Vec<usize>)> = Vec::new();
    for (place, own) in study.points.places.iter().enumerate() {
        let Role::Collective(operation) = own.role else { continue };
        let meets = |one: usize, other: &usize| {
            study.points.runs.iter().any(|run| run.tallies[one].partners.contains_key(other))
        };
        let has_met =
            |(_, places): &mut (_, Vec<usize>)| places.iter().any(|other| meets(place, other) || meets(*other, &place));
        let met: Vec<usize> = sets.extract_if(.., has_met).flat_map(|(_, places)| places).collect();
        sets.push((operation, [met, vec![place]].concat()));
    }
    let mut left = BTreeMap::<Operation, Vec<usize>>::new();
    for (operation, places) in sets.extract_if(.., |(_, places)| !are_called_by_all(study, places)) {
        left.entry(operation).or_default().extend(places);
    }
    sets.into_iter().chain(left).flat_map(|(operation, places)| at(study, operation, &places)).collect()
}

/// Whether the ranks of each group all came to these places equally often.
fn are_called_by_all(study: &Study<'_>, places: &[usize]) -> bool {
    study.points.runs.iter().all(|run| {
        let tallies = || places.iter().map(|&place| &run.tallies[place]);
        let calls = |rank: &u32| tallies().filter_map(|tally| Some(tally.visits.get(rank)?.count)).sum::<u64>();
        let mut groups = tallies().flat_map(|tally| tally.calls.keys()).map(|&at| run.members(at));
        groups.all(|members| members.iter().all(|rank| calls(rank) == calls(&members[0])))
    })
}

/// The statements for one collective, which are two if it runs on two kinds of group, such as rows and columns.
fn at(study: &Study<'_>, operation: Operation, places: &[usize]) -> Vec<Statement> {
    let mut used = Vec::new();
    for (&run, shape) in study.points.runs.iter().zip(&study.grid.shapes) {
        let communicators = places.iter().flat_map(|&place| run.tallies[place].calls.keys());
        used.extend(communicators.map(|&at| (run.members(at), run, shape)));
    }
    let Some(size) = used.iter().rev().map(|(members, ..)| members.len() as u32).find(|&size| size > 1) else {
        return Vec::new();
    };
    let candidates = Groups::candidates(&study.points, study.grid.axes(), size);
    let held: Vec<Vec<bool>> = candidates
        .iter()
        .map(|groups| used.iter().map(|(members, run, shape)| groups.holds(members, run, shape)).collect())
        .collect();
    let cover = |&(one, other): &(usize, usize)| held[one].iter().zip(&held[other]).all(|(a, b)| *a || *b);
    let pairs = (0..held.len()).flat_map(|other| (0..other).map(move |one| (one, other)));
    let kind = Kind { operation, groups: Groups::World, is_first_only: false, is_guess: false, other: None };
    let kinds = match (0..held.len()).map(|at| (at, at)).chain(pairs).find(cover) {
        Some((one, other)) if one == other => {
            let is_first_only =
                used.iter().all(|(members, ..)| members.contains(&0)) && candidates[one] != Groups::World;
            vec![Kind { groups: candidates[one], is_first_only, ..kind }]
        }
        Some((one, other)) => {
            let with =
                |own: usize, other: usize| Kind { groups: candidates[own], other: Some(candidates[other]), ..kind };
            vec![with(one, other), with(other, one)]
        }
        None if 2 * size > study.points.largest().ranks => vec![Kind { is_guess: true, ..kind }],
        None => vec![Kind { groups: Groups::Blocks(Amount::Constant(size)), is_guess: true, ..kind }],
    };
    kinds.into_iter().map(|kind| fit(study, places.to_vec(), kind)).collect()
}

pub fn fit(study: &Study<'_>, places: Vec<usize>, kind: Kind) -> Statement {
    let (mut traffic, mut passes, mut sizes) = (Vec::new(), Series::new(), Series::new());
    for (run, shape) in study.points.runs.iter().zip(&study.grid.shapes) {
        let (mut all, mut shared) = (Traffic::default(), Traffic::default());
        for (&at, calls) in places.iter().flat_map(|&place| &run.tallies[place].calls) {
            let holds = |groups: Groups| groups.holds(run.members(at), run, shape);
            let share = match kind.other {
                Some(_) if !holds(kind.groups) => 0.0,
                Some(other) if holds(other) => 0.5,
                _ => 1.0,
            };
            let calls = Traffic { count: share * calls.count, bytes: share * calls.bytes };
            all += calls;
            shared += if run.members(at).len() > 1 { calls } else { Traffic::default() };
        }
        let first_group = (0..run.ranks).filter(|&rank| kind.groups.key(rank, run, shape) == 0).count();
        let callers = if kind.is_first_only { first_group as f64 } else { f64::from(run.ranks) };
        // A program may or may not skip the call on a group of one.
        passes.push((first_group > 1 || all.count > 0.0).then_some(all.count / callers));
        sizes.push((all.count > 0.0).then(|| all.bytes / all.count));
        traffic.push(shared);
    }
    let (count, condition) = super::count(study, &passes, &places);
    let is_varying = study.points.runs.iter().any(|run| places.iter().any(|&place| run.tallies[place].is_varying));
    let body = Body::Collective(Collective { kind, is_varying, size: study.terms.size(&sizes) });
    Statement { depth: usize::MAX, position: study.position(&places), places, traffic, count, condition, body }
}
