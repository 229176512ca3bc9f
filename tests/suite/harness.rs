//! Ways to run the product.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use superstep::Model;
use superstep_analyzer::{Job, Limits, Options, Prediction, Quota};
use superstep_core::{LoadedFile, Module, NoFiles, Source};

/// A machine on which every cost can be worked out in the head.
pub const UNIT: &str = "machine unit { rate = 1 flop/s; bsp { g = 1 s/B; l = 0; } }";

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, mention: &str) {
        assert_eq!((self.code, self.stdout.as_str()), (1, ""), "{}", self.stderr);
        assert!(self.stderr.contains(mention), "no `{mention}` in:\n{}", self.stderr);
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_superstep"));
    command.current_dir(root()).env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let mut child = command.spawn().unwrap();
    // A command that fails early does not read its input.
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().expect("no signal"), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Runs the binary with arguments that hold no spaces.
pub fn run(arguments: &str) -> Outcome {
    finish(command().args(arguments.split_whitespace()), b"")
}

/// Runs a command on a model given as standard input.
pub fn run_on(name: &str, model: &str, flags: &str) -> Outcome {
    finish(command().args([name, "-"]).args(flags.split_whitespace()), model.as_bytes())
}

pub fn analyze(model: &str, flags: &str) -> Outcome {
    run_on("analyze", model, flags)
}

/// A folder of its own, in which commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn with(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        finish(command().current_dir(self.0.path()).args(arguments.split_whitespace()), b"")
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).json()
    }
}

/// A factor near 1, with this standard deviation.
pub fn noise(random: &mut fastrand::Rng, deviation: f64) -> f64 {
    1.0 + deviation * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0)
}

/// The record in a JSON list that has this value under `key`.
#[track_caller]
pub fn record<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|record| record[key] == value)
        .unwrap_or_else(|| panic!("no {value} in {list}"))
}

#[track_caller]
pub fn assert_within(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "found {found}, expected {expected} to within {share}");
}

/// Replaces the first `old` in a file.
#[track_caller]
pub fn edit(file: &Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "no `{old}` in {file:?}");
    std::fs::write(file, text.replacen(old, new, 1)).unwrap();
}

/// The `.bsp` files of a folder, in order.
pub fn models_in(folder: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "bsp")).collect();
    paths.sort();
    assert!(!paths.is_empty(), "no models in {folder}");
    paths
}

/// Analyzes a model on its own machine, through the library.
pub fn predict(text: &str) -> Result<superstep::Prediction, superstep::Error> {
    let model = Model::parse(text)?;
    model.analyze(&model.default_machine())
}

/// Gives `ask` the job of a text with one program and one machine, through the inner crates.
pub fn with_job<T>(
    text: &str,
    options: Options,
    ask: impl FnOnce(Job<'_>, &Quota<'_>) -> superstep_analyzer::Result<T>,
) -> T {
    let file = LoadedFile { source: Source::new("model", text), identity: String::new() };
    let module = Module::load(file, &NoFiles).unwrap_or_else(|(errors, _)| panic!("{errors:?}\n{text}"));
    let (program, _) = module.program(module.default_programs()[0], &[], &NoFiles).unwrap();
    let machine = module.machine(module.default_machines()[0], &[], &NoFiles).unwrap();
    let job = Job::new(&program, &machine, options);
    ask(job, &Quota::new(Limits::default(), &|_| {})).unwrap_or_else(|error| panic!("{error:?}\n{text}"))
}

/// The full prediction, and the steps of work that it took.
pub fn simulate(text: &str, shortcuts: bool) -> (Prediction, u64) {
    with_job(text, Options { shortcuts, ..Options::default() }, |job, quota| Ok((job.predict(quota)?, quota.work())))
}

/// Two texts end each rank at the same time, and send as much.
#[track_caller]
pub fn assert_alike(text: &str, expected: &str) {
    let figures = |text| {
        let prediction = simulate(text, true).0;
        let finishes = (0..prediction.ranks).map(|rank| prediction.rank(rank).finish);
        finishes.chain([prediction.messages as f64, prediction.bytes]).collect::<Vec<f64>>()
    };
    let (ours, theirs) = (figures(text), figures(expected));
    let are_close = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(&a, &b)| is_close(a, b, 1e-9));
    assert!(are_close, "{ours:?} from\n{text}\nbut {theirs:?} from\n{expected}");
}

pub fn is_close(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.abs().max(b.abs())
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!(is_close(found, expected, 1e-9), "found {found}, expected {expected}");
}

/// A number in JSON.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}
