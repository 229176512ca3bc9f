//! The range of the runs that a fit rests on.

use std::collections::BTreeSet;

use super::Problem;

/// What some runs covered.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// Every block size.
    pub block_sizes: BTreeSet<u32>,
    /// The least and the most `N`.
    pub n: [u64; 2],
    /// Likewise of nodes.
    pub nodes: [u64; 2],
    /// Likewise of ranks on a node.
    pub ranks_per_node: [u32; 2],
}

fn range<T: Ord + Default>(values: impl Iterator<Item = T> + Clone) -> [T; 2] {
    [values.clone().min(), values.max()].map(Option::unwrap_or_default)
}

impl Coverage {
    pub(super) fn of(problems: impl Iterator<Item = Problem> + Clone) -> Coverage {
        Coverage {
            block_sizes: problems.clone().map(|problem| problem.nb).collect(),
            n: range(problems.clone().map(|problem| problem.n.into())),
            nodes: range(problems.clone().map(|problem| problem.nodes())),
            ranks_per_node: range(problems.map(|problem| problem.ranks_per_node)),
        }
    }

    /// What a run has more or less of than any of them.
    pub fn outside_range(&self, problem: &Problem) -> Vec<&'static str> {
        let all = [
            ("N", problem.n.into(), self.n),
            ("NB", problem.nb.into(), range(self.block_sizes.iter().copied()).map(u64::from)),
            ("nodes", problem.nodes(), self.nodes),
            ("ranks_per_node", problem.ranks_per_node.into(), self.ranks_per_node.map(u64::from)),
        ];
        all.into_iter()
            .filter(|(_, value, [least, most])| !(least..=most).contains(&value))
            .map(|(name, ..)| name)
            .collect()
    }
}
