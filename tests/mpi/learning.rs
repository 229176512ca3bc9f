//! From `mpirun` to a model that holds on a thousand ranks.

use serde_json::Value;

use crate::harness::{BOTH, Bench, Mpi, OPEN_MPI, here};

/// Records `./program n steps` on each number of ranks, and writes `model.bsp`.
fn learn(bench: &Bench, mpi: Mpi, program: &str, runs: &[[u32; 3]]) {
    for [ranks, n, steps] in runs {
        let command = format!("mpirun.{mpi} -n {ranks} ./{program} {n} {steps}");
        bench.record(&format!("runs/{ranks}-{n}"), &format!("n={n} steps={steps}"), &command);
    }
    bench.succeed("superstep learn runs/* --out model.bsp && superstep compare model.bsp runs/* --tolerance 0%");
}

/// The messages and bytes of the model's supersteps.
fn sends(bench: &Bench, flags: &str) -> [f64; 2] {
    let report: Value =
        serde_json::from_str(&bench.succeed(&format!("superstep analyze model.bsp {flags} --format json"))).unwrap();
    let rows = || report["phases"].as_array().unwrap().iter().filter(|row| row["kind"] == "superstep");
    ["messages", "bytes"].map(|key| rows().map(|row| row[key].as_f64().unwrap()).sum::<f64>().round())
}

#[test]
fn the_manuals_plate_is_learned_and_a_change_to_its_code_is_caught() {
    let bench = Bench::new();
    let source = here().join("../../examples/heat/heat.c");
    bench.succeed(&format!("mpicc.openmpi -O2 -g '{}' -o heat -lm", source.display()));
    learn(&bench, OPEN_MPI, "heat", &[[4, 60, 4], [6, 91, 3], [9, 45, 6], [16, 80, 5]]);
    // 40 x 25 ranks have 39 cuts across and 24 along, each of 5,000 cells, which are crossed both ways.
    let expected = [7.0 * 2.0 * (39.0 * 25.0 + 24.0 * 40.0), 7.0 * 2.0 * (39.0 + 24.0) * 5000.0 * 8.0];
    assert_eq!(sends(&bench, "-p 1000 --set n=5000 --set steps=7"), expected);
    bench.succeed("grep 'phase exchange' model.bsp && superstep plan model.bsp && superstep advise model.bsp");

    let twice = "s/exchange(&block);/& &/";
    bench.succeed(&format!("sed '{twice}' '{}' > slow.c && mpicc.openmpi -O2 slow.c -o heat -lm", source.display()));
    bench.record("changed", "n=60 steps=4", "mpirun.openmpi -n 4 ./heat 60 4");
    assert_eq!(bench.shell("superstep compare model.bsp changed").code, Some(3));
    assert!(bench.shell("superstep learn changed runs/*").stderr.contains("different builds"));
}

#[test]
fn a_halo_and_a_butterfly_in_fortran_are_learned_under_both_libraries() {
    for mpi in BOTH {
        let bench = Bench::new();
        bench.compile(mpi, "torus.F90", "-g");
        learn(&bench, mpi, "torus", &[[2, 9, 3], [4, 6, 1], [8, 10, 2], [16, 7, 1]]);
        // Each of 1,024 ranks sends 6 faces, and once in each of 10 rounds.
        let expected = [5.0 * 1024.0 * (6.0 + 10.0), 5.0 * 1024.0 * 8.0 * (6.0 * 30.0 * 30.0 + 10.0 * 30.0)];
        assert_eq!(sends(&bench, "-p 1024 --set n=30 --set steps=5"), expected, "{mpi}");
    }
}
