//! Speed-up and efficiency within each series, which is the rows that differ only along the main axis.

use std::collections::BTreeMap;

use superstep_core::quantity;

use super::{Layout, Row};

/// For a point, the one that its series starts from: that with the least `p`, or else its first.
pub fn base_of(layout: &Layout) -> impl Fn(usize) -> usize + use<> {
    let axis = layout.main_axis();
    let length = axis.values().len();
    let stride: usize = layout.axes[layout.along + 1..].iter().map(|axis| axis.values().len()).product();
    let size = |at: usize| quantity::parse_any(&axis.values()[at]).filter(|_| axis.is_ranks()).map_or(0.0, |(p, _)| p);
    let first = (0..length).min_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or(0);
    move |index| index - index / stride % length * stride + first * stride
}

/// A row that has figures.
struct Member<'a> {
    ranks: u32,
    time: f64,
    row: &'a mut Row,
}

/// Fills in what depends on the other rows of a series.
pub fn measure(rows: &mut [Row], layout: &Layout) {
    let mut all: BTreeMap<usize, Vec<Member<'_>>> = BTreeMap::new();
    for row in rows {
        if let (Some(ranks), Some(time)) = (row.ranks, row.time_s) {
            all.entry(row.series).or_default().push(Member { ranks, time, row });
        }
    }
    for series in all.values_mut() {
        series.sort_by_key(|member| member.ranks);
        compare_with_base(series, layout);
        if !layout.is_shard && series.len() > 1 {
            mark(series, layout.min_efficiency);
        }
    }
}

fn compare_with_base(series: &mut [Member<'_>], layout: &Layout) {
    let planned = series.iter().find(|member| member.row.index == member.row.series);
    let base = if layout.is_shard {
        // A shard cannot know which point would stand in for a base that has failed.
        planned
    } else if layout.main_axis().is_ranks() {
        // A `p` that is an expression has a value only by now.
        series.first()
    } else {
        planned.or(series.first())
    };
    let Some(&Member { ranks: base_ranks, time: base_time, .. }) = base else { return };
    for Member { ranks, time, row } in series {
        row.speedup = Some(base_time / *time).filter(|speedup| speedup.is_finite());
        row.efficiency = row.speedup.map(|speedup| speedup * f64::from(base_ranks) / f64::from(*ranks));
    }
}

fn mark(series: &mut [Member<'_>], min_efficiency: f64) {
    let falls = |pair: &[Member<'_>]| {
        pair[1].ranks > pair[0].ranks && pair[1].row.efficiency.is_some_and(|share| share < min_efficiency)
    };
    if let Some(last) = series.windows(2).position(falls) {
        series[last].row.scaling_stops = true;
    }
    let energies = series.iter_mut().filter_map(|member| Some((member.row.energy_j?, member)));
    if let Some((_, least)) = energies.min_by(|a, b| a.0.total_cmp(&b.0)) {
        least.row.least_energy = true;
    }
}
