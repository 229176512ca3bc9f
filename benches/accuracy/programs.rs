//! The threaded and MPI examples on this computer: measured, fitted at small sizes, and predicted at larger ones.

use std::path::Path;
use std::process::Command;

use crate::{list, number, output, summary, superstep};

const REPEATS: usize = 5;
const RANKS: [u32; 2] = [1, 2];

struct Example {
    name: &'static str,
    /// What `n` is fitted on, and what it is predicted at.
    smaller: [u32; 3],
    larger: [u32; 3],
    /// Its other param, with a value.
    passes: (&'static str, u32),
    free: &'static str,
}

const EXAMPLES: [Example; 2] = [
    Example {
        name: "threads",
        smaller: [1_000_000, 2_000_000, 4_000_000],
        larger: [8_000_000, 16_000_000, 32_000_000],
        passes: ("steps", 100),
        free: "machine.rank_memory_bandwidth,machine.network.latency",
    },
    Example {
        name: "mpi",
        smaller: [1024, 2048, 3072],
        larger: [4096, 6144, 8192],
        passes: ("iterations", 50),
        free: "machine.rank_memory_bandwidth,machine.intra_node.latency",
    },
];

impl Example {
    fn measure(&self, examples: &Path, (ranks, n): (u32, u32), folder: &Path) {
        let (binary, ranks) = (examples.join(self.name), ranks.to_string());
        let mut command = Command::new(if self.name == "mpi" { Path::new("mpirun") } else { &binary });
        match self.name {
            "mpi" => command.args(["-np", &ranks]).arg(&binary),
            _ => command.arg(&ranks),
        };
        output(command.args([n, self.passes.1].map(|value| value.to_string())).env("SUPERSTEP_MEASURE_DIR", folder));
    }

    /// The ranks, `n` and whole time of each point in a folder, and the fit to them.
    fn fit(&self, folder: &Path, out: &str) -> Vec<(f64, f64, f64)> {
        let file = format!("examples/{}.rs", self.name);
        let report = superstep(&["fit", &file, &folder.display().to_string(), "--free", self.free, "--out", out]);
        let wholes =
            list(&report["residuals"]).iter().filter(|row| row["phase"].is_null() && row["quantity"] == "time_s");
        wholes.map(|row| (number(&row["params"]["p"]), number(&row["params"]["n"]), number(&row["measured"]))).collect()
    }

    fn run(&self, examples: &Path, scratch: &Path) {
        let [smaller, larger, fit, other] =
            ["smaller", "larger", "fit", "other"].map(|part| scratch.join(format!("{}-{part}", self.name)));
        // Each repeat goes through all the points, so that a busy spell hits them alike.
        for ranks in (0..REPEATS).flat_map(|_| RANKS) {
            self.smaller.iter().for_each(|&n| self.measure(examples, (ranks, n), &smaller));
            self.larger.iter().for_each(|&n| self.measure(examples, (ranks, n), &larger));
        }
        let (fit, other) = (fit.display().to_string(), other.display().to_string());
        let (known, unknown) = (self.fit(&smaller, &fit), self.fit(&larger, &other));
        let (mut fitted, mut naive, mut inside) = (Vec::new(), Vec::new(), 0);
        for &(ranks, n, time) in &unknown {
            let settings = [format!("p={ranks}"), format!("n={n}"), format!("{}={}", self.passes.0, self.passes.1)];
            let file = format!("examples/{}.rs", self.name);
            let flags = settings.iter().flat_map(|setting| ["--set", setting]);
            let report = superstep(&["analyze", &file, "--fitted", &fit].into_iter().chain(flags).collect::<Vec<_>>());
            fitted.push(number(&report["time_s"]) / time);
            let [low, high] = ["time_low_s", "time_high_s"].map(|key| report["fit"][key].as_f64());
            inside += usize::from(low.zip(high).is_some_and(|(low, high)| (low..=high).contains(&time)));
            let base = known.iter().rfind(|(own, ..)| *own == ranks).expect("each number of ranks was run");
            naive.push(base.2 * n / base.1 / time);
        }
        println!("| {} | fitted | {} |", self.name, summary(&fitted));
        println!("| {} | largest run, times n | {} |", self.name, summary(&naive));
        println!("{inside} of {} are inside the 95% interval", unknown.len());
    }
}

pub fn run(scratch: &Path) {
    // Apart from the usual build, whose lock this benchmark may hold.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("accuracy");
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--release", "--examples", "--no-default-features"]);
    output(build.args(["--features", "measure,mpi-example", "--target-dir"]).arg(&target));
    EXAMPLES.iter().for_each(|example| example.run(&target.join("release/examples"), scratch));
}
