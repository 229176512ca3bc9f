//! Runs in other tools' formats. GOAL is not among them: it is written while the run is simulated.

pub mod dot;
pub mod trace;

use superstep_analyzer::Prediction;
use superstep_core::Sources;
use superstep_core::graph::{Graph, NodeId};

/// A run to write.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// What ran where.
    pub title: &'a str,
    /// The program's statements.
    pub graph: &'a Graph,
    /// The texts that they point into.
    pub sources: &'a Sources,
    /// What they cost.
    pub prediction: &'a Prediction,
}

impl Run<'_> {
    /// What reports call a statement.
    fn name_of(&self, site: NodeId) -> &str {
        self.prediction.row_of(site).map_or("compute", |row| &self.prediction.rows[row].name)
    }
}

/// At most so many characters, so that a huge name cannot make a picture huge.
pub fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_string(), |(end, _)| format!("{}\u{2026}", &text[..end]))
}
