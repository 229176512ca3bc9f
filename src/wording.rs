//! Figures and places, as messages and reports word them.

use superstep_core::Span;
pub use superstep_core::units::counted;
use superstep_core::units::{self, Dimension, significant};

use crate::Seconds;
use crate::study::Study;

/// The line, with its file unless that is the program's own.
pub fn place(study: &Study, span: Span) -> String {
    let (file, line) = study.sources.line(span);
    if file == study.sources.line(study.program.span).0 { format!("line {line}") } else { format!("{file}:{line}") }
}

/// A share to a tenth of a percent, or to one digit if it is less.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        size if size.abs() < 0.0005 => "0%".to_string(),
        size if size.abs() < 0.095 => format!("{}%", significant(size, 1)),
        size => format!("{size:.1}%"),
    }
}

/// How far a prediction is above or below a measurement.
#[cfg(feature = "cli")]
pub fn error(predicted: f64, measured: f64) -> String {
    let shown = percent(predicted / measured - 1.0);
    if predicted > measured && shown != "0%" { format!("+{shown}") } else { shown }
}

/// A share as it would be typed.
pub fn allowance(share: f64) -> String {
    format!("{}%", significant(share * 100.0, 6))
}

pub fn time(seconds: f64) -> String {
    Seconds(seconds).to_string()
}

#[cfg(feature = "cli")]
pub fn energy(joules: f64) -> String {
    crate::Joules(joules).to_string()
}

pub fn frequency(hertz: f64) -> String {
    units::show(hertz, Dimension::FREQUENCY, 6)
}
