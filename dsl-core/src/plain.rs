//! Users' text, made safe for a terminal and for a CI log.

use std::borrow::Cow;

/// One line that shows `text` and can do nothing else: a line end reads `\n`, and an escape `\u{1b}`.
///
/// GitHub's runner obeys a line that starts with `::`, even indented, or that holds `##[`, so those are broken up too.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_command = text.trim_start().starts_with("::");
    if !is_command && !text.contains(is_unprintable) && !text.contains("##[") {
        return Cow::Borrowed(text);
    }
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) { line.extend(character.escape_default()) } else { line.push(character) }
    }
    Cow::Owned(line.replacen("::", "\\::", usize::from(is_command)).replace("##[", "##\\["))
}

/// Control characters, Unicode's own line ends, and the marks that reorder the rest of a line.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn only_what_could_act_is_changed() {
        for (text, shown) in [
            ("C:\\µs\\計算 solver::step.bsp", "C:\\µs\\計算 solver::step.bsp"),
            ("a\r\n::warning::b", "a\\r\\n::warning::b"),
            ("\u{1b}[2J\u{9b}H\u{202e}", "\\u{1b}[2J\\u{9b}H\\u{202e}"),
            ("  ::error::a", "  \\::error::a"),
            ("a ###[error]b", "a ###\\[error]b"),
        ] {
            assert_eq!(plain(text), shown);
            assert_eq!(plain(shown), shown);
        }
    }
}
