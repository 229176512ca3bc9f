//! The tree of calls that the places' stacks form.

use std::collections::BTreeMap;

use superstep_recorder::Frame;

use crate::points::Points;

/// Some places, whose stacks are the same from `main` to a function in which they part.
pub struct CallTree {
    pub places: Vec<usize>,
    /// How many frames they have in common.
    pub depth: usize,
    /// One for each call in that function, or none if there is one place.
    pub branches: Vec<CallTree>,
}

impl CallTree {
    pub fn new(points: &Points<'_>, places: Vec<usize>, depth: usize) -> CallTree {
        let mut callees = BTreeMap::<Option<&Frame>, Vec<usize>>::new();
        for &place in &places {
            callees.entry(points.places[place].site.frames.iter().rev().nth(depth)).or_default().push(place);
        }
        match callees.len() {
            _ if places.len() < 2 || callees.keys().all(Option::is_none) => {
                CallTree { places, depth, branches: Vec::new() }
            }
            1 => CallTree::new(points, places, depth + 1),
            _ => CallTree {
                places,
                depth,
                branches: callees.into_values().map(|own| CallTree::new(points, own, depth + 1)).collect(),
            },
        }
    }
}
