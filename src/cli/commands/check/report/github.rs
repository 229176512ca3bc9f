//! GitHub Actions' workflow commands.

use std::io::{self, Write};
use std::path::Path;

use superstep_core::{Code, Diagnostic};

use super::super::{Outcome, paths};
use superstep_core::cause;

/// GitHub shows no more for one step.
const MOST_ANNOTATIONS: usize = 10;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn annotations(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let top = std::env::var_os("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into());
    for finding in outcome.findings.iter().filter(|finding| finding.fails).take(MOST_ANNOTATIONS) {
        let file = finding
            .file
            .as_ref()
            .map(|file| format!("file={}", property(&paths::relative(top.as_ref(), Path::new(file)))));
        let title = format!(
            "title={}",
            property(finding.key.as_ref().map_or("superstep check".into(), |key| key.run()).as_str())
        );
        let properties: Vec<String> =
            file.into_iter().chain(finding.line.map(|line| format!("line={line}"))).chain([title]).collect();
        writeln!(out, "::error {}::{}", properties.join(","), data(&finding.message))?;
    }
    writeln!(out, "{}", data(&super::summary(outcome)))
}

/// Other steps' summaries are in files of their own, but this step's other commands may have written to it.
pub fn add_step_summary(outcome: &Outcome) -> Result<(), Diagnostic> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let mut text = Vec::new();
    let written = super::markdown(&mut text, outcome)
        .and_then(|()| std::fs::File::options().append(true).create(true).open(&path)?.write_all(&text));
    written.map_err(|error| {
        Diagnostic::error(Code::File, format!("cannot write the step summary `{}`: {}", path.display(), cause(&error)))
    })
}
