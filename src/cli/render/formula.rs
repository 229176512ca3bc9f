//! A formula as text, with the values of its symbols and its assumptions.

use std::io::{self, Write};

use superstep_core::units;

use super::page::Page;
use crate::Value;
use crate::cli::output::Format;
use crate::formula::{Report, Symbol};
use crate::wording::time;

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut page = Page { out, format: Format::Text };
    page.title(&format!("{} under bsp, in seconds, bytes and flop", report.program))?;
    page.paragraph(&format!("T = {}", report.formula))?;
    let mut lines = Vec::new();
    if !report.symbols.is_empty() {
        let values = report.symbols.iter().map(equation).collect::<Vec<_>>().join(", ");
        let total = report.time_s.map(|seconds| format!(", which gives {}", time(seconds))).unwrap_or_default();
        lines.push(format!("On {}: {values}{total}.", report.machine));
    }
    lines.extend(report.assumptions.iter().map(|assumption| format!("It assumes that {assumption}.")));
    page.lines(&lines)
}

fn equation(symbol: &Symbol) -> String {
    let value = match &symbol.value {
        Some(Value::Number(number)) => units::show(*number, symbol.dimension, 6),
        Some(Value::Truth(holds)) => holds.to_string(),
        Some(Value::Text(text)) => text.clone(),
        None => "?".to_string(),
    };
    format!("{} = {value}", symbol.name)
}
