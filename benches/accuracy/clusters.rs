//! Allreduce on real clusters: calibrated on the smaller runs, and predicted on the larger.

use std::path::Path;

use crate::{list, number, summary, superstep};

struct Cluster {
    name: &'static str,
    ranks_per_node: u32,
    /// What the names of its ping-pong files hold.
    ping_pong: &'static str,
    smaller: &'static [u32],
    larger: &'static [u32],
}

const CLUSTERS: [Cluster; 3] = [
    Cluster { name: "aws_hpc7g", ranks_per_node: 16, ping_pong: "osu_latency", smaller: &[4, 8], larger: &[16, 32] },
    Cluster { name: "archer2", ranks_per_node: 128, ping_pong: "internode", smaller: &[1, 2, 4], larger: &[8, 16, 32] },
    // Each of its files holds ping-pong tables too.
    Cluster {
        name: "aws_parallelcluster",
        ranks_per_node: 96,
        ping_pong: "none",
        smaller: &[32, 64],
        larger: &[128, 256],
    },
];
const SIZES: std::ops::RangeInclusive<f64> = 8.0..=1_048_576.0;

impl Cluster {
    fn files(&self, folder: &str, part: &str) -> Vec<String> {
        let entries = std::fs::read_dir(Path::new(folder).join(self.name)).expect("the folder holds each cluster's");
        let paths = entries.flatten().map(|entry| entry.path().display().to_string());
        paths.filter(|path| path.contains(part) && !path.contains("barrier")).collect()
    }

    fn allreduces(&self, folder: &str, nodes: u32) -> Vec<String> {
        let files = self.files(folder, &format!("_{nodes}nodes"));
        files.iter().map(|file| format!("{file}@{}", nodes * self.ranks_per_node)).collect()
    }

    fn calibrate(&self, files: &[String], out: &str) -> serde_json::Value {
        let flags = ["calibrate", "--ranks-per-node", &self.ranks_per_node.to_string(), "--out", out];
        superstep(&flags.into_iter().chain(files.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    /// Each size and its median time, as `calibrate` reads them. It leaves out spikes, so those come back as absent.
    fn measured(&self, folder: &str, nodes: u32, scratch: &str) -> Vec<(f64, f64)> {
        let report = self.calibrate(&self.allreduces(folder, nodes), scratch);
        let curve =
            list(&report["residuals"]).iter().find(|curve| curve["timed"] == "allreduce").expect("it was timed");
        let points =
            list(&curve["points"]).iter().map(|point| (number(&point["size_bytes"]), number(&point["measured_s"])));
        points.filter(|(size, _)| SIZES.contains(size)).collect()
    }
}

pub fn run(folder: &str, scratch: &Path) {
    let [model, machine, links, other] =
        ["model", "machine", "links", "other"].map(|name| format!("{}/{name}.bsp", scratch.display()));
    std::fs::write(&model, "program one { param size = 8; allreduce size * 1 B; }").expect("it can be written");
    for cluster in CLUSTERS {
        let smaller = cluster.smaller.iter().flat_map(|&nodes| cluster.allreduces(folder, nodes));
        let ping_pongs = cluster.files(folder, cluster.ping_pong);
        let start = std::time::Instant::now();
        cluster.calibrate(&smaller.chain(ping_pongs.clone()).collect::<Vec<_>>(), &machine);
        let seconds = start.elapsed().as_secs_f64();
        let mut machines = vec![("calibrated", &machine)];
        if !ping_pongs.is_empty() {
            cluster.calibrate(&ping_pongs, &links);
            machines.push(("ping-pong alone", &links));
        }

        let base_nodes = cluster.smaller[cluster.smaller.len() - 1];
        let base = cluster.measured(folder, base_nodes, &other);
        let points = |&nodes: &u32| {
            cluster.measured(folder, nodes, &other).into_iter().map(move |(size, time)| (nodes, size, time))
        };
        let points: Vec<(u32, f64, f64)> = cluster.larger.iter().flat_map(points).collect();
        for (method, machine) in machines {
            let ratio = |&(nodes, size, time): &(u32, f64, f64)| {
                let (ranks, size) = ((nodes * cluster.ranks_per_node).to_string(), format!("size={size}"));
                number(&superstep(&["analyze", &model, "-m", machine, "-p", &ranks, "--set", &size])["time_s"]) / time
            };
            println!("| {} | {method} | {} |", cluster.name, summary(&points.iter().map(ratio).collect::<Vec<_>>()));
        }
        let levels = |nodes: u32| f64::from(nodes * cluster.ranks_per_node).log2();
        let naive = points.iter().filter_map(|&(nodes, size, time)| {
            Some(base.iter().find(|(own, _)| *own == size)?.1 * levels(nodes) / levels(base_nodes) / time)
        });
        println!("| {} | largest run, times log p | {} |", cluster.name, summary(&naive.collect::<Vec<_>>()));
        println!("calibrating took {seconds:.1} s");
    }
}
