//! Tables as aligned text, Markdown, HTML or CSV. Rows are streamed, since there may be one for each of 2^24 ranks.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::markup;
use crate::cli::output::Format;

/// A report stays small, whatever the model.
const MOST_HTML_ROWS: usize = 130;

/// A heading. One that starts with `<` has its column aligned to the left.
pub type Heading<'a> = &'a str;

fn title(heading: Heading) -> &str {
    heading.trim_start_matches('<')
}

pub fn write(
    out: &mut dyn Write,
    format: Format,
    headings: &[Heading<'_>],
    rows: impl Iterator<Item = Vec<String>> + Clone,
) -> io::Result<()> {
    let titles = || std::iter::once(headings.iter().map(|heading| title(heading).to_string()).collect::<Vec<_>>());
    match format {
        Format::Csv => csv(out, titles().chain(rows)),
        Format::Markdown => {
            let rule = headings.iter().map(|heading| if heading.starts_with('<') { "---" } else { "--:" }.to_string());
            let escaped = rows.map(|row| row.iter().map(|cell| markdown(cell)).collect());
            titles().chain([rule.collect()]).chain(escaped).try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
        }
        Format::Html => {
            let more = rows.clone().count().saturating_sub(MOST_HTML_ROWS);
            writeln!(out, "<div class=\"scroll\"><table>")?;
            for (row, tag) in titles().map(|row| (row, "th")).chain(rows.take(MOST_HTML_ROWS).map(|row| (row, "td"))) {
                let cell = |(cell, heading): (&String, &Heading<'_>)| {
                    let class = if heading.starts_with('<') { " class=\"left\"" } else { "" };
                    format!("<{tag}{class}>{}</{tag}>", markup::prose(&markup::clipped(cell, 72)))
                };
                writeln!(out, "<tr>{}</tr>", row.iter().zip(headings).map(cell).collect::<String>())?;
            }
            writeln!(out, "</table>{}</div>", if more > 0 { format!("<p>And {more} more.</p>") } else { String::new() })
        }
        Format::Text | Format::Json => text(out, headings, titles().chain(rows)),
    }
}

fn text(
    out: &mut dyn Write,
    headings: &[Heading<'_>],
    rows: impl Iterator<Item = Vec<String>> + Clone,
) -> io::Result<()> {
    let mut widths = vec![0; headings.len()];
    for row in rows.clone() {
        widths.iter_mut().zip(&row).for_each(|(width, cell)| *width = cell.chars().count().clamp(*width, 200));
    }
    for row in rows {
        let cells =
            row.iter().zip(headings).zip(&widths).map(|((cell, heading), &width)| match heading.starts_with('<') {
                true => format!("{cell:<width$}"),
                false => format!("{cell:>width$}"),
            });
        let line = format!("  {}", cells.collect::<Vec<_>>().join("   "));
        if !line.trim().is_empty() {
            writeln!(out, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

fn csv(out: &mut dyn Write, rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in rows {
        // A spreadsheet would run a file name such as `=cmd()` as a formula.
        let is_formula =
            |cell: &str| cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
        let cells = row.into_iter().map(|cell| if is_formula(&cell) { format!("'{cell}") } else { cell });
        writer.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()
}

/// Text that Markdown shows as it is.
pub fn markdown(text: &str) -> String {
    let indent = text.len() - text.trim_start_matches(' ').len();
    let mut escaped = "&nbsp;".repeat(indent);
    for character in text[indent..].chars() {
        escaped.extend("\\`*_[]<>|&~$@#".contains(character).then_some('\\'));
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// The fields of a record under these JSON keys, as cells.
pub fn cells(record: &impl Serialize, keys: &[&str]) -> Vec<String> {
    let record = serde_json::to_value(record).unwrap_or_default();
    let cell = |key: &&str| match &record[key] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    };
    keys.iter().map(cell).collect()
}
