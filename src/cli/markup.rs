//! Users' text inside XML.

/// For an element or an attribute. XML 1.0 has no way to write most control characters.
pub fn escaped(text: &str) -> String {
    let is_forbidden = |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_forbidden, "\u{fffd}")).into_owned()
}
