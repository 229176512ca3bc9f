//! Rust that has changed while its cost has not, and functions that have dropped out of a model.

use std::collections::BTreeSet;
use std::path::Path;

use superstep_core::graph::Metric;
use superstep_core::syntax::why_reserved;
use superstep_core::{Code, Diagnostic, name_list};
use superstep_formats::baseline::{Baseline, Costs, Entry, Item, Key, Modelled, ProgramCode};
use superstep_rust::{HASH_VERSION, Part, Reached, Renames};

use super::finding::{Finding, Status};
use super::limit::ROUNDING;
use super::measure::{Measured, Measurement};
use super::pairing::{Pairing, own_name};
use super::paths::{self, Place};

/// A file and a program, as in a [`Key`].
pub type Program = (String, String);

pub fn is_of(key: &Key, (file, program): &Program) -> bool {
    key.file == *file && key.program == *program
}

/// What a baseline keeps of a program's code.
pub fn stored((file, program): &Program, Reached { parts, .. }: &Reached) -> ProgramCode {
    let as_it_is = Renames::default();
    let item = |part: &Part| {
        let called = part.uses.iter().map(|&used| &parts[used]).filter(|used| used.phase.is_some());
        let model = part.phase.as_ref().map(|_| Modelled {
            hash: part.model_hash(&as_it_is),
            annotations: part.annotation_hash(&as_it_is),
            calls: called.map(|called| called.name.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        });
        Item { name: part.name.clone(), hash: part.code_hash(&as_it_is), fields: part.fields.clone(), model }
    };
    let mut items: Vec<Item> = parts.iter().map(item).collect();
    items.sort();
    ProgramCode { file: file.clone(), program: program.clone(), hash_version: HASH_VERSION, items }
}

pub fn refuse_newer_hashes(baseline: &Baseline, path: &Path) -> Result<(), Diagnostic> {
    let Some(newer) = baseline.code.iter().find(|code| code.hash_version > HASH_VERSION) else { return Ok(()) };
    let message = format!(
        "cannot use `{}`: its code was hashed by newer rules (version {}) than this superstep has ({HASH_VERSION})",
        path.display(),
        newer.hash_version
    );
    Err(Diagnostic::error(Code::File, message).help("install a newer superstep"))
}

/// Adds its findings, and takes away the improvements that are none. Gives the programs whose code the baseline lacks.
pub fn compare(measured: &Measured, baseline: &Baseline, findings: &mut Vec<Finding>) -> Vec<String> {
    let (mut unhashed, mut reported) = (Vec::new(), BTreeSet::new());
    for (program, reached) in &measured.code {
        let own = || measured.runs.iter().filter(|run| is_of(&run.entry.key, program));
        let earlier = |run: &Measurement| baseline.entries.iter().find(|entry| entry.key == run.entry.key);
        let runs: Vec<(&Entry, &Entry)> = own().filter_map(|run| Some((earlier(run)?, &run.entry))).collect();
        let Some(key) = own().next().map(|run| &run.entry.key) else { continue };
        let is_stored = |code: &&ProgramCode| {
            (&code.file, &code.program, code.hash_version) == (&program.0, &program.1, HASH_VERSION)
        };
        let review = Review { key, reached, runs: &runs };
        let (own, hides_a_cost) = match baseline.code.iter().find(is_stored) {
            Some(code) => review.against(&Pairing::new(&code.items, &reached.parts)),
            None => {
                unhashed.extend((!runs.is_empty()).then(|| program.1.clone()));
                let own = review.lost_phases();
                let hides_a_cost = !own.is_empty();
                (own, hides_a_cost)
            }
        };
        if hides_a_cost {
            findings
                .retain(|found| found.status != Status::Improved || !found.run.iter().any(|key| is_of(key, program)));
        }
        // Programs share functions.
        let cause = |found: &Finding| (found.status, found.function.clone(), found.file.clone(), found.line);
        findings.extend(own.into_iter().filter(|found| reported.insert(cause(found))));
    }
    unhashed
}

/// One program, then and now.
struct Review<'a> {
    key: &'a Key,
    reached: &'a Reached,
    runs: &'a [(&'a Entry, &'a Entry)],
}

/// What has become of a modelled function's cost.
#[derive(Clone, Copy, Default)]
struct Movement {
    /// Its figures differ, which those of a function that it calls may be the cause of.
    differs: bool,
    /// So do its own statements in the model.
    is_own: bool,
    is_annotated_anew: bool,
}

fn last_phase(path: &str) -> &str {
    path.rsplit('/').next().and_then(|last| last.split('#').next()).unwrap_or(path)
}

impl Review<'_> {
    /// The findings, and whether a cost has gone out of sight.
    fn against(&self, pairing: &Pairing<'_>) -> (Vec<Finding>, bool) {
        let parts = &self.reached.parts;
        let movements: Vec<Movement> = (0..parts.len()).map(|at| self.movement(at, pairing)).collect();
        let helpers: Vec<BTreeSet<usize>> = (0..parts.len()).map(|at| self.helpers(at)).collect();
        let mut findings = self.dropped(pairing);
        let is_new_helper = |&at: &usize| pairing.earlier[at].is_none() && parts[at].phase.is_none();

        // One call of a modelled function has given way to a function with no cost.
        for (at, part) in parts.iter().enumerate().filter(|&(at, _)| movements[at].is_own) {
            let has_fallen = self.figures(at, Metric::Time).any(|(was, is)| is < was * (1.0 - ROUNDING));
            if let Some(&new) = part.runs.iter().find(|used| is_new_helper(used))
                && has_fallen
                && !movements[at].is_annotated_anew
                && findings.iter().all(|found| found.status != Status::Dropped)
            {
                let (own, new) = (&part.name, &parts[new].name);
                let message = format!("the cost of `{own}` fell, but it now calls `{new}`, which has no cost");
                findings.push(self.finding(Status::Stale, own, place_of(part), message));
            }
        }
        let hides_a_cost = !findings.is_empty();

        // A new `Drop`, or a method that overrides another, runs with no change to its caller.
        let is_slipped_in = |at: usize| {
            let mut callers = (0..parts.len()).filter(|&caller| parts[caller].runs.contains(&at)).peekable();
            let is_as_it_was = |caller: usize| pairing.earlier[caller].is_some() && !pairing.has_changed[caller];
            let name = own_name(&parts[at].name);
            let mut earlier = pairing.earlier.iter().flatten().chain(&pairing.gone);
            is_new_helper(&at)
                && (name == "drop" || earlier.any(|item| own_name(&item.name) == name))
                && callers.peek().is_some()
                && callers.all(is_as_it_was)
        };
        for at in (0..parts.len()).filter(|&at| pairing.has_changed[at] || is_slipped_in(at)) {
            let served: Vec<usize> = (0..parts.len()).filter(|&own| helpers[own].contains(&at)).collect();
            let is_read_by_a_cost = parts[at].kind != "function" && served.iter().any(|&own| movements[own].is_own);
            let is_accounted_for = |&own: &usize| {
                let Movement { differs, is_own, is_annotated_anew } = movements[own];
                let other_cause =
                    |&other: &usize| pairing.has_changed[other] && (other == own || parts[other].kind != "function");
                match parts[at].kind {
                    "function" if own != at => is_own && (is_annotated_anew || !helpers[own].iter().any(other_cause)),
                    _ => is_own || differs && is_read_by_a_cost,
                }
            };
            let stale: Vec<&Part> =
                served.iter().filter(|own| !is_accounted_for(own)).map(|&own| &parts[own]).collect();
            let is_reported = findings
                .iter()
                .any(|found| found.function.as_ref() == Some(&parts[at].name) && found.line == Some(parts[at].line));
            findings.extend((!stale.is_empty() && !is_reported).then(|| self.stale(&parts[at], &stale)));
        }
        (findings, hides_a_cost)
    }

    /// A modelled function and all that it reaches without passing through another.
    fn helpers(&self, function: usize) -> BTreeSet<usize> {
        let parts = &self.reached.parts;
        let (mut found, mut next) = (BTreeSet::new(), Vec::from_iter(parts[function].phase.as_ref().map(|_| function)));
        while let Some(at) = next.pop() {
            if found.insert(at) {
                next.extend(parts[at].uses.iter().filter(|&&used| parts[used].phase.is_none()));
            }
        }
        found
    }

    /// A modelled function's figure in each run, then and now.
    fn figures(&self, at: usize, metric: Metric) -> impl Iterator<Item = (f64, f64)> {
        let of = move |entry: &Entry| -> f64 {
            let phase = self.reached.parts[at].phase.as_deref();
            let own = entry.phases.iter().filter(|(path, _)| Some(last_phase(path)) == phase).map(|(_, costs)| costs);
            let all: Vec<&Costs> = if at == 0 { vec![&entry.total] } else { own.collect() };
            all.iter().filter_map(|costs| costs.of(metric)).sum()
        };
        self.runs.iter().map(move |(was, is)| (of(was), of(is)))
    }

    fn movement(&self, at: usize, pairing: &Pairing<'_>) -> Movement {
        let part = &self.reached.parts[at];
        match pairing.earlier[at].and_then(|item| item.model.as_ref()) {
            _ if part.phase.is_none() => Movement::default(),
            None => Movement { differs: true, is_own: true, is_annotated_anew: true },
            Some(model) => {
                let mut figures = Metric::ALL.iter().flat_map(|&metric| self.figures(at, metric));
                let differs = self.runs.is_empty() || figures.any(|(was, is)| (is - was).abs() > ROUNDING * was);
                let is_own = differs && part.model_hash(&pairing.renames) != model.hash;
                Movement {
                    differs,
                    is_own,
                    is_annotated_anew: part.annotation_hash(&pairing.renames) != model.annotations,
                }
            }
        }
    }

    fn stale(&self, part: &Part, served: &[&Part]) -> Finding {
        let what = match part.kind {
            "function" => format!("the code of `{}`", part.name),
            kind => format!("the {kind} `{}`", part.name),
        };
        let message = match served {
            _ if part.phase.is_some() => format!("{what} has changed, and its cost has not"),
            [only] => {
                format!("{what} has changed; it serves `{}` at {}, whose cost has not", only.name, place_of(only))
            }
            _ => {
                let names = name_list(served.iter().map(|own| own.name.as_str()));
                format!("{what} has changed; it serves {names}, whose costs have not")
            }
        };
        Finding { phase: served[0].phase.clone(), ..self.finding(Status::Stale, &part.name, place_of(part), message) }
    }

    /// One finding for a function and those that went with it.
    fn dropped(&self, pairing: &Pairing<'_>) -> Vec<Finding> {
        let parts = self.reached.parts.iter().zip(&pairing.earlier);
        let unmodelled =
            parts.filter(|(part, _)| part.phase.is_none()).filter_map(|(part, item)| Some(((*item)?, Some(part))));
        let all = unmodelled.chain(pairing.gone.iter().map(|&item| (item, None)));
        let all: Vec<(&Item, &Modelled, Option<&Part>)> =
            all.filter_map(|(item, part)| Some((item, item.model.as_ref()?, part))).collect();
        let (mut findings, mut named) = (Vec::new(), BTreeSet::new());
        let is_called = |at: usize| all.iter().any(|(_, caller, _)| caller.calls.contains(&all[at].0.name));
        let mut outermost_first: Vec<usize> = (0..all.len()).collect();
        outermost_first.sort_by_key(|&at| is_called(at));
        for first in outermost_first {
            let (mut group, mut next) = (Vec::new(), vec![first]);
            while let Some(at) = next.pop() {
                if named.insert(at) {
                    group.push(all[at].0.name.as_str());
                    next.extend((0..all.len()).filter(|&called| all[at].1.calls.contains(&all[called].0.name)));
                }
            }
            findings.extend((!group.is_empty()).then(|| self.drop_of(&group, all[first].2)));
        }
        findings
    }

    /// Where the baseline has no hashes, a function is missed by its phase, if a cost has fallen too.
    fn lost_phases(&self) -> Vec<Finding> {
        let is_function = |name: &&str| !name.contains(' ') && why_reserved(name).is_none();
        let mut lost = BTreeSet::new();
        for (was, is) in self.runs.iter().filter(|(was, is)| is.total.time_s < was.total.time_s * (1.0 - ROUNDING)) {
            let is_lost = |name: &&str| is_function(name) && is.phases.keys().all(|path| last_phase(path) != *name);
            lost.extend(was.phases.keys().filter_map(|path| path.split('/').map(last_phase).find(is_lost)));
        }
        let part = |name: &str| self.reached.parts.iter().find(|part| own_name(&part.name) == name);
        lost.into_iter().map(|name| self.drop_of(&[name], part(name))).collect()
    }

    /// `part` is what the first of them is today, if the program still reaches it.
    fn drop_of(&self, group: &[&str], part: Option<&Part>) -> Finding {
        let (name, Reached { parts, others }) = (group[0], self.reached);
        let namesake = |is_same: &dyn Fn(&str) -> bool| others.iter().find(|(own, ..)| is_same(own));
        let (why, place) = match (part, namesake(&|own| own == name).or_else(|| namesake(&|own| own_name(own) == name)))
        {
            (Some(part), _) => ("no cost of it is counted any more", place_of(part)),
            (None, Some((_, file, line))) => ("no call of it is seen any more", place(file, *line)),
            (None, None) => ("it is gone, or its module is no longer part of the crate", place_of(&parts[0])),
        };
        let mut message = format!("`{name}` has dropped out of the model: {why}");
        if group.len() > 1 {
            message += &format!("; with it went {}", name_list(group[1..].iter().copied()));
        }
        Finding { phase: Some(own_name(name).to_string()), ..self.finding(Status::Dropped, name, place, message) }
    }

    fn finding(&self, status: Status, name: &str, place: Place, message: String) -> Finding {
        Finding {
            function: Some(name.to_string()),
            changed: vec!["code"],
            ..Finding::about(self.key, &place, status, message)
        }
    }
}

fn place(file: &str, line: usize) -> Place {
    Place { file: paths::shown(Path::new(file)), line }
}

fn place_of(part: &Part) -> Place {
    place(&part.file, part.line)
}
