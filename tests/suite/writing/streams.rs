//! Descriptors, pipes, links, permissions and signals.

use std::fs::Permissions;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;

use super::{MODEL, WRITERS, folder, names_in, shell};
use crate::harness::command;

#[test]
fn every_command_adds_to_a_log_that_is_open() {
    let scratch = folder();
    for (writer, words) in WRITERS {
        for target in ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/7 7>> log"] {
            scratch.write("log", "earlier\n");
            let outcome = shell(&scratch, &format!("\"$S\" {writer} {target}"));
            let log = scratch.read("log");
            assert!(log.starts_with("earlier\n") && log.contains(words), "{writer} {target}: {log}{}", outcome.stderr);
        }
    }
}

#[test]
fn a_descriptor_keeps_its_place_and_standard_output_holds_the_file_alone() {
    let scratch = folder();
    let graph = scratch.run("export a.bsp --to dot").stdout;
    symlink("/dev/fd/3", scratch.path("link")).unwrap();
    let proc = cfg!(target_os = "linux").then_some("/proc/self/fd/3");
    for name in ["/dev/fd/3", "link"].into_iter().chain(proc) {
        shell(
            &scratch,
            &format!("exec 3> log; echo before >&3; \"$S\" export a.bsp --to dot -o {name}; echo after >&3"),
        );
        assert_eq!(scratch.read("log"), format!("before\n{graph}after\n"));
    }
    assert_eq!(scratch.run("plan a.bsp --out /dev/stdout").json()["format"], "superstep-plan");
    assert!(scratch.run("report a.bsp --out /dev/stdout").stdout.ends_with("</html>\n"));

    shell(&scratch, "\"$S\" export a.bsp --to dot --out /dev/stdin < runs.csv").assert_refused("cannot write");
    assert!(scratch.read("runs.csv").ends_with("4,12\n"));
}

#[test]
fn pipes_and_devices_are_written_through() {
    let scratch = folder();
    let graph = scratch.run("export a.bsp --to dot").stdout;
    for script in
        ["mkfifo pipe; cat pipe & \"$S\" export a.bsp --to dot -o pipe; wait", "\"$S\" export a.bsp --to dot -o >(cat)"]
    {
        assert_eq!(shell(&scratch, script).stdout, graph);
    }
    assert!(scratch.path("pipe").metadata().unwrap().file_type().is_fifo());
}

#[test]
fn a_link_is_followed_even_to_a_file_that_is_not_there_yet() {
    let scratch = folder();
    scratch.write("sub/keep", "");
    symlink("sub/second", scratch.path("first")).unwrap();
    symlink("graph.dot", scratch.path("sub/second")).unwrap();
    assert_eq!(scratch.run("export a.bsp --to dot --out first").code, 0);
    assert!(scratch.path("first").is_symlink() && scratch.read("sub/graph.dot").starts_with("digraph"));

    symlink("sub/demo.bsp", scratch.path("demo.bsp")).unwrap();
    assert_eq!(scratch.run("new demo").code, 0);
    assert!(scratch.read("sub/demo.bsp").contains("program demo"));

    symlink("circle", scratch.path("circle")).unwrap();
    scratch.run("export a.bsp --to dot --out circle").assert_refused("symbolic links");
    scratch.run("export a.bsp --to dot --out sub").assert_refused("is a directory");
}

#[test]
fn a_read_only_file_is_refused_and_another_keeps_its_permissions() {
    let scratch = folder();
    let path = scratch.path("out.svg");
    for (writer, words) in WRITERS {
        scratch.write("out.svg", "");
        std::fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
        scratch.run(&format!("{writer} out.svg")).assert_refused("read-only");
        assert_eq!(scratch.read("out.svg"), "");
        std::fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        // The second replaces what the first wrote.
        for _ in 0..2 {
            assert_eq!(scratch.run(&format!("{writer} out.svg")).code, 0, "{writer}");
        }
        assert!(scratch.read("out.svg").contains(words));
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
    assert_eq!(scratch.run("check a.bsp --update").code, 0);
    std::fs::set_permissions(scratch.path("superstep-baseline.json"), Permissions::from_mode(0o444)).unwrap();
    scratch.run("check a.bsp --update").assert_refused("read-only");
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_during_a_long_write_leaves_the_folder_as_it_was() {
    let scratch = folder();
    scratch.write("long.bsp", "program long { param p = 64; repeat 20000 { allreduce 8 B; } }");
    scratch.write("out.goal", "earlier");
    let before = names_in(&scratch);
    for (name, number) in [("TERM", 15), ("KILL", 9)] {
        let arguments = "export long.bsp --to goal --out out.goal".split(' ');
        let mut child = command().current_dir(scratch.path("")).args(arguments).spawn().unwrap();
        let descriptors = format!("/proc/{}/fd", child.id());
        let is_writing = || {
            let mut open = std::fs::read_dir(&descriptors).into_iter().flatten().flatten();
            open.any(|entry| entry.path().metadata().is_ok_and(|file| file.is_file() && file.len() > 100_000))
        };
        while !is_writing() {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it was seen to write");
        }
        shell(&scratch, &format!("kill -{name} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!((names_in(&scratch), scratch.read("out.goal")), (before.clone(), "earlier".into()));
    }
}

#[test]
fn a_signal_that_is_ignored_stays_ignored() {
    let scratch = folder();
    scratch.write("model.txt", MODEL);
    // Opening the pipe waits until the command has started and reads it.
    let script = "mkfifo pipe; trap '' HUP; \"$S\" export pipe --to dot --out out.dot &
        exec 3> pipe; kill -HUP $!; cat model.txt >&3; exec 3>&-; wait $!";
    assert_eq!(shell(&scratch, script).code, 0);
    assert!(scratch.read("out.dot").starts_with("digraph"));
}
