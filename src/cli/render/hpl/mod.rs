//! HPL's predictions, fits and tunings as text, Markdown, JSON or CSV.

pub mod fit;
pub mod predict;
mod rows;
pub mod tune;
