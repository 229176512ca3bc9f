//! Names in the language, from those of files.

use std::path::Path;

/// The file's name without its ending, with `_` for all that a name cannot hold.
pub fn from_file(path: &Path) -> Option<String> {
    let stem = path.file_stem()?.to_string_lossy().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let stem = Some(stem.trim_matches('_')).filter(|stem| !stem.is_empty())?;
    Some(if stem.starts_with(char::is_numeric) { format!("_{stem}") } else { stem.to_string() })
}

/// Whether it has only what a name can hold.
pub fn is_valid(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}
