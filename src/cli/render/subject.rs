//! What the sections of a report are given.

use std::io;

use superstep_analyzer::{Limits, Prediction};
use superstep_core::{Code, Diagnostic};

use super::page::Page;
pub use crate::report::Weight;
use crate::study::Study;
use crate::{Machine, Model};

/// The run that a report is about.
pub struct Subject<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub study: &'a Study,
    pub prediction: &'a Prediction,
    pub slowdown: f64,
    /// For each of the many other runs that a section analyzes.
    pub limits: Limits<'static>,
    pub weight: Weight,
}

/// Why a section is missing: `too_much`, unless the cause is another than a cap.
pub fn excuse(page: &mut Page<'_>, error: &Diagnostic, too_much: &str) -> io::Result<()> {
    page.paragraph(&if error.code == Code::Limit {
        too_much.to_string()
    } else {
        format!("This cannot be shown: {}.", error.message)
    })
}
