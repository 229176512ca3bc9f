//! The loops that statements stand in. Those whose counts have the same outer factor share one.

use crate::fit::{Guard, Passes};
use crate::runs::Position;
use crate::statement::Statement;
use crate::study::Study;

/// A constant count below this is too likely to divide another by chance.
const LEAST_OUTER: u64 = 5;

/// A loop, or with no bound some statements that stand in none.
pub struct Loop {
    pub bound: Option<String>,
    pub members: Vec<Member>,
}

pub struct Member {
    /// Its place among the statements.
    pub statement: usize,
    pub guard: Option<Guard>,
    /// How often it runs in each pass, if not once.
    pub times: Option<String>,
}

/// A loop's bound. Those that are constants are told apart by the statement that gave each.
type Key = Option<(String, Option<usize>)>;

/// In the order of their first statements.
pub fn arrange(study: &Study<'_>, statements: &[Statement]) -> Vec<Loop> {
    let more_than_once = |times: u64| (times > 1).then(|| times.to_string());
    let mut entries: Vec<(Position, Key, Member)> = Vec::new();
    for (statement, outer) in constant_loops(study, statements).into_iter().enumerate() {
        let Statement { count, position, places, .. } = &statements[statement];
        let (key, guard, times) = match (count.outer.clone(), outer) {
            (Some(Passes { bound, guard }), _) => (Some((bound, None)), guard, count.within()),
            (None, Some(outer)) => {
                let passes = statements[outer].count.times;
                (Some((passes.to_string(), Some(outer))), None, more_than_once(count.times / passes))
            }
            (None, None) => (None, None, count.within()),
        };
        entries.push((*position, key, Member { statement, guard, times }));
        if count.extra > 0 {
            let extra = Member { statement, guard: None, times: more_than_once(count.extra) };
            entries.push((study.position(places).min(*position), None, extra));
        }
    }
    entries.sort_by_key(|(position, ..)| *position);
    let mut all: Vec<(_, Loop)> = Vec::new();
    for (_, key, member) in entries {
        let from = if key.is_some() { 0 } else { all.len().saturating_sub(1) };
        match all[from..].iter_mut().find(|(own, _)| *own == key) {
            Some((_, found)) => found.members.push(member),
            None => all.push((key.clone(), Loop { bound: key.map(|(bound, _)| bound), members: vec![member] })),
        }
    }
    all.into_iter().map(|(_, own)| own).collect()
}

/// For each statement with a constant count, the one whose count is that of the loop that they share, if any does.
fn constant_loops(study: &Study<'_>, statements: &[Statement]) -> Vec<Option<usize>> {
    let times = |at: usize| statements[at].count.times;
    let mut left: Vec<usize> =
        (0..statements.len()).filter(|&at| statements[at].count.outer.is_none() && times(at) >= LEAST_OUTER).collect();
    left.sort_by_key(|&at| std::cmp::Reverse(times(at)));
    let mut all = vec![None; statements.len()];
    while let Some(outer) = left.pop() {
        let (mut members, mut done) = (vec![outer], 0);
        while let Some(&member) = members.get(done) {
            let alternates = |other: &mut usize| {
                let [one, other_one] = [&statements[member], &statements[*other]];
                let often = follows(study, one, other_one).max(follows(study, other_one, one));
                times(*other).is_multiple_of(times(outer)) && often >= 0.4 * times(outer) as f64
            };
            members.extend(left.extract_if(.., alternates));
            done += 1;
        }
        members.iter().filter(|_| done > 1).for_each(|&member| all[member] = Some(outer));
    }
    all
}

/// How often a mean rank of the largest run came to one statement straight from another.
fn follows(study: &Study<'_>, later: &Statement, earlier: &Statement) -> f64 {
    let run = study.points.largest();
    let before = later.all_places().flat_map(|place| &run.tallies[place].predecessors);
    let counts =
        before.filter(|(place, _)| earlier.all_places().any(|own| own == **place)).map(|(_, own)| own.count as f64);
    counts.sum::<f64>() / f64::from(run.ranks)
}
