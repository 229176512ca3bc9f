//! CSV files, as spreadsheets and people save them.
//!
//! The header is looked for, and the delimiter, the decimal mark and the unit follow from the file. This one has a
//! title, semicolons, decimal commas, a unit in its heading, and one cell with a unit of its own:
//!
//! ```
//! use superstep_core::Source;
//! use superstep_core::sheet::{Sheet, Wanted};
//! use superstep_core::units::Dimension;
//!
//! let source = Source::new("runs.csv", "Runs in May\n\nranks;Time (min)\n1;2,5\n2;80 s\n");
//! let time = Wanted { names: &["time"], dimension: Dimension::TIME };
//!
//! let sheet = Sheet::find(&source, &|heading| time.is_heading(heading)).unwrap().unwrap();
//! assert_eq!(sheet.header_line(), 3);
//! assert_eq!(sheet.quantities(time).unwrap().unwrap().values, [Some(150.0), Some(80.0)]);
//! ```

mod numbers;
mod quantities;
mod rows;

use std::cell::RefCell;

use self::numbers::{decimal_mark, number};
pub use self::quantities::{Column, Wanted};
use self::rows::{Row, Rows};
use crate::{Code, Diagnostic, Source, name_list};

/// Rows in which a header is looked for.
const HEADER_ROWS: usize = 1000;
const DELIMITERS: [u8; 4] = *b";,\t|";
const SUMMARIES: [&str; 6] = ["total", "totals", "sum", "grand total", "mean", "average"];

/// A table with a header. It keeps no cells, since a file may hold millions. An error names the file's line.
pub struct Sheet<'a> {
    source: &'a Source,
    delimiter: u8,
    /// The header, and how many rows come before it.
    header: (Row, usize),
    /// Whether some cell can only be read with a decimal comma.
    has_decimal_comma: bool,
    /// The places of the columns that have been asked for.
    used: RefCell<Vec<usize>>,
}

impl<'a> Sheet<'a> {
    /// The table whose header has a cell that `is_heading` accepts, if there is one.
    ///
    /// # Errors
    /// A row is wider than the header, or sums up the others.
    pub fn find(source: &'a Source, is_heading: &dyn Fn(&str) -> bool) -> Result<Option<Sheet<'a>>, Diagnostic> {
        let Some((delimiter, place)) = find_header(source.text(), is_heading) else { return Ok(None) };
        let mut header = Rows::new(source.text(), delimiter).nth(place).unwrap_or_default();
        header.cells[0] = header.cells[0].trim_start_matches(['#', ' ']).to_string();
        let mut sheet =
            Sheet { source, delimiter, header: (header, place), has_decimal_comma: false, used: RefCell::default() };
        let (width, mut has_decimal_comma) = (sheet.headings().len(), false);
        for row in sheet.rows() {
            if row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
                let message = format!("this row has {} cells, and the header has {width}", row.cells.len());
                return Err(sheet
                    .fault(row.line, message)
                    .help("write numbers with a decimal point, or put them in quotes"));
            }
            if SUMMARIES.iter().any(|word| same_name(&row.cells[0], word)) && !sheet.lists_names() {
                let message = format!("this `{}` row would be read as data", row.cells[0]);
                return Err(sheet.fault(row.line, message).help("remove it"));
            }
            let needs_comma =
                |cell: &String| cell.contains(',') && number(cell, '.').is_none() && number(cell, ',').is_some();
            has_decimal_comma = has_decimal_comma || row.cells.iter().any(needs_comma);
        }
        sheet.has_decimal_comma = has_decimal_comma;
        Ok(Some(sheet))
    }

    /// Whether the first column names functions, of which one may well be called `total`.
    fn lists_names(&self) -> bool {
        same_name(&self.headings()[0], "function")
    }

    /// The cells of the header.
    pub fn headings(&self) -> &[String] {
        &self.header.0.cells
    }

    /// The line of the header.
    pub fn header_line(&self) -> usize {
        self.header.0.line
    }

    /// An error at a line.
    pub fn fault(&self, line: usize, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::at_line(self.source, line, message)
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        let rows = Rows::new(self.source.text(), self.delimiter).skip(self.header.1 + 1);
        rows.filter(|row| row.cells != self.headings() && !row.is_comment())
    }

    /// The line of each row.
    pub fn lines(&self) -> Vec<usize> {
        self.rows().map(|row| row.line).collect()
    }

    /// The line and the text of each row's cell in a column.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = (usize, String)> {
        self.rows().map(move |mut row| (row.line, row.cells.get_mut(column).map(std::mem::take).unwrap_or_default()))
    }

    /// The place of the heading that `is_heading` accepts.
    ///
    /// # Errors
    /// It accepts several.
    pub fn place(&self, is_heading: &dyn Fn(&str) -> bool) -> Result<Option<usize>, Diagnostic> {
        let mut found = self.headings().iter().enumerate().filter(|(_, heading)| is_heading(heading));
        match (found.next(), found.next()) {
            (Some((_, first)), Some((_, second))) => {
                let message = format!("several columns are headed alike: `{first}` and `{second}`");
                Err(self.fault(self.header_line(), message).help("rename one"))
            }
            (only, _) => Ok(only.map(|(place, _)| place).inspect(|&place| self.used.borrow_mut().push(place))),
        }
    }

    /// The cells of the column whose heading `is_heading` accepts, if there is one.
    ///
    /// # Errors
    /// There are several.
    pub fn texts(&self, is_heading: &dyn Fn(&str) -> bool) -> Result<Option<Vec<String>>, Diagnostic> {
        Ok(self.place(is_heading)?.map(|place| self.cells(place).map(|(_, cell)| cell).collect()))
    }

    /// A remark on the columns that nothing has asked for, if there are any.
    pub fn unused(&self) -> Option<String> {
        let used = self.used.borrow();
        let others =
            self.headings().iter().enumerate().filter(|(place, heading)| !used.contains(place) && !heading.is_empty());
        let names = name_list(others.map(|(_, heading)| heading.as_str()));
        (!names.is_empty()).then(|| format!("these columns are not used: {names}"))
    }

    /// Reads cells of one column, which share a decimal mark.
    fn parse(&self, column: usize, cells: &[(usize, Box<str>)], help: &str) -> Result<Vec<f64>, Diagnostic> {
        let mark = decimal_mark(cells, self.delimiter, self.has_decimal_comma).map_err(|(line, cell)| {
            self.fault(line, format!("`{cell}` may have a decimal mark or a thousands separator"))
                .help("save the numbers with a decimal point and without separators")
        })?;
        let heading = &self.headings()[column];
        let parse = |(line, cell): &(usize, Box<str>)| {
            let fault = || self.fault(*line, format!("`{cell}` under `{heading}` is not a plain number")).help(help);
            number(cell, mark).ok_or_else(fault)
        };
        cells.iter().map(parse).collect()
    }
}

/// The numbers under `header`, for the language's `column`.
pub(crate) fn column(source: &Source, header: &str) -> Result<Vec<f64>, Diagnostic> {
    let is_heading = |cell: &str| same_name(cell, header);
    let sheet = Sheet::find(source, &is_heading)?.ok_or_else(|| no_such_header(source, header))?;
    let column = sheet.place(&is_heading)?.ok_or_else(|| no_such_header(source, header))?;
    let (mut cells, mut first_gap) = (Vec::new(), None);
    for (line, cell) in sheet.cells(column) {
        // A column may be shorter than its neighbours, but a hole in it would shift every later value.
        match first_gap {
            _ if cell.is_empty() => first_gap = first_gap.or(Some(line)),
            Some(gap) => return Err(sheet.fault(gap, format!("`{header}` is empty here")).help("write 0 for none")),
            None => cells.push((line, cell.into_boxed_str())),
        }
    }
    if cells.is_empty() {
        return Err(sheet.fault(sheet.header_line(), format!("there are no numbers under `{header}`")));
    }
    sheet.parse(column, &cells, "keep units out of the file, and multiply by one in the model")
}

/// Whether some row near the top, under any delimiter, is one that `is_header` accepts.
pub fn has_header(source: &Source, is_header: impl Fn(&[String]) -> bool) -> bool {
    DELIMITERS
        .into_iter()
        .any(|delimiter| Rows::new(source.text(), delimiter).take(HEADER_ROWS).any(|row| is_header(&row.cells)))
}

/// Whether two names are the same but for letter case and spaces.
pub fn same_name(cell: &str, name: &str) -> bool {
    cell.to_lowercase().split_whitespace().eq(name.to_lowercase().split_whitespace())
}

/// The delimiter and the place of the widest row that holds the heading. A file of one column gets `;`, so that its
/// commas are read as decimal marks.
fn find_header(text: &str, is_heading: &dyn Fn(&str) -> bool) -> Option<(u8, usize)> {
    let mut best = None;
    for delimiter in DELIMITERS {
        let rows: Vec<Row> = Rows::new(text, delimiter).take(HEADER_ROWS).collect();
        for (row, cells) in rows.iter().map(|row| &row.cells).enumerate() {
            let Some(column) = cells.iter().position(|cell| is_heading(cell.trim_start_matches(['#', ' ']))) else {
                continue;
            };
            // A title may be the very same word, but has no number under it.
            let under = rows.get(row + 1).and_then(|next| next.cells.get(column));
            let has_number = under.is_some_and(|cell| number(cell, '.').or(number(cell, ',')).is_some());
            let merit = (cells.iter().filter(|cell| !cell.is_empty()).count(), has_number);
            if best.is_none_or(|(best, _)| merit > best) {
                best = Some((merit, (delimiter, row)));
            }
        }
    }
    best.map(|(_, layout)| layout)
}

/// The error for a file that lacks a column.
pub fn no_such_header(source: &Source, header: &str) -> Diagnostic {
    let rows = DELIMITERS.iter().flat_map(|&delimiter| Rows::new(source.text(), delimiter).take(10));
    let names = |row: Row| row.cells.into_iter().filter(|cell| cell.starts_with(char::is_alphabetic)).collect();
    let headers: Vec<String> = rows
        .map(names)
        .fold(Vec::new(), |widest, names: Vec<String>| if names.len() > widest.len() { names } else { widest });
    Diagnostic::error(Code::File, format!("{} has no column headed `{header}`", source.name()))
        .suggest(header, headers.iter().map(String::as_str))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Vec<f64>, String> {
        column(&Source::new("f.csv", text), "load").map_err(|error| error.message)
    }

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        for text in [
            "rank,load\n0,1.5\n1,2000\n",
            "Rank;LOAD\r\n0;1,5\r\n1;2000",
            "Loads, measured\n\nrank, Load \n0, 1.5\n,\n\n1, 2e3\n",
            "sep=;\nrank;load\n0;1,5\n1;2.000\n",
            "rank\tload\n0\t1.5\n1\t2,000\n",
            "\"rank\",\"load\"\n\"0\",\"1,5\"\n\"1\",\"2 000\"\n",
            "load;x\n1,500;0,5\n2.000;2,5\n",
            "load,grid\n1.500,\"1,2\"\n2000,\"2,2\"\n",
            "load\nload\n1,5\n2000\n",
            "load,other\n1.5,1\nload,other\n2000,2\n,3\n",
        ] {
            assert_eq!(load(text), Ok(vec![1.5, 2000.0]), "{text:?}");
        }
    }

    #[test]
    fn doubtful_cells_are_refused_with_their_line() {
        for (text, message) in [
            ("rank;load\n0;1,234\n", "f.csv:2: `1,234` may have"),
            ("rank;load\n0;12\n1;1.234\n", "f.csv:3: `1.234` may have"),
            ("rank,load\n0,1,5\n", "f.csv:2: this row has 3 cells"),
            ("rank,load\n0,\n\n1,2\n", "f.csv:2: `load` is empty"),
            ("rank,load\r\n0,1\r\n1,NaN\r\n", "f.csv:3: `NaN`"),
            ("rank,load\n0,1\nTotal,1\n", "f.csv:3: this `Total` row"),
            ("load,Load\n1,2\n", "f.csv:1: several columns"),
            ("rank,weight\n0,1\n", "f.csv has no column"),
        ] {
            assert!(load(text).unwrap_err().starts_with(message), "{text:?}: {:?}", load(text));
        }
    }
}
