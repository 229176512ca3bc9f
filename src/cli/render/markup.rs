//! Users' text inside XML and HTML.

/// At most so many characters, so that a huge name cannot make a picture huge.
pub fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_string(), |(end, _)| format!("{}\u{2026}", &text[..end]))
}

/// A sentence for HTML, with what stands between backticks as code.
pub fn prose(text: &str) -> String {
    let text = escaped(&clipped(text, 600));
    let piece =
        |(at, piece): (usize, &str)| if at % 2 == 1 { format!("<code>{piece}</code>") } else { piece.to_string() };
    text.split('`').enumerate().map(piece).collect()
}

/// For an element or an attribute. XML 1.0 has no way to write most control characters.
pub fn escaped(text: &str) -> String {
    let is_forbidden = |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_forbidden, "\u{fffd}")).into_owned()
}
