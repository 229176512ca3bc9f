//! `export --to goal`

use std::collections::BTreeMap;

use crate::harness::{Outcome, command, finish, simulate};
use crate::random::{Sample, Style, seeds};

const NET: &str = "machine m { network { latency = 1 us; bandwidth = 1 GB/s; } }";

fn export(model: &str, flags: &[&str]) -> Outcome {
    finish(command().args(["export", "-", "--to", "goal"]).args(flags), model.as_bytes())
}

#[test]
fn a_small_schedule_is_as_worked_out_by_the_rules() {
    let body = "param p = 2; compute 1.4 ns; oblivious superstep { if rank == 0 { send 8 B to 1; } compute 1.4 ns; } compute 1 us;";
    let expected = "num_ranks 2\n\n\
        rank 0 {\nl1: calc 1\nl2: send 8b to 1 tag 1\nl2 requires l1\nl3: calc 2\nl3 requires l2\nl4: calc 1000\nl4 requires l3\n}\n\n\
        rank 1 {\nl1: calc 1\nl2: recv 8b from 0 tag 1\nl2 requires l1\nl3: calc 2\nl3 requires l1\n\
        l4: calc 1000\nl4 requires l3\nl4 requires l2\n}\n";
    assert_eq!(export(&format!("program x {{ {body} }} {NET}"), &[]).stdout, expected);
}

/// Checks that every label is declared before use and every send has its receive. Gives the number of sends.
fn matched_messages(schedule: &str) -> u128 {
    let (mut unmatched, mut sends) = (BTreeMap::new(), 0);
    let (mut rank, mut ranks, mut labels) = ("", 0, 0);
    for line in schedule.lines().skip(1) {
        assert!(!line.starts_with(' '), "txt2bin rejects indented lines");
        let words: Vec<&str> = line.split(' ').collect();
        match words[..] {
            ["rank", number, "{"] => {
                assert_eq!(number, ranks.to_string());
                (rank, ranks, labels) = (number, ranks + 1, 0);
            }
            [_, "requires", earlier] => assert!(earlier[1..].parse::<u64>().unwrap() < labels),
            [_, "send", size, "to", to, "tag", tag] => {
                *unmatched.entry((rank, to, size, tag)).or_insert(0) += 1;
                sends += 1;
            }
            [_, "recv", size, "from", from, "tag", tag] => *unmatched.entry((from, rank, size, tag)).or_insert(0) -= 1,
            _ => {}
        }
        labels += u64::from(words[0].ends_with(':'));
    }
    assert!(schedule.starts_with(&format!("num_ranks {ranks}\n")) && unmatched.values().all(|&count| count == 0));
    sends
}

#[test]
fn every_message_of_a_random_model_is_sent_and_received_once() {
    for text in seeds(100).map(|seed| Sample::new(seed, Style::Mixed).text()).filter(|text| text.contains("network")) {
        assert_eq!(matched_messages(&export(&text, &[]).stdout), simulate(&text, true).0.messages, "{text}");
    }
}

#[test]
fn ranks_beyond_one_buffer_are_written_in_later_walks() {
    let model =
        format!("program x {{ param p = 70000; oblivious superstep {{ send 1 B to (rank + 9999) % p; }} }} {NET}");
    assert_eq!(matched_messages(&export(&model, &[]).stdout), 70_000);
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.goal");
    let flags = ["--out", path.to_str().unwrap()];
    std::fs::write(&path, "precious").unwrap();
    export(&format!("program x {{ repeat 1e12 {{ barrier; }} }} {NET}"), &flags).assert_refused("--max-work");
    assert_eq!(
        (std::fs::read_to_string(&path).unwrap().as_str(), folder.path().read_dir().unwrap().count()),
        ("precious", 1)
    );

    let model = format!("program x {{ barrier; }} {NET}");
    assert_eq!(export(&model, &flags).code, 0);
    assert_eq!(matched_messages(&std::fs::read_to_string(&path).unwrap()), 64 * 6);

    std::fs::write(&path, &model).unwrap();
    finish(command().args(["export", "--to", "goal", flags[1]]).args(flags), b"")
        .assert_refused("the files that were read");
}
