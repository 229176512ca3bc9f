//! A positive figure between the clocks at which it is known.

/// Its logarithm is straight between two clocks, and flat outside them all.
#[derive(Clone, Debug)]
pub struct Line(Vec<(f64, f64)>);

impl Line {
    /// Through these clocks and figures, if there are any.
    pub fn through(points: impl IntoIterator<Item = (f64, f64)>) -> Option<Line> {
        let mut points: Vec<(f64, f64)> = points.into_iter().collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        (!points.is_empty()).then_some(Line(points))
    }

    /// The figure at a clock.
    pub fn at(&self, hertz: f64) -> f64 {
        let next = self.0.partition_point(|point| point.0 <= hertz);
        let (below, above) = (self.0[next.saturating_sub(1)], self.0[next.min(self.0.len() - 1)]);
        if below.0 == above.0 {
            return below.1;
        }
        below.1 * (above.1 / below.1).powf((hertz - below.0) / (above.0 - below.0))
    }

    /// The clocks and figures that it passes through, from the lowest.
    pub fn points(&self) -> &[(f64, f64)] {
        &self.0
    }
}
