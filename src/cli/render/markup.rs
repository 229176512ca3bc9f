//! Users' text inside XML and HTML.

use maud::{Markup, html};
pub use superstep_formats::export::clipped;

/// A sentence, with what stands between backticks as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (at, piece) in printable(&clipped(text, 600)).split('`').enumerate() {
            @if at % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// Without the characters that XML 1.0 has no way to write, even escaped.
pub fn printable(text: &str) -> String {
    let is_forbidden = |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, "\u{fffd}")
}

/// A coordinate, to a tenth of a pixel.
pub fn tenths(value: f64) -> String {
    format!("{value:.1}")
}
