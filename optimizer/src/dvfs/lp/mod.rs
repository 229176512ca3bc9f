//! The trade of time against energy on a dependency graph: the linear program of Rountree et al. (2007).
//!
//! Each node has a time. An arc keeps its ends at least `lag` apart, and a task on it saves more the longer it may
//! stretch. Each node's time is charged at its `power`. The dual is a flow that brings each node its power, and any
//! such flow proves a lower bound, so a bound is true however it was found.

mod curve;
mod iterate;
mod reduce;
mod simplex;

pub use self::curve::{Corner, CurveId, Curves, hull};
use superstep_analyzer::base::numbers::{max, min};

/// The simplex method takes about the square of this many steps.
const MOST_EXACT_NODES: usize = 20_000;

#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub from: u32,
    pub to: u32,
    /// Seconds, with any task at its fastest.
    pub lag: f64,
    pub curve: CurveId,
}

/// Nodes are numbered so that arcs lead upwards. The first is the start of the run, and the last its end.
#[derive(Debug, Default)]
pub struct Network {
    /// In the order of their targets.
    pub arcs: Vec<Arc>,
    /// By node, the watts that its time is charged at.
    pub powers: Vec<f64>,
    /// The joules that depend on no node's time, with every task at its fastest.
    pub constant: f64,
    pub curves: Curves,
}

pub struct Solution {
    /// By node. They keep every arc's lag.
    pub times: Vec<f64>,
    /// No times that keep the deadline cost fewer joules.
    pub bound: f64,
    /// Whether these times reach the bound.
    pub is_exact: bool,
}

impl Arc {
    fn ends(&self) -> (usize, usize) {
        (self.from as usize, self.to as usize)
    }

    /// How much longer than its lag it has.
    #[inline]
    fn room(&self, times: &[f64]) -> f64 {
        times[self.to as usize] - times[self.from as usize] - self.lag
    }
}

impl Network {
    fn end(&self) -> usize {
        self.powers.len() - 1
    }

    /// The earliest time of each node, with each arc stretched by so much.
    fn earliest(&self, stretch: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut times = vec![0.0; self.powers.len()];
        times[1..].fill(f64::NEG_INFINITY);
        for (at, arc) in self.arcs.iter().enumerate() {
            times[arc.to as usize] = max(times[arc.to as usize], times[arc.from as usize] + arc.lag + stretch(at));
        }
        times
    }

    /// The latest time of each node, given a limit for each.
    fn latest(&self, mut limits: Vec<f64>, stretch: impl Fn(usize) -> f64) -> Vec<f64> {
        for (at, arc) in self.arcs.iter().enumerate().rev() {
            limits[arc.from as usize] = min(limits[arc.from as usize], limits[arc.to as usize] - arc.lag - stretch(at));
        }
        limits
    }

    /// The run time with every task at its fastest.
    pub fn fastest(&self) -> f64 {
        self.earliest(|_| 0.0)[self.end()]
    }

    /// The run time of a network that has not been reduced, given how far each task stretches.
    pub fn run_time(&self, stretch: impl Fn(usize) -> f64) -> f64 {
        self.earliest(|at| self.curves.task_of(self.arcs[at].curve).map_or(0.0, &stretch))[self.end()]
    }

    fn energy(&self, times: &[f64]) -> f64 {
        let saved: f64 =
            self.arcs.iter().map(|arc| curve::saving(self.curves.corners(arc.curve), arc.room(times))).sum();
        self.constant + self.powers.iter().zip(times).map(|(power, time)| power * time).sum::<f64>() - saved
    }

    /// What a flow proves. It must bring each node its power, and the last `surplus` more.
    fn bound(&self, flow: impl Fn(usize) -> f64, surplus: f64, deadline: f64) -> f64 {
        let of_arc = |(at, arc): (usize, &Arc)| {
            flow(at) * arc.lag - curve::saving_at_price(self.curves.corners(arc.curve), flow(at))
        };
        self.constant + self.arcs.iter().enumerate().map(of_arc).sum::<f64>() - surplus * deadline
    }

    /// The cheapest times that end by `deadline`, or as near as about `effort` steps of work by each method come.
    pub fn solve(&self, deadline: f64, effort: u64) -> Solution {
        let deadline = max(deadline, self.fastest());
        let exact = (self.powers.len() <= MOST_EXACT_NODES).then(|| simplex::solve(self, deadline, effort));
        match exact {
            Some(solution) if solution.is_exact => solution,
            unfinished => {
                let near = iterate::solve(self, deadline, effort);
                Solution { bound: unfinished.map_or(near.bound, |solution| max(solution.bound, near.bound)), ..near }
            }
        }
    }

    /// How far each of so many tasks stretches, at these times.
    pub fn stretches(&self, times: &[f64], tasks: usize) -> Vec<f64> {
        let mut stretches = vec![0.0; tasks];
        self.arcs.iter().for_each(|arc| self.curves.share_out(arc.curve, max(arc.room(times), 0.0), &mut stretches));
        stretches
    }
}
