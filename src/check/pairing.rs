//! Which of today's functions, constants, types and macros are those of the baseline, under whatever name.

use std::collections::BTreeSet;

use superstep_formats::baseline::Item;
use superstep_rust::{Part, Renames};

pub struct Pairing<'a> {
    parts: &'a [Part],
    /// For each part, what it was.
    pub earlier: Vec<Option<&'a Item>>,
    /// For each part, whether its code differs from that.
    pub has_changed: Vec<bool>,
    /// The items that no part is.
    pub gone: Vec<&'a Item>,
    pub renames: Renames,
}

/// An item's name as code writes it, without its type.
pub fn own_name(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name).trim_end_matches('!')
}

impl<'a> Pairing<'a> {
    pub fn new(items: &'a [Item], parts: &'a [Part]) -> Pairing<'a> {
        let (earlier, has_changed) = (vec![None; parts.len()], vec![false; parts.len()]);
        let mut pairing =
            Pairing { parts, earlier, has_changed, gone: items.iter().collect(), renames: Renames::default() };
        // A caller reads as it did only once the new names of all that it calls are known.
        while pairing.pair_namesakes() | pairing.pair_renamed() {}
        for at in pairing.unpaired() {
            let namesake = |is_modelled: Option<bool>| {
                let fits = |item: &Item| is_modelled.is_none_or(|is_modelled| is_modelled == item.model.is_some());
                pairing.gone.iter().position(|item| item.name == parts[at].name && fits(item))
            };
            if let Some(found) = namesake(Some(parts[at].phase.is_some())).or_else(|| namesake(None)) {
                (pairing.earlier[at], pairing.has_changed[at]) = (Some(pairing.gone.remove(found)), true);
            }
        }
        pairing
    }

    fn unpaired(&self) -> Vec<usize> {
        (0..self.parts.len()).filter(|&at| self.earlier[at].is_none()).collect()
    }

    /// The hashes that a part may have had. A new name may as well be one that it has always used for something else.
    fn hashes(&self, at: usize, own: Option<&Item>) -> [String; 2] {
        let part = &self.parts[at];
        let renamed = part.uses.iter().filter_map(|&used| {
            let was = if used == at { own } else { self.earlier[used] }?;
            Some((own_name(&self.parts[used].name).to_string(), own_name(&was.name).to_string()))
        });
        let items = renamed.filter(|(is, was)| is != was).collect();
        [Renames { items, fields: self.renames.fields.clone() }, Renames::default()].map(|names| part.code_hash(&names))
    }

    /// Says whether it found any.
    fn pair_namesakes(&mut self) -> bool {
        let before = self.gone.len();
        for at in self.unpaired() {
            let (part, hashes) = (&self.parts[at], self.hashes(at, None));
            let same = (0..self.gone.len())
                .filter(|&old| self.gone[old].name == part.name && hashes.contains(&self.gone[old].hash));
            if let Some(found) = same.min_by_key(|&old| self.gone[old].model.is_some() != part.phase.is_some()) {
                self.pair(at, found);
            }
        }
        self.gone.len() < before
    }

    /// Pairs a name that is new with one that is gone, where their code is the same. Says whether it found any.
    fn pair_renamed(&mut self) -> bool {
        let (before, unpaired) = (self.gone.len(), self.unpaired());
        let today: BTreeSet<&String> = unpaired.iter().map(|&at| &self.parts[at].name).collect();
        for at in unpaired {
            let (part, hashes) = (&self.parts[at], self.hashes(at, None));
            if self.gone.iter().any(|item| item.name == part.name) {
                continue;
            }
            let is_same = |item: &Item| {
                hashes.contains(&item.hash)
                    || part.uses.contains(&at) && self.hashes(at, Some(item)).contains(&item.hash)
            };
            let same =
                (0..self.gone.len()).filter(|&old| !today.contains(&self.gone[old].name) && is_same(self.gone[old]));
            // Two constants may well have one value.
            let likeness = |&old: &usize| {
                let (was, is) = (own_name(&self.gone[old].name), own_name(&part.name));
                (was == is, was.split('_').filter(|word| is.contains(word)).count(), std::cmp::Reverse(old))
            };
            if let Some(found) = same.max_by_key(likeness) {
                self.pair(at, found);
            }
        }
        self.gone.len() < before
    }

    fn pair(&mut self, at: usize, found: usize) {
        let (part, item) = (&self.parts[at], self.gone.remove(found));
        self.earlier[at] = Some(item);
        if own_name(&part.name) != own_name(&item.name) {
            self.renames.items.insert(own_name(&part.name).to_string(), own_name(&item.name).to_string());
        }
        let fields = part.fields.iter().zip(&item.fields).filter(|(is, _)| !item.fields.contains(is));
        self.renames.fields.extend(fields.map(|(is, was)| (is.clone(), was.clone())));
    }
}
