//! Where a path leads.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::folder_of;
use super::replacement::Replacement;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub enum Destination {
    /// A plain file, which need not exist. The path is no link, so that replacing the file keeps any link to it.
    File(PathBuf),
    /// A device, a pipe, or another process's descriptor.
    Stream(PathBuf),
    /// One of this process's descriptors, whatever it is open on.
    Descriptor(i32),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Destination> {
        let is_stream = match path.metadata() {
            Ok(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(metadata) => !metadata.is_file(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => false,
            Err(error) => return Err(error),
        };
        // A link at a time, since `canonicalize` fails at a dangling one, and goes past a descriptor to its file.
        let mut path = path.to_path_buf();
        for _ in 0..MOST_LINKS {
            if let Some(descriptor) = Destination::descriptor(&path) {
                return path.metadata().map(|_| descriptor);
            }
            let Ok(next) = path.read_link() else { break };
            path = folder_of(&path).join(next);
        }
        Ok(if is_stream { Destination::Stream(path) } else { Destination::File(path) })
    }

    fn descriptor(path: &Path) -> Option<Destination> {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        let folder = folder_of(path).canonicalize().ok()?;
        let is_own = |name: &str| Path::new(name).canonicalize().is_ok_and(|own| own == folder);
        if ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"].into_iter().any(is_own) {
            return Some(Destination::Descriptor(number));
        }
        (folder.starts_with("/proc") && folder.ends_with("fd")).then(|| Destination::Stream(path.to_path_buf()))
    }

    pub fn is_standard_output(&self) -> bool {
        matches!(self, Destination::Descriptor(1))
    }

    /// What to write to, and for a plain file what then replaces it.
    pub fn open(self) -> io::Result<(Box<dyn Write>, Option<Replacement>)> {
        Ok(match self {
            Destination::File(target) => {
                let replacement = Replacement::new(&target)?;
                (Box::new(replacement.writer()?), Some(replacement))
            }
            Destination::Stream(path) => (Box::new(File::options().append(true).open(path)?), None),
            // Opened by its name it would have a position of its own, and the shell's next line would overwrite ours.
            #[cfg(unix)]
            Destination::Descriptor(number) => {
                (Box::new(filedescriptor::FileDescriptor::dup(&number).map_err(io::Error::other)?), None)
            }
            #[cfg(not(unix))]
            Destination::Descriptor(_) => return Err(io::ErrorKind::Unsupported.into()),
        })
    }
}
