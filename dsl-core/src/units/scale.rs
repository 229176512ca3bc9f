//! One unit for several quantities that are compared.

use super::show::{best_unit, ladder, size_of_unit};
use super::{Dimension, quantity, show, significant};

/// The unit in which all the figures of one finding, or of one column, are shown.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    dimension: Dimension,
    /// Absent where the dimension has no units to choose from.
    unit: Option<&'static str>,
}

impl Scale {
    /// The unit that reads best for the least of these, or a larger one if the greatest would then have five digits.
    pub fn of(values: impl IntoIterator<Item = f64>, dimension: Dimension) -> Scale {
        let sizes = values.into_iter().map(f64::abs).filter(|size| *size > 0.0 && size.is_finite());
        let (least, most) = sizes.fold((f64::INFINITY, 0.0), |(least, most), size| (size.min(least), size.max(most)));
        let unit = best_unit(least.min(most), dimension, 3).and_then(|first| {
            let mut larger = ladder(dimension).0.iter().copied().skip_while(|&unit| unit != first);
            larger.clone().find(|unit| most / size_of_unit(unit) < 1e4).or_else(|| larger.by_ref().last())
        });
        Scale { dimension, unit }
    }

    /// The first unit of that dimension that follows a number in `text`, so that figures can match what a user wrote.
    pub fn written_in(text: &str, dimension: Dimension) -> Option<Scale> {
        let after_numbers = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| text[at + 1..].trim_start());
        let mut words = after_numbers.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
        let word = words.find(|word| quantity(1.0, word).is_some_and(|(_, found)| found == dimension))?;
        let (unit, ..) = super::all_units().find(|(unit, ..)| *unit == word)?;
        Some(Scale { dimension, unit: Some(unit) })
    }

    /// A quantity in SI units, to so many significant digits.
    pub fn show(self, value: f64, digits: usize) -> String {
        match self.unit {
            Some(unit) => {
                format!("{} {unit}{}", significant(value / size_of_unit(unit), digits), ladder(self.dimension).1)
            }
            None => show(value, self.dimension, digits),
        }
    }
}

/// Quantities that are compared, all in one unit.
pub fn show_alike<const N: usize>(values: [f64; N], dimension: Dimension, digits: usize) -> [String; N] {
    let scale = Scale::of(values, dimension);
    values.map(|value| scale.show(value, digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compared_quantities_share_a_unit() {
        for (values, dimension, texts) in [
            ([6530.4, 43.55], Dimension::ENERGY, ["6530 J", "43.55 J"]),
            ([36_000.0, 1800.0], Dimension::ENERGY, ["10 Wh", "0.5 Wh"]),
            ([0.9, 1.2], Dimension::TIME, ["900 ms", "1200 ms"]),
            ([0.5, 50.0], Dimension::TIME, ["0.5 s", "50 s"]),
            ([100.0, 180.0], Dimension::TIME, ["100 s", "180 s"]),
            ([0.0, 0.002], Dimension::TIME, ["0 ms", "2 ms"]),
            ([0.0, 0.0], Dimension::TIME, ["0 s", "0 s"]),
            ([9e8, 2e9], Dimension::BANDWIDTH, ["900 MB/s", "2000 MB/s"]),
            ([3.0, 40_000.0], Dimension::NONE, ["3", "40000"]),
        ] {
            assert_eq!(show_alike(values, dimension, 4), texts);
        }
    }

    #[test]
    fn a_unit_is_taken_from_what_was_written() {
        let shown = |text, dimension| Scale::written_in(text, dimension).map(|scale| scale.show(7200.0, 3));
        assert_eq!(shown("energy <= 1e3 * 5kJ", Dimension::ENERGY).unwrap(), "7.2 kJ");
        assert_eq!(shown("time <= h * 90 min", Dimension::TIME).unwrap(), "120 min");
        assert_eq!(shown("time <= limit at size = 8 MB", Dimension::TIME), None);
    }
}
