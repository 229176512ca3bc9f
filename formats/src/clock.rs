//! A column of clock frequencies.

use superstep_core::sheet::{Column, Wanted};
use superstep_core::units::Dimension;

/// The headings of the clock that was asked for. A unit alone will do.
pub const CLOCK: Wanted<'_> = Wanted {
    names: &[
        "frequency",
        "freq",
        "clock",
        "f",
        "cpu frequency",
        "cpu freq",
        "core frequency",
        "core clock",
        "gpu frequency",
        "gpu freq",
        "gpu clock",
        "sm clock",
        "graphics clock",
        "",
    ],
    dimension: Dimension::FREQUENCY,
};

/// A cell in whole hertz, unless it makes no sense as a clock.
pub fn hertz(value: f64, column: &Column) -> Option<f64> {
    // No processor's clock is in doubt between GHz, MHz, kHz and Hz.
    let guessed = [1e9, 1e6, 1e3, 1.0].map(|unit| value * unit).into_iter().find(|hertz| (2e7..2e10).contains(hertz));
    let hertz = if column.lacks_unit { guessed? } else { value };
    (1.0..1e15).contains(&hertz).then(|| hertz.round())
}
