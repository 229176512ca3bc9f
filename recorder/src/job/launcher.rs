//! Has a launcher pass `LD_PRELOAD` on to ranks on other nodes.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::shim::Shim;

const PRELOAD: &str = "LD_PRELOAD";
const OPEN_MPI_LIST: &str = "OMPI_MCA_mca_base_env_list";

/// The launcher in a command, which may come after something like `time` or `env`.
pub struct Launcher {
    /// Its place among the command's words.
    place: usize,
    /// Its file, and each that it links to in turn.
    links: Vec<PathBuf>,
}

#[derive(PartialEq)]
enum Family {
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
    pub fn compiler(&self) -> Option<PathBuf> {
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

    fn family(&self, shim: &Shim) -> Family {
        let told = self.links.iter().find_map(|link| match name_of(link) {
            name if name.starts_with("srun") => Some(Family::Slurm),
            name if name.contains("hydra") || name.contains("mpich") => Some(Family::Hydra),
            name if name.contains("openmpi") || name.ends_with("terun") => Some(Family::OpenMpi),
            _ => None,
        });
        // MPICH and all that share its ABI end their sonames so.
        told.unwrap_or(if shim.library.ends_with(".so.12") || shim.library.contains("mpich") {
            Family::Hydra
        } else {
            Family::OpenMpi
        })
    }
}

/// The user's own libraries stay first, as some of them must be.
fn with_shim(own: &str, shim: &Shim) -> String {
    let shim = shim.preload.to_string_lossy();
    let libraries: Vec<&str> =
        own.split([' ', ':']).filter(|it| !it.is_empty() && *it != shim).chain([&*shim]).collect();
    libraries.join(":")
}

/// A list of variables, with the shim added to any value that it gives `LD_PRELOAD`.
fn amended(list: &str, separator: &str, shim: &Shim) -> String {
    let amend = |item: &str| match item.split_once('=') {
        Some((PRELOAD, own)) => format!("{PRELOAD}={}", with_shim(own, shim)),
        _ => item.to_string(),
    };
    list.split(separator).map(amend).collect::<Vec<_>>().join(separator)
}

/// A list of variables to export, which has `LD_PRELOAD` among them.
fn exporting(list: &str, separator: &str, shim: &Shim) -> String {
    match list {
        "" => PRELOAD.to_string(),
        _ if list.split(separator).any(|item| item.split('=').next() == Some(PRELOAD)) => {
            amended(list, separator, shim)
        }
        _ => format!("{list}{separator}{PRELOAD}"),
    }
}

/// A value for srun's `--export` that exports what this one does, and the shim.
fn slurm_export(list: &str, shim: &Shim) -> String {
    match list.to_uppercase().as_str() {
        "ALL" => list.to_string(),
        "NONE" | "NIL" => PRELOAD.to_string(),
        _ => exporting(list, ",", shim),
    }
}

pub fn command(words: &[OsString], launcher: Option<&Launcher>, shim: &Shim) -> Command {
    let mut command = Command::new(&words[0]);
    let preload = with_shim(&env::var(PRELOAD).unwrap_or_default(), shim);
    command.env(PRELOAD, &preload);
    // These also reach a launcher inside a script.
    for name in ["SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"] {
        if let Ok(list) = env::var(name) {
            command.env(name, slurm_export(&list, shim));
        }
    }
    let separator = env::var(format!("{OPEN_MPI_LIST}_delimiter")).unwrap_or_else(|_| ";".to_string());
    let open_mpi_list = env::var(OPEN_MPI_LIST).ok();
    if let Some(list) = &open_mpi_list {
        command.env(OPEN_MPI_LIST, exporting(list, &separator, shim));
    }

    let mut words = words.to_vec();
    for word in &mut words {
        // As in `env LD_PRELOAD=...` and `-x LD_PRELOAD=...`, which would replace ours.
        if let Some(own) =
            word.to_str().and_then(|word| word.strip_prefix("LD_PRELOAD=")).filter(|it| !it.contains([',', ';']))
        {
            *word = format!("{PRELOAD}={}", with_shim(own, shim)).into();
        }
    }
    if let Some(launcher) = launcher {
        let mut arguments = words.split_off(launcher.place + 1);
        match launcher.family(shim) {
            Family::OpenMpi => for_open_mpi(&mut arguments, open_mpi_list.is_some(), &separator, shim),
            Family::Hydra => for_hydra(&mut arguments, &preload, shim),
            Family::Slurm => for_slurm(&mut arguments, shim),
        }
        words.extend(arguments);
    }
    command.args(&words[1..]);
    command
}

/// Changes the word after each that `is_option` picks, and says whether there was any.
fn change_values(words: &mut [OsString], is_option: impl Fn(&OsStr) -> bool, change: impl Fn(&str) -> String) -> bool {
    let places: Vec<usize> = (1..words.len()).filter(|&place| is_option(&words[place - 1])).collect();
    places.iter().for_each(|&place| words[place] = change(&words[place].to_string_lossy()).into());
    !places.is_empty()
}

/// Open MPI refuses `-x` together with its list, and gives a `-x` only to the program that it stands before.
fn for_open_mpi(arguments: &mut Vec<OsString>, has_list: bool, separator: &str, shim: &Shim) {
    if change_values(arguments, |word| word == "mca_base_env_list", |list| exporting(list, separator, shim)) || has_list
    {
        return;
    }
    let parts = arguments.split(|word| word == ":").map(|part| {
        let is_exported = |pair: &[OsString]| pair[0] == "-x" && pair[1].to_string_lossy().starts_with(PRELOAD);
        let flag: &[OsString] = if part.windows(2).any(is_exported) { &[] } else { &["-x".into(), PRELOAD.into()] };
        [flag, part].concat()
    });
    *arguments = parts.collect::<Vec<_>>().join(&OsString::from(":"));
}

/// Hydra passes everything on, unless it is told not to.
fn for_hydra(arguments: &mut Vec<OsString>, preload: &str, shim: &Shim) {
    let is_set = change_values(arguments, |word| word == PRELOAD, |own| with_shim(own, shim))
        || arguments.windows(2).any(|pair| pair[0] == "-genv" && pair[1].to_string_lossy().starts_with(PRELOAD));
    let restricts = |word: &OsString| {
        matches!(word.to_string_lossy().trim_start_matches('-'), "genvnone" | "genvlist" | "envnone" | "envlist")
    };
    if !is_set && (arguments.iter().any(restricts) || env::var_os("HYDRA_ENV").is_some()) {
        arguments.splice(..0, ["-genv", PRELOAD, preload].map(OsString::from));
    }
}

fn for_slurm(arguments: &mut Vec<OsString>, shim: &Shim) {
    // The program's own arguments are left alone. A job or partition may have the name of a command, such as `test`.
    let takes_name = |word: &OsString| {
        let options = "-A -C -J -e -o -p -q -w --account --constraint --error --job-name --output --partition --qos";
        options.split(' ').any(|option| word == option)
    };
    let is_program = |&at: &usize| (at == 0 || !takes_name(&arguments[at - 1])) && which::which(&arguments[at]).is_ok();
    let end = (0..arguments.len()).find(is_program).unwrap_or(arguments.len());
    let options = &mut arguments[..end];
    let mut is_given = change_values(options, |word| word == "--export", |list| slurm_export(list, shim));
    for option in options {
        if let Some(list) = option.to_str().and_then(|option| option.strip_prefix("--export=")) {
            *option = format!("--export={}", slurm_export(list, shim)).into();
            is_given = true;
        }
    }
    if !is_given {
        let list = env::var("SRUN_EXPORT_ENV").or_else(|_| env::var("SLURM_EXPORT_ENV"));
        arguments.insert(0, format!("--export={}", slurm_export(list.as_deref().unwrap_or("ALL"), shim)).into());
    }
}
