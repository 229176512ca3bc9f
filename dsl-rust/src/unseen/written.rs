//! Calls of the functions that a macro or a build script writes.

use std::collections::BTreeSet;

use super::{HINT, Known};
use crate::index::{Kind, NodeId, Outline, Type, Written};
use superstep_core::{Code, Diagnostic};

/// The outline of a macro's call, with those of the macros that it may expand to.
struct Expansion<'i> {
    call: &'i Written,
    outlines: Vec<&'i Outline>,
}

impl Expansion<'_> {
    fn has_word(&self, word: &str) -> bool {
        self.outlines.iter().any(|outline| outline.words.contains(word))
    }

    fn may_define(&self, name: &str) -> bool {
        let is_given = || self.outlines.len() == 1 || self.outlines.iter().any(|outline| outline.takes_names);
        let is_pasted = || self.has_word("paste!") && self.call.outline.words.iter().any(|word| name.contains(word));
        self.outlines.iter().any(|outline| outline.functions.contains(name))
            || is_given() && (self.has_word(name) || is_pasted())
    }

    fn may_define_on(&self, owner: &str, name: &str) -> bool {
        let is_around = self.call.owner.as_ref().is_some_and(|around| around == owner || around == Type::OPEN);
        self.may_define(name)
            && (["", Type::OPEN].contains(&owner) || is_around || self.has_word(owner) || self.has_word("trait"))
    }
}

impl Known<'_> {
    /// Nothing, unless what it writes may hold a cost.
    fn expansion<'i>(&'i self, call: &'i Written) -> Option<Expansion<'i>> {
        let index = self.index;
        let (mut outlines, mut seen, mut at) = (vec![&call.outline], BTreeSet::new(), 0);
        while let Some(&outline) = outlines.get(at) {
            let macros = outline.words.iter().filter_map(|word| index.outlines.get_key_value(word));
            outlines.extend(macros.filter(|&(name, _)| seen.insert(name)).map(|(_, outline)| outline));
            at += 1;
        }
        let is_ours = |owner: &str| {
            !owner.starts_with(char::is_uppercase)
                || owner == "Self"
                || index.types.contains(owner)
                || index.aliases.contains_key(owner)
        };
        let mut calls = outlines.iter().flat_map(|outline| &outline.calls);
        let is_costly = calls.any(|(owner, name)| self.costly_words.contains(name) && is_ours(owner));
        (is_costly && !index.modules[call.module].is_test).then_some(Expansion { call, outlines })
    }

    pub(super) fn written_calls(&self) -> Vec<(NodeId, Diagnostic)> {
        let index = self.index;
        let costly: Vec<Expansion<'_>> = index.written.iter().filter_map(|call| self.expansion(call)).collect();
        if costly.is_empty() {
            return Vec::new();
        }
        // Most names are asked about many times, and no macro writes them.
        let names: BTreeSet<&String> = index
            .nodes
            .iter()
            .filter_map(|node| match &node.kind {
                Kind::Path(path, _) => path.last(),
                Kind::Method(name) => Some(name),
                _ => None,
            })
            .collect();
        let is_possible = |name: &&String| {
            index.aliases.contains_key(*name)
                || costly.iter().any(|found| found.call.is_generated || found.may_define(name))
        };
        let names: BTreeSet<&String> = names.into_iter().filter(is_possible).collect();
        let paths = self.open_paths().filter_map(|(parent, id, path)| {
            names.get(path.last()?)?;
            let departure = index.departure(index.nodes[id].module, path)?;
            let (name, is_type) = (path.last()?, departure.name.starts_with(char::is_uppercase));
            let is_free = |found: &Expansion<'_>| {
                let is_generated = found.call.is_generated && name.starts_with(char::is_lowercase) && name != "drop";
                let is_local = departure.is_last || !departure.is_first || found.has_word(departure.name);
                is_local && (is_generated || found.may_define(if departure.is_last { departure.name } else { name }))
            };
            let writes = |found: &&Expansion<'_>| match is_type || departure.name == Type::OPEN {
                true => !departure.is_last && found.may_define_on(departure.name, name),
                false => is_free(found),
            };
            Some((parent, id, costly.iter().find(writes)?))
        });
        let methods = index.nodes.iter().enumerate().filter_map(|(id, node)| {
            let Kind::Method(name) = &node.kind else { return None };
            names.get(name)?;
            // A written method may take the place of a trait's, and not of the type's own.
            let known = self.callees.get(&id).and_then(|callees| index.functions[callees.only()?].owner.as_ref());
            let receiver = self.type_of(node.children[0]).name.as_str();
            let is_settled = known.is_some_and(|owner| owner.type_name == receiver && receiver != Type::OPEN);
            Some((id, id, costly.iter().find(|found| !is_settled && found.may_define_on(receiver, name))?))
        });
        let fault = |(node, call, found): (NodeId, NodeId, &Expansion<'_>)| {
            let (message, remedy) = match found.call.is_generated {
                true => ("the file that this includes is not known before the build", "include it by a literal path"),
                false => ("this macro writes a function that may hold a cost", "write the function without the macro"),
            };
            let error = Diagnostic::error(Code::Rust, message).at(found.call.span);
            (node, error.label(index.nodes[call].span, "this may call it").help(format!("{remedy}; or {HINT}")))
        };
        paths.chain(methods).map(fault).collect()
    }
}
