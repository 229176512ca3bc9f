//! The model's text, with the cost of each line.

use std::io;

use maud::{Markup, html};

use crate::cli::render::markup::{clipped, printable};
use crate::cli::render::page::{Page, percent, time};
use crate::report::Subject;
use crate::report::lines::{self, Line};

pub fn section(page: &mut Page<'_>, subject: &Subject) -> io::Result<()> {
    page.paragraph("Each line's own time, as a mean over ranks. A superstep's line has the cost of its messages.")?;
    for file in lines::files(subject) {
        page.title(file.name)?;
        page.html(&html! {
            div.scroll {
                table.source {
                    @for line in &file.lines { (row(line, subject.prediction.time)) "\n" }
                }
            }
        })?;
    }
    Ok(())
}

fn row(line: &Line<'_>, run_time: f64) -> Markup {
    let total = line.cost.total();
    html! {
        tr {
            @if total > 0.0 {
                td { (time(total)) }
                td { (percent(total / run_time)) }
                td {
                    div.bar {
                        @for (activity, seconds) in line.cost.present() {
                            i class=(activity) style=(format!("width:{:.1}%", 100.0 * (seconds / run_time))) {}
                        }
                    }
                }
            } @else {
                td colspan="3" {}
            }
            td.number { (line.number) }
            td.left { (printable(&clipped(&line.text.replace('\t', "    "), 160))) }
        }
    }
}
