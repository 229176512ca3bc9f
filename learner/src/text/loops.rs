//! The loops that statements stand in. Those whose counts have the same outer factor share one.

use crate::fit::{Count, Guard, Passes};
use crate::statement::Statement;
use crate::study::Study;

/// A constant count below this is too likely to divide another by chance.
const LEAST_OUTER: u64 = 5;

/// A loop, or one statement that stands in none.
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

/// In the order of their first statements.
pub fn arrange(study: &Study<'_>, statements: &[Statement]) -> Vec<Loop> {
    let mut all: Vec<Loop> = Vec::new();
    for (at, statement) in statements.iter().enumerate() {
        let count = within_constant(study, &statement.count, statements);
        let alone = |times| Loop { bound: None, members: vec![Member { statement: at, guard: None, times }] };
        let Some(Passes { bound, guard }) = count.outer.clone() else {
            all.push(alone(count.within()));
            continue;
        };
        let found = all.iter().position(|own| own.bound.as_ref() == Some(&bound)).unwrap_or(all.len());
        all.extend((found == all.len()).then(|| Loop { bound: Some(bound), members: Vec::new() }));
        all[found].members.push(Member { statement: at, guard, times: count.within() });
        all.extend((count.extra > 0).then(|| alone((count.extra > 1).then(|| count.extra.to_string()))));
    }
    all
}

/// A constant count as passes of the shortest loop that another important statement has, if it can be.
fn within_constant(study: &Study<'_>, count: &Count, statements: &[Statement]) -> Count {
    let constant = |count: &Count| count.outer.is_none().then_some(count.times);
    let Some(own) = constant(count).filter(|&own| own >= LEAST_OUTER) else { return count.clone() };
    let others =
        statements.iter().filter(|other| other.weight(study) > 0.01).filter_map(|other| constant(&other.count));
    let outer = others.filter(|&outer| outer >= LEAST_OUTER && own.is_multiple_of(outer)).min().unwrap_or(own);
    Count { outer: Some(Passes { bound: outer.to_string(), guard: None }), times: own / outer, ..count.clone() }
}
