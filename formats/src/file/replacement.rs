//! New contents that take a file's place in one step, and leave nothing behind if they never do.

use std::fs::{File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use tempfile::TempPath;

use super::folder_of;

/// Read-locked for as long as a temporary file has a name.
static NAMED: RwLock<()> = RwLock::new(());

/// Runs `end` at a moment when the process can end without leaving a temporary file.
pub fn between_writes(end: impl FnOnce()) {
    let _none_named = NAMED.write().unwrap_or_else(PoisonError::into_inner);
    end();
}

pub struct Replacement {
    /// It has no name, so the system removes it however the process ends.
    contents: File,
    target: PathBuf,
}

impl Replacement {
    pub fn new(target: &Path) -> io::Result<Replacement> {
        // Some file systems give it a name for a moment.
        let _named = NAMED.read().unwrap_or_else(PoisonError::into_inner);
        Ok(Replacement { contents: tempfile::tempfile_in(folder_of(target))?, target: target.to_path_buf() })
    }

    pub fn with(target: &Path, bytes: &[u8]) -> io::Result<Replacement> {
        let mut replacement = Replacement::new(target)?;
        replacement.contents.write_all(bytes)?;
        Ok(replacement)
    }

    pub fn writer(&self) -> io::Result<File> {
        self.contents.try_clone()
    }

    pub fn replace(self) -> io::Result<()> {
        self.finish(|copy, target| Ok(copy.persist(target)?))
    }

    /// Fails with `AlreadyExists` if the file does.
    pub fn create(self) -> io::Result<()> {
        self.finish(|copy, target| Ok(copy.persist_noclobber(target)?))
    }

    /// Only a file with a name can be renamed, and in one step only within its own file system.
    fn finish(mut self, rename: impl FnOnce(TempPath, &Path) -> io::Result<()>) -> io::Result<()> {
        let _named = NAMED.read().unwrap_or_else(PoisonError::into_inner);
        let copy = tempfile::Builder::new()
            .prefix(".superstep-")
            .make_in(folder_of(&self.target), |path| File::create_new(path));
        let (mut file, name) = copy?.into_parts();
        if let Ok(old) = self.target.metadata() {
            keep_owner(&file, &old);
            file.set_permissions(old.permissions())?;
        }
        self.contents.rewind()?;
        io::copy(&mut self.contents, &mut file)?;
        // NFS may tell of a full disk only now.
        file.sync_all()?;
        rename(name, &self.target)
    }
}

/// As far as this user may: only root can give a file away.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}
