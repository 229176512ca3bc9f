//! Warnings about a search.

use superstep_core::{Code, Diagnostic, Remedy};

use super::search::Search;

pub(super) fn about_the_search(search: &Search<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if search.planner().hit_limits() {
        warnings.push(
            Diagnostic::warning(Code::Limit, "some plans were too much work to try, so there may be a better one")
                .remedy("allow more with", Remedy::raise_max_work(None))
                .ending(", or use fewer ranks or passes"),
        );
    }
    if search.planner().lacks_task_levels() {
        let message = "the run is too large to unfold, so the `task` plan may only slow down in waits";
        warnings.push(
            Diagnostic::warning(Code::Limit, message)
                .help("a run with fewer ranks or passes shows what single tasks can save"),
        );
    }
    warnings
}
