//! Columns of measurements, whose unit stands in the heading or in each cell.

use crate::quantity;

use super::numbers::{number, without_unit};
use super::rows::Row;
use super::{Sheet, same_name};
use crate::Diagnostic;
use crate::units::Dimension;

/// A column to look for.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// What it may be called. With `""` among them, a unit alone will do.
    pub names: &'a [&'a str],
    /// What it holds.
    pub dimension: Dimension,
}

/// A column that was found.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its place in the header.
    pub place: usize,
    /// For each row, in SI units, unless its cell is empty.
    pub values: Vec<Option<f64>>,
    /// Whether it needs a unit and some cell was given none, and so is as written.
    pub lacks_unit: bool,
}

impl Wanted<'_> {
    /// Whether this is the heading of such a column.
    pub fn is_heading(&self, heading: &str) -> bool {
        self.unit_in(heading).is_some()
    }

    /// Nothing for another column's heading, and otherwise the size of any unit in it: `time_s`, `Time (ms)`.
    fn unit_in(&self, heading: &str) -> Option<Option<f64>> {
        let is_name =
            |text: &str| self.names.iter().any(|name| same_name(&text.replace('_', " "), &name.replace('_', " ")));
        if !heading.is_empty() && is_name(heading) {
            return Some(None);
        }
        let cuts = heading.match_indices(['_', ' ', '(', '[', '/']).map(|(at, _)| at);
        std::iter::once(0).chain(cuts).filter(|&at| is_name(&heading[..at])).find_map(|at| {
            let unit = heading[at..].trim_matches(['_', ' ', '(', ')', '[', ']', '/']);
            quantity::loose_unit(unit.strip_prefix("in ").unwrap_or(unit), self.dimension).map(Some)
        })
    }
}

/// The row without its brackets and dashes, if it holds units and nothing else. A lone dash is a missing value.
pub(super) fn units(mut row: Row) -> Option<Row> {
    for cell in &mut row.cells {
        *cell = cell.trim_matches(['(', ')', '[', ']', '-', '#', ' ']).to_string();
    }
    let mut given = row.cells.iter().filter(|cell| !cell.is_empty()).peekable();
    let is_unit = |cell: &String| quantity::unit_spelling(cell).is_some() || same_name(cell, "gflops");
    ((row.cells.len() > 1 || given.peek().is_some()) && given.all(is_unit)).then_some(row)
}

impl Sheet<'_> {
    /// A column's cell in the row of units, with its line.
    fn unit_below(&self, place: usize) -> Option<(usize, &str)> {
        let row = self.units.as_ref()?;
        row.cells.get(place).filter(|cell| !cell.is_empty()).map(|cell| (row.line, cell.as_str()))
    }

    /// The size of a column's unit, from its heading or the row of units.
    fn unit(&self, place: usize, wanted: Wanted<'_>) -> Result<Option<f64>, Diagnostic> {
        let heading = &self.headings()[place];
        let in_heading = wanted.unit_in(heading).flatten();
        // A plain number may be named by its unit, as `gflops` is.
        let is_name = |word: &str| wanted.dimension == Dimension::NONE && wanted.is_heading(word);
        let Some((line, word)) = self.unit_below(place).filter(|(_, word)| !is_name(word)) else {
            return Ok(in_heading);
        };
        let below =
            quantity::loose_unit(word, wanted.dimension).filter(|&below| in_heading.is_none_or(|own| own == below));
        below.map(Some).ok_or_else(|| self.fault(line, format!("`{word}` is not the unit of `{heading}`")))
    }

    /// The column, if the sheet has it.
    ///
    /// # Errors
    /// There are several such columns, or a cell is no number or could be read in two ways.
    pub fn quantities(&self, wanted: Wanted<'_>) -> Result<Option<Column>, Diagnostic> {
        let Some(place) = self.place(&|heading| wanted.is_heading(heading))? else { return Ok(None) };
        let heading_unit = self.unit(place, wanted)?;
        let (mut column, mut numbers, mut scales) =
            (Column { place, values: Vec::new(), lacks_unit: false }, Vec::new(), Vec::new());
        for (row, (line, cell)) in self.cells(place).enumerate() {
            let clock = quantity::clock_time(&cell).filter(|_| wanted.dimension == Dimension::TIME);
            column.values.push(clock);
            if cell.is_empty() || clock.is_some() {
                continue;
            }
            let digits = without_unit(&cell);
            let own_unit =
                quantity::loose_unit(cell[digits.len()..].trim(), wanted.dimension).filter(|_| !digits.is_empty());
            column.lacks_unit |= own_unit.or(heading_unit).is_none() && wanted.dimension != Dimension::NONE;
            numbers.push((line, Box::from(if own_unit.is_some() { digits } else { &cell })));
            scales.push((row, own_unit.or(heading_unit).unwrap_or(1.0)));
        }
        let help = match wanted.dimension {
            Dimension::TIME => "write `90`, `1.5 min` or `00:01:30`, with all three parts, or leave the cell empty",
            _ => "leave a cell empty where there is no value",
        };
        let parsed = self.parse(place, &numbers, help)?;
        for ((number, (row, scale)), (line, cell)) in parsed.into_iter().zip(scales).zip(&numbers) {
            let value = Some(number * scale).filter(|value| value.is_finite());
            column.values[row] = Some(value.ok_or_else(|| self.fault(*line, format!("`{cell}` is too large")))?);
        }
        Ok(Some(column))
    }

    /// The cells of a column as the language writes them. A bare number gets the unit in the heading's brackets, or in
    /// the row of units.
    ///
    /// # Errors
    /// A number could be read in two ways.
    pub fn expressions(&self, place: usize) -> Result<Vec<String>, Diagnostic> {
        let (mut cells, mut rows, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for (line, cell) in self.cells(place) {
            let digits = without_unit(&cell);
            if number(digits, '.').or(number(digits, ',')).is_some() {
                rows.push((cells.len(), digits.len()));
                numbers.push((line, Box::from(digits)));
            }
            cells.push(cell);
        }
        let in_brackets =
            self.headings()[place].split_once(['(', '[']).map(|(_, unit)| unit.trim_matches([')', ']', ' ']));
        let unit = in_brackets.or(self.unit_below(place).map(|(_, word)| word)).unwrap_or_default();
        let unit = quantity::unit_spelling(unit).unwrap_or_else(|| unit.to_string());
        for (value, (row, length)) in self.parse(place, &numbers, "use one decimal mark")?.into_iter().zip(rows) {
            cells[row].replace_range(..length, &value.to_string());
        }
        for cell in
            cells.iter_mut().filter(|cell| !unit.is_empty() && cell.ends_with(|last: char| last.is_ascii_digit()))
        {
            *cell = format!("{cell} {unit}");
        }
        Ok(cells)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    #[test]
    fn a_unit_may_stand_in_the_heading_or_the_cell() {
        let wanted = Wanted { names: &["time", ""], dimension: Dimension::TIME };
        for (text, lacks_unit) in [
            ("p,time_s\n1,90\n2,\n", false),
            ("p;Time (min)\n1;1,5\n2;\n", false),
            ("p,TIME [ms]\n1,90000\n2\n", false),
            ("p,Seconds\n1,90\n2,\n", false),
            ("p,time\n-,[min]\n1,1.5\n2,\n", false),
            ("p,Time\u{a0}(min)\n1,1.5\n2,\n", false),
            ("p,time\u{ff08}min\u{ff09}\n1,1.5\n2,\n", false),
            ("p,time\n1,1.5 min\n2,\n", false),
            ("p,time,NBs\n1,1m30.0s,1\n2,\n", false),
            ("p,time\n1,00:01:30\n2,\n", false),
            ("p,time,time_limit\n1,90,3\n2,,3\n", true),
        ] {
            let source = Source::new("f.csv", text);
            let sheet = Sheet::find(&source, &|heading| wanted.is_heading(heading)).unwrap().unwrap();
            let column = sheet.quantities(wanted).unwrap().unwrap();
            assert_eq!((column.values, column.lacks_unit), (vec![Some(90.0), None], lacks_unit), "{text}");
        }
    }
}
