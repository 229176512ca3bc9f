//! The HTML report: one page, with a section for each question.

mod power;
mod source;
mod timeline;

use std::io;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::markup::printable;
use super::page::Page;
use super::{advise, analyze, checkpoint, plan, sweep};
use crate::cli::output::Format;
use crate::report::Subject;
use crate::report::timeline::Timeline;

/// The sections that open with their answer, which is repeated at the top.
const IN_BRIEF: [&str; 3] = ["Scaling", "Time against energy", "Checkpoints"];
const STYLE: &str = include_str!("style.css");

/// The page is also well-formed XML, and `maud` cannot close an empty element with `/>`.
const META: &str = r#"
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
"#;

type Writer<'a> = &'a dyn Fn(&mut Page<'_>) -> io::Result<()>;

struct Section {
    heading: &'static str,
    body: Markup,
}

impl Section {
    fn anchor(&self) -> String {
        self.heading.to_lowercase().replace(' ', "-")
    }

    fn link(&self) -> Markup {
        html! { a href={ "#" (self.anchor()) } { (self.heading) } }
    }

    /// What is inside its first element. A page writes each title or paragraph on a line of its own.
    fn opening(&self) -> PreEscaped<&str> {
        let first = self.body.0.lines().next().unwrap_or_default();
        PreEscaped(first.split_once('>').and_then(|(_, rest)| rest.rsplit_once('<')).map_or("", |(inner, _)| inner))
    }
}

/// The whole page. `progress` is given the share of its sections that have been begun.
pub fn page(subject: &Subject, progress: &dyn Fn(f64)) -> io::Result<String> {
    let analysis = crate::analyze::describe(&subject.study, &subject.prediction);
    let timeline = Timeline::new(subject, timeline::RESOLUTION);
    let writers: [(&str, Writer<'_>); 8] = [
        ("Timeline", &|page| timeline::section(page, &timeline)),
        ("Where the time goes", &|page| analyze::breakdown(page, &analysis)),
        ("Power", &|page| power::section(page, &timeline)),
        ("Scaling", &|page| sweep::section(page, subject)),
        ("Time against energy", &|page| plan::section(page, subject)),
        ("Checkpoints", &|page| checkpoint::section(page, subject)),
        ("Advice", &|page| advise::section(page, subject)),
        ("Source", &|page| source::section(page, subject)),
    ];
    let mut sections = Vec::new();
    for (at, &(heading, write)) in writers.iter().enumerate() {
        progress((1 + at) as f64 / writers.len() as f64);
        let body = capture(write)?;
        if !body.0.is_empty() {
            sections.push(Section { heading, body });
        }
    }
    let answer = capture(&|page| analyze::summary(page, &analysis))?;
    Ok(document(&printable(&crate::Heading::new(&subject.study, &subject.prediction).to_string()), &answer, &sections)
        .into_string())
}

fn capture(write: Writer<'_>) -> io::Result<Markup> {
    let mut bytes = Vec::new();
    write(&mut Page { out: &mut bytes, format: Format::Html })?;
    String::from_utf8(bytes).map(PreEscaped).map_err(io::Error::other)
}

fn document(title: &str, answer: &Markup, sections: &[Section]) -> Markup {
    html! {
        (DOCTYPE) "\n"
        html lang="en" {
            head {
                (PreEscaped(META))
                title { (title) }
                style { "\n" (PreEscaped(STYLE)) }
            }
            body {
                h1 { (title) } "\n"
                (answer)
                (contents(sections)) "\n"
                @for section in sections {
                    section id=(section.anchor()) { h2 { (section.heading) } "\n" (section.body) } "\n"
                }
                footer {
                    "Predicted by superstep " (env!("CARGO_PKG_VERSION"))
                    ", from the machine's description. Nothing here was measured."
                }
            }
        }
        "\n"
    }
}

fn contents(sections: &[Section]) -> Markup {
    let (in_brief, others): (Vec<_>, Vec<_>) = sections.iter().partition(|section| IN_BRIEF.contains(&section.heading));
    html! {
        nav {
            @for section in in_brief {
                p { (section.link()) ": " (section.opening()) } "\n"
            }
            p {
                @for (at, section) in others.iter().enumerate() {
                    @if at > 0 { " \u{b7} " }
                    (section.link())
                }
            }
        }
    }
}
