//! `forecast`, Amdahl's law and `fit` on published scaling series. Each series is cut after every size, and the runs
//! before the cut predict those from 1.5 to 16 times further out.

use std::collections::{BTreeMap, BTreeSet};

use superstep::{Machine, Model, analyze, fit, forecast};
use superstep_calibration::fitting::median;
use superstep_calibration::scaling::{Curve, Law};

#[derive(serde::Deserialize)]
struct Published {
    series: String,
    application: String,
    kind: String,
    nodes: u32,
    time_s: f64,
}

/// One run, predicted from smaller ones.
struct Trial<'a> {
    run: &'a Published,
    known: &'a [Published],
    forecast: f64,
    /// The logarithm of the range's factor.
    half_width: f64,
    amdahl: f64,
}

impl Trial<'_> {
    fn is_near(&self) -> bool {
        self.run.nodes <= 4 * self.known[self.known.len() - 1].nodes
    }

    fn error(&self, predicted: f64) -> f64 {
        predicted / self.run.time_s - 1.0
    }

    /// How far off it is, where the end of the range is 1.
    fn miss(&self) -> f64 {
        (self.forecast / self.run.time_s).ln().abs() / self.half_width
    }
}

fn as_runs(known: &[Published], size: &str) -> Vec<forecast::Runs> {
    let rows: String = known.iter().map(|run| format!("{},{}\n", run.nodes, run.time_s)).collect();
    vec![forecast::Runs::csv("runs", &format!("{size},time_s\n{rows}"))]
}

fn trials(series: &[Published]) -> impl Iterator<Item = Trial<'_>> {
    (2..series.len()).flat_map(move |cut| {
        let (known, later) = series.split_at(cut);
        let is_tried =
            move |run: &&Published| (1.5..=16.0).contains(&(f64::from(run.nodes) / f64::from(known[cut - 1].nodes)));
        later.iter().filter(is_tried).map(move |run| {
            let mut options = forecast::Options::default();
            (options.runs, options.nodes, options.weak) =
                (as_runs(known, "nodes"), vec![run.nodes], run.kind == "weak");
            let row = forecast::run(&options).expect("it forecasts").rows.remove(0);
            let runs: Vec<_> = known.iter().map(|run| (f64::from(run.nodes), run.time_s)).collect();
            let amdahl = Curve::fit(Law::Strong, &runs, None).expect("there are two runs").by_law(run.nodes.into());
            Trial { run, known, forecast: row.time_s, half_width: (row.time_high_s / row.time_s).ln(), amdahl }
        })
    })
}

/// Says how often the 95% interval of a fit holds the run, and how often there is none, which counts as a miss.
fn print_fits(trials: &[&Trial<'_>]) {
    let model = Model::parse("program a { param work = 1000 s; param serial = 1 s; compute work / p + serial; }");
    let (model, machine) = (model.expect("it parses"), Machine::builtin("generic").expect("it is built in"));
    let (mut held, mut unbounded) = (0, 0);
    for alike in trials.chunk_by(|a, b| std::ptr::eq(a.known, b.known)) {
        let mut options = fit::Options::default();
        (options.runs, options.free) = (as_runs(alike[0].known, "p"), vec!["work".into(), "serial".into()]);
        let fitted = model.clone().fitted(&fit::run(&model, &machine, &options).expect("it fits").fit);
        for Trial { run, .. } in alike {
            let report = analyze::run(&fitted.clone().ranks(run.nodes), &machine, &analyze::Options::default());
            let trust = report.expect("it analyzes").fit.expect("it has a fit");
            match trust.time_low_s.zip(trust.time_high_s) {
                Some((low, high)) => held += usize::from((low..=high).contains(&run.time_s)),
                None => unbounded += 1,
            }
        }
    }
    let [held, unbounded] = [held, unbounded].map(|count| percent(count as f64 / trials.len() as f64));
    println!("the interval of `fit` holds {held}, and {unbounded} have none");
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn share(trials: &[&Trial<'_>], holds: impl Fn(&Trial<'_>) -> bool) -> String {
    format!("{:.0}%", 100.0 * trials.iter().filter(|trial| holds(trial)).count() as f64 / trials.len() as f64)
}

/// `stretch` gives what the range of an application would be multiplied by, had only the others set it.
fn print_row(name: &str, trials: &[&Trial<'_>], stretch: &dyn Fn(&str) -> f64) {
    let middle = |of: &dyn Fn(&Trial<'_>) -> f64| median(trials.iter().map(|trial| of(trial))).unwrap_or(f64::NAN);
    let worst = trials.iter().map(|trial| trial.error(trial.forecast)).max_by(|a, b| a.abs().total_cmp(&b.abs()));
    println!(
        "| {name} | {} | {} | {} | {:+.0}% | {} | {} | {:.2} |",
        trials.len(),
        percent(middle(&|trial| trial.error(trial.forecast).abs())),
        percent(middle(&|trial| trial.error(trial.amdahl).abs())),
        100.0 * worst.unwrap_or(f64::NAN),
        share(trials, |trial| trial.miss() <= 1.0),
        share(trials, |trial| trial.miss() <= stretch(&trial.run.application)),
        middle(&|trial| (2.0 * trial.half_width).exp()),
    );
}

pub fn run(file: &str) {
    let mut reader = csv::Reader::from_path(file).expect("the file opens");
    let mut runs: Vec<Published> = reader.deserialize().collect::<Result<_, _>>().expect("it has the columns");
    runs.sort_by(|a, b| (&a.series, a.nodes).cmp(&(&b.series, b.nodes)));
    let all: Vec<Trial<'_>> = runs.chunk_by(|a, b| a.series == b.series).flat_map(trials).collect();
    let those = |keep: &dyn Fn(&Trial<'_>) -> bool| all.iter().filter(|trial| keep(trial)).collect::<Vec<_>>();
    let is_usual = |trial: &Trial<'_>| trial.run.kind == "strong" && trial.known.len() > 2;
    let applications: BTreeSet<&str> = those(&is_usual).iter().map(|trial| trial.run.application.as_str()).collect();

    let misses = |left_out: &str| {
        let others = those(&|trial| is_usual(trial) && trial.run.application != left_out);
        let mut misses: Vec<f64> = others.iter().map(|trial| trial.miss()).collect();
        misses.sort_by(f64::total_cmp);
        misses[misses.len() * 8 / 10]
    };
    let stretches: BTreeMap<&str, f64> = applications.iter().map(|&name| (name, misses(name) / misses(""))).collect();
    let stretch = |application: &str| stretches.get(application).copied().unwrap_or(1.0);

    println!("| Runs | Count | Median | Amdahl's | Worst | In range | Left out | Width |");
    for (name, is_near) in [("near", true), ("far", false)] {
        let trials = those(&|trial| is_usual(trial) && trial.is_near() == is_near);
        print_row(name, &trials, &stretch);
        print_fits(&trials);
    }
    for application in applications {
        print_row(application, &those(&|trial| is_usual(trial) && trial.run.application == application), &stretch);
    }
    print_row("from two sizes", &those(&|trial| trial.run.kind == "strong" && trial.known.len() == 2), &stretch);
    print_row("weak scaling", &those(&|trial| trial.run.kind == "weak" && trial.known.len() > 2), &|_| 1.0);
}
