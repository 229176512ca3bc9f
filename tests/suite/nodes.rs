//! The size of a run in nodes, and the nodes of a fit's runs.

use serde_json::{Value, json};
use superstep::{Machine, Model};

use crate::harness::{Scratch, analyze, assert_close, assert_within, number, run, run_on};

const MODEL: &str = "program a { param work = 100 s; compute work / p; }";

fn size(report: &Value) -> [f64; 2] {
    [number(&report["nodes"]), number(&report["ranks"])]
}

#[test]
fn nodes_are_full_on_whichever_machine() {
    let model = Model::parse(MODEL).unwrap();
    let lab = Machine::parse("machine lab { ranks_per_node = 6; bsp { l = 0; } }").unwrap();
    let ranks = |model: Model, machine: &Machine| model.analyze(machine).unwrap().ranks();
    assert_eq!(ranks(model.clone().nodes(3), &lab), 18);
    assert_eq!(ranks(model.clone().nodes(3), &Machine::builtin("archer2").unwrap()), 384);
    assert_eq!(ranks(model.clone().nodes(3).set("machine.ranks_per_node", 2), &lab), 6);
    assert_eq!(ranks(model.clone().ranks(5).nodes(3), &lab), 18);
    assert_eq!(ranks(model.nodes(3).ranks(5), &lab), 5);
}

#[test]
fn every_command_takes_nodes_as_it_takes_ranks() {
    for command in ["analyze", "advise", "plan", "formula"] {
        let [by_nodes, by_ranks] = ["--nodes 2", "-p 256"]
            .map(|size| run_on(command, MODEL, &format!("-m archer2 {size} --format json")).json());
        assert_eq!(by_nodes, by_ranks, "{command}");
    }
    for command in
        ["collective barrier -m archer2", "checkpoint examples/exascale.bsp --set machine.ranks_per_node=128"]
    {
        let [by_nodes, by_ranks] = ["--nodes 2", "-p 256"].map(|size| run(&format!("{command} {size}")));
        assert_eq!((by_nodes.code, by_nodes.stdout), (0, by_ranks.stdout), "{command}: {}", by_nodes.stderr);
    }
    run("checkpoint --mtbf 3h --write-time 40s --nodes 2").assert_refused("`--nodes`");
}

#[test]
fn a_size_is_given_once_and_whole() {
    analyze(MODEL, "--nodes 2 -p 8").assert_refused("given twice");
    analyze(MODEL, "--nodes 0").assert_refused("at least 1");
    analyze(MODEL, "-m archer2 --nodes 6000").assert_refused("needs 6000 nodes");
    for flags in ["--nodes 2 --vary p=1,2", "-p 2 --vary nodes=1,2", "--nodes 2 --vary nodes=1,2"] {
        run_on("sweep", MODEL, flags).assert_refused("given twice");
    }
    run_on("sweep", MODEL, "--vary nodes=1.5").assert_refused("whole number");
}

#[test]
fn a_sweep_varies_nodes_unless_a_param_has_the_name() {
    let rows = run_on("sweep", MODEL, "-m archer2 --vary work=1s --vary nodes=4,1 --format json").json()["rows"].take();
    assert_eq!([size(&rows[0]), size(&rows[1])], [[4.0, 512.0], [1.0, 128.0]]);
    assert_close(number(&rows[0]["speedup"]), 4.0);

    let graph = "program a { param p = 2; param nodes = 10; compute nodes * 1 s / p; }";
    let rows = run_on("sweep", graph, "-m archer2 --vary nodes=4,6 --format json").json()["rows"].take();
    assert_eq!((size(&rows[1]), number(&rows[1]["time_s"])), ([1.0, 2.0], 3.0));
    assert!(analyze(graph, "--nodes 2").stderr.contains("leaves the param `nodes`"));
}

#[test]
fn a_check_keeps_its_nodes_when_the_machine_changes() {
    let model = "program a { budget time <= 50 s at p = 2; compute 96 s / p; } machine m { ranks_per_node = 4; bsp { l = 0; } }";
    let folder = Scratch::with(&[("a.bsp", model), ("superstep.toml", "[[points]]\nvary = [\"nodes=3\"]\n")]);
    let time_at = |report: &Value, params: Value| {
        number(&report["runs"].as_array().unwrap().iter().find(|run| run["params"] == params).unwrap()["time_s"])
    };
    let report = folder.json("check --nodes 2 --update");
    let points = [json!({"--nodes": "2"}), json!({"--nodes": "3"}), json!({"p": "2"})];
    assert_eq!(points.map(|params| time_at(&report, params)), [12.0, 8.0, 48.0]);

    // Only the baseline now asks for 2 nodes.
    folder.write("a.bsp", &model.replace("= 4", "= 8"));
    assert_eq!(time_at(&folder.json("check"), json!({"--nodes": "2"})), 6.0);
}

/// A fit on `archer2`, which has 128 ranks a node.
fn fitted(runs: &str) -> Scratch {
    let folder = Scratch::with(&[("a.bsp", MODEL), ("a.csv", runs)]);
    let outcome = folder.run("fit a.bsp a.csv -m archer2 --free work -o a.json");
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""), "{runs}");
    folder
}

#[test]
fn a_fit_keeps_the_ranks_on_its_runs_nodes() {
    for runs in [
        "nodes,machine.ranks_per_node,time_s\n2,16,7200\n4,16,3600\n8,16,1800\n",
        "ranks,nodes,time_s\n32,2,7200\n64,4,3600\n128,8,1800\n",
        "NNodes,NTasks,time_s\n1,4,57600\n1,16,14400\n8,128,1800\n",
        "p,ppn,time_s\n32,16,7200\n128,16,1800\n",
    ] {
        for flag in ["-p 128", "--nodes 8"] {
            let report = fitted(runs).json(&format!("analyze a.bsp --fitted a.json {flag}"));
            assert_eq!((size(&report), &report["warnings"]), ([8.0, 128.0], &json!([])), "{runs}");
            assert_within(number(&report["node_hours"]), 4.0, 1e-4);
        }
    }
}

#[test]
fn runs_that_the_machine_explains_leave_its_nodes_as_they_are() {
    for (runs, per_node) in [
        ("nodes,ranks,time_s\n1,1,8\n1,2,4\n1,4,2\n", 128.0),
        ("nodes,ranks,time_s\n1,100,8\n2,200,4\n7,800,1\n", 128.0),
        // These would fit on as many nodes of 128, but each node plainly had 96.
        ("nodes,ranks,time_s\n1,96,6\n2,192,3\n3,288,2\n", 96.0),
    ] {
        assert_eq!(size(&fitted(runs).json("analyze a.bsp --fitted a.json --nodes 2")), [2.0, 2.0 * per_node]);
    }
}

#[test]
fn where_runs_fill_their_nodes_differently_the_largest_counts() {
    let folder = fitted("nodes,ranks,time_s\n4,32,8\n2,128,2\n8,256,1\n");
    let report = folder.json("analyze a.bsp --fitted a.json -p 256");
    assert_eq!(size(&report), [8.0, 256.0]);
    assert!(report["warnings"].to_string().contains("8 to 64 ranks a node"));
    let report = folder.json("analyze a.bsp --fitted a.json -p 128 --set machine.ranks_per_node=64");
    assert_eq!((size(&report), &report["warnings"]), ([2.0, 128.0], &json!([])));
}

#[test]
fn sizes_that_contradict_each_other_are_refused() {
    for (runs, cause) in [
        ("nodes,ranks,ppn,time_s\n2,32,16,2\n2,64,16,1\n", "a.csv:3: 64 ranks, at 16 a node"),
        ("nodes,ranks,time_s\n32,2,2\n64,4,1\n", "a.csv:2: 2 ranks"),
        ("nodes,ranks,time_s\n0,2,2\n1,4,1\n", "at least 1"),
    ] {
        Scratch::with(&[("a.bsp", MODEL), ("a.csv", runs)]).run("fit a.bsp a.csv --free work").assert_refused(cause);
    }
}
