//! Finds the launcher in a command, and what it says about the MPI.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::elf::Elf;

/// The launcher in a command, which may come after something like `time` or `env`.
pub struct Launcher {
    /// Its place among the command's words.
    pub place: usize,
    /// Its file, and each that it links to in turn.
    links: Vec<PathBuf>,
}

pub enum Family {
    OpenMpi,
    Hydra,
    Slurm,
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// What follows the launcher's name, such as the `.mpich` of `mpirun.mpich`.
fn suffix(path: &Path) -> Option<&str> {
    let suffix =
        ["mpirun", "mpiexec", "orterun", "prterun", "srun"].iter().find_map(|it| name_of(path).strip_prefix(it));
    suffix.filter(|it| it.is_empty() || (it.starts_with(['.', '-']) && !it.ends_with(".sh") && !it.ends_with(".py")))
}

impl Launcher {
    pub fn find(words: &[OsString]) -> Option<Launcher> {
        let mut named = words.iter().enumerate().filter(|(_, word)| suffix(Path::new(word)).is_some());
        let (place, path) = named.find_map(|(place, word)| Some((place, which::which(word).ok()?)))?;
        let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        Some(Launcher { place, links: std::iter::successors(Some(path), target).collect() })
    }

    /// The wrapper of the same MPI, if it lies beside the launcher. The end of the links is the surest.
    fn compiler(&self) -> Option<PathBuf> {
        let beside = |link: &PathBuf| {
            let suffix = suffix(link).filter(|_| !name_of(link).starts_with("srun"))?;
            Some(link.with_file_name(format!("mpicc{suffix}"))).filter(|path| path.is_file())
        };
        let found: Vec<PathBuf> = self.links.iter().rev().filter_map(beside).collect();
        // Where several MPIs share a folder, a plain `mpicc` may be another's.
        let mpich =
            self.links.iter().find(|link| name_of(link) == "mpiexec.hydra").map(|it| it.with_file_name("mpicc.mpich"));
        let specific = found.iter().find(|path| name_of(path) != "mpicc").cloned();
        specific.or(mpich.filter(|path| path.is_file())).or_else(|| found.into_iter().next())
    }

    /// `library` is the soname of the MPI, which decides where the names do not.
    pub fn family(&self, library: &str) -> Family {
        let told = self.links.iter().find_map(|link| match name_of(link) {
            name if name.starts_with("srun") => Some(Family::Slurm),
            name if name.contains("hydra") || name.contains("mpich") => Some(Family::Hydra),
            name if name.contains("openmpi") || name.ends_with("terun") => Some(Family::OpenMpi),
            _ => None,
        });
        // MPICH and all that share its ABI end their sonames so.
        told.unwrap_or(if library.ends_with(".so.12") || library.contains("mpich") {
            Family::Hydra
        } else {
            Family::OpenMpi
        })
    }
}

/// The `mpicc` that belongs to a command's launcher or, if that has none, to its program.
pub fn implied_compiler(words: &[OsString], launcher: Option<&Launcher>) -> Option<PathBuf> {
    let uses_mpich = || Elf::among(words).any(|(_, elf)| elf.mpi().is_some_and(|name| name.starts_with("libmpich")));
    launcher.and_then(Launcher::compiler).or_else(|| which::which("mpicc.mpich").ok().filter(|_| uses_mpich()))
}
