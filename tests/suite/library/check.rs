//! `superstep::check`

use superstep::Remedy;
use superstep::check::{self, Axis, Limit, Options, Status};

use crate::harness::{Scratch, UNIT, edit};

/// It takes `n` + 100 s, and each of two ranks sends 100 B.
const MODEL: &str = "program demo {
    param p = 2;
    param n = 900;
    superstep solve { compute 1 flop * n; }
    superstep halo { send 100 B to 1 - rank; }
}";

fn project() -> (Scratch, Options) {
    let scratch = Scratch::with(&[("a.bsp", &format!("{MODEL}\n{UNIT}")), ("superstep.toml", "")]);
    let mut options = Options::default();
    options.config = Some(scratch.path("superstep.toml"));
    (scratch, options)
}

fn updating(options: &Options) -> Options {
    let mut options = options.clone();
    options.update = true;
    options
}

#[test]
fn a_rise_fails_until_the_baseline_is_updated() {
    let (scratch, mut options) = project();
    let first = check::run(&updating(&options)).unwrap();
    assert!(first.passed && first.updated && first.baseline.is_file());
    assert_eq!((first.runs[0].time_s, first.runs[0].bytes), (1000.0, 200.0));

    edit(&scratch.path("a.bsp"), "900", "950");
    let report = check::run(&options).unwrap();
    let [finding] = &report.findings[..] else { panic!("{report:?}") };
    assert_eq!((report.passed, report.compared, finding.status), (false, 1, Status::Regressed));
    assert_eq!((finding.before, finding.after), (Some(1000.0), Some(1050.0)));
    assert_eq!((finding.phase.as_deref(), finding.line), (Some("solve"), Some(4)));

    options.limit = vec!["time=+1min".parse().unwrap()];
    assert_eq!(check::run(&options).unwrap().findings[0].status, Status::Rose);
    check::run(&updating(&options)).unwrap();
    assert!(check::run(&options).unwrap().findings.is_empty());
}

#[test]
fn values_that_are_set_or_varied_are_in_the_keys() {
    let (_scratch, mut options) = project();
    options.set = vec!["machine.rate = 2 flop/s".into()];
    options.vary = vec![Axis::new("n", [10])];
    let report = check::run(&options).unwrap();
    let runs: Vec<_> = report.runs.iter().map(|run| (run.key.to_string(), run.time_s)).collect();
    let at = "demo on unit at machine.rate=2 flop/s";
    assert_eq!(runs, [(at.to_string(), 550.0), (format!("{at}, n=10"), 105.0)]);
}

#[test]
fn what_is_missing_has_a_remedy_and_names_no_flag() {
    let (_scratch, mut options) = project();
    let finding = check::run(&options).unwrap().findings.remove(0);
    assert_eq!(finding.remedy, Some(Remedy::SetOption("allow_missing_baseline")));
    assert!(finding.fails && !finding.message.contains("`--"), "{}", finding.message);
    options.allow_missing_baseline = true;
    assert!(check::run(&options).unwrap().passed);
}

#[test]
fn a_broken_model_is_a_finding_and_stops_an_update() {
    let (scratch, options) = project();
    scratch.write("b.bsp", "program b {\n  compute 1 s + 1 B;\n}");
    let report = check::run(&updating(&options)).unwrap();
    assert_eq!((report.findings[0].status, report.findings[0].line), (Status::Broken, Some(2)));
    assert_eq!(report.errors[0].messages().next().unwrap().column(), Some(11));
    assert!(!report.passed && !report.updated && !report.baseline.exists());
}

#[test]
fn bad_options_are_refused() {
    for text in ["speed=+1%", "time=-1%", "time=NaN%", "time=40kJ", "messages=-1"] {
        assert!(text.parse::<Limit>().is_err(), "{text}");
    }
    let (_scratch, mut options) = project();
    options.baseline_rev = Some("HEAD".into());
    assert_eq!(check::run(&updating(&options)).unwrap_err().remedy(), Some(Remedy::UnsetOption("update")));
}

#[test]
fn a_cancelled_update_writes_nothing() {
    let (scratch, mut options) = project();
    let own = std::sync::Arc::new(std::sync::OnceLock::<superstep::Monitor>::new());
    let stop = own.clone();
    options.monitor = superstep::Monitor::new(move |_| stop.get().unwrap().cancel());
    own.set(options.monitor.clone()).unwrap();
    assert!(check::run(&updating(&options)).unwrap_err().is_cancelled());
    assert!(!scratch.path("superstep-baseline.json").exists());
}
