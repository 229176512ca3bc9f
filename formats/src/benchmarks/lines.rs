//! The lines of a benchmark's output, as a job's log has them.

use std::borrow::Cow;
use std::fmt::Display;

use anstyle_parse::{DefaultCharAccumulator, Parser, Perform};
use superstep_core::{Diagnostic, Source};

use super::tags::untagged;

pub struct Line<'a> {
    source: &'a Source,
    /// From 1.
    pub number: usize,
    /// Without colours, a launcher's tag, no-break spaces, or spaces at its ends.
    pub text: Cow<'a, str>,
    /// Whether the file ends inside it.
    pub is_cut: bool,
}

pub fn lines(source: &Source) -> impl Iterator<Item = Line<'_>> {
    source.text().split_inclusive('\n').zip(1..).map(move |(whole, number)| {
        let text = match whole.contains('\x1b') || !whole.is_ascii() {
            true => Cow::Owned(untagged(&shown(whole)).to_string()),
            false => Cow::Borrowed(untagged(whole)),
        };
        Line { source, number, text, is_cut: !whole.ends_with(char::is_whitespace) }
    })
}

/// What a terminal would show of it.
fn shown(line: &str) -> String {
    struct Shown(String);

    impl Perform for Shown {
        fn print(&mut self, character: char) {
            if !character.is_ascii_control() {
                self.0.push(if character.is_whitespace() { ' ' } else { character });
            }
        }

        fn execute(&mut self, control: u8) {
            if control.is_ascii_whitespace() {
                self.0.push(control.into());
            }
        }
    }

    let mut parser = Parser::<DefaultCharAccumulator>::new();
    let mut shown = Shown(String::new());
    for byte in line.bytes() {
        parser.advance(&mut shown, byte);
    }
    shown.0
}

impl Line<'_> {
    pub fn words(&self) -> Vec<&str> {
        self.text.split_whitespace().collect()
    }

    pub fn fault(&self, message: impl Display) -> Diagnostic {
        Diagnostic::at_line(self.source, self.number, message)
    }

    /// A measurement, which is from zero and far from overflowing.
    pub fn measurement(&self, word: &str, what: &str) -> Result<f64, Diagnostic> {
        let value = word.parse::<f64>().ok().filter(|&value| value == 0.0 || (1e-15..1e15).contains(&value));
        value.ok_or_else(|| self.fault(format!("`{word}` is no valid {what}")).help("mend or remove this line"))
    }
}
