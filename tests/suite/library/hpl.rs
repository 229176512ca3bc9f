//! HPL through the public API, against the paper and arithmetic.

use superstep::hpl::{
    self, Fit, FitOptions, GammaTable, Method, Platform, PredictOptions, Run, Runs, TuneOptions, Verdict,
};
use superstep::{Bytes, Machine, Remedy, Seconds};

use crate::harness::{Scratch, assert_within};

fn dawning() -> Platform {
    let machine = "machine dawning { rate = 1 flop / 0.3472 ns; network { latency = 5 ns; bandwidth = 2.5 Gbit/s; } }";
    let mut platform = Platform::default();
    platform.machine = Some(Machine::parse(machine).unwrap());
    platform
}

fn four_nodes() -> TuneOptions {
    let mut options = TuneOptions::default();
    options.nodes = Some(4);
    options.memory = Bytes(8e9);
    options
}

/// A run on one rank at 10 Gflop/s.
fn timed(n: u32) -> Run {
    let mut run = Run::new(n, 100, 1, 1);
    run.time = Some(Seconds(2.0 / 3.0 * f64::from(n).powi(3) / 10e9));
    run
}

#[test]
fn the_papers_times_are_reproduced() {
    let runs = Runs::new([Run::new(720_000, 232, 32, 80)]).unwrap();
    let mut platform = dawning();
    platform.model = Method::Paper;
    for (platform, published) in
        [(platform.clone(), 35_164.0), (platform.set("machine.network.latency", "5 ms"), 53_757.0)]
    {
        assert_within(
            hpl::predict(&runs, &platform, &PredictOptions::default()).unwrap().total_time_s,
            published,
            0.006,
        );
    }
}

#[test]
fn a_fit_predicts_a_larger_run_before_and_after_it_is_saved() {
    let report = hpl::fit(&Runs::new([10_000, 20_000, 30_000].map(timed)).unwrap(), &FitOptions::default()).unwrap();
    assert_eq!(report.warnings[0].remedy(), Some(Remedy::SetOption("link")));
    let scratch = Scratch::with(&[]);
    report.fit.save(scratch.path("fit.json")).unwrap();

    let runs = Runs::parse("N,NB,P,Q,gflops\n60000,100,1,1,10\n60000,100,1,1,5\n").unwrap();
    for fit in [report.fit, Fit::open(scratch.path("fit.json")).unwrap()] {
        let mut platform = Platform::default();
        platform.fitted = Some(fit);
        let rows = hpl::predict(&runs, &platform, &PredictOptions::default()).unwrap().rows;
        assert_within(rows[0].gflops, 10.0, 0.02);
        assert_eq!(rows[0].outside_range, ["N"]);
        assert_eq!([rows[0].verdict, rows[1].verdict], [Some(Verdict::Normal), Some(Verdict::Slow)]);
    }
}

#[test]
fn tuning_takes_the_fastest_block_and_fills_the_memory() {
    let mut platform = dawning();
    platform.gamma = Some(GammaTable::parse("NB,gflops\n64,2\n128,3\n256,2\n").unwrap());
    let report = hpl::tune(&platform, &four_nodes()).unwrap();
    let best = report.best.as_ref().unwrap().settings;
    assert_eq!((best.nb, best.p * best.q), (128, 4));
    // 85% of four nodes' memory, in doubles.
    assert_within(best.n.into(), f64::sqrt(0.85 * 4.0 * 8e9 / 8.0), 0.02);
    let again = hpl::predict(&Runs::parse(report.dat()).unwrap(), &platform, &PredictOptions::default()).unwrap();
    assert_eq!(again.rows[0].settings, best);
}

#[test]
fn what_is_out_of_range_is_refused_in_the_librarys_words() {
    type Change = fn(&mut Platform, &mut TuneOptions);
    let mistakes: [(Change, &str); 10] = [
        (|_, options| options.memory = Bytes::default(), "`memory`"),
        (|_, options| options.headroom = Some(f64::NAN), "`headroom`"),
        (|_, options| options.nodes = Some(0), "`nodes`"),
        (|_, options| options.nb = vec![64, 0], "`nb`"),
        (|_, options| options.max_time = Some(Seconds(-1.0)), "`max_time`"),
        (|_, options| options.scan = true, "runs on one node"),
        (|_, options| options.n = Some(1_000_000), "does not fit"),
        (|platform, _| platform.ranks_per_node = Some(0), "`ranks_per_node`"),
        (|platform, _| platform.peak = Some(f64::INFINITY), "`peak`"),
        (|platform, _| platform.link = Some(1e9), "there is no fit"),
    ];
    for (change, cause) in mistakes {
        let mut platform = dawning();
        let mut options = four_nodes();
        change(&mut platform, &mut options);
        let error = hpl::tune(&platform, &options).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("`-"), "{error}");
    }
    let mut instant = timed(1000);
    instant.time = Some(Seconds(0.0));
    for runs in [&[][..], &[Run::new(1000, 0, 1, 1)], &[instant]] {
        assert!(Runs::new(runs.iter().copied()).is_err());
    }
}

#[test]
fn an_error_has_the_warnings_that_explain_it_and_not_their_remedies() {
    let error = Runs::parse("WR11C2R4 0 64 1 1 0.00 0.0000e+00\n").unwrap_err();
    assert!(error.to_string().contains("holds no run"), "{error}");
    assert!(error.warnings().any(|warning| warning.text().contains("it did no work")));
    let error = hpl::fit(&Runs::new([Run::new(1000, 100, 1, 1)]).unwrap(), &FitOptions::default()).unwrap_err();
    assert_eq!((error.warnings().count(), error.remedy()), (1, None));
}

#[test]
fn cancelled_work_gives_no_result() {
    let runs = Runs::new([timed(1000)]).unwrap();
    let tuning = four_nodes();
    tuning.monitor.cancel();
    let mut fitting = FitOptions::default();
    fitting.monitor = tuning.monitor.clone();
    let mut predicting = PredictOptions::default();
    predicting.monitor = tuning.monitor.clone();
    assert!(hpl::tune(&dawning(), &tuning).unwrap_err().is_cancelled());
    assert!(hpl::fit(&runs, &fitting).unwrap_err().is_cancelled());
    assert!(hpl::predict(&runs, &dawning(), &predicting).unwrap_err().is_cancelled());
}
