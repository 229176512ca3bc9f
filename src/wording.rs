//! Figures and places, as messages and reports word them.

use std::path::Path;

use superstep_core::Span;
pub use superstep_core::units::counted;
use superstep_core::units::{self, Dimension, Scale, significant};

use crate::Seconds;
use crate::study::Study;

/// The line, with its file unless that is the program's own.
pub fn place(study: &Study, span: Span) -> String {
    let (file, line) = study.sources.line(span);
    if file == study.sources.line(study.program.span).0 {
        format!("line {line}")
    } else {
        format!("{}:{line}", file_name(study, file))
    }
}

/// A file's name without the folders above the program's, which a page that is passed around should not give away.
pub fn file_name<'a>(study: &Study, file: &'a str) -> &'a str {
    let path = Path::new(file);
    if path.is_relative() {
        return file;
    }
    let folder = Path::new(study.sources.line(study.program.span).0).parent().filter(|folder| folder.is_absolute());
    let below = folder.and_then(|folder| path.strip_prefix(folder).ok());
    below.map(Path::as_os_str).or(path.file_name()).and_then(|name| name.to_str()).unwrap_or(file)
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

/// An energy or its name, with the word that must stand beside it where nobody measured the watts.
pub fn marked(energy: impl std::fmt::Display, illustrative_watts: bool) -> String {
    format!("{energy}{}", if illustrative_watts { " (illustrative)" } else { "" })
}

/// Shows a time in the one unit that suits all of these, which it is compared with.
#[cfg(feature = "cli")]
pub fn time_among(all: impl IntoIterator<Item = f64>) -> impl Fn(f64) -> String + Copy {
    let scale = Scale::of(all, Dimension::TIME);
    move |seconds| scale.show(seconds, 3)
}

/// The same for an energy.
#[cfg(feature = "cli")]
pub fn energy_among(all: impl IntoIterator<Item = f64>) -> impl Fn(f64) -> String + Copy {
    let scale = Scale::of(all, Dimension::ENERGY);
    move |joules| scale.show(joules, 3)
}

/// The unit for the `figures` of a budget: the one that its `text` gives its limit in, or else the one that suits them.
pub fn budget_scale(text: &str, figures: [f64; 2], dimension: Dimension) -> Scale {
    let limit = text.split(" at ").next().unwrap_or(text);
    Scale::written_in(limit, dimension).unwrap_or_else(|| Scale::of(figures, dimension))
}

pub fn frequency(hertz: f64) -> String {
    units::show(hertz, Dimension::FREQUENCY, 6)
}
