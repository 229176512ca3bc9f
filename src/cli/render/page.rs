//! The pieces of a report for people, as text, Markdown or HTML.

use std::io::{self, Write};
use std::path::Path;

use super::chart::{self, Chart};
use super::markup;
use super::table::{self, Heading};
use crate::cli::output::Format;
pub use crate::wording::*;

pub struct Page<'a> {
    pub out: &'a mut dyn Write,
    pub format: Format,
}

impl Page<'_> {
    pub fn title(&mut self, text: &str) -> io::Result<()> {
        match self.format {
            Format::Markdown => writeln!(self.out, "### {}", table::markdown(text)),
            Format::Html => writeln!(self.out, "<h3>{}</h3>", markup::prose(text)),
            _ => writeln!(self.out, "{text}"),
        }
    }

    pub fn paragraph(&mut self, text: &str) -> io::Result<()> {
        match self.format {
            Format::Markdown => writeln!(self.out, "\n{}", table::markdown(text)),
            Format::Html => writeln!(self.out, "<p>{}</p>", markup::prose(text)),
            _ => writeln!(self.out, "\n  {text}"),
        }
    }

    /// A few figures that are the answer, each with its name.
    pub fn figures(&mut self, names: &[&str], figures: &[String]) -> io::Result<()> {
        let pairs = names.iter().zip(figures);
        match self.format {
            Format::Markdown => self.table(names, std::iter::once(figures.to_vec())),
            Format::Html => {
                let cards: String =
                    pairs.map(|(name, figure)| format!("<div><dt>{name}</dt><dd>{figure}</dd></div>")).collect();
                writeln!(self.out, "<dl class=\"figures\">{cards}</dl>")
            }
            _ => self
                .paragraph(&pairs.map(|(name, figure)| format!("{name}  {figure}")).collect::<Vec<_>>().join("    ")),
        }
    }

    /// For HTML alone.
    pub fn chart(&mut self, chart: &Chart) -> io::Result<()> {
        writeln!(self.out, "{}", chart::inline(chart))
    }

    /// Short paragraphs that belong together.
    pub fn lines(&mut self, lines: &[String]) -> io::Result<()> {
        match self.format {
            _ if lines.is_empty() => Ok(()),
            Format::Markdown | Format::Html => lines.iter().try_for_each(|line| self.paragraph(line)),
            _ => self.paragraph(&lines.join("\n  ")),
        }
    }

    pub fn table_without_empty_columns(&mut self, headings: &[Heading<'_>], rows: Vec<Vec<String>>) -> io::Result<()> {
        let kept: Vec<usize> = (0..headings.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
        let headings: Vec<Heading<'_>> = kept.iter().map(|&at| headings[at]).collect();
        self.table(&headings, rows.iter().map(|row| kept.iter().map(|&at| row[at].clone()).collect()))
    }

    pub fn table(
        &mut self,
        headings: &[Heading<'_>],
        rows: impl Iterator<Item = Vec<String>> + Clone,
    ) -> io::Result<()> {
        writeln!(self.out)?;
        table::write(self.out, self.format, headings, rows)
    }
}

/// The last line of a fit's report.
pub fn how_to_use_fit(file: Option<&Path>) -> String {
    file.map_or("`--out FILE.json` saves it for `--fitted`.".into(), |path| {
        format!("Use it with `--fitted {}`.", path.display())
    })
}
