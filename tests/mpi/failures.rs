//! The program ends as it would have, and what is not a whole run is no recording.

use crate::harness::{BOTH, Bench, MPICH, OPEN_MPI, Outcome};

#[track_caller]
fn not_recorded(bench: &Bench, arguments: &str, cause: &str) -> Outcome {
    let outcome = bench.shell(&format!("superstep record --out run {arguments}"));
    assert!(outcome.stderr.contains(cause), "no `{cause}` in:\n{}", outcome.stderr);
    assert!(outcome.code != Some(0) && !bench.path("run").exists());
    outcome
}

#[test]
fn a_job_that_ends_early_keeps_its_status_and_leaves_nothing() {
    for mpi in BOTH {
        let bench = Bench::new();
        bench.compile(mpi, "ring.c", "");
        assert_eq!(not_recorded(&bench, &format!("-- mpirun.{mpi} -n 2 ./ring 3 abort"), "`MPI_Abort`").code, Some(7));
        let killed = format!("mpirun.{mpi} -n 2 ./ring 3 kill");
        assert_eq!(not_recorded(&bench, &killed, "ended before `MPI_Finalize`").code, bench.shell(&killed).code);
    }
}

#[test]
fn a_program_that_fails_after_mpi_has_ended_is_recorded() {
    let bench = Bench::new();
    bench.compile(OPEN_MPI, "ring.c", "");
    let outcome = bench.shell("superstep record --out run -- mpirun.openmpi -n 2 ./ring 3 fail");
    assert_eq!((outcome.code, bench.open("run", outcome.stdout).traffic()), (Some(5), (6, 600)));
}

#[test]
fn a_file_that_cannot_grow_does_not_harm_the_program() {
    let bench = Bench::new();
    bench.compile(OPEN_MPI, "ring.c", "");
    let outcome = not_recorded(&bench, "-- mpirun.openmpi -n 1 ./ring 50000 limit", "could not write");
    assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(1), "done\n"));
    assert!(!outcome.stderr.contains("ended with"), "{}", outcome.stderr);
}

#[test]
fn a_different_mpi_is_named_and_runs_unharmed() {
    for (built, other) in [(OPEN_MPI, MPICH), (MPICH, OPEN_MPI)] {
        let bench = Bench::new();
        bench.compile(built, "collectives.c", "");
        let arguments = format!("--mpicc mpicc.{other} -- mpirun.{built} -n 3 ./collectives");
        let outcome = not_recorded(&bench, &arguments, "uses a different MPI");
        assert!(outcome.stderr.contains("`--mpicc`") && !outcome.stderr.contains("ended with"), "{}", outcome.stderr);
    }
}

#[test]
fn commands_that_are_not_one_recordable_job_are_named() {
    let bench = Bench::new();
    bench.succeed("echo 'int main() { return 0; }' | cc -static -x c - -o fixed");
    not_recorded(&bench, "-- mpirun.openmpi -n 1 ./fixed", "`./fixed` is a static binary");
    bench.compile(OPEN_MPI, "ring.c", "-O1 -o other");
    bench.compile(OPEN_MPI, "ring.c", "");
    not_recorded(&bench, "-- mpirun.openmpi -n 1 ./ring : -n 1 ./other", "MPMD");
    not_recorded(&bench, "-- sh -c 'mpirun.openmpi -n 1 ./ring; mpirun.openmpi -n 2 ./ring'", "more than one MPI job");
    not_recorded(&bench, "-- mpirun.openmpi -n 1 ./ring : -n 1 env -u LD_PRELOAD ./ring", "rank 1 of 2 ran without");
    not_recorded(&bench, "--mpicc cc -- ./ring", "cannot compile the recorder");
}

#[test]
fn other_processes_keep_their_input_output_and_signals_and_load_no_mpi() {
    let bench = Bench::new();
    // The masks are of the standard signals, without those of the C library.
    let probe = "sh -c 'cat; grep -c libmpi /proc/self/maps; grep -Po \"Sig[BI].*\\K.{7}\" /proc/self/status; exit 9' <<< given";
    let outcome = not_recorded(&bench, &format!("-- {probe}"), "made no MPI call");
    assert_eq!((outcome.code, outcome.stdout), (Some(9), bench.shell(probe).stdout));

    let waits = "sh -c 'trap \"echo ended; exit 4\" TERM; sleep 1; kill $PPID; while :; do sleep 0.1; done'";
    let outcome = not_recorded(&bench, waits, "made no MPI call");
    assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(4), "ended\n"));
    assert_eq!(not_recorded(&bench, "sh -c 'kill -9 $$'", "made no MPI call").code, Some(128 + 9));
}
