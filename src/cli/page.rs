//! The pieces of a report for people, as text, Markdown or HTML.

use std::io::{self, Write};
use std::path::Path;

use superstep_analyzer::Prediction;
use superstep_core::Span;
use superstep_core::units::significant;

use super::chart::{self, Chart};
use super::markup;
use super::output::Format;
use super::table::{self, Heading};
use crate::study::Study;
use crate::{Joules, Seconds};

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

/// What ran where.
pub fn title(study: &Study, prediction: &Prediction) -> String {
    let (ranks, nodes) = (counted(prediction.ranks, "rank"), counted(prediction.nodes, "node"));
    format!("{} on {}: {ranks} on {nodes}, {}", study.program.name, study.machine.name, prediction.model.name())
}

/// The line, with its file unless that is the program's own.
pub fn place(study: &Study, span: Span) -> String {
    let (file, line) = study.sources.line(span);
    if file == study.sources.line(study.program.span).0 { format!("line {line}") } else { format!("{file}:{line}") }
}

/// A share to a tenth of a percent, or to one digit if it is less.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        size if size.abs() < 0.0005 => "0%".to_string(),
        size if size.abs() < 0.095 => format!("{}%", significant(size, 1)),
        size => format!("{size:.1}%"),
    }
}

/// How far a prediction is above or below a measurement.
pub fn error(predicted: f64, measured: f64) -> String {
    let shown = percent(predicted / measured - 1.0);
    if predicted > measured && shown != "0%" { format!("+{shown}") } else { shown }
}

/// The last line of a fit's report.
pub fn how_to_use_fit(file: Option<&Path>) -> String {
    file.map_or("`--out FILE.json` saves it for `--fitted`.".into(), |path| {
        format!("Use it with `--fitted {}`.", path.display())
    })
}

/// A share as it would be typed.
pub fn allowance(share: f64) -> String {
    format!("{}%", significant(share * 100.0, 6))
}

pub fn time(seconds: f64) -> String {
    Seconds(seconds).to_string()
}

pub fn energy(joules: f64) -> String {
    Joules(joules).to_string()
}

/// A count with its noun, and with commas between its thousands.
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    let digits = count.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if digits == "1" { "" } else { "s" })
}
