//! The rows and cells of delimited text.

#[derive(Default)]
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with("# ") || self.cells[0].starts_with("```")
    }
}

/// With ASCII for the no-break spaces of a web page, and for the full-width digits and brackets of an East Asian keyboard.
pub fn plain(text: &str) -> String {
    let ascii = |character: char| match character {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        _ if character.is_whitespace() && !character.is_ascii() => ' ',
        _ => character,
    };
    if text.is_ascii() { text.to_string() } else { text.chars().map(ascii).collect() }
}

/// The rows that are not blank, with their cells trimmed and made [`plain`].
pub struct Rows<'a> {
    rest: &'a [u8],
    line: usize,
    reader: csv_core::Reader,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        Rows { rest: text.as_bytes(), line: 1, reader: csv_core::ReaderBuilder::new().delimiter(delimiter).build() }
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        let (mut cells, mut cell, mut buffer) = (Vec::new(), Vec::new(), [0; 256]);
        loop {
            let (result, read, written) = self.reader.read_field(self.rest, &mut buffer);
            let (consumed, rest) = self.rest.split_at(read);
            self.rest = rest;
            self.line += consumed.iter().filter(|&&byte| byte == b'\n').count();
            cell.extend_from_slice(&buffer[..written]);
            match result {
                csv_core::ReadFieldResult::End => return None,
                csv_core::ReadFieldResult::Field { record_end } => {
                    cells.push(plain(String::from_utf8_lossy(&cell).trim().trim_matches('"')));
                    cell.clear();
                    if record_end && cells.iter().any(|cell| !cell.is_empty()) {
                        return Some(Row { line: self.line - usize::from(consumed.ends_with(b"\n")), cells });
                    } else if record_end {
                        cells.clear();
                    }
                }
                csv_core::ReadFieldResult::InputEmpty | csv_core::ReadFieldResult::OutputFull => {}
            }
        }
    }
}
