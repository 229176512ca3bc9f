//! Which files may be replaced.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use superstep_core::syntax::ast::Item;
use superstep_core::syntax::{parse_file, starts_with_item};
use superstep_core::{Diagnostic, Source, Sources, on_deep_stack};

use super::{Seal, refusal, unwritable};
use crate::versioned::{self, Format};

/// How much of a file is read to tell what it holds.
const MOST_BYTES: u64 = 1 << 22;

/// What is being written, which decides what it may replace.
#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// A picture, a report, or another tool's input.
    Other,
    /// A stored file, which may replace one of its own format.
    Stored(&'a Format),
    /// A machine, which may replace a file of machines.
    Machine,
    /// The text of a model, which may replace only the same text.
    Model(&'a str),
    /// A learned model, which may replace one that has not been edited.
    Learned,
}

/// `target` is the plain file that `path` leads to.
pub fn check(path: &Path, target: &Path, kind: Kind<'_>, inputs: &Sources) -> Result<(), Diagnostic> {
    if !target.exists() {
        return Ok(());
    }
    let is_read = |name: &str| {
        name == path.to_string_lossy()
            || is_same_file(Path::new(if name == "<stdin>" { "/dev/stdin" } else { name }), target)
    };
    if inputs.iter().any(|input| is_read(input.name())) {
        return Err(refusal(path, "it is one of the files that were read"));
    }
    check_writable(path, target)?;
    let mut bytes = Vec::new();
    let read = File::open(target).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| unwritable(path, &error))?;
    let ends_in = |ending: &str| [path, target].iter().any(|name| name.extension().is_some_and(|own| own == ending));
    match loss(&Source::decode("", bytes), &ends_in, kind) {
        Some(lost) => Err(refusal(path, &format!("it holds {lost}, which would be lost"))
            .help("name another file, or remove this one")),
        None => Ok(()),
    }
}

/// A rename asks only the folder for permission, and root is never refused.
pub fn check_writable(path: &Path, target: &Path) -> Result<(), Diagnostic> {
    if target.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(refusal(path, "it is read-only"));
    }
    match File::options().write(true).open(target) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unwritable(path, &error)),
        _ => Ok(()),
    }
}

/// What `old` holds, unless `kind` may replace that.
fn loss(old: &Source, ends_in: &dyn Fn(&str) -> bool, kind: Kind<'_>) -> Option<String> {
    if old.text().trim().is_empty() || matches!(kind, Kind::Model(text) if text == old.text()) {
        return None;
    }
    if matches!(kind, Kind::Learned) && Seal::MODEL.is_in(old.text()) {
        return (!Seal::MODEL.is_intact(old.text())).then(|| "edits to a learned model".into());
    }
    if ends_in("rs") {
        return Some("Rust source".into());
    }
    if let Some(name) = versioned::format_in(old.text()) {
        let is_own = matches!(kind, Kind::Stored(format) if format.name == name);
        return (!is_own).then(|| format!("a stored {}", name.trim_start_matches(versioned::PREFIX)));
    }
    // A model is known by its name or by its text, and one with a mistake is still somebody's work.
    if !ends_in("bsp") && !starts_with_item(old.text()) {
        return None;
    }
    let (items, errors) = on_deep_stack(|| parse_file(old, &Cell::new(0)));
    let has = |wanted: fn(&Item) -> bool| items.iter().any(wanted);
    if has(|item| matches!(item, Item::Program(_))) {
        Some("a program".into())
    } else if has(|item| matches!(item, Item::Machine(_))) && !has(|item| matches!(item, Item::Phase(_))) {
        (!matches!(kind, Kind::Machine) || !errors.is_empty()).then(|| "a machine".into())
    } else {
        (ends_in("bsp") || !items.is_empty()).then(|| "a model".into())
    }
}

#[cfg(unix)]
pub fn is_same(one: &std::fs::Metadata, other: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

#[cfg(unix)]
fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.metadata(), other.metadata()), (Ok(one), Ok(other)) if is_same(&one, &other))
}

#[cfg(not(unix))]
fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
