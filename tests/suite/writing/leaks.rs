//! What of users' text gets into pages, logs and terminals.

use super::{MODEL, folder};
use crate::harness::{Outcome, Scratch, command, finish};

fn run(scratch: &Scratch, arguments: &[&str]) -> Outcome {
    // In colour, or standard error would have its escapes taken out.
    let mut command = command();
    finish(command.current_dir(scratch.path("")).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").args(arguments), b"")
}

/// The rows of the section "Source", each as its line's number and text.
fn source_rows(page: &str) -> Vec<(usize, String)> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let page = roxmltree::Document::parse_with_options(page, options).unwrap();
    let section = page.descendants().find(|node| node.attribute("id") == Some("source")).unwrap();
    let numbers = section.descendants().filter(|node| node.attribute("class") == Some("number"));
    let text = |cell: roxmltree::Node<'_, '_>| cell.text().unwrap_or_default().trim().to_string();
    numbers.map(|cell| (text(cell).parse().unwrap(), text(cell.next_sibling().unwrap()))).collect()
}

#[test]
fn a_report_on_a_crate_has_its_costs_and_signatures_and_nothing_else() {
    let main = "const SECRET_KEY: &str = \"hunter2\";
mod halo;
#[superstep::program(param p = 4;)]
fn solve() { let secret = 1;
    // A secret remark.
    superstep::cost!(compute 2 s;);
    halo::swap(1, 2);
}
fn secret_helper() {}";
    let halo = "pub const SECRET_SIZE: usize = 7;
pub fn swap(
    left: usize,
    right: usize,
) {
    let secret = left + right;
    superstep::cost!(allreduce 8 kB;);
}";
    let scratch = Scratch::with(&[("client/src/main.rs", main), ("client/src/halo.rs", halo)]);
    let crate_folder = scratch.path("client").display().to_string();
    let page = run(&scratch, &["report", &crate_folder, "--out", "-"]).stdout;
    let expected = [
        (2, "pub fn swap("),
        (3, "left: usize,"),
        (4, "right: usize,"),
        (5, ") {"),
        (7, "superstep::cost!(allreduce 8 kB;);"),
        (4, "fn solve() {"),
        (6, "superstep::cost!(compute 2 s;);"),
    ];
    assert_eq!(source_rows(&page), expected.map(|(number, text)| (number, text.to_string())));
    let exports =
        ["dot", "trace", "goal", "bsp"].map(|to| run(&scratch, &["export", &crate_folder, "--to", to]).stdout);
    for text in exports.iter().chain([&page]) {
        assert!(!text.is_empty() && !text.to_lowercase().contains("secret") && !text.contains("client"), "{text}");
    }
}

#[test]
fn a_report_on_a_model_inside_rust_leaves_out_the_rust() {
    let text = "const TOKEN: u64 = 918273;
superstep::model! {
    program ring {
        param p = 4;
        superstep {
            send 1 MB to (rank + 1) % p;
        }
    }
}
fn main() { println!(\"{TOKEN}\"); }";
    let page = Scratch::with(&[("a.rs", text)]).run("report a.rs --out -").stdout;
    assert_eq!(source_rows(&page).iter().map(|row| row.0).collect::<Vec<_>>(), [3, 5, 6]);
    assert!(!page.contains("918273"));
}

#[track_caller]
fn assert_harmless(outcome: &Outcome, arguments: &[&str]) {
    let text = format!("{}\n{}", outcome.stdout, outcome.stderr);
    let is_command = |line: &str| line.trim_start().starts_with("::warning") || line.contains("##[");
    let acts = text.lines().any(is_command) || text.contains(['\r', '\u{7}', '\u{9b}']) || text.contains("\u{1b}[2J");
    assert!(!acts, "{arguments:?} printed {text:?}");
}

#[test]
fn no_name_of_a_file_acts_on_a_log_or_a_terminal() {
    for name in ["x\n::warning::y", "::warning::y", "x\r\u{1b}[2J\u{9b}2J\u{7}", "##[warning]y"] {
        let scratch = folder();
        let file = |ending: &str| format!("{name}.{ending}");
        let [model, broken, missing, runs, latency, out] = ["bsp", "broken", "missing", "csv", "txt", "out"].map(file);
        scratch.write(&model, &MODEL.replace("param p", "param unused = 1; budget time <= 1 ns; param p"));
        scratch.write(&broken, "program a { compute 1 B; }");
        scratch.write(&runs, &scratch.read("runs.csv").replace("time_s", "time"));
        scratch.write(&latency, &scratch.read("latency.txt"));
        let mut commands: Vec<(i32, Vec<&str>)> = vec![
            (1, vec!["analyze", &missing]),
            (1, vec!["analyze", &broken]),
            (1, vec!["analyze", "a.bsp", "-m", &missing]),
            (1, vec!["analyze", "a.bsp", "--program", name]),
            (2, vec!["analyze", "a.bsp", name]),
            (2, vec!["sweep", "a.bsp", "--vary", name]),
            (0, vec!["report", &model, "--out", &out]),
            (0, vec!["new", &out]),
            (0, vec!["calibrate", &latency, "--out", "-"]),
        ];
        for format in ["text", "markdown", "csv", "json"] {
            commands.push((0, vec!["analyze", &model, "--format", format]));
            commands.push((0, vec!["calibrate", &latency, "--format", format]));
            commands.push((0, vec!["fit", "a.bsp", &runs, "--free", "work", "--out", &out, "--format", format]));
        }
        for format in ["text", "markdown", "csv", "json", "github", "junit", "bencher"] {
            commands.push((3, vec!["check", &model, "--format", format]));
        }
        for (code, arguments) in commands {
            let outcome = run(&scratch, &arguments);
            assert_eq!(outcome.code, code, "{arguments:?}: {}", outcome.stderr);
            assert_harmless(&outcome, &arguments);
        }
        assert_eq!(run(&scratch, &["analyze", &model, "--format", "json"]).json()["phases"][0]["file"], model);
    }
}

#[test]
fn no_text_in_a_file_acts_on_a_log_or_a_terminal() {
    let scratch = folder();
    scratch.write("b.bsp", "program b { compute 1 B; } // \u{1b}[2J \u{9b}2J \r::warning::x ##[warning]x\n");
    scratch.write("cell.csv", "p,time_s\n1,\"3\n::warning::\u{1b}[2J\"\n2,6\n");
    scratch.write("heading.csv", "p,time_s,\"x\n::warning::\u{1b}[2J\"\n1,3,1\n2,6,2\n4,12,3\n");
    scratch.write("superstep.toml", "\"x\\n::warning::\\u001b[2J\" = 1\n");
    for line in ["analyze b.bsp", "fit a.bsp cell.csv --free work", "fit a.bsp heading.csv --free work", "check a.bsp"]
    {
        let arguments: Vec<&str> = line.split(' ').collect();
        let outcome = run(&scratch, &arguments);
        assert!(outcome.stderr.contains("::warning::"), "{line}: {}", outcome.stderr);
        assert_harmless(&outcome, &arguments);
    }
}
