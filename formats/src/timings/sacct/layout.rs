//! The rows of `sacct`: in columns over a rule of dashes, or parted by `|` or as a spreadsheet saves them.

use std::ops::Range;

use superstep_core::sheet::Sheet;
use superstep_core::{Diagnostic, Source};

/// Lines in which the rule is looked for.
const HEADER_LINES: usize = 1000;

pub enum Table<'a> {
    Ruled { source: &'a Source, header_line: usize, headings: Vec<String>, columns: Vec<Range<usize>> },
    Parted(Sheet<'a>),
}

impl<'a> Table<'a> {
    /// The table whose header has a cell that `is_heading` accepts, if there is one.
    pub fn find(source: &'a Source, is_heading: &dyn Fn(&str) -> bool) -> Result<Option<Table<'a>>, Diagnostic> {
        let lines = || filled_lines(source).take(HEADER_LINES);
        for ((header_line, header), (_, rule)) in lines().zip(lines().skip(1)).filter(|(_, (_, rule))| is_rule(rule)) {
            let columns = columns_over(rule);
            let headings: Vec<String> = header.split_whitespace().take(columns.len()).map(String::from).collect();
            if headings.len() == columns.len() && headings.iter().any(|heading| is_heading(heading)) {
                return Ok(Some(Table::Ruled { source, header_line, headings, columns }));
            }
        }
        Ok(Sheet::find(source, is_heading)?.map(Table::Parted))
    }

    pub fn headings(&self) -> &[String] {
        match self {
            Table::Ruled { headings, .. } => headings,
            Table::Parted(sheet) => sheet.headings(),
        }
    }

    pub fn header_line(&self) -> usize {
        match self {
            Table::Ruled { header_line, .. } => *header_line,
            Table::Parted(sheet) => sheet.header_line(),
        }
    }

    /// Visits the line and the cells of each row.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(usize, &[&str]) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        match self {
            Table::Parted(sheet) => sheet
                .records()
                .filter(|(_, cells)| !is_rule(&cells[0]))
                .try_for_each(|(line, cells)| visit(line, &cells.iter().map(String::as_str).collect::<Vec<_>>())),
            Table::Ruled { source, header_line, headings, columns } => {
                let is_row = |&(line, text): &(usize, &str)| {
                    line > *header_line
                        && !is_rule(text)
                        && !text.starts_with("```")
                        && !text.split_whitespace().eq(headings)
                };
                filled_lines(source).filter(is_row).try_for_each(|(line, text)| {
                    let cells = cells_of(text, columns).ok_or_else(|| {
                        Diagnostic::at_line(source, line, "this row does not line up with the dashes under the header")
                            .help("save what `sacct` prints as it is, or add `--parsable2`")
                    })?;
                    visit(line, &cells)
                })
            }
        }
    }
}

fn filled_lines(source: &Source) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(source.text().lines()).filter(|(_, text)| !text.trim().is_empty())
}

fn is_rule(text: &str) -> bool {
    text.trim_start().starts_with("--") && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_whitespace())
}

fn columns_over(rule: &str) -> Vec<Range<usize>> {
    let mut end = 0;
    let pieces = rule.as_bytes().chunk_by(|a, b| a == b).map(|piece| {
        end += piece.len();
        (piece[0] == b'-').then_some(end - piece.len()..end)
    });
    pieces.flatten().collect()
}

/// A cell may be empty or hold spaces, so only its place tells its column. `sacct` counts places in bytes.
fn cells_of<'t>(text: &'t str, columns: &[Range<usize>]) -> Option<Vec<&'t str>> {
    let cell = |column: &Range<usize>| {
        let [start, end] = [column.start, column.end].map(|at| text.floor_char_boundary(at));
        text[end..].chars().next().is_none_or(char::is_whitespace).then(|| text[start..end].trim())
    };
    // Where the spaces have been changed, the words will do if there is one for each column.
    let words = || Some(text.split_whitespace().collect::<Vec<_>>()).filter(|words| words.len() == columns.len());
    columns.iter().map(cell).collect::<Option<_>>().or_else(words)
}
