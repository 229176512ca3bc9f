//! Functions that held a cost, and are no longer in a program's model.

use std::collections::BTreeSet;
use std::path::Path;

use superstep_core::name_list;
use superstep_core::syntax::why_reserved;
use superstep_formats::baseline::{Entry, Item, Key, Modelled};
use superstep_rust::{Part, Reached};

use super::finding::{Finding, Status};
use super::limit::ROUNDING;
use super::pairing::{Pairing, own_name};
use super::paths::{self, Place};

/// One program, then and now.
pub struct Review<'a> {
    pub key: &'a Key,
    pub reached: &'a Reached,
    pub runs: &'a [(&'a Entry, &'a Entry)],
}

pub fn last_phase(path: &str) -> &str {
    path.rsplit('/').next().and_then(|last| last.split('#').next()).unwrap_or(path)
}

impl Review<'_> {
    /// One finding for a function and those that went with it.
    pub fn dropped(&self, pairing: &Pairing<'_>) -> Vec<Finding> {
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
    pub fn lost_phases(&self) -> Vec<Finding> {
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

    pub fn finding(&self, status: Status, name: &str, place: Place, message: String) -> Finding {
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

pub fn place_of(part: &Part) -> Place {
    place(&part.file, part.line)
}
