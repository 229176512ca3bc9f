//! The runs of one program, from all the files.

use superstep_core::{Code, Diagnostic, Source, Sources};
use superstep_formats::timings::{self, RateUnit, Timings};

use super::Runs;
use crate::Error;

/// At least one run. The name of each file that is read joins `inputs`.
pub fn all(
    all: &[Runs],
    job: Option<&str>,
    inputs: &mut Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Timings, Error> {
    let refusal = |message: String| Error::unplaced(Diagnostic::error(Code::File, message));
    let mut found: Option<Timings> = None;
    for source in all.iter().flat_map(Runs::sources) {
        let source = source?;
        inputs.add(&Source::new(source.name(), ""));
        let more = timings::read(&source, warnings).map_err(Error::unplaced)?;
        let Some(found) = &mut found else {
            found = Some(more);
            continue;
        };
        let is_alike = match (&found.rate, &more.rate) {
            (Some(ours), Some(theirs)) => ours.is_like(theirs),
            (ours, theirs) => ours == theirs,
        };
        if !is_alike {
            let gives = |rate: &Option<RateUnit>| rate.as_ref().map_or("times".to_string(), |unit| format!("`{unit}`"));
            let (name, theirs, ours) = (source.name(), gives(&more.rate), gives(&found.rate));
            return Err(refusal(format!("{name} gives {theirs}, and the runs before it give {ours}")));
        }
        found.runs.extend(more.runs);
    }
    let mut found = found
        .filter(|found| !found.runs.is_empty())
        .ok_or_else(|| refusal(format!("{} holds no run", all[0].name())))?;
    timings::choose_job(&mut found.runs, job, warnings).map_err(Error::unplaced)?;
    Ok(found)
}
