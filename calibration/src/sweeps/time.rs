//! A program's time against its speed, from times alone.

use superstep_analyzer::time::Knee;

/// The part of a program that follows the clock and the part that does not, joined as the simulator joins them.
#[derive(Clone, Copy, Debug)]
pub struct TimeCurve {
    knee: Knee,
    /// The first part at the top speed, as a share of the sum of both.
    clocked: f64,
    /// The speed and the seconds of the fastest run.
    top: (f64, f64),
}

impl TimeCurve {
    /// Through the `top` run, and as near to the `low` one as the two parts allow. Each is a speed and a time.
    pub fn new(low: (f64, f64), top: (f64, f64), knee: f64) -> TimeCurve {
        let with = |clocked: f64| TimeCurve { knee: Knee::new(knee), clocked, top };
        // Solving by bisection leaves the rule for the knee to the simulator alone.
        let (mut least, mut most) = (0.0, 1.0);
        for _ in 0..50 {
            let middle = f64::midpoint(least, most);
            if with(middle).seconds(low.0) <= low.1 { least = middle } else { most = middle }
        }
        with(least)
    }

    pub fn seconds(&self, speed: f64) -> f64 {
        let at = |speed: f64| self.knee.join(self.clocked / speed, 1.0 - self.clocked);
        self.top.1 * at(speed / self.top.0) / at(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::TimeCurve;

    #[test]
    fn a_knee_of_one_is_a_straight_line_in_the_period() {
        // 6 s follow the clock and 4 s do not.
        let curve = TimeCurve::new((0.5, 16.0), (1.0, 10.0), 1.0);
        assert!((curve.seconds(0.75) - 12.0).abs() < 1e-9);
    }

    #[test]
    fn a_sharp_knee_is_flat_until_the_work_outlasts_the_memory() {
        // 6 s of work beside 10 s of memory traffic.
        let curve = TimeCurve::new((0.5, 12.0), (1.0, 10.0), f64::INFINITY);
        assert!((curve.seconds(0.6) - 10.0).abs() < 1e-9 && (curve.seconds(0.25) - 24.0).abs() < 1e-9);
    }
}
