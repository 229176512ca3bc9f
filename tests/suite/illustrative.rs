//! An energy says so wherever nobody measured its watts, and nowhere else.

use crate::harness::{Scratch, command, finish, run};

const PROGRAM: &str = "program a {
    param p = 32;
    repeat 100 { compute 60 s; allreduce 1 kB; checkpoint 10 s every 10; }
    budget energy <= 1 J;
}";

/// `generic` as a user copies it, and again with the marks taken out.
fn folder() -> Scratch {
    let copy = run("machines generic").stdout.replace("rate = 20", "failures { node_mtbf = 10 h; } rate = 20");
    let own = copy.replace("illustrative = true;", "");
    Scratch::with(&[
        ("a.bsp", PROGRAM),
        ("copy.bsp", &copy),
        ("own.bsp", &own),
        ("runs.csv", "p,time_s,energy_j\n16,7000,3e6\n32,7000,6e6\n"),
    ])
}

#[test]
fn every_command_that_prints_an_energy_marks_it_in_every_format() {
    let scratch = folder();
    let says = |command: &str, machine: &str| {
        let outcome = scratch.run(&format!("{command} --machine {machine}"));
        assert!(!outcome.stdout.is_empty(), "{command}: {}", outcome.stderr);
        outcome.stdout.contains("illustrative")
    };
    let tables = [
        "analyze a.bsp",
        "advise a.bsp",
        "plan a.bsp",
        "sweep a.bsp --vary p=2,4",
        "checkpoint a.bsp",
        "collective barrier",
        "fit a.bsp runs.csv --free machine.network.latency",
        "hpl tune --nodes 1 --memory 8GiB",
        "check a.bsp --allow-missing-baseline",
    ];
    let formats = tables.map(|command| ["text", "json", "csv"].map(|format| format!("{command} --format {format}")));
    for command in formats.as_flattened() {
        assert!(says(command, "copy.bsp") && !says(command, "own.bsp"), "{command}");
    }
    for format in ["json", "csv"] {
        let forecast = format!("forecast runs.csv --ranks 64 --beside a.bsp --format {format}");
        assert!(says(&forecast, "copy.bsp") && !says(&forecast, "own.bsp"), "{forecast}");
    }
    let report = |machine| scratch.run(&format!("report a.bsp --machine {machine} --out /dev/stdout")).stdout;
    if cfg!(unix) {
        assert!(report("copy.bsp").contains("Wh (illustrative)</dd>") && !report("own.bsp").contains("(illustrative)"));
    }
}

#[test]
fn only_the_levels_that_a_run_uses_count_and_ones_own_watts_clear_the_mark() {
    let scratch = Scratch::with(&[
        ("top.bsp", "program a { param p = 1; compute 1 s; }"),
        ("low.bsp", "program a { param p = 1; frequency 2 GHz; compute 1 s; }"),
    ]);
    let is_marked = |command: &str| scratch.json(command)["illustrative_watts"] == true;
    for (machine, is_illustrative) in [("generic", true), ("ethernet", true), ("workstation", true), ("taurus", false)]
    {
        assert_eq!(is_marked(&format!("analyze top.bsp -m {machine}")), is_illustrative, "{machine}");
    }
    let own_top = "--set machine.frequency.2.6GHz.busy=390W";
    assert!(is_marked("analyze top.bsp --set machine.rate=1Gflop/s"));
    assert!(!is_marked(&format!("analyze top.bsp {own_top}")));
    assert!(is_marked(&format!("analyze low.bsp {own_top}")) && is_marked(&format!("plan top.bsp {own_top}")));
    assert!(!is_marked(&format!("analyze low.bsp {own_top} --set machine.frequency.2GHz.busy=280W")));
}

#[test]
fn the_mark_is_no_part_of_a_baseline() {
    let scratch = folder();
    scratch.write("a.bsp", "program a { param p = 2; compute 1 s; }");
    let baseline = |machine: &str| {
        scratch.write("m.bsp", &scratch.read(machine));
        assert_eq!(scratch.run("check a.bsp --machine m.bsp --update").code, 0);
        scratch.read("superstep-baseline.json")
    };
    assert_eq!(baseline("copy.bsp"), baseline("own.bsp"));
}

#[test]
fn a_calibrated_machine_is_marked_where_its_watts_are_assumed_and_has_its_measured_wait() {
    let scratch = Scratch::with(&[
        ("sys/scaling_available_frequencies", "1800000 2400000"),
        ("sys/intel-rapl:0/name", "package-0"),
        ("sys/intel-rapl:0/energy_uj", "0"),
        ("sys/intel-rapl:0/max_energy_range_uj", "262143328850"),
        ("a.bsp", "program a { param p = 1; param f = 2.4 GHz; frequency f; compute 1 s; }"),
    ]);
    let mut calibrate = command();
    calibrate.envs(["SUPERSTEP_CPUFREQ", "SUPERSTEP_POWERCAP"].map(|name| (name, scratch.path("sys"))));
    calibrate.args(["calibrate", "--ranks-per-node=1", "--format=json", "--out"]).arg(scratch.path("m.bsp"));
    let report = std::thread::scope(|scope| {
        let running = scope.spawn(|| finish(&mut calibrate, b""));
        for joules in (1_u64..).take_while(|_| !running.is_finished()) {
            scratch.write("next", &format!("{joules}000000"));
            std::fs::rename(scratch.path("next"), scratch.path("sys/intel-rapl:0/energy_uj")).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        running.join().unwrap().json()
    });
    assert!(report.to_string().contains("frequency.2.4GHz.wait"), "{report}");
    let is_marked =
        |level| scratch.json(&format!("analyze a.bsp -m m.bsp --set f={level}"))["illustrative_watts"] == true;
    assert_eq!(["2.4GHz", "1.8GHz"].map(is_marked), [false, true]);
}
