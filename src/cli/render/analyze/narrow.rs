//! Makes a table of phases fit a terminal, however long their names and paths are and however deep they stand.

use std::io;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::cli::output::Format;
use crate::cli::render::page::Page;

const COLUMNS: usize = 100;
/// Deeper rows are indented no further, and say their depth.
const DEEPEST_INDENT: usize = 8;
const NARROWEST: usize = 12;

/// A table whose rows start with a phase and its place. As text it is narrowed, no more than it must be.
pub fn table(page: &mut Page<'_>, headings: &[&str], mut rows: Vec<Vec<String>>) -> io::Result<()> {
    if page.format != Format::Text || excess(&widths(headings, &rows)) == 0 {
        return page.table(headings, rows.into_iter());
    }
    // What the last cell has in brackets goes on a line of its own.
    let details = |row: &mut Vec<String>| row.last_mut().and_then(|last| Some(last.split_off(last.find('(')?)));
    let details: Vec<Option<String>> = rows.iter_mut().map(details).collect();
    if excess(&widths(headings, &rows)) > 0 {
        rows.iter_mut().for_each(|row| compact(row));
    }
    let most = fit(headings, &mut rows);
    let last_column = most[..most.len() - 1].iter().sum::<usize>() + 3 * most.len() - 1;
    let mut text = Vec::new();
    Page { out: &mut text, format: Format::Text }.table(headings, rows.into_iter())?;
    // An empty line and the headings come first.
    for (line, details) in String::from_utf8_lossy(&text).lines().zip([None, None].into_iter().chain(details)) {
        writeln!(page.out, "{line}")?;
        if let Some(details) = details {
            writeln!(page.out, "{details:>0$}", (last_column + details.len()).min(COLUMNS))?;
        }
    }
    Ok(())
}

fn widths(headings: &[&str], rows: &[Vec<String>]) -> Vec<usize> {
    let widest = |at: usize| rows.iter().map(|row| row[at].trim_end().width()).max().unwrap_or(0);
    (0..headings.len()).map(|at| widest(at).max(headings[at].trim_start_matches('<').len())).collect()
}

/// By how much a table is too wide, with its margin and the gaps between its columns.
fn excess(widths: &[usize]) -> usize {
    (widths.iter().sum::<usize>() + 3 * widths.len() - 1).saturating_sub(COLUMNS)
}

/// Halves a row's indent, and takes the folders off its place.
fn compact(row: &mut [String]) {
    let name = row[0].trim_start();
    row[0] = match (row[0].len() - name.len()) / 2 {
        depth if depth > DEEPEST_INDENT => format!("{:>DEEPEST_INDENT$}{name}", format!("{depth}> ")),
        depth => format!("{:depth$}{name}", ""),
    };
    row[1] = row[1].rsplit(['/', '\\']).next().unwrap_or_default().to_string();
}

/// Shortens the columns of words, and gives the widths of all.
fn fit(headings: &[&str], rows: &mut [Vec<String>]) -> Vec<usize> {
    let last = headings.len() - 1;
    let mut most = widths(headings, rows);
    for _ in 0..excess(&most) {
        // A name has twice the room of the others.
        let can_shrink =
            |&at: &usize| headings[at].starts_with('<') && most[at] > headings[at].len().max(NARROWEST + 1) - 1;
        let Some(at) = (0..=last).filter(can_shrink).max_by_key(|&at| most[at] * if at == 0 { 1 } else { 2 }) else {
            break;
        };
        most[at] -= 1;
    }
    for row in rows {
        row.iter_mut().zip(&most).for_each(|(cell, &most)| shorten(cell, most));
    }
    most
}

/// Takes out the middle, since names differ at either end and a place ends in its line.
fn shorten(cell: &mut String, most: usize) {
    fn within(letters: impl Iterator<Item = char>, mut room: usize) -> usize {
        let fits = |letter: &char| room.checked_sub(letter.width().unwrap_or(0)).inspect(|&left| room = left).is_some();
        letters.take_while(fits).map(char::len_utf8).sum()
    }
    cell.truncate(cell.trim_end().len());
    if cell.width() > most {
        let indent = cell.len() - cell.trim_start().len();
        let end = (most - indent - 1).div_ceil(2);
        let middle = within(cell.chars(), most - 1 - end)..cell.len() - within(cell.chars().rev(), end);
        cell.replace_range(middle, "…");
    }
}
