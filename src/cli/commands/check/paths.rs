//! Paths as a baseline keeps them: the same from any folder, and on any system.

use std::path::{Component, Path, PathBuf};

/// Without `.` and `..`, and through any link above its last part. It need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let (mut whole, written) =
        (PathBuf::new(), std::path::absolute(path).or_else(|_| std::env::current_dir()).unwrap_or_default());
    for part in written.components() {
        whole = whole.canonicalize().unwrap_or(whole);
        if part == Component::ParentDir { _ = whole.pop() } else { whole.push(part) }
    }
    if whole.is_dir() { whole.canonicalize().unwrap_or(whole) } else { whole }
}

/// The way from a folder to a path, with `/` between its parts.
pub fn relative(folder: &Path, path: &Path) -> String {
    let (folder, path) = (absolute(folder), absolute(path));
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    folder.components().skip(shared).map(|_| "..".into()).chain(down).collect::<Vec<_>>().join("/")
}
