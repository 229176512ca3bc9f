//! What `record` refuses before it runs anything, and the reader of recordings. `tests/mpi/` has the real runs.

use std::fs;
use std::path::Path;

use superstep_recorder::{Call, Event, Recording};

use crate::harness::{Scratch, command, edit, finish, root};

const STORED: &str = "tests/stored/recording-1";

/// A copy of the stored recording, as `run`.
fn copy() -> Scratch {
    let scratch = Scratch::with(&[]);
    fs::create_dir(scratch.path("run")).unwrap();
    for entry in fs::read_dir(root().join(STORED)).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), scratch.path("run").join(entry.file_name())).unwrap();
    }
    scratch
}

fn read(folder: &Path) -> Result<Vec<Event>, String> {
    let all = |recording: Recording| {
        let ranks = (0..recording.ranks).map(|rank| recording.events(rank)).collect::<Result<Vec<_>, _>>()?;
        ranks.into_iter().flatten().collect()
    };
    Recording::open(folder).and_then(all).map_err(|error| error.message)
}

#[track_caller]
fn assert_unreadable(scratch: &Scratch, mentions: [&str; 2]) {
    let error = read(&scratch.path("run")).unwrap_err();
    assert!(mentions.iter().all(|mention| error.contains(mention)), "{error}");
}

/// It is of `tests/mpi/interfaces.F90` on three ranks, which take five steps of three messages.
#[test]
fn the_stored_recording_opens_whole() {
    let recording = Recording::open(&root().join(STORED)).unwrap();
    assert_eq!((recording.program.as_str(), recording.ranks, recording.params["steps"]), ("interfaces", 3, 5.0));
    assert_eq!(
        recording.communicators.iter().map(|it| &it.members[..]).collect::<Vec<_>>(),
        [&[0, 1, 2][..], &[0, 2], &[1]]
    );
    let events = read(&recording.folder).unwrap();
    let mut totals = [0.0; 3];
    for event in &events {
        match event.call {
            Call::Send(message) => totals[0] += message.bytes as f64,
            Call::Receive(message) => totals[1] += message.bytes as f64,
            Call::Collective(collective) => totals[2] += collective.bytes,
            _ => {}
        }
    }
    assert_eq!((events.len(), totals), (3 * (5 * 7 + 3), [21_000.0, 21_000.0, 3.0 * (24.0 + 16.0)]));
    assert_eq!(recording.sites[events[0].site as usize].frames[0].functions, ["ring::exchange"]);
}

#[test]
fn a_file_that_is_cut_short_damaged_or_missing_is_named() {
    let scratch = copy();
    let path = scratch.path("run/rank-1.events");
    let whole = fs::read(&path).unwrap();
    for place in 0..whole.len() {
        fs::write(&path, &whole[..place]).unwrap();
        assert_unreadable(&scratch, ["rank-1.events", "cut short"]);
        fs::write(&path, [&whole[..place], &[whole[place] ^ 1], &whole[place + 1..]].concat()).unwrap();
        assert_unreadable(&scratch, ["rank-1.events", "damaged"]);
    }
    for (name, cause) in
        [("rank-1.events", "cannot read"), ("index.json", "cannot read"), ("summary.json", "no whole recording")]
    {
        fs::remove_file(scratch.path("run").join(name)).unwrap();
        assert_unreadable(&scratch, [name, cause]);
    }
}

#[test]
fn a_newer_or_impossible_recording_is_refused() {
    for (file, old, new, cause) in [
        ("summary.json", "\"version\": 1", "\"version\": 2", "newer format"),
        ("summary.json", "\"ranks\": 3", "\"ranks\": 0", "`ranks`"),
        ("summary.json", "\"steps\"", "\"s\"", "`s` cannot be a param"),
        ("index.json", "[0,2]", "[0,3]", "communicator 1"),
        ("index.json", "[0,2]", "[2,2]", "communicator 1"),
        ("index.json", "[0,1,2]", "[0,1,2],\"shape\":[2],\"periods\":[true]", "grid of communicator 0"),
        ("index.json", "\"sites\":[[0", "\"sites\":[[999", "site 0"),
    ] {
        let scratch = copy();
        edit(&scratch.path("run").join(file), old, new);
        assert_unreadable(&scratch, [file, cause]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_cannot_be_recorded_is_refused_before_the_command_runs() {
    let scratch = copy();
    scratch.write("notes/mine.txt", "mine");
    let summary = scratch.read("run/summary.json");
    for (flags, cause) in [
        ("--out run", "holds a recording already"),
        ("--out notes", "is not empty"),
        ("--out notes/mine.txt", "exists as a file"),
        ("--out new --param s=1", "it is a unit"),
        ("--out new --param rank=1", "`rank` cannot be a param"),
        ("--out new --param p=16", "number of ranks"),
        ("--out new --param 2d=1", "starts with no digit"),
        ("--out new --param n=1 --param n=2", "given twice"),
        ("--out new --mpicc no-such-mpicc", "`no-such-mpicc` was not found"),
        ("--out new no-such-launcher", "cannot run `no-such-launcher`"),
    ] {
        scratch.run(&format!("record {flags} -- touch ran")).assert_refused(cause);
    }
    for param in ["n", "n=", "n=inf", "n=big"] {
        assert_eq!(scratch.run(&format!("record --out new --param {param} -- touch ran")).code, 2);
    }
    let mut bare = command();
    bare.current_dir(scratch.path("")).env("PATH", scratch.path("notes")).env_remove("MPICC");
    finish(bare.args(["record", "--out", "new", "/bin/sh", "-c", ": > ran"]), b"")
        .assert_refused("`mpicc` was not found");

    assert!(!scratch.path("ran").exists() && !scratch.path("new").exists());
    assert_eq!((scratch.read("run/summary.json"), scratch.read("notes/mine.txt").as_str()), (summary, "mine"));
}
