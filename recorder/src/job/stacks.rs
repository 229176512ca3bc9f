//! Turns the ranks' addresses into sites with the names of functions, so that a recording needs no executable.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::Hash;

use addr2line::Loader;
use cpp_demangle::DemangleOptions;
use foldhash::HashMap;

use super::elf::{self, Elf};
use super::notes::Module;
use crate::stored::{DEPTH, Frame};

/// Distinct values, numbered in the order that they came.
pub struct Table<T>(HashMap<T, u32>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(HashMap::default())
    }
}

impl<T: Eq + Hash> Table<T> {
    pub fn place(&mut self, value: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }

    pub fn into_list(self) -> Vec<T> {
        let by_place: BTreeMap<u32, T> = self.0.into_iter().map(|(value, place)| (place, value)).collect();
        by_place.into_values().collect()
    }
}

#[derive(Default)]
pub struct Stacks {
    pub sites: Table<Vec<u32>>,
    pub frames: Table<Frame>,
    /// The build of each module that has a frame.
    pub builds: BTreeMap<String, String>,
    files: HashMap<Module, Symbols>,
}

struct Symbols {
    build: String,
    loader: Option<Loader>,
    functions: HashMap<u64, Vec<String>>,
}

impl Stacks {
    fn symbols(&mut self, module: &Module) -> &mut Symbols {
        self.files.entry(module.clone()).or_insert_with(|| Symbols::of(module))
    }

    pub fn build_of(&mut self, module: &Module) -> String {
        self.symbols(module).build.clone()
    }

    /// The place of a rank's stack among the sites.
    pub fn site(&mut self, modules: &[Module], stack: &[(usize, u64)]) -> u32 {
        let stack: Vec<_> = stack.iter().filter_map(|&(module, offset)| Some((modules.get(module)?, offset))).collect();
        let mut frames = Vec::new();
        for &(module, offset) in within_program(&stack).iter().take(DEPTH) {
            let functions = self.symbols(module).functions_at(offset);
            // Rust's runtime lies between this and `main`.
            if functions.iter().any(|name| name.ends_with("__rust_begin_short_backtrace")) {
                break;
            }
            let build = self.build_of(module);
            self.builds.insert(module.name.clone(), build);
            frames.push(self.frames.place(Frame { module: module.name.clone(), offset, functions }));
        }
        self.sites.place(frames)
    }
}

/// A stack without MPI's frames at one end, and those that start a process or a thread at the other.
fn within_program<'a, 'b>(mut stack: &'a [(&'b Module, u64)]) -> &'a [(&'b Module, u64)] {
    let is_libc = |module: &Module| module.name.starts_with("libc.so") || module.name.starts_with("libpthread.so");
    while let [(module, _), rest @ ..] = stack
        && elf::is_of_mpi(&module.name)
    {
        stack = rest;
    }
    // The executable's `_start` calls the C library, which calls `main`.
    if let [rest @ .., _] = stack
        && rest.last().is_some_and(|(module, _)| is_libc(module))
    {
        stack = rest;
    }
    while let [rest @ .., (module, _)] = stack
        && is_libc(module)
    {
        stack = rest;
    }
    stack
}

impl Symbols {
    fn of(module: &Module) -> Symbols {
        // A file that has been built again since the run would give wrong names.
        let is_same = Elf::open(&module.path).is_some_and(|elf| elf.build_id.starts_with(&module.build_id));
        let build = match module.build_id.as_str() {
            "" => File::open(&module.path).and_then(elf::digest).unwrap_or_else(|_| module.name.clone()),
            id => id.to_string(),
        };
        let loader = is_same.then(|| Loader::new(&module.path).ok()).flatten();
        Symbols { build, loader, functions: HashMap::default() }
    }

    fn functions_at(&mut self, offset: u64) -> Vec<String> {
        // The address after a call may be in the next function.
        let look_up = || self.loader.as_ref().map(|loader| functions_in(loader, offset.saturating_sub(1)));
        self.functions.entry(offset).or_insert_with(|| look_up().unwrap_or_default()).clone()
    }
}

fn functions_in(loader: &Loader, address: u64) -> Vec<String> {
    let mut names = Vec::new();
    if let Ok(mut frames) = loader.find_frames(address) {
        while let Ok(Some(frame)) = frames.next() {
            names.extend(frame.function.and_then(|function| Some(tidy(&function.raw_name().ok()?))));
        }
    }
    if names.is_empty() {
        names.extend(loader.find_symbol(address).map(tidy));
    }
    names
}

/// A symbol as its author wrote it, without arguments.
fn tidy(symbol: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    // A compiler's copies end in `.isra.0`, `.part.0`, `._omp_fn.0` and the like.
    let symbol = symbol.split('.').find(|part| !part.is_empty()).unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok();
    if let Some(name) = symbol.starts_with("_Z").then(cpp).flatten() {
        return name;
    }
    if let Some((module, name)) = symbol.strip_prefix("__").and_then(|rest| rest.split_once("_MOD_")) {
        return format!("{module}::{name}");
    }
    match symbol {
        "MAIN__" => "main",
        _ => symbol.strip_suffix('_').filter(|name| !name.is_empty() && !name.ends_with('_')).unwrap_or(symbol),
    }
    .to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn symbols_read_as_their_source_does() {
        for (symbol, name) in [
            ("exchange", "exchange"),
            ("exchange.isra.0.part.0", "exchange"),
            ("exchange_3_", "exchange_3"),
            ("comm3_.constprop.0", "comm3"),
            ("__grid_MOD_swap_faces", "grid::swap_faces"),
            ("MAIN__", "main"),
            ("f", "f"),
            ("_ZN4Comm8exchangeEid", "Comm::exchange"),
            ("_ZN4Comm8exchangeEid.cold", "Comm::exchange"),
            ("_ZN6solver4halo17h0123456789abcdefE", "solver::halo"),
        ] {
            assert_eq!(super::tidy(symbol), name);
        }
    }
}
