//! Bandwidth that the ranks of a node share: their memory's, or their link's.

use crate::base::numbers::max;

/// How long `bytes` take through something that a node's ranks share, and that each may use only so fast.
#[inline(always)]
pub fn transfer_time(bytes: f64, sharers: f64, node_bandwidth: f64, rank_bandwidth: f64) -> f64 {
    bytes * max(sharers / node_bandwidth, 1.0 / rank_bandwidth)
}

/// Replaces the loads of one node's ranks by their sharers: the sum of `min(1, theirs / its own)`.
pub fn sharers(loads: &mut [f64]) {
    let loaded = loads.iter().filter(|&&load| load > 0.0);
    let (count, largest) = (loaded.clone().count(), loaded.clone().fold(0.0, |a, &b| max(a, b)));
    if loaded.clone().all(|&load| load == largest) {
        return loads.fill(count as f64);
    }
    let mut rising: Vec<(f64, usize)> = loads.iter().copied().zip(0..).collect();
    rising.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut lighter = 0.0;
    for (place, &(load, at)) in rising.iter().enumerate() {
        loads[at] = if load > 0.0 { lighter / load + (rising.len() - place) as f64 } else { 0.0 };
        lighter += load;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lighter_load_counts_as_part_of_a_sharer() {
        let mut loads = [4.0, 1.0, 0.0, 2.0, 4.0];
        super::sharers(&mut loads);
        assert_eq!(loads, [1.0 + 0.25 + 0.5 + 1.0, 4.0, 0.0, 1.0 + 0.5 + 1.0 + 1.0, 2.75]);
    }
}
