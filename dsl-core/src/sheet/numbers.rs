//! Numbers with either decimal mark, and with separators between their thousands.

/// The column's decimal mark, or the cell that leaves it open. `file_has_comma` says that some cell needs a comma.
pub fn decimal_mark(cells: &[(usize, Box<str>)], delimiter: u8, file_has_comma: bool) -> Result<char, (usize, &str)> {
    let mut open = None;
    for (line, cell) in cells {
        match (number(cell, '.'), number(cell, ',')) {
            (Some(_), None) => return Ok('.'),
            (None, Some(_)) => return Ok(','),
            // Where commas part the cells, a point is a decimal point.
            (Some(point), Some(comma)) if point != comma && (cell.contains(',') || delimiter == b';') => {
                open = open.or(Some((*line, &**cell)));
            }
            _ => {}
        }
    }
    if file_has_comma && open.is_some() {
        return Ok(',');
    }
    let one_column_of_points = |cell: &str| !cell.contains(',') && cells.iter().all(|(_, cell)| cell.contains('.'));
    open.filter(|(_, cell)| !one_column_of_points(cell)).map_or(Ok('.'), Err)
}

/// Reads a number with this decimal mark. Separators are accepted only between groups of three digits.
pub fn number(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.replace('\u{2212}', "-");
    let (whole, fraction) = cell.split_once(mark).map_or((&cell[..], None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
    let lead = groups[0].trim_start_matches(['-', '+']);
    let is_group = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    if groups.len() > 1
        && !((1..=3).contains(&lead.len()) && !lead.starts_with('0') && groups[1..].iter().all(is_group))
    {
        return None;
    }
    let plain = groups.concat() + &fraction.map(|fraction| format!(".{fraction}")).unwrap_or_default();
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}
