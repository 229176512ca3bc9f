//! One program's time and watts at any clock.

use super::knee::{FittedKnee, KNEES};
use super::time::TimeCurve;
use super::{Hardware, Line, Metered, medians};

/// The curve between the lowest and the highest run, scaled to pass through them all.
#[derive(Clone, Debug)]
pub(super) struct Times {
    curve: TimeCurve,
    scale: Line,
}

impl Times {
    /// `runs` has each clock once, from the lowest.
    pub fn new(runs: &[Metered], speed: &dyn Fn(f64) -> f64, knee: f64) -> Option<Times> {
        let [low, top] = [runs.first()?, runs.last()?].map(|run| (speed(run.hertz), run.seconds));
        let curve = TimeCurve::new(low, top, knee);
        let scale = Line::through(runs.iter().map(|run| (run.hertz, run.seconds / curve.seconds(speed(run.hertz)))))?;
        Some(Times { curve, scale })
    }

    pub fn seconds(&self, hertz: f64, speed: f64) -> f64 {
        self.curve.seconds(speed) * self.scale.at(hertz)
    }
}

/// How watts grow with the clock, whatever the program's activity.
#[derive(Clone, Debug)]
enum Shape {
    /// As the machine's levels do. Beyond them the cube of the clock takes over.
    Table(Line, Cube),
    Cube(Cube),
}

/// `base + dynamic * f^3`
#[derive(Clone, Copy, Debug)]
struct Cube {
    base: f64,
    dynamic: f64,
}

impl Cube {
    /// Through the first and the last point, as far as that leaves both parts positive.
    fn through(line: &Line) -> Option<Cube> {
        let &[low, .., top] = line.points() else { return None };
        let steepest = top.1 / top.0.powi(3);
        let dynamic = ((top.1 - low.1) / (top.0.powi(3) - low.0.powi(3))).clamp(0.0, steepest);
        Some(Cube { base: (steepest - dynamic) * top.0.powi(3), dynamic })
    }

    fn at(self, hertz: f64) -> f64 {
        self.base + self.dynamic * hertz.powi(3)
    }
}

impl Shape {
    fn at(&self, hertz: f64) -> f64 {
        match self {
            Shape::Table(table, cube) => {
                let points = table.points();
                let nearest = hertz.clamp(points[0].0, points[points.len() - 1].0);
                table.at(hertz) * cube.at(hertz) / cube.at(nearest)
            }
            Shape::Cube(cube) => cube.at(hertz),
        }
    }
}

/// How a program responds to the clock. It gives back the median of the runs at each of their clocks.
#[derive(Clone, Debug)]
pub struct Response {
    /// One for each clock, from the lowest.
    pub runs: Vec<Metered>,
    /// The program's own knee, where three runs show one.
    pub knee: Option<FittedKnee>,
    hardware: Hardware,
    times: Times,
    /// The activity is the program's watts over the shape's.
    watts: Option<(Shape, Line)>,
}

impl Response {
    /// There is none unless the runs have two clocks.
    pub fn new(runs: &[Metered], hardware: &Hardware) -> Option<Response> {
        let runs = Some(medians(runs)).filter(|runs| runs.len() > 1)?;
        let speed = |hertz| hardware.speed(hertz);
        let knee = FittedKnee::of(std::slice::from_ref(&runs), &speed, hardware.knee);
        let times = Times::new(&runs, &speed, knee.map_or(hardware.knee, |knee| knee.value))?;
        let watts = Line::through(runs.iter().filter_map(|run| Some((run.hertz, run.watts?)))).and_then(|own| {
            let table = hardware.busy.clone().and_then(|table| Some((Cube::through(&table)?, table)));
            let shape = table.map(|(cube, table)| Shape::Table(table, cube)).or(Cube::through(&own).map(Shape::Cube))?;
            let activity = Line::through(own.points().iter().map(|&(hertz, watts)| (hertz, watts / shape.at(hertz))))?;
            Some((shape, activity))
        });
        Some(Response { runs, knee, hardware: hardware.clone(), times, watts })
    }

    /// Its time at a clock.
    pub fn seconds(&self, hertz: f64) -> f64 {
        self.times.seconds(hertz, self.hardware.speed(hertz))
    }

    /// The most that its time can be. Below the lowest run, a knee that no run has shown may be near.
    pub fn most_seconds(&self, hertz: f64) -> f64 {
        let (low, likely) = (self.runs[0], self.seconds(hertz));
        let if_all_is_clocked = low.seconds * self.hardware.speed(low.hertz) / self.hardware.speed(hertz);
        if hertz < low.hertz { likely.max(if_all_is_clocked) } else { likely }
    }

    /// Its mean power. That takes a metered run and the machine's levels, or two metered runs.
    pub fn watts(&self, hertz: f64) -> Option<f64> {
        self.watts.as_ref().map(|(shape, activity)| shape.at(hertz) * activity.at(hertz))
    }

    /// The share by which the softest and the sharpest knee differ over the time at a clock. A run there tells most.
    pub fn doubt(&self, hertz: f64) -> f64 {
        let speed = |hertz| self.hardware.speed(hertz);
        let with = |knee| Times::new(&self.runs, &speed, knee).map_or(1.0, |times| times.seconds(hertz, speed(hertz)));
        (with(KNEES[0]) / with(KNEES[KNEES.len() - 1]) - 1.0).abs()
    }
}
