//! One cause shows at many points, in many metrics and in many programs, and is reported once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use superstep_core::Diagnostic;

use super::discovery::Broken;
use super::finding::{Finding, Status};
use crate::Message;
use crate::rust::is_rust;

/// Leaves out each mistake whose place an earlier error has named. A file stays broken, though it has none left.
pub fn drop_from(all: &mut [Broken]) {
    let mut reported = BTreeSet::new();
    for Broken { error, .. } in all {
        let sources = &error.sources;
        // Its words may hold the values of one point.
        let cause = |diagnostic: &Diagnostic| {
            let message = Message::new(diagnostic, sources);
            let file = message.file().map(Path::new).filter(|file| file.exists())?;
            Some((super::paths::absolute(file), message.line(), message.column(), format!("{:?}", diagnostic.code)))
        };
        error.diagnostics.retain(|diagnostic| cause(diagnostic).is_none_or(|cause| !reported.contains(&cause)));
        reported.extend(error.diagnostics.iter().filter_map(cause));
    }
}

/// Ties each figure that a change to one place in Rust has moved to the worst of them. They are in that order.
pub fn mark(findings: &mut [Finding]) {
    let mut first = BTreeMap::new();
    for (at, finding) in findings.iter_mut().enumerate() {
        let is_in_rust = finding.file.as_ref().is_some_and(|file| is_rust(file.as_ref()));
        let cause = match finding.status {
            Status::Regressed | Status::Rose if is_in_rust && finding.before.is_some() => "rose",
            Status::Improved if is_in_rust => "fell",
            Status::Vanished if is_in_rust && finding.message.contains("cannot be made") => &finding.message,
            _ => continue,
        };
        let place = finding.cause.clone().or_else(|| Some((finding.file.clone()?, finding.line.unwrap_or(0))));
        let earliest = *first.entry((place, cause.to_string())).or_insert(at);
        finding.same_cause_as = (earliest != at).then_some(earliest);
    }
}
