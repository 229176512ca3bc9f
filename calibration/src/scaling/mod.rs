//! Time against the number of nodes, from a few timed runs and no model.
//!
//! The curve is Amdahl's law, or `a + b ln(nodes)` under weak scaling, bent to pass through every run. On published runs,
//! no curve with more terms did better. `docs/forecast.md` has the method, and `docs/accuracy.md` its errors.
//!
//! ```
//! use superstep_calibration::scaling::{Curve, Law};
//!
//! // 10 s that is serial, and 800 s that is shared.
//! let curve = Curve::fit(Law::Strong, &[(1.0, 810.0), (2.0, 410.0), (4.0, 210.0)], None).unwrap();
//! assert!((curve.time(16.0) - 60.0).abs() < 1e-9);
//! assert!(curve.factor(16.0) > curve.factor(8.0));
//! ```

mod range;

pub(crate) use self::range::form_error_95;

/// A smaller ratio between the times of two runs may be noise.
const PLAINLY_SLOWER: f64 = 1.05;

/// What stays the same as the nodes grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Law {
    /// The whole problem.
    Strong,
    /// Each node's share of it.
    Weak,
}

/// A time for every number of nodes, or of ranks.
#[derive(Clone, Debug)]
pub struct Curve {
    law: Law,
    /// Seconds: the term that is constant, and the other at the smallest size.
    terms: [f64; 2],
    /// Each size that was run, rising, with the logarithm of its time over the law's.
    residuals: Vec<(f64, f64)>,
    /// The standard deviation of the logarithm of a time between repeats, if there are any.
    scatter: Option<f64>,
}

impl Curve {
    /// `runs` are sizes in rising order, each with its time. There is no curve through fewer than two.
    pub fn fit(law: Law, runs: &[(f64, f64)], scatter: Option<f64>) -> Option<Curve> {
        let &[(smallest, unit), _, ..] = runs else { return None };
        // Each row is divided by its time, so that errors count as shares.
        let rows = runs.iter().map(|&(size, time)| [unit / time, varying(law, size / smallest) * unit / time]);
        let terms = nearest_to_ones(&rows.collect::<Vec<_>>()).map(|term| term * unit);
        let by_law = |size: f64| terms[0] + terms[1] * varying(law, size / smallest);
        let residuals: Vec<_> = runs.iter().map(|&(size, time)| (size, (time / by_law(size)).ln())).collect();
        residuals.iter().all(|(_, residual)| residual.is_finite()).then_some(Curve { law, terms, residuals, scatter })
    }

    /// The time by the law alone.
    pub fn by_law(&self, size: f64) -> f64 {
        self.terms[0] + self.terms[1] * varying(self.law, size / self.residuals[0].0)
    }

    /// The forecast.
    pub fn time(&self, size: f64) -> f64 {
        let residual = match self.around(size) {
            [Some((below, low)), Some((above, high))] => {
                low + (high - low) * (size / below).ln() / (above / below).ln()
            }
            // What sets a run apart from the law fades with the distance from it.
            [Some((run, residual)), None] | [None, Some((run, residual))] => residual / reach(size, run),
            [None, None] => 0.0,
        };
        let time = self.by_law(size) * residual.exp();
        self.slowed_to().filter(|&(largest, _)| size > largest).map_or(time, |(_, slowest)| time.max(slowest))
    }

    /// The largest run and its time, if the runs have turned upward. The law cannot, and would promise a gain.
    fn slowed_to(&self) -> Option<(f64, f64)> {
        let run = |&(size, residual): &(f64, f64)| (size, self.by_law(size) * residual.exp());
        let (largest, last) = (run(self.residuals.last()?), self.residuals.last_chunk::<3>());
        let fastest = self.residuals.iter().map(run).min_by(|a, b| a.1.total_cmp(&b.1))?;
        // One slower run is as often chance, unless it has twice the nodes to make up for that.
        let is_plain = largest.0 >= 2.0 * fastest.0 && largest.1 > PLAINLY_SLOWER * fastest.1;
        (is_plain || last.is_some_and(|last| last.iter().map(run).is_sorted_by(|a, b| a.1 < b.1))).then_some(largest)
    }

    /// The factor either way that holds a run's time, 8 times in 10.
    pub fn factor(&self, size: f64) -> f64 {
        let around = self.around(size);
        let nearest = around.iter().flatten().map(|&(run, _)| reach(size, run)).fold(f64::INFINITY, f64::min);
        let span = self.residuals[self.residuals.len() - 1].0 / self.residuals[0].0;
        let is_between = around.iter().all(Option::is_some);
        range::Place { law: self.law, reach: nearest, is_between, span }.factor(self.misfit(), self.scatter)
    }

    /// How far the runs are from the law, as the standard deviation of the logarithm. Two runs cannot tell.
    pub fn misfit(&self) -> Option<f64> {
        let squares: f64 = self.residuals.iter().map(|(_, residual)| residual * residual).sum();
        (self.residuals.len() > 2).then(|| (squares / (self.residuals.len() - 2) as f64).sqrt())
    }

    /// The curve as it would be after one more run, if that took the time that is forecast.
    pub fn with_run_at(&self, size: f64) -> Option<Curve> {
        let mut sizes: Vec<f64> = self.residuals.iter().map(|&(size, _)| size).chain([size]).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        let runs: Vec<_> = sizes.into_iter().map(|size| (size, self.time(size))).collect();
        Curve::fit(self.law, &runs, self.scatter)
    }

    /// The nearest runs at or below a size, and above it.
    fn around(&self, size: f64) -> [Option<(f64, f64)>; 2] {
        let (below, above) = self.residuals.split_at(self.residuals.partition_point(|&(run, _)| run <= size));
        [below.last().copied(), above.first().copied()]
    }
}

/// How many times larger or smaller than a run a size is.
fn reach(size: f64, run: f64) -> f64 {
    (size / run).max(run / size)
}

/// The law's second term, at so many times the smallest size.
fn varying(law: Law, growth: f64) -> f64 {
    match law {
        Law::Strong => 1.0 / growth,
        Law::Weak => growth.ln().max(0.0),
    }
}

/// The two weights, neither negative, that bring each row's sum nearest to 1 by least squares.
fn nearest_to_ones(rows: &[[f64; 2]]) -> [f64; 2] {
    let sum = |term: fn(&[f64; 2]) -> f64| rows.iter().map(term).sum::<f64>();
    let (x, y) = (sum(|row| row[0]), sum(|row| row[1]));
    let (xx, xy, yy) = (sum(|row| row[0] * row[0]), sum(|row| row[0] * row[1]), sum(|row| row[1] * row[1]));
    let both = [x * yy - y * xy, y * xx - x * xy].map(|weight| weight / (xx * yy - xy * xy));
    match both {
        [a, b] if a >= 0.0 && b >= 0.0 => both,
        _ if x * x / xx >= y * y / yy => [x / xx, 0.0],
        _ => [0.0, y / yy],
    }
}
