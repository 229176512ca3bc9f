//! What every step of learning needs: the runs, their grid, and the formulas that are tried on them.

use crate::fit::{Counts, HaloSizes, Terms, Timing};
use crate::grid::Grid;
use crate::pattern::{Pattern, Patterns};
use crate::points::Points;
use crate::runs::{Position, Traffic};

pub struct Study<'a> {
    pub points: Points<'a>,
    pub grid: Grid,
    pub patterns: Vec<Pattern>,
    /// For each run.
    pub links: Vec<Patterns>,
    pub messages: Vec<Traffic>,
    pub collectives: Vec<Traffic>,
    /// The seconds of a mean rank.
    pub compute: Vec<f64>,
    pub counts: Counts,
    pub terms: Terms,
    pub halo_sizes: HaloSizes,
}

impl<'a> Study<'a> {
    pub fn new(points: Points<'a>) -> Study<'a> {
        let grid = Grid::infer(&points);
        Study {
            patterns: Pattern::all(grid.axes()),
            links: points.runs.iter().zip(&grid.shapes).map(|(run, shape)| Patterns::new(run, shape)).collect(),
            messages: points.each(|run| run.messages()),
            collectives: points.each(|run| run.collectives()),
            compute: points.each(|run| run.compute()),
            counts: Counts::new(&points, &grid, &[]),
            terms: Terms::new(&points, &grid),
            halo_sizes: HaloSizes::new(&points, &grid),
            points,
            grid,
        }
    }

    /// How the calls of these places are spread over the largest run, on the rank that makes the most.
    pub fn timing(&self, places: &[usize]) -> Timing {
        let run = self.points.largest();
        let busiest =
            places.iter().flat_map(|&place| &run.tallies[place].visits).max_by_key(|(_, visits)| visits.count);
        let Some((rank, visits)) = busiest.filter(|(_, visits)| visits.count > 1) else { return Timing::default() };
        let all =
            run.tallies.iter().filter_map(|tally| Some(tally.visits.get(rank)?.span[1])).max().unwrap_or(1) as f64;
        let [first, last] = visits.span.map(|event| event as f64);
        let gap = (last - first) / (visits.count - 1) as f64;
        Timing { is_spread: last - first > 0.4 * all, is_late: first > 0.6 * gap && all - last < 0.5 * gap }
    }

    /// When the median rank first came to one of these places, in the largest run that has any.
    pub fn position(&self, places: &[usize]) -> Position {
        let in_run = self.points.runs.iter().rev().find_map(|run| {
            let visits = places.iter().flat_map(|&place| &run.tallies[place].visits);
            let mut firsts: Vec<(u32, Position)> = visits.map(|(rank, visits)| (*rank, visits.first)).collect();
            firsts.sort_unstable();
            firsts.dedup_by_key(|(rank, _)| *rank);
            firsts.sort_unstable_by_key(|(_, first)| *first);
            firsts.get(firsts.len() / 2).map(|(_, first)| *first)
        });
        in_run.unwrap_or_default()
    }
}
