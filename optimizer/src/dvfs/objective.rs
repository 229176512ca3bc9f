//! What a plan is judged by.

/// Figures that differ by less than this share count as equal. Skipping passes rounds about this much.
pub const TOLERANCE: f64 = 2e-10;

/// What a plan makes least.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Objective {
    /// Energy.
    Energy,
    /// Energy times time.
    EnergyDelay,
    /// Time, with the mean power at most so many watts.
    TimeUnderCap(f64),
}

/// An objective and a deadline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    /// What to make least.
    pub objective: Objective,
    /// Seconds, or infinity.
    pub deadline: f64,
}

/// What a run costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// Seconds.
    pub time: f64,
    /// Joules.
    pub energy: f64,
}

impl Point {
    /// What a prediction gives. An unknown energy counts as none.
    pub fn of(prediction: &superstep_analyzer::Prediction) -> Point {
        Point { time: prediction.time, energy: prediction.energy.unwrap_or(0.0) }
    }

    /// Watts.
    pub fn mean_power(&self) -> f64 {
        if self.time > 0.0 { self.energy / self.time } else { 0.0 }
    }
}

impl Goal {
    /// The place of the best point. Of equals, the first.
    pub fn best_of(&self, points: &[Point]) -> usize {
        (1..points.len()).fold(0, |best, next| if self.prefers(points[next], points[best]) { next } else { best })
    }

    /// By what share a run misses the deadline and the cap.
    fn excess(&self, point: Point) -> f64 {
        let over = |value: f64, limit: f64| if value > limit * (1.0 + TOLERANCE) { value / limit - 1.0 } else { 0.0 };
        let cap = if let Objective::TimeUnderCap(watts) = self.objective { watts } else { f64::INFINITY };
        over(point.time, self.deadline) + over(point.mean_power(), cap)
    }

    /// Whether a run keeps the deadline and the cap.
    pub fn allows(&self, point: Point) -> bool {
        self.excess(point) == 0.0
    }

    /// Whether `a` is better than `b`, by more than rounding.
    pub fn prefers(&self, a: Point, b: Point) -> bool {
        let is_less = |a: f64, b: f64| a < b * (1.0 - 5.0 * TOLERANCE);
        match self.objective {
            _ if self.excess(a) != self.excess(b) => self.excess(a) < self.excess(b),
            Objective::Energy => is_less(a.energy, b.energy),
            Objective::EnergyDelay => is_less(a.energy * a.time, b.energy * b.time),
            Objective::TimeUnderCap(_) => is_less(a.time, b.time) || a.time <= b.time && is_less(a.energy, b.energy),
        }
    }
}
