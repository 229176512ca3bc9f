//! `superstep::advise`

use superstep::advise::{self, Options, Report};
use superstep::{Error, Model};

use crate::harness::assert_close;
use crate::plans::{LOPSIDED, TWO_LEVELS};

fn advise(choose: impl FnOnce(&mut Options)) -> Result<Report, Error> {
    let model = Model::parse(&format!("{LOPSIDED}\n{TWO_LEVELS}")).unwrap();
    let mut options = Options::default();
    choose(&mut options);
    advise::run(&model, &model.default_machine(), &options)
}

#[test]
fn changes_are_ranked_by_what_they_save() {
    let report = advise(|_| {}).unwrap();
    let [balance, frequency, oblivious] = &report.advice[..] else { panic!("{report:?}") };
    // 2 s and 1 s become 1.5 s each; or in place of 100 W, rank 1 draws 30 W for 2 s, or 10 W for its last second.
    assert_eq!([balance.kind, frequency.kind, oblivious.kind], ["balance", "frequency", "oblivious"]);
    assert_close(balance.time_saved, 0.25);
    assert_close(balance.after.energy_j.unwrap(), 1.5 * 200.0);
    assert_close(frequency.energy_saved.unwrap(), 140.0 / 400.0);
    assert_close(oblivious.energy_saved.unwrap(), 90.0 / 400.0);
}

#[test]
fn options_out_of_range_are_refused() {
    let refuses = |name: &str, spoil: fn(&mut Options)| {
        let error = advise(spoil).unwrap_err().to_string();
        assert!(error.contains(&format!("`{name}`")), "{error}");
    };
    refuses("max_slowdown", |options| options.max_slowdown = Some(f64::NAN));
    refuses("compress", |options| options.compress = Some(0.5));
    refuses("compress_rate", |options| options.compress_rate = Some(0.0));
}

#[test]
fn it_can_be_cancelled() {
    assert!(advise(|options| options.monitor.cancel()).unwrap_err().is_cancelled());
}
