//! What the code that the macros write calls. It is no part of the public API.

#[cfg(feature = "measure")]
pub mod measure;

/// What the body of an annotated function sees without an import.
pub mod annotations {
    pub use crate::cost;
}

use std::collections::BTreeMap;

use superstep_core::{LoadedFile, Loader, Mark, Source, Sources, on_deep_stack};

use crate::files::Document;
use crate::{Machine, Model};

/// A checked text, and the files that it needs.
#[derive(Debug)]
pub struct Bundle {
    pub name: &'static str,
    pub text: &'static str,
    /// Where it was written from Rust: each offset at which it goes on to another file or line.
    pub origins: &'static [(usize, &'static str, usize)],
    pub files: &'static [File],
}

/// What the loader gave for `path`, from the source named `from`.
#[derive(Debug)]
pub struct File {
    pub from: &'static str,
    pub path: &'static str,
    /// The same for every path to one file, and 0 for the bundle's own text.
    pub number: usize,
    pub name: &'static str,
    pub text: &'static str,
}

impl Loader for &'static Bundle {
    fn load(&self, from: &str, path: &str) -> Result<LoadedFile, String> {
        let file = self.files.iter().find(|file| (file.from, file.path) == (from, path));
        let file = file.ok_or("only the files that the model named when it was compiled are in the program")?;
        Ok(LoadedFile { source: Source::new(file.name, file.text), identity: file.number.to_string() })
    }
}

impl Bundle {
    /// The model of a program whose source the compiler did not give.
    pub const UNREAD: Bundle =
        Bundle { name: "<a program whose Rust could not be read>", text: "", origins: &[], files: &[] };

    fn document(&'static self) -> Document {
        // The Rust is not in the program. Files of empty lines stand in for it.
        let mut lengths: BTreeMap<&str, usize> = BTreeMap::new();
        self.origins.iter().for_each(|&(_, file, line)| {
            _ = lengths.entry(file).and_modify(|most| *most = line.max(*most)).or_insert(line)
        });
        let blanks: BTreeMap<_, _> =
            lengths.into_iter().map(|(file, lines)| (file, Source::new(file, "\n".repeat(lines)))).collect();
        let marks = self.origins.iter().map(|&(at, file, line)| Mark {
            at,
            origin: blanks[file].span(line - 1..line - 1),
            is_copy: false,
        });
        let mut originals = Sources::default();
        blanks.values().for_each(|blank| originals.add(blank));
        let root = LoadedFile {
            source: Source::derived(self.name, self.text.to_string(), marks.collect(), originals),
            identity: 0.to_string(),
        };
        on_deep_stack(|| Document::load(root.clone(), self)).expect("the macro has checked this text")
    }
}

pub fn model(bundle: &'static Bundle, name: &str) -> Model {
    Model::new(bundle.document()).program(name)
}

pub fn machine(bundle: &'static Bundle, name: &str) -> Machine {
    Machine { document: bundle.document(), name: name.to_string(), choice: None }
}
