//! The computing between calls: which statement it leads up to, how it grows, and how unevenly ranks share it.

mod imbalance;
mod trailing;

use superstep_core::units::significant;
use superstep_recorder::Clock;

pub use self::imbalance::has_serial_part;
use self::imbalance::{Shape, jitter, shape, without_slowest};
use crate::fit::{Count, Judgement, Outlier};
use crate::numbers::{least, mean};
use crate::points::Series;
use crate::statement::Statement;
use crate::study::Study;

/// The least share of all computing in which a slow run is looked for.
const LEAST_TO_OUTVOTE: f64 = 0.1;

/// By about what share the times of equal work differ. Ranks that share cores also share their caches.
fn noise(clock: Clock) -> f64 {
    match clock {
        Clock::Wall => 0.02,
        Clock::Processor => 0.1,
    }
}

/// Seconds of computing, by run and rank.
#[derive(Clone)]
pub struct Seconds(Vec<Vec<f64>>);

impl Seconds {
    pub fn zero(study: &Study<'_>) -> Seconds {
        Seconds(study.points.each(|run| vec![0.0; run.ranks as usize]))
    }

    pub fn add(&mut self, other: &Seconds) {
        self.0.iter_mut().flatten().zip(other.0.iter().flatten()).for_each(|(own, other)| *own += other);
    }

    pub fn scaled(&self, factor: f64) -> Seconds {
        Seconds(self.0.iter().map(|run| run.iter().map(|seconds| seconds * factor).collect()).collect())
    }

    fn means(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|run| mean(run.iter().copied()))
    }

    /// Its mean share of each run's computing.
    pub fn share(&self, study: &Study<'_>) -> f64 {
        let runs = self.means().zip(&study.compute).zip(timed(study)).filter(|(_, is_timed)| *is_timed);
        mean(runs.map(|((own, whole), _)| own / whole))
    }
}

/// Whether each run shows where its time went. One rank alone sends nothing, so nothing marks its loops.
fn timed(study: &Study<'_>) -> Vec<bool> {
    let any_sends = study.messages.iter().any(|traffic| traffic.count > 0.0);
    study
        .points
        .runs
        .iter()
        .zip(&study.compute)
        .map(|(run, &compute)| compute > 0.0 && (run.ranks > 1 || !any_sends))
        .collect()
}

/// The computing that belongs to one statement.
pub struct Work {
    pub before: Seconds,
    /// While its messages are under way, or between its equal rounds.
    pub during: Seconds,
}

/// The work of each statement, and that of none.
pub fn attribute(study: &Study<'_>, statements: &[Statement]) -> (Vec<Work>, Seconds) {
    let places = study.points.places.len();
    let mut owners = vec![None; places];
    for (at, statement) in statements.iter().enumerate().rev() {
        statement.all_places().for_each(|place| owners[place] = Some(at));
    }
    // A call with no statement, such as a collective of one rank, goes with the one that mostly comes before it.
    let owner = |place: usize| {
        let before = study.points.runs.iter().flat_map(|run| &run.tallies[place].predecessors);
        let owned = before.filter_map(|(&other, own)| Some((-(own.count as f64), (*owners.get(other)?)?)));
        owners[place].or_else(|| least(owned).map(|(_, owner)| owner))
    };
    let mut works: Vec<Work> =
        statements.iter().map(|_| Work { before: Seconds::zero(study), during: Seconds::zero(study) }).collect();
    let mut setup = Seconds(study.points.each(|run| run.setup.clone()));
    // Calls beside a loop are written as passes of it, so their time is setup, less what those passes are given.
    let calls = |place: usize| {
        let tallies = study.points.runs.iter().map(|run| &run.tallies[place]);
        tallies.filter_map(|tally| tally.visits.values().map(|own| own.count).max()).max().unwrap_or_default()
    };
    let is_beside = |place: usize, owner: usize| {
        let is_early = study.position(&[place]) < statements[owner].position;
        let busiest = statements[owner].all_places().map(calls).max().unwrap_or_default();
        statements[owner].count.extra > 0 && is_early && 2 * calls(place) < busiest
    };
    let mut has_calls_beside = vec![false; statements.len()];
    for place in 0..places {
        let owner = owner(place);
        let beside = owner.filter(|&owner| is_beside(place, owner));
        beside.into_iter().for_each(|owner| has_calls_beside[owner] = true);
        for (run, own) in study.points.runs.iter().enumerate() {
            for (rank, visits) in own.tallies[place].visits.iter().map(|(&rank, visits)| (rank as usize, visits)) {
                match owner.filter(|_| beside.is_none()) {
                    Some(owner) => {
                        let has_rounds = statements[owner].exchange().is_some_and(|own| own.has_equal_rounds());
                        let during = if has_rounds { visits.between } else { visits.overlapped };
                        works[owner].before.0[run][rank] += visits.compute - during;
                        works[owner].during.0[run][rank] += during;
                    }
                    None => setup.0[run][rank] += visits.compute,
                }
            }
        }
    }
    trailing::give_back(study, statements, &mut works, &mut setup);
    for (at, Work { before, during }) in works.iter_mut().enumerate().filter(|(at, _)| has_calls_beside[*at]) {
        let Count { values, extra, .. } = &statements[at].count;
        for (run, seconds) in before.0.iter_mut().enumerate().chain(during.0.iter_mut().enumerate()) {
            let share = *extra as f64 / (values[run] - *extra as f64).max(1.0);
            for (seconds, setup) in seconds.iter_mut().zip(&mut setup.0[run]) {
                *setup -= share * *seconds;
                *seconds *= 1.0 + share;
            }
        }
    }
    for (statement, work) in statements.iter().zip(&mut works) {
        if let Some(share) =
            statement.exchange().and_then(|exchange| exchange.blocks.as_ref().map(|_| held_share(study, statement)))
        {
            work.before.add(&work.during);
            (work.before, work.during) = (work.before.scaled(share), work.before.scaled(1.0 - share));
        }
    }
    (works, setup)
}

/// The share of a wavefront's computing that lies between a receive and a send, and so holds up the next rank.
fn held_share(study: &Study<'_>, statement: &Statement) -> f64 {
    let receivers = statement.exchange().map_or(&[][..], |exchange| &exchange.receivers);
    let (mut held, mut free) = (0.0, 0.0);
    for (run, rank) in study.points.runs.iter().flat_map(|run| (0..run.ranks).map(move |rank| (run, rank))) {
        let seconds = |places: &[usize]| {
            places.iter().filter_map(|&place| Some(run.tallies[place].visits.get(&rank)?.compute)).reduce(|a, b| a + b)
        };
        if let Some((sending, receiving)) = seconds(&statement.places).zip(seconds(receivers)) {
            (held, free) = (held + sending, free + receiving);
        }
    }
    if held > 0.0 { held / (held + free) } else { 0.0 }
}

/// A `compute`, in the language.
pub struct Compute {
    /// What every rank does, or the mean rank.
    pub time: String,
    pub term: String,
    pub rival: Option<String>,
    pub outlier: Option<Outlier>,
    pub error: f64,
    pub imbalance: Option<Imbalance>,
}

pub enum Imbalance {
    /// The time rises evenly with the rank, from this share below the mean to as much above it. It may be negative.
    Ramp(String),
    /// Each rank's time in each pass is drawn from this share below the mean to as much above it.
    Jitter(f64),
    /// One rank alone does all of it.
    Alone { rank: &'static str },
    /// One rank has this much more.
    Extra { rank: &'static str, time: String },
}

/// The time of each of so many `passes`. `prior` says how much less likely than usual each term is. What slowed
/// the `outlier` of a larger part has slowed this one too.
pub fn fit(
    study: &Study<'_>,
    seconds: &Seconds,
    passes: &[f64],
    prior: &dyn Fn(&str) -> f64,
    outlier: Option<Outlier>,
) -> Compute {
    let is_timed = timed(study);
    let noise = study.points.runs.iter().map(|run| noise(run.clock)).fold(0.0, f64::max);
    // Small parts are too noisy for a few runs to agree but by chance.
    let is_large = seconds.share(study) >= LEAST_TO_OUTVOTE;
    let curve_without = |totals: Vec<f64>, outlier: Option<Outlier>| {
        let is_spare = &|run| outlier.is_none() && is_large && study.points.vary_without(run);
        let counts = |run: usize| is_timed[run] && passes[run] > 0.0 && outlier.is_none_or(|own| own.run != run);
        let each = |run: usize| counts(run).then(|| totals[run].max(0.0) / passes[run]);
        // A fit need not follow what is a small part of its run.
        let floor: Vec<f64> =
            study.compute.iter().zip(passes).map(|(whole, passes)| 0.05 * whole / passes.max(1.0)).collect();
        study.terms.time(
            &(0..passes.len()).map(each).collect::<Series>(),
            &Judgement { floor: &floor, noise, prior, is_spare },
        )
    };
    let curve = |totals| curve_without(totals, outlier);
    let (common, imbalance) = match shape(study, seconds) {
        Shape::Even => {
            let repeats = passes.iter().any(|&passes| passes > 1.0);
            (curve(seconds.means().collect()), jitter(study).filter(|_| repeats).map(Imbalance::Jitter))
        }
        Shape::Ramp(spread) => (curve(seconds.means().collect()), Some(Imbalance::Ramp(significant(spread, 2)))),
        Shape::Extra { is_first } => {
            let (others, extra): (Vec<f64>, Vec<f64>) = seconds.0.iter().map(|run| without_slowest(run)).unzip();
            let rank = if is_first { "0" } else { "p - 1" };
            let is_alone = |run: usize| study.points.runs[run].ranks == 1 || others[run] < noise * extra[run];
            if (0..others.len()).all(is_alone) {
                let whole = others.iter().zip(&extra).map(|(others, extra)| others + extra);
                (curve(whole.collect()), Some(Imbalance::Alone { rank }))
            } else {
                let common = curve(others);
                let time = curve_without(extra, outlier.or(common.outlier)).text;
                (common, Some(Imbalance::Extra { rank, time }))
            }
        }
    };
    let has_factor = matches!(imbalance, Some(Imbalance::Ramp(_) | Imbalance::Jitter(_)));
    Compute {
        time: if has_factor { common.scaled(" * ") } else { common.text },
        term: common.term,
        rival: common.rival,
        outlier: common.outlier,
        error: common.error,
        imbalance,
    }
}
