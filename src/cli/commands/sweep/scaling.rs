//! Speed-up and efficiency. A *series* is the rows that differ only along one axis.

use std::collections::BTreeMap;

use superstep_core::units;

use super::{Figures, Sweep};
use crate::sweep::axis::Axis;

#[derive(Clone, Copy, Default)]
pub struct Scaling {
    pub speedup: Option<f64>,
    pub efficiency: Option<f64>,
    /// Whether it has the most ranks before the efficiency falls too low.
    pub is_last_that_pays: bool,
    pub has_least_energy: bool,
}

/// For a point, the one that its series starts from: that with the least `p`, or else its first.
pub fn base_of(axes: &[Axis], along: usize) -> impl Fn(usize) -> usize {
    let (axis, stride) = (&axes[along], axes[along + 1..].iter().map(|axis| axis.values.len()).product::<usize>());
    let size =
        |at: &usize| units::parse_any(&axis.values[*at]).filter(|_| axis.name == "p").map_or(0.0, |(ranks, _)| ranks);
    let first = (0..axis.values.len()).min_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
    move |index| index - index / stride % axis.values.len() * stride + first * stride
}

impl Sweep<'_> {
    /// For each series, by the index of its base, the places of its rows that have figures.
    pub(super) fn series(&self) -> BTreeMap<usize, Vec<(usize, &Figures)>> {
        let mut all: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        let base = base_of(self.axes, self.along);
        for (at, row) in self.rows.iter().enumerate() {
            row.figures.iter().for_each(|figures| all.entry(base(row.index)).or_default().push((at, figures)));
        }
        all
    }

    pub(super) fn measure_scaling(&mut self) {
        let mut found = vec![Scaling::default(); self.rows.len()];
        for (base, mut series) in self.series() {
            series.sort_by_key(|(_, figures)| figures.ranks);
            // Where the base has failed, the next stands in. A shard cannot know which that is.
            // A `p` that is an expression has a value only by now.
            let is_known = self.is_shard || self.axes[self.along].name != "p";
            let base = series
                .iter()
                .find(|&&(at, _)| is_known && self.rows[at].index == base)
                .or(series.first().filter(|_| !self.is_shard));
            for &(at, figures) in &series {
                let speedup = base.map(|(_, base)| base.time / figures.time).filter(|speedup| speedup.is_finite());
                let efficiency = speedup
                    .zip(base)
                    .map(|(speedup, (_, base))| speedup * f64::from(base.ranks) / f64::from(figures.ranks));
                found[at] = Scaling { speedup, efficiency, ..found[at] };
            }
            if self.is_shard || series.len() < 2 {
                continue;
            }
            let falls = |pair: &&[(usize, &Figures)]| {
                pair[1].1.ranks > pair[0].1.ranks
                    && found[pair[1].0].efficiency.is_some_and(|share| share < self.min_efficiency)
            };
            if let Some(&[(at, _), _]) = series.windows(2).find(falls) {
                found[at].is_last_that_pays = true;
            }
            let energies = series.iter().filter_map(|&(at, figures)| Some((at, figures.energy?)));
            energies.min_by(|a, b| a.1.total_cmp(&b.1)).inspect(|&(at, _)| found[at].has_least_energy = true);
        }
        self.rows.iter_mut().zip(found).for_each(|(row, scaling)| row.scaling = scaling);
    }
}
