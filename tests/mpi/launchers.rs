//! The recorder reaches every rank, however the job is started.

use crate::harness::{Bench, MPICH, OPEN_MPI};

/// Each line records two ranks of `./ring 3`, where `RECORD` stands for the start of the command.
#[track_caller]
fn assert_recorded(bench: &Bench, lines: &[&str]) {
    for line in lines {
        let stdout = bench.succeed(&format!("rm -rf run; {}", line.replace("RECORD", "superstep record --out run --")));
        let run = bench.open("run", stdout);
        assert_eq!((run.traffic(), run.stdout.as_str()), ((6, 600), "done\n"), "{line}");
    }
}

fn ring(mpi: &'static str) -> Bench {
    let bench = Bench::new();
    bench.compile(mpi, "ring.c", "");
    bench
}

#[test]
fn launchers_that_clear_the_environment_pass_the_recorder_on() {
    let bench = ring(OPEN_MPI);
    for launcher in ["mpirun", "srun --export=NONE"] {
        assert_eq!(
            bench.succeed(&format!("MARK=1 $MOCKS/{launcher} -n 1 sh -c 'echo ${{MARK:-cleared}}'")),
            "cleared\n"
        );
    }
    assert_recorded(
        &bench,
        &[
            "RECORD $MOCKS/mpirun -n 2 ./ring 3",
            "PATH=$MOCKS:$PATH RECORD timeout 100 mpirun -x HOME -n 2 ./ring 3",
            "OMPI_MCA_mca_base_env_list=HOME RECORD $MOCKS/mpirun -n 2 ./ring 3",
            "RECORD sh -c '$MOCKS/mpirun -n 2 ./ring 3'",
            "RECORD $MOCKS/srun -n 2 ./ring 3",
            "RECORD $MOCKS/srun -J test --export=NONE -n 2 ./ring 3",
            "RECORD $MOCKS/srun --export HOME,A=1 -n 2 ./ring 3",
            "SLURM_EXPORT_ENV=NONE RECORD $MOCKS/srun -n 2 ./ring 3",
            "SLURM_EXPORT_ENV=NONE RECORD sh -c '$MOCKS/srun -n 2 ./ring 3'",
        ],
    );
}

#[test]
fn open_mpi_passes_it_to_another_node() {
    let bench = ring(OPEN_MPI);
    // The name is never looked up.
    let far = "mpirun.openmpi --mca plm_rsh_agent $MOCKS/ssh --mca if_base_do_not_resolve 1 --host far:2";
    assert_eq!(bench.succeed(&format!("MARK=1 {far} -n 1 sh -c 'echo ${{MARK:-cleared}}'")), "cleared\n");
    bench.succeed("echo 'mca_base_env_list = MARK=1' > site.conf");
    let marked = "sh -c '[ $MARK = 1 ] && exec ./ring 3'";
    let lines = [
        format!("RECORD {far} -n 1 ./ring 3 : -n 1 ./ring 3"),
        format!("RECORD {far} --mca mca_base_env_list MARK=1 -n 2 {marked}"),
        format!("OMPI_MCA_mca_base_param_files=$PWD/site.conf RECORD {far} -n 2 {marked}"),
        format!("RECORD sh -c '{far} -n 2 ./ring 3'"),
        format!("echo '--host far:2 -x HOME -n 2 ./ring 3' > programs; RECORD {far} --app programs"),
        format!("echo '{far} -x HOME $@' > mpirun; RECORD sh mpirun -n 2 ./ring 3"),
        format!("RECORD sh -c '{far} -x HOME -n 2 ./ring 3'"),
    ];
    assert_recorded(&bench, &lines.each_ref().map(String::as_str));
}

#[test]
fn hydra_passes_it_to_another_node() {
    let far = "mpirun.mpich -launcher ssh -launcher-exec $MOCKS/ssh -hosts 127.0.0.2";
    let lines =
        ["", "-genvnone", "-genvlist HOME", "-envnone"].map(|flag| format!("RECORD {far} {flag} -n 2 ./ring 3"));
    assert_recorded(&ring(MPICH), &lines.each_ref().map(String::as_str));
}

#[test]
fn a_folder_may_have_any_name_and_ranks_may_start_elsewhere() {
    let bench = ring(OPEN_MPI);
    for out in ["my runs/p=2, n:3", "empty"] {
        bench.succeed("mkdir -p empty");
        assert_eq!(bench.record(out, "", "mpirun.openmpi -wdir / -n 2 $PWD/ring 3").traffic(), (6, 600));
        let files = "index.json\nrank-0.events\nrank-1.events\nsummary.json\n";
        assert_eq!(bench.succeed(&format!("ls -A '{out}'")), files);
    }
}

#[test]
fn a_program_needs_no_launcher_and_may_load_mpi_late() {
    let bench = ring(MPICH);
    assert_eq!(bench.record("alone", "", "./ring 3").traffic(), (3, 300));
    bench.compile(OPEN_MPI, "loader.c", "-Wl,--as-needed");
    bench.compile(OPEN_MPI, "ring.c", "-shared -fPIC");
    assert_recorded(&bench, &["RECORD mpirun.openmpi -n 2 ./loader ./ring 3"]);
}

#[test]
fn another_profiler_still_works() {
    let bench = ring(OPEN_MPI);
    bench.compile(OPEN_MPI, "profiler.c", "-shared -fPIC");
    let assert_both_saw = |line: &str| {
        let run = bench.open("run", bench.succeed(&format!("rm -rf run; {line} ./ring 3")));
        assert_eq!((run.traffic(), run.stdout.as_str()), ((3, 300), "done\nprofiled 3\n"), "{line}");
    };
    assert_both_saw("LD_PRELOAD=$PWD/profiler superstep record --out run -- mpirun.openmpi -n 1");
    assert_both_saw("superstep record --out run -- mpirun.openmpi -x LD_PRELOAD=$PWD/profiler -n 1");
    bench.compile(OPEN_MPI, "ring.c", "$PWD/profiler");
    assert_both_saw("superstep record --out run -- mpirun.openmpi -n 1");
}
