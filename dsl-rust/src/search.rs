//! Following a path through modules, imports and libraries.

use std::collections::HashMap;

use super::index::{Index, Item, ModuleId};

/// How many new names for one thing are followed.
pub const MOST_ALIASES: usize = 16;

/// The name at which a path leaves the modules that have been read, after any imports.
pub struct Departure<'i> {
    /// Where it is looked up.
    pub module: ModuleId,
    pub name: &'i str,
    /// Whether it starts the path, as another crate's name does.
    pub is_first: bool,
    /// Whether it is the name of the value itself.
    pub is_last: bool,
}

/// One search through imports. A name that is being looked up already stands for nothing, which ends cycles.
pub struct Search<'i> {
    index: &'i Index,
    known: HashMap<(ModuleId, &'i str, bool), Vec<Item>>,
}

impl<'i> Search<'i> {
    pub fn new(index: &'i Index) -> Self {
        Search { index, known: HashMap::new() }
    }

    pub fn path(&mut self, from: ModuleId, path: &'i [String], wants_value: bool) -> Vec<Item> {
        let Some((last, before)) = path.split_last() else { return Vec::new() };
        let modules = if before.is_empty() { vec![Item::Module(from)] } else { self.path(from, before, false) };
        let mut found = Vec::new();
        for module in modules {
            let Item::Module(module) = module else { continue };
            let named = |outwards| self.index.named_ancestors(module).nth(outwards).map(Item::Module);
            match last.as_str() {
                "crate" => found.push(Item::Module(self.index.root_of(module))),
                "self" => found.extend(named(0)),
                "super" => found.extend(named(1)),
                name => found.extend(self.name(module, name, wants_value)),
            }
        }
        if found.is_empty() && before.is_empty() && !wants_value {
            found = self.library(from, last);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn departure(
        &mut self,
        from: ModuleId,
        path: &'i [String],
        wants_value: bool,
        imports: usize,
    ) -> Option<Departure<'i>> {
        let mut module = from;
        for (at, name) in path.iter().enumerate() {
            let is_last = wants_value && at + 1 == path.len();
            match self.path(from, &path[..=at], is_last).first() {
                Some(&Item::Module(inner)) => module = inner,
                Some(_) => return None,
                None => {
                    let index = self.index;
                    let scopes = std::iter::successors(Some(module), |&scope| {
                        index.modules[scope].parent.filter(|_| index.is_body(scope))
                    });
                    let mut known =
                        scopes.flat_map(|scope| index.modules[scope].imports.iter().map(move |import| (scope, import)));
                    return match known.find(|(_, (alias, _))| alias == name).filter(|_| imports < MOST_ALIASES) {
                        Some((scope, (_, original))) => self.departure(scope, original, is_last, imports + 1),
                        None => Some(Departure { module, name, is_first: at == 0, is_last }),
                    };
                }
            }
        }
        None
    }

    /// Every module can name its crate's libraries, also by the name that an `extern crate` in the root gives.
    fn library(&self, from: ModuleId, name: &str) -> Vec<Item> {
        let root = &self.index.modules[self.index.root_of(from)];
        let original = root.imports.iter().find(|(alias, path)| alias == name && path.len() == 1);
        let name = original.map_or(name, |(_, path)| &path[0]);
        root.crates.get(name).map(|&library| Item::Module(library)).into_iter().collect()
    }

    fn name(&mut self, at: ModuleId, name: &'i str, wants_value: bool) -> Vec<Item> {
        if let Some(known) = self.known.get(&(at, name, wants_value)) {
            return known.clone();
        }
        self.known.insert((at, name, wants_value), Vec::new());
        let module = &self.index.modules[at];
        let mut found =
            if wants_value { &module.values } else { &module.modules }.get(name).cloned().unwrap_or_default();
        let mut is_foreign = false;
        for (_, path) in module.imports.iter().filter(|(alias, _)| alias == name) {
            found.extend(self.path(at, path, wants_value));
            is_foreign |= wants_value && self.path(at, &path[..1], false).is_empty();
        }
        if found.is_empty() && !is_foreign {
            for glob in module.globs.iter().flat_map(|glob| self.path(at, glob, false)).collect::<Vec<_>>() {
                let Item::Module(glob) = glob else { continue };
                found.extend(self.name(glob, name, wants_value));
            }
        }
        if let Some(parent) = module.parent.filter(|_| found.is_empty() && !is_foreign && self.index.is_body(at)) {
            found = self.name(parent, name, wants_value);
        }
        self.known.insert((at, name, wants_value), found.clone());
        found
    }
}
