//! One update of a file at a time.

use std::fs::File;
use std::io;
use std::path::Path;

/// Waits for the lock on `target`, which lasts until it is dropped or the process ends. There is none if `target` does
/// not exist. The file is its own lock, so that no other is left beside it.
#[cfg(unix)]
pub fn take(target: &Path) -> io::Result<Option<File>> {
    // NFS locks only a file that is open for writing, and looks a name up afresh only on opening it.
    let open = || File::options().write(true).open(target);
    let attempt = || {
        let file = open()?;
        match file.lock() {
            // Such as Lustre mounted with `noflock`, where one update at a time must still work.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {}
            outcome => outcome?,
        }
        // Whoever had the lock may have put another file in this one's place.
        io::Result::Ok(super::guard::is_same(&file.metadata()?, &open()?.metadata()?).then_some(file))
    };
    loop {
        match attempt() {
            Ok(Some(file)) => return Ok(Some(file)),
            Ok(None) => {}
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound => return Ok(None),
                io::ErrorKind::Interrupted | io::ErrorKind::StaleNetworkFileHandle => {}
                _ => return Err(error),
            },
        }
    }
}

/// On Windows a locked file can be neither read nor replaced, so all of a user's updates share one lock.
#[cfg(not(unix))]
pub fn take(target: &Path) -> io::Result<Option<File>> {
    let file =
        File::options().write(true).create(true).truncate(false).open(std::env::temp_dir().join("superstep.lock"))?;
    file.lock()?;
    Ok(target.exists().then_some(file))
}
