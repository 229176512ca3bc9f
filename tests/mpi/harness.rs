//! Compiles the programs in this folder, and records them.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use superstep_recorder::{Event, Recording};

/// The ending of an MPI's commands, as in `mpicc.mpich`.
pub type Mpi = &'static str;
pub const OPEN_MPI: Mpi = "openmpi";
pub const MPICH: Mpi = "mpich";
pub const BOTH: [Mpi; 2] = [OPEN_MPI, MPICH];

pub fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mpi")
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A folder of its own, in which commands run.
pub struct Bench(tempfile::TempDir);

impl Bench {
    pub fn new() -> Bench {
        Bench(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a line of shell, with `superstep` on its path. It is ended if it hangs.
    pub fn shell(&self, line: &str) -> Outcome {
        let binaries = Path::new(env!("CARGO_BIN_EXE_superstep")).parent().unwrap();
        let mut command = Command::new("timeout");
        command.args(["120", "bash", "-c", line]).current_dir(self.0.path());
        command.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).env("MOCKS", here().join("mocks"));
        command.env("NO_COLOR", "1").env_remove("MPICC");
        // CI may run as root, on one core.
        for name in [
            "ALLOW_RUN_AS_ROOT",
            "ALLOW_RUN_AS_ROOT_CONFIRM",
            "MCA_rmaps_base_oversubscribe",
            "MCA_mpi_yield_when_idle",
        ] {
            command.env(format!("OMPI_{name}"), "1");
        }
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs a line of shell that must succeed, and gives its output.
    #[track_caller]
    pub fn succeed(&self, line: &str) -> String {
        let outcome = self.shell(line);
        assert_eq!(outcome.code, Some(0), "{line}\n{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    /// Builds `ring.c` as `./ring`, with every warning an error. Later `flags` win.
    #[track_caller]
    pub fn compile(&self, mpi: Mpi, source: &str, flags: &str) {
        let (name, ending) = source.split_once('.').unwrap();
        let compiler = match ending {
            // GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
            "c" => format!("mpicc.{mpi} -pthread -Wno-stringop-overflow"),
            _ => format!("mpif90.{mpi} -std=f2018"),
        };
        self.succeed(&format!(
            "{compiler} -O2 -Wall -Wextra -Werror '{}' -o {name} {flags}",
            here().join(source).display()
        ));
    }

    /// Records a command into a new folder. `params` are such as `n=720 steps=10`.
    #[track_caller]
    pub fn record(&self, out: &str, params: &str, command: &str) -> Run {
        let params: String = params.split_whitespace().map(|param| format!(" --param {param}")).collect();
        let stdout = self.succeed(&format!("superstep record --out '{out}'{params} -- {command}"));
        self.open(out, stdout)
    }

    #[track_caller]
    pub fn open(&self, out: &str, stdout: String) -> Run {
        let summary = serde_json::from_slice(&std::fs::read(self.path(out).join("summary.json")).unwrap()).unwrap();
        Run { stdout, summary, recording: Recording::open(&self.path(out)).unwrap() }
    }
}

pub struct Run {
    pub stdout: String,
    pub summary: Value,
    pub recording: Recording,
}

impl Run {
    /// The point-to-point messages, and their bytes.
    pub fn traffic(&self) -> (u64, u64) {
        (self.summary["messages"].as_u64().unwrap(), self.summary["bytes"].as_u64().unwrap())
    }

    pub fn events(&self, rank: u32) -> Vec<Event> {
        self.recording.events(rank).unwrap().map(Result::unwrap).collect()
    }

    /// The functions of an event's stack, from the innermost.
    pub fn stack(&self, event: &Event) -> Vec<&str> {
        let frames = &self.recording.sites[event.site as usize].frames;
        frames.iter().flat_map(|frame| &frame.functions).map(String::as_str).collect()
    }
}
