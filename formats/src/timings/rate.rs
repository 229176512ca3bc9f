//! A rate in place of a time, such as the `ns/day` of molecular dynamics.

use superstep_core::quantity::loose_unit;
use superstep_core::units::Dimension;

/// Headings that name a rate without its unit.
const NAMES: [&str; 7] = ["rate", "performance", "perf", "throughput", "speed", "fom", "figure of merit"];
/// Rates that have names of their own, with their work and their period.
const KNOWN: [(&str, &str, &str); 5] = [
    ("sypd", "yr", "day"),
    ("gflops", "Gflop", "s"),
    ("tflops", "Tflop", "s"),
    ("mlups", "MLUP", "s"),
    ("glups", "GLUP", "s"),
];

/// So much work in a period.
#[derive(Clone, Debug, PartialEq)]
pub struct RateUnit {
    /// What is counted, such as `ns`. It is empty if the file does not say.
    pub work: String,
    /// The period's name, and its seconds.
    pub period: (String, f64),
}

impl RateUnit {
    /// The unit of a column of rates: `ns/day`, `steps_per_s` or `Performance (ns/day)`.
    pub(crate) fn of(heading: &str) -> Option<RateUnit> {
        let words = heading.replace(['_', '(', ')', '[', ']'], " ").replace('/', " per ");
        let words: Vec<&str> = words.split_whitespace().collect();
        let is_name = |words: &[&str]| NAMES.iter().any(|name| name.eq_ignore_ascii_case(&words.join(" ")));
        let unit = &words[(1..=words.len()).find(|&count| is_name(&words[..count])).unwrap_or(0)..];
        let (work, period) = match *unit {
            [] if is_name(&words) => (String::new(), "s"),
            [name] => {
                KNOWN.iter().find(|known| known.0.eq_ignore_ascii_case(name)).map(|known| (known.1.into(), known.2))?
            }
            [ref work @ .., per, period] if per.eq_ignore_ascii_case("per") => (work.join(" "), period),
            _ => return None,
        };
        // In `hour/ns` the nanoseconds are the work, and the column is a time.
        let seconds = loose_unit(&period.to_lowercase(), Dimension::TIME).filter(|&seconds| seconds >= 1.0)?;
        Some(RateUnit { work, period: (period.to_lowercase(), seconds) })
    }

    /// Whether two units are the same but for spelling.
    pub fn is_like(&self, other: &RateUnit) -> bool {
        self.work.eq_ignore_ascii_case(&other.work)
    }
}

impl std::fmt::Display for RateUnit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", if self.work.is_empty() { "1" } else { &self.work }, self.period.0)
    }
}
