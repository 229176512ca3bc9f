//! A page of HTML that stands alone, with no script and nothing to fetch.

use std::io;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::markup::printable;
use super::page::Page;
use crate::cli::output::Format;

const STYLE: &str = include_str!("style.css");

/// The page is also well-formed XML, and `maud` cannot close an empty element with `/>`.
const META: &str = r#"
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
"#;

pub type Writer<'a> = &'a dyn Fn(&mut Page<'_>) -> io::Result<()>;

/// What `write` puts on a page, as HTML.
pub fn capture(write: Writer<'_>) -> io::Result<Markup> {
    let mut bytes = Vec::new();
    write(&mut Page { out: &mut bytes, format: Format::Html })?;
    String::from_utf8(bytes).map(PreEscaped).map_err(io::Error::other)
}

/// `source` ends the sentence at the foot, which says what the figures come from.
pub fn whole(title: &str, body: &Markup, source: &str) -> Markup {
    html! {
        (DOCTYPE) "\n"
        html lang="en" {
            head {
                (PreEscaped(META))
                title { (printable(title)) }
                style { "\n" (PreEscaped(STYLE)) }
            }
            body {
                h1 { (printable(title)) } "\n"
                (body)
                footer { "Predicted by superstep " (env!("CARGO_PKG_VERSION")) ", " (source) }
            }
        }
        "\n"
    }
}
