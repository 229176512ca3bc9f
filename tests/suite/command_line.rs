//! Flags, files and exit codes.

use std::path::Path;

use crate::harness::{Outcome, UNIT, analyze, command, finish, number, run};

fn in_folder(files: &[(&str, &[u8])], arguments: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    finish(command().current_dir(folder.path()).args(arguments.split_whitespace()), b"")
}

const TUNABLE: &str = "program x { param p = 2; param n = 3; param wait = 1 s; compute n * wait; barrier; }
    machine m { let base = 10 s; bsp { g = 0; l = base; } frequency 2.5 GHz { busy = 2 W; idle = 1 W; } }";

#[test]
fn set_changes_params_and_machine_settings() {
    for (flags, time, energy) in [
        ("-p 2", 13.0, 52.0),
        ("-p 5 --set n=n*p --set wait=2s", 40.0, 400.0),
        ("--set machine.bsp.l=1min", 63.0, 252.0),
        ("--set machine.base=0 --set machine.frequency.2500MHz.busy=1kW", 3.0, 6000.0),
        ("--set machine.network.latency=4s --set machine.network.bandwidth=1GB/s", 7.0, 28.0),
    ] {
        let outcome = analyze(TUNABLE, &format!("--format json {flags}"));
        let report = outcome.json();
        assert_eq!(
            (number(&report["time_s"]), number(&report["energy_j"]), &*outcome.stderr),
            (time, energy, ""),
            "{flags}"
        );
    }
}

#[test]
fn a_wrong_set_is_an_error() {
    for (flags, mention) in [
        ("--set wiat=1s", "did you mean `wait`?"),
        ("--set wait=5", "must be a time"),
        ("--set n", "NAME=VALUE"),
        ("--set n=", "expected a value"),
        ("--set n=rank", "same on every rank"),
        ("-p 4 --set p=8", "given twice"),
        ("--set bsp.l=1s", "machine.network.latency"),
        ("--set machine.bsp.ll=1s", "did you mean `l`?"),
        ("--set machine.bps.l=1s", "did you mean `bsp`?"),
        ("--set machine.frequency.3GHz.busy=1W", "machine.frequency.2.5GHz.busy"),
    ] {
        analyze(TUNABLE, flags).assert_refused(mention);
    }
}

#[test]
fn what_changes_nothing_draws_a_warning() {
    let dead_branch = TUNABLE.replace("compute n * wait;", "if p > 2 { compute n * wait; }");
    for (model, flags, mention) in [
        (TUNABLE, "--set p=2", "has this value already"),
        (TUNABLE, "--set n=3", "has this value already"),
        (TUNABLE, "--set machine.bsp.l=10s", "has this value already"),
        (TUNABLE, "--set machine.storage.latency=1s", "no cost in this run depends on it"),
        (TUNABLE, "--seed 4", "no random draws"),
        (TUNABLE, "--samples 10", "no random draws"),
        (&dead_branch, "--set n=9", "no cost in this run depends on it"),
        (&TUNABLE.replace("n * wait", "wait"), "", "no cost depends on the param `n`"),
    ] {
        let outcome = analyze(model, flags);
        assert!(
            outcome.code == 0 && outcome.stderr.starts_with("warning") && outcome.stderr.contains(mention),
            "{flags}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn programs_and_machines_are_chosen_by_name() {
    let several = b"program a { compute 1 flop; } program b { compute 2 flop; }
        machine fast { rate = 2 flop/s; } machine taurus { rate = 1 flop/s; }";
    let files: &[(&str, &[u8])] = &[("m.bsp", several), ("one.bsp", b"machine one { rate = 4 flop/s; }")];
    let time =
        |flags: &str| number(&in_folder(files, &format!("analyze m.bsp --format json {flags}")).json()["time_s"]);
    assert_eq!(time("--program a -m fast"), 0.5);
    assert_eq!(time("--program b -m taurus"), 2.0, "the file's own comes before the built-in one");
    assert_eq!(time("--program b -m one.bsp"), 0.5);
    assert_eq!(time("--program b -m m.bsp:fast"), 1.0);
    let fallback = analyze("program a { compute 1 flop; }", "");
    assert!(fallback.stdout.starts_with("a on generic") && fallback.stderr.contains("illustrative"));
    for command in ["analyze", "sweep --vary p=1,2", "plan", "advise", "formula", "checkpoint", "export --to dot"] {
        in_folder(files, &format!("{command} m.bsp --program a")).assert_refused("several machines: `fast`, `taurus`");
    }
    for (flags, mention) in [
        ("-m fast", "--program"),
        ("--program c -m fast", "`a`, `b`"),
        ("--program a -m fats", "`fast`"),
        ("--program a -m m.bsp", ":NAME"),
    ] {
        in_folder(files, &format!("analyze m.bsp {flags}")).assert_refused(mention);
    }
}

#[test]
fn used_files_are_relative_and_read_once_in_any_encoding() {
    let main = "use \"lib/a.bsp\"; use \"lib/../lib/b.bsp\"; // µ\r\nprogram x { param p = 2; work(); }";
    let main: Vec<u8> = std::iter::once(0xfeff).chain(main.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let files: &[(&str, &[u8])] = &[
        ("in/main.bsp", &main),
        ("in/lib/a.bsp", b"// caf\xe9\nuse \"b.bsp\"; use \"../main.bsp\"; phase work() { compute 1 s * column(\"l.csv\", \"load\")[rank]; }"),
        ("in/lib/b.bsp", UNIT.as_bytes()),
        ("in/lib/l.csv", b"Measured loads\r\n\r\nRank;LOAD\r\n0;1,5\r\n\r\n1;2,25\r\n"),
    ];
    let report = in_folder(files, "analyze in/main.bsp --per-rank --format json").json();
    assert_eq!([0, 1].map(|rank| number(&report["per_rank"][rank]["finish_s"])), [1.5, 2.25]);
    assert_eq!(Path::new(report["phases"][0]["file"].as_str().unwrap()), Path::new("in/lib/a.bsp"));
    in_folder(&files[..3], "analyze in/main.bsp").assert_refused("cannot read `l.csv`");
    in_folder(&files[..2], "analyze in/main.bsp").assert_refused("cannot read `b.bsp`");
}

#[test]
fn a_files_name_can_be_a_param() {
    let model = format!(
        "program x {{ param p = 1; param file = \"none.csv\"; compute 1 s * sum(column(file, \"a\")); }} {UNIT}"
    );
    let outcome = in_folder(
        &[("m.bsp", model.as_bytes()), ("b.csv", b"a\n1\n2\n")],
        "analyze m.bsp --set file=\"b.csv\" --format json",
    );
    assert_eq!((number(&outcome.json()["time_s"]), &*outcome.stderr), (3.0, ""));
}

#[test]
fn bad_input_exits_1_and_wrong_usage_2() {
    run("analyze no-such-file.bsp").assert_refused("cannot read `no-such-file.bsp`");
    analyze("", "").assert_refused("has no program");
    analyze("\x7fELF\0\0", "").assert_refused("not text");
    for usage in [
        "",
        "analyse x.bsp",
        "analyze",
        "analyze x.bsp -p many",
        "analyze x.bsp --samples 0",
        "analyze x --max-memory 5",
    ] {
        assert_eq!(run(usage).code, 2, "{usage}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut child = command().args(["analyze", "examples/jacobi.bsp", "-p", "65536", "--per-rank"]).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn every_built_in_machine_prints_as_a_file_that_gives_the_same_answer() {
    let listing = run("machines --format json").json();
    for machine in listing["machines"].as_array().unwrap() {
        let name = machine["name"].as_str().unwrap();
        let text = run(&format!("machines {name}")).stdout;
        assert!(run("machines").stdout.contains(name) && text.contains("llustrative"), "{name}");
        let files: &[(&str, &[u8])] =
            &[("m.bsp", text.as_bytes()), ("j.bsp", include_bytes!("../../examples/jacobi.bsp"))];
        for model in ["bsp", "loggp"] {
            let report = |machine| {
                in_folder(files, &format!("analyze j.bsp -p 48 --format json --model {model} -m {machine}")).json()
            };
            assert!(report(name) == report("m.bsp") && number(&report(name)["energy_j"]) > 0.0, "{name}");
        }
    }
    run("machines tarus").assert_refused("did you mean `taurus`?");
}
