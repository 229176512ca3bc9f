//! Compiles the C in `shim/` with the user's MPI, and keeps the result for next time.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use superstep_core::{Code, Diagnostic, Remedy, cause};
use superstep_formats::file::unwritable;
use tempfile::{Builder, NamedTempFile, TempDir};

use super::elf::{Elf, digest_of_text};
use crate::Result;

macro_rules! sources {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../shim/", $name)))),*]
    };
}

type Sources = &'static [(&'static str, &'static str)];

const HEADERS: Sources = sources!["call.h", "calls.def", "recorder.h"];
const PRELOAD_SOURCES: Sources = sources!["launch.c", "preload.c"];
const RECORDER_SOURCES: Sources = sources![
    "clock.c",
    "collective.c",
    "communicator.c",
    "cores.c",
    "dispatch.c",
    "module.c",
    "neighbor.c",
    "output.c",
    "point_to_point.c",
    "request.c",
    "stack.c",
    "wait.c"
];
const SOURCES: [Sources; 3] = [HEADERS, PRELOAD_SOURCES, RECORDER_SOURCES];
const PRELOAD: &str = "preload.so";
const LINK: &str = "recording";
const RECORDER: &str = "recorder.so";
/// `--as-needed` keeps the preloaded library from linking to MPI, of which it uses no symbol.
const FLAGS: &str =
    "-std=gnu11 -D_GNU_SOURCE -O2 -fPIC -shared -fvisibility=hidden -funwind-tables -pthread -Wl,--as-needed";

/// An MPI's wrapper of the C compiler.
pub struct Compiler {
    path: PathBuf,
    arguments: Vec<String>,
}

impl Compiler {
    /// `implied` is the one that the command points to.
    pub fn choose(given: Option<&Path>, implied: Option<PathBuf>) -> Result<Compiler> {
        let named = given.map(OsString::from).or_else(|| env::var_os("MPICC").filter(|name| !name.is_empty()));
        let name = named.or(implied.map(OsString::from)).unwrap_or_else(|| "mpicc".into());
        if let Ok(path) = which::which(&name) {
            return Ok(Compiler { path, arguments: Vec::new() });
        }
        // As for make, it may have arguments: `mpicc -cc=gcc`.
        let text = name.to_string_lossy();
        let mut words = text.split_whitespace();
        let path = words.next().and_then(|first| which::which(first).ok()).ok_or_else(|| {
            Diagnostic::error(Code::File, format!("cannot compile the recorder: `{text}` was not found")).remedy(
                "load or install the program's MPI with its `mpicc`, or name that with",
                Remedy::SetOption("mpicc"),
            )
        })?;
        Ok(Compiler { path, arguments: words.map(String::from).collect() })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).stdin(Stdio::null());
        command
    }

    /// What tells its output from that of any other wrapper, or of itself before an upgrade.
    fn identity(&self) -> Option<String> {
        let shown = self.command().arg("-show").output().ok().filter(|output| output.status.success())?;
        let file = self.path.canonicalize().ok()?;
        let changed = file.metadata().and_then(|metadata| metadata.modified()).ok()?;
        Some(digest_of_text(&format!("{:?}", (file, changed, shown.stdout, env::consts::ARCH, FLAGS, SOURCES))))
    }

    fn failure(&self, why: &str) -> Diagnostic {
        Diagnostic::error(Code::File, format!("cannot compile the recorder with `{}`: {why}", self.path.display()))
            .remedy("name the C compiler of the program's MPI with", Remedy::SetOption("mpicc"))
    }

    fn link(&self, library: &Path, inputs: impl Iterator<Item = OsString>) -> Result<()> {
        let run = self.command().args(FLAGS.split(' ')).arg("-o").arg(library).args(inputs).arg("-ldl").output();
        let output = run.map_err(|error| self.failure(&cause(&error)))?;
        if output.status.success() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let line =
            said.lines().find(|line| line.contains("error")).or_else(|| said.lines().find(|line| !line.is_empty()));
        Err(self.failure(line.unwrap_or(&format!("it ended with {}", output.status))).into())
    }

    fn library_of(&self, recorder: &Path) -> Result<String> {
        let library = Elf::open(recorder).and_then(|elf| elf.mpi().map(String::from));
        Ok(library.ok_or_else(|| self.failure("it links to no shared MPI library"))?)
    }

    /// Gives a folder that has both libraries.
    fn compile(&self) -> Result<TempDir> {
        // Not in the recording's folder, since some wrappers split a path at its spaces.
        let folder = tempfile::tempdir().map_err(|error| unwritable(&env::temp_dir(), &error))?;
        let path = |name: &str| folder.path().join(name);
        for (name, text) in SOURCES.concat() {
            fs::write(path(name), text).map_err(|error| unwritable(&path(name), &error))?;
        }
        let files = |sources: Sources| sources.iter().map(|(name, _)| OsString::from(path(name)));
        self.link(&path(RECORDER), files(RECORDER_SOURCES))?;
        let library = format!("-DMPI_LIBRARY={}", self.library_of(&path(RECORDER))?);
        self.link(&path(PRELOAD), files(PRELOAD_SOURCES).chain([library.into()]))?;
        Ok(folder)
    }
}

/// The recorder, in the folder that it will write to.
#[derive(Debug)]
pub struct Shim {
    /// The library for `LD_PRELOAD`.
    pub preload: PathBuf,
    pub compiler: PathBuf,
    /// The soname of the MPI that it is for.
    pub library: String,
    _alias: Option<TempDir>,
}

impl Shim {
    pub fn install(compiler: &Compiler, folder: &Path) -> Result<Shim> {
        let cache = cache_folder().zip(compiler.identity()).map(|(cache, identity)| cache.join(identity));
        let is_whole = |cache: &Path| [PRELOAD, RECORDER].iter().all(|name| Elf::open(&cache.join(name)).is_some());
        if cache.as_deref().is_none_or(|cache| !is_whole(cache) || copy_libraries(cache, folder).is_err()) {
            let built = compiler.compile()?;
            copy_libraries(built.path(), folder).map_err(|error| unwritable(folder, &error))?;
            // A cache that cannot be written only costs time.
            _ = cache.map(|cache| copy_libraries(built.path(), &cache));
        }
        let library = compiler.library_of(&folder.join(RECORDER))?;
        // `launch.c` names it to Open MPI.
        let tune = folder.join(PRELOAD).with_added_extension("tune");
        fs::write(&tune, "-x LD_PRELOAD\n").map_err(|error| unwritable(&tune, &error))?;
        let alias = if is_plain(folder) { None } else { Some(alias_of(folder)?) };
        let preload = alias.as_ref().map_or(folder.to_path_buf(), |alias| alias.path().join(LINK)).join(PRELOAD);
        Ok(Shim { preload, compiler: compiler.path.clone(), library, _alias: alias })
    }
}

fn cache_folder() -> Option<PathBuf> {
    let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(given.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("superstep"))
}

fn copy_libraries(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for name in [PRELOAD, RECORDER] {
        let draft = NamedTempFile::new_in(to)?.into_temp_path();
        fs::copy(from.join(name), &draft)?;
        draft.persist(to.join(name))?;
    }
    Ok(())
}

/// `LD_PRELOAD` splits at spaces and colons, and launchers at commas and semicolons. None has a way to quote them.
fn is_plain(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.chars().all(|it| it.is_alphanumeric() || "/._-+@".contains(it)))
}

/// A folder of a plain name with a link to this one. The cache comes first, since nodes mostly share a home.
fn alias_of(folder: &Path) -> Result<TempDir> {
    let link_in = |place: PathBuf| {
        fs::create_dir_all(&place)?;
        let alias = Builder::new().prefix("link-").tempdir_in(place)?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(folder, alias.path().join(LINK))?;
        io::Result::Ok(alias)
    };
    let mut places = cache_folder().into_iter().chain([env::temp_dir()]).filter(|place| is_plain(place));
    places.find_map(|place| link_in(place).ok()).ok_or_else(|| {
        let error = Diagnostic::error(Code::File, format!("`LD_PRELOAD` cannot hold `{}`", folder.display()));
        error.remedy("name a folder without spaces or punctuation with", Remedy::SetOption("out")).into()
    })
}
