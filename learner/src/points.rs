//! The runs that a model is learned from, as the points at which formulas are tried.

use crate::runs::{Place, Run, Runs};

/// One figure for each run, or none where the run cannot show it.
pub type Series = Vec<Option<f64>>;

#[derive(Clone)]
pub struct Points<'a> {
    pub names: &'a [String],
    pub places: &'a [Place],
    /// From the fewest ranks to the most.
    pub runs: Vec<&'a Run>,
}

/// A param, with its value in each run.
pub struct Param<'a> {
    pub name: &'a str,
    pub values: Vec<f64>,
}

impl Param<'_> {
    pub fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }
}

impl<'a> Points<'a> {
    pub fn new(runs: &'a Runs, count: usize) -> Points<'a> {
        let mut chosen: Vec<&Run> = runs.all[..count].iter().collect();
        // The order in which they were named must not change the model.
        let key = |run: &Run| (run.ranks, run.params.clone(), run.compute());
        chosen.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
        Points { names: &runs.names, places: &runs.places, runs: chosen }
    }

    pub fn params(&self) -> Vec<Param<'a>> {
        let param = |(at, name): (usize, &'a String)| Param { name, values: self.each(|run| run.params[at]) };
        self.names.iter().enumerate().map(param).collect()
    }

    /// Whether the ranks, and each param, still vary without one of the runs if they do with it.
    pub fn vary_without(&self, run: usize) -> bool {
        let ranks = Param { name: "p", values: self.ranks() };
        self.params().into_iter().chain([ranks]).filter(Param::varies).all(|mut param| {
            param.values.remove(run);
            param.varies()
        })
    }

    pub fn each<T>(&self, figure: impl Fn(&'a Run) -> T) -> Vec<T> {
        self.runs.iter().map(|run| figure(run)).collect()
    }

    pub fn ranks(&self) -> Vec<f64> {
        self.each(|run| f64::from(run.ranks))
    }

    pub fn largest(&self) -> &'a Run {
        self.runs[self.runs.len() - 1]
    }

    /// A name for one of the model's own values that hides no param.
    pub fn local(&self, wanted: &str) -> String {
        let mut name = wanted.to_string();
        while self.names.contains(&name) {
            name.push('_');
        }
        name
    }

    /// Numbers of ranks above the largest run's on which the program is likely to run too.
    pub fn further_ranks(&self) -> impl Iterator<Item = u32> + use<> {
        let kinds: [fn(u32) -> bool; 3] = [
            |ranks| f64::from(ranks).cbrt().round().powi(3) == f64::from(ranks),
            |ranks| ranks.isqrt().pow(2) == ranks,
            u32::is_power_of_two,
        ];
        let kind = kinds.into_iter().find(|is| self.runs.iter().all(|run| is(run.ranks)));
        let largest = self.largest().ranks;
        (largest + 1..=largest.saturating_mul(8).max(64)).filter(move |&ranks| kind.is_none_or(|is| is(ranks)))
    }
}
