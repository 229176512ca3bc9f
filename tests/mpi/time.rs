//! Learned models against the simulated clock of SimGrid's SMPI. `--nocapture` shows the table of docs/accuracy.md.

use crate::harness::{Bench, here};

/// The steps of a run that is predicted.
const STEPS: u32 = 4;

/// The most that a model may be out.
const MOST_PERCENT: f64 = 15.0;

struct Program {
    name: &'static str,
    n: u32,
    /// The power of `n` that its work grows with.
    power: i32,
}

const PROGRAMS: [Program; 7] = [
    Program { name: "jacobi", n: 1536, power: 2 },
    Program { name: "wavefront", n: 96, power: 3 },
    Program { name: "uneven", n: 6144, power: 2 },
    Program { name: "hotspot", n: 1536, power: 2 },
    Program { name: "transpose", n: 12288, power: 2 },
    Program { name: "butterfly", n: 196_608, power: 1 },
    Program { name: "overlap", n: 48, power: 3 },
];

/// The least squares of `serial + work / p`, with neither below zero, as a function of `p`.
fn amdahl(runs: &[(u32, f64)]) -> impl Fn(u32) -> f64 + use<> {
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        runs.iter().map(|&(ranks, time)| of(1.0 / f64::from(ranks), time)).sum::<f64>() / runs.len() as f64
    };
    let (x, y, xx, xy) = (mean(&|x, _| x), mean(&|_, y| y), mean(&|x, _| x * x), mean(&|x, y| x * y));
    let work = ((xy - x * y) / (xx - x * x)).clamp(0.0, xy / xx);
    let serial = (y - work * x).max(0.0);
    move |ranks| serial + work / f64::from(ranks)
}

fn smpi(script: &str) -> String {
    format!("'{}'", here().join("smpi").join(script).display())
}

fn compile(bench: &Bench, name: &str) {
    let source = here().join(format!("timed/{name}.c"));
    bench.succeed(&format!("{} ./{name} -Wall -Wextra -Werror '{}'", smpi("compile"), source.display()));
}

/// Writes `NAME.bsp`, and gives the time for [`STEPS`] of each run at the program's own size.
fn learn(bench: &Bench, &Program { name, n, .. }: &Program) -> Vec<(u32, f64)> {
    compile(bench, name);
    let mut times = Vec::new();
    for (ranks, size, steps) in [(4, n, 8), (8, n, 8), (16, n, 8), (8, n / 2, 12), (16, n * 2 / 3, 4)] {
        let command = format!("{} {ranks} ./{name} {size} {steps}", smpi("run"));
        let run = bench.record(&format!("{name}-{ranks}-{size}"), &format!("n={size} steps={steps}"), &command);
        assert_eq!(run.summary["clock"], "wall");
        let time = run.summary["wall_time"].as_f64().unwrap() * f64::from(STEPS) / f64::from(steps);
        times.extend((size == n).then_some((ranks, time)));
    }
    bench.succeed(&format!("superstep learn {name}-* --out {name}.bsp"));
    times
}

/// Each target is some ranks, and how many times the program's own size.
fn check(targets: &[(u32, u32)]) {
    let bench = Bench::new();
    compile(&bench, "pingpong");
    bench.succeed(&format!("{} 2 ./pingpong 4194304 4 > pingpong.txt", smpi("run")));
    bench.succeed("superstep calibrate --network pingpong.txt --out cluster.bsp");
    let mut misses = Vec::new();
    println!("| Program | Ranks | `n` | SMPI | Learned | Amdahl's law |");
    for program @ Program { name, power, .. } in &PROGRAMS {
        let amdahl = amdahl(&learn(&bench, program));
        for &(ranks, times) in targets {
            let n = program.n * times;
            let simulated = bench.succeed(&format!("{} {ranks} ./{name} {n} {STEPS}", smpi("run")));
            let simulated: f64 = simulated.trim().parse().unwrap();
            let report = bench.succeed(&format!(
                "superstep analyze {name}.bsp -m cluster.bsp -p {ranks} --set n={n} --set steps={STEPS} --format json"
            ));
            let report: serde_json::Value = serde_json::from_str(&report).unwrap();
            let [learned, naive] = [report["time_s"].as_f64().unwrap(), amdahl(ranks) * f64::from(times).powi(*power)]
                .map(|time| 100.0 * (time / simulated - 1.0));
            println!("| {name} | {ranks} | {n} | {:.2} ms | {learned:+.1}% | {naive:+.1}% |", 1e3 * simulated);
            misses.extend((learned.abs() > MOST_PERCENT).then_some((name, ranks, n, learned)));
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}

#[test]
fn models_from_16_ranks_give_the_time_on_128() {
    check(&[(128, 1)]);
}

#[test]
#[ignore = "it takes minutes"]
fn models_from_16_ranks_give_the_time_on_256_and_at_twice_the_size() {
    check(&[(256, 1), (256, 2)]);
}
