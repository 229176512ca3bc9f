//! A recording with one file replaced. Seed it with `tests/stored/recording-1`.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use superstep_recorder::{Call, Recording};
use tempfile::TempDir;

macro_rules! stored {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../tests/stored/recording-1/", $name)))),*]
    };
}

const FILES: [(&str, &[u8]); 5] =
    stored!["summary.json", "index.json", "rank-0.events", "rank-1.events", "rank-2.events"];
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn checksum(file: &[u8]) -> String {
    format!(r#"{{"bytes":{},"crc32":{}}}"#, file.len(), crc32fast::hash(file))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Events get their true checksum, or none would be decoded.
    let index = String::from_utf8_lossy(FILES[1].1).replace(&checksum(FILES[2].1), &checksum(bytes));
    let mut files = FILES;
    match bytes {
        [b'{', b'\n', ..] => files[0].1 = bytes,
        [b'{', ..] => files[1].1 = bytes,
        _ => (files[1].1, files[2].1) = (index.as_bytes(), bytes),
    }
    files.iter().for_each(|(name, contents)| fs::write(FOLDER.path().join(name), contents).unwrap());

    let Ok(recording) = Recording::open(FOLDER.path()) else { return };
    let members = |place: u32| recording.communicators[place as usize].members.len();
    for event in recording.events(0).unwrap().flatten() {
        assert!((event.site as usize) < recording.sites.len() && (event.compute + event.inside).is_finite());
        match event.call {
            Call::Send(it) | Call::Receive(it) => assert!(it.peer < recording.ranks && members(it.communicator) > 0),
            Call::Collective(it) => assert!((it.root as usize) < members(it.communicator) && it.bytes.is_finite()),
            Call::Completion { started_at } => assert!((started_at as usize) < recording.sites.len()),
            Call::SendToNobody | Call::Finalize => {}
        }
    }
});
