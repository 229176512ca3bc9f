//! `superstep::export`

use std::io::{self, Write};
use std::rc::Rc;

use serde_json::Value;
use superstep::export::{self, Format, Options, Report};
use superstep::{CostModel, Error, Model, Remedy, Seconds};

use crate::harness::{number, run_on};

/// Rank 0 computes for 3 s, and its message takes 2 s more. Rank 1 then computes for 4 s.
const RELAY: &str = "program relay {
    param p = 2;
    param spare = 1;
    oblivious superstep { if rank == 0 { compute 3 s; send 1 B to 1; } }
    compute 4 s * rank;
}
machine m { bsp { g = 0; l = 1 s; } network { latency = 2 s; bandwidth = 1 B/s; } }";

fn relay() -> Model {
    Model::parse(RELAY).unwrap()
}

fn to(format: Format) -> Options {
    let mut options = Options::default();
    options.to = format;
    options
}

fn written(model: &Model, options: &Options) -> Result<(String, Report), Error> {
    let mut bytes = Vec::new();
    let outcome = export::run(model, &model.default_machine(), options, &mut bytes);
    assert!(outcome.is_ok() || bytes.is_empty());
    Ok((String::from_utf8(bytes).unwrap(), outcome?))
}

#[test]
fn a_trace_has_the_message_and_the_report_has_the_warnings() {
    let (text, report) = written(&relay(), &to(Format::Trace)).unwrap();
    let trace: Value = serde_json::from_str(&text).unwrap();
    let microseconds = |phase: &str| {
        number(&trace["traceEvents"].as_array().unwrap().iter().find(|e| e["ph"] == phase).unwrap()["ts"])
    };
    assert_eq!([microseconds("s"), microseconds("f")], [3e6, 5e6]);
    assert!(!report.is_cut_short);
    assert_eq!(report.warnings.iter().map(|warning| warning.line()).collect::<Vec<_>>(), [Some(3)]);
}

#[test]
fn every_format_is_what_the_command_line_writes() {
    for (format, flags) in [
        (Format::Dot, "--to dot"),
        (Format::UnfoldedDot, "--to dot --unfolded"),
        (Format::Trace, "--to trace"),
        (Format::Goal, "--to goal"),
        (Format::Bsp, "--to bsp"),
    ] {
        assert_eq!(written(&relay(), &to(format)).unwrap().0, run_on("export", RELAY, flags).stdout, "{flags}");
    }
}

#[test]
fn bad_options_are_refused_with_their_names() {
    let between = |format, from, until| {
        let mut options = to(format);
        options.between = Some(Seconds(from)..=Seconds(until));
        written(&relay(), &options).unwrap_err()
    };
    for (from, until) in [(2.0, 1.0), (-1.0, 1.0), (f64::NAN, 1.0), (0.0, f64::NAN)] {
        assert_eq!(between(Format::Trace, from, until).remedy(), Some(Remedy::SetOption("between")));
    }
    assert_eq!(between(Format::Goal, 0.0, 1.0).remedy(), Some(Remedy::UnsetOption("between")));
    assert!(between(Format::Trace, 10.0, 11.0).to_string().contains("has 2 ranks and takes 9 s"));

    let mut options = to(Format::Trace);
    options.only_ranks = Some(std::ops::RangeInclusive::new(1, 0));
    assert_eq!(written(&relay(), &options).unwrap_err().remedy(), Some(Remedy::SetOption("only_ranks")));
    assert!(written(&relay().cost_model(CostModel::Bsp), &to(Format::Goal)).is_err());
}

#[test]
fn a_graph_that_is_too_large_is_refused_until_it_is_narrowed() {
    let model = Model::parse("program wide { param p = 3000; compute 1 s; }").unwrap();
    let mut options = to(Format::UnfoldedDot);
    let error = written(&model, &options).unwrap_err();
    assert!(error.is_past_a_limit() && !error.to_string().contains("--"), "{error}");
    assert_eq!(error.remedy(), Some(Remedy::SetOption("only_ranks")));
    options.only_ranks = Some(5..=7);
    assert_eq!(written(&model, &options).unwrap().0.matches("subgraph").count(), 3);
}

/// A writer that cannot go to another thread, and calls this for each piece.
struct Local(Rc<dyn Fn() -> io::Result<()>>);

impl Write for Local {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_long_schedule_ends_when_its_writer_fails_or_it_is_cancelled() {
    let model = Model::parse("program long { param p = 256; repeat 100 { allreduce 8 B; } }").unwrap();
    let options = to(Format::Goal);
    let run = |out| export::run(&model, &model.default_machine(), &options, out).unwrap_err();

    let full = run(Local(Rc::new(|| Err(io::Error::other("the disk is full")))));
    assert_eq!(full.to_string(), "cannot write the export: the disk is full");

    let monitor = options.monitor.clone();
    let cancelled = run(Local(Rc::new(move || {
        monitor.cancel();
        Ok(())
    })));
    assert!(cancelled.is_cancelled());
}
