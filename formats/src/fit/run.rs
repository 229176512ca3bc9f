//! What was measured, and at which values.

use std::collections::{BTreeMap, BTreeSet};

/// The name of each param or setting that a run gives, with the expression of its value.
pub type Point = Vec<(String, String)>;

/// The name in a [`Point`] of the clock of the whole run. It is a keyword, so no param has it.
pub const FREQUENCY: &str = "frequency";

/// What a measurement is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    /// Seconds.
    Time,
    /// The joules of all nodes.
    Energy,
    /// One node's joules, as its own counters give them.
    NodeEnergy,
}

/// One measured figure.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// Absent for the whole run.
    pub phase: Option<String>,
    /// What it is of.
    pub quantity: Quantity,
    /// In SI units, and above zero.
    pub value: f64,
    /// Whether it is a recorded function's, which need have no cost in the model.
    pub is_optional: bool,
}

/// All that was measured at one point.
#[derive(Debug)]
pub struct Run {
    /// The values that it ran with.
    pub point: Point,
    /// The file and line of its first row.
    pub place: String,
    /// Its figures, repeats included.
    pub measurements: Vec<Measurement>,
}

impl Run {
    /// How many measurements it has, without repeats.
    pub fn distinct_measurements(&self) -> usize {
        self.measurements.iter().map(|taken| (&taken.phase, taken.quantity)).collect::<BTreeSet<_>>().len()
    }

    /// Whether its point has a value for `name`.
    pub fn gives(&self, name: &str) -> bool {
        self.point.iter().any(|(given, _)| given == name)
    }

    /// Its point, for people.
    pub fn name(&self) -> String {
        self.point.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    }
}

/// Measurements, gathered by their point.
#[derive(Default)]
pub(super) struct Runs(BTreeMap<Point, Run>);

impl Runs {
    pub fn add(&mut self, point: Point, place: String, measurement: Measurement) {
        let run = self.0.entry(point.clone()).or_insert(Run { point, place, measurements: Vec::new() });
        run.measurements.push(measurement);
    }

    pub fn into_vec(self) -> Vec<Run> {
        self.0.into_values().collect()
    }
}
