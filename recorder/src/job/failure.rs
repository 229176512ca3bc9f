//! Whether a command left one whole MPI job and, if not, why.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use superstep_core::{Diagnostic, Remedy, cause};

use super::elf::Elf;
use super::not_recorded;
use super::notes::Notes;
use super::shim::Shim;
use crate::Result;

/// The number of ranks, if each of them finished.
pub fn count_ranks(folder: &Path, words: &[OsString], shim: &Shim) -> Result<u32> {
    let entries =
        folder.read_dir().map_err(|error| not_recorded(format!("`{}`: {}", folder.display(), cause(&error))))?;
    let names: BTreeSet<String> =
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    if let Some(problem) = names.iter().find_map(|name| reported(folder, name, shim)) {
        return Err(problem.into());
    }
    let with =
        |ending| names.iter().filter_map(|name| name.strip_suffix(ending)?.parse().ok()).collect::<BTreeSet<u32>>();
    let (started, ended) = (with(".events"), with(".json"));
    if started.is_empty() {
        return Err(no_call(words).into());
    }
    let Some(Notes { ranks, .. }) = ended.iter().find_map(|&rank| Notes::of(folder, rank)) else {
        return Err(unfinished("every rank").into());
    };
    if started.last().is_some_and(|&last| last >= ranks) {
        return Err(second_job().into());
    }
    let absent = |found: &BTreeSet<u32>| {
        let first = (0..ranks).find(|rank| !found.contains(rank))?;
        Some(match ranks as usize - found.len() {
            1 => format!("rank {first} of {ranks}"),
            count => format!("{count} of {ranks} ranks, from rank {first},"),
        })
    };
    if let Some(which) = absent(&started) {
        let error = not_recorded(format!("{which} ran without the recorder"));
        let help = "the launcher must pass on `LD_PRELOAD`, and every node must see the folder given with";
        return Err(error.remedy(help, Remedy::SetOption("out")).into());
    }
    absent(&ended).map_or(Ok(ranks), |which| Err(unfinished(&which).into()))
}

pub fn unfinished(which: &str) -> Diagnostic {
    not_recorded(format!("{which} ended before `MPI_Finalize`"))
        .help("the job was killed, failed, or exits without that call")
}

fn second_job() -> Diagnostic {
    not_recorded("the command started more than one MPI job")
        .help("record one job at a time. Under the launcher of another MPI, each rank also starts as a job of its own")
}

/// The problem that a rank reported by leaving a file of this name, if it is one.
fn reported(folder: &Path, name: &str, shim: &Shim) -> Option<Diagnostic> {
    let detail = || fs::read_to_string(folder.join(name)).unwrap_or_default();
    Some(match name {
        "aborted" => not_recorded("the program called `MPI_Abort`"),
        "second-job" => second_job(),
        "not-loaded" => not_recorded(format!("a rank could not load the recorder: {}", detail())),
        "other-mpi" => {
            let (used, compiler, library) = (detail(), shim.compiler.display(), &shim.library);
            not_recorded(format!("the program uses a different MPI, `{used}`, from the `{library}` of `{compiler}`"))
                .remedy("name the `mpicc` of the program's MPI with", Remedy::SetOption("mpicc"))
        }
        _ => {
            let error = io::Error::from_raw_os_error(name.strip_prefix("errno-")?.parse().ok()?);
            not_recorded(format!("a rank could not write to `{}`: {}", folder.parent()?.display(), cause(&error)))
        }
    })
}

fn no_call(words: &[OsString]) -> Diagnostic {
    if let Some((name, elf)) = Elf::among(words).filter(|(_, elf)| elf.needed.is_empty() || elf.defines_mpi).last() {
        let how = if elf.needed.is_empty() { "is a static binary" } else { "has its MPI linked in statically" };
        return not_recorded(format!("`{}` {how}, so its calls cannot be intercepted", name.display()))
            .help("link it to MPI's shared library");
    }
    not_recorded("the command made no MPI call that the recorder saw").help(
        "no process called `MPI_Init`, or those that did are static binaries, lacked `LD_PRELOAD` or could not see the folder",
    )
}
