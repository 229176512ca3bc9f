//! Which statements get a `compute` of their own. Each is one more fit to noisy times, so small ones are pooled.

use super::loops::Loop;
use super::statement::can_overlap;
use crate::compute::{self, Compute, Seconds, Work};
use crate::fit::Outlier;
use crate::names::{has_word, power, words};
use crate::numbers::least;
use crate::statement::{Size, Statement};
use crate::study::Study;

/// The least shares of all computing for a statement's own `compute`, for one beside its messages, and for any at all.
const OWN: f64 = 0.08;
const OVERLAPPED: f64 = 0.05;
const ANY: f64 = 0.005;

/// Every `compute` of a model.
pub struct Computing {
    /// By statement.
    pub before: Vec<Option<Compute>>,
    pub during: Vec<Option<Compute>>,
    pub setup: Option<Compute>,
    /// The mean of the fits' errors, by their shares.
    pub error: f64,
    /// The term of the largest part, and another that its times do not rule out.
    pub undecided: Option<[String; 2]>,
    /// That of the largest part that has one.
    pub outlier: Option<Outlier>,
}

/// Some computing that gets a `compute`.
struct Part<'a> {
    seconds: &'a Seconds,
    /// How often that runs in each run.
    passes: Vec<f64>,
    statement: Option<&'a Statement>,
    fitted: &'a mut Option<Compute>,
}

pub fn fit(study: &Study<'_>, statements: &[Statement], loops: &[Loop]) -> Computing {
    let (works, setup) = pooled(study, statements, loops);
    let none = || statements.iter().map(|_| None).collect();
    let mut all = Computing { before: none(), during: none(), setup: None, error: 0.0, undecided: None, outlier: None };
    let mut parts =
        vec![Part { seconds: &setup, passes: study.points.each(|_| 1.0), statement: None, fitted: &mut all.setup }];
    for ((statement, work), (before, during)) in
        statements.iter().zip(&works).zip(all.before.iter_mut().zip(&mut all.during))
    {
        let [passes, passes_during] = passes(study, statement);
        parts.push(Part { seconds: &work.before, passes, statement: Some(statement), fitted: before });
        parts.push(Part { seconds: &work.during, passes: passes_during, statement: Some(statement), fitted: during });
    }
    parts.retain(|part| matters(study, part.seconds));
    parts.sort_by(|a, b| b.seconds.share(study).total_cmp(&a.seconds.share(study)));

    let mut likely = volume(study, statements.iter());
    let sizes: Vec<String> = statements.iter().map(Statement::size_text).collect();
    let is_only_a_count =
        |name: &str| study.points.names.iter().any(|own| own == name) && !sizes.iter().any(|size| has_word(size, name));
    let powers = powers_in_sizes(study, statements, parts.first().and_then(|chief| chief.statement));
    for (place, Part { seconds, passes, statement, fitted }) in parts.into_iter().enumerate() {
        let own = volume(study, statement.into_iter());
        let count = statement.map(|statement| statement.count.text()).unwrap_or_default();
        let in_turns = divided_again(study, &count);
        let is_shared_out = statement.is_some_and(|own| own.size_text().contains(" / p"));
        let prior = |term: &str| match term {
            _ if likely.iter().chain(&own).any(|other| other == term) => -2.0,
            // A pass seldom takes longer because there are more of them, unless a size counts them.
            _ if words(term).any(|word| is_only_a_count(word) && has_word(&count, word)) => 4.0,
            // What is sent has been computed, so the chief work seldom grows more slowly than that.
            _ if place == 0 && powers.iter().any(|&(name, least)| power(term, name) < least) => 3.0,
            _ if let Some((_, prior)) = in_turns.iter().find(|(divisor, _)| term.ends_with(divisor)) => *prior,
            _ if !in_turns.is_empty() && is_shared_out && !has_word(term, "p") => 3.0,
            _ => 0.0,
        };
        let fitted = fitted.insert(compute::fit(study, seconds, &passes, &prior, all.outlier));
        // The largest part is the best measured, and the others mostly grow as it does.
        likely.extend((place == 0).then(|| fitted.term.clone()));
        if place == 0 {
            all.undecided = fitted.rival.clone().map(|rival| [fitted.term.clone(), rival]);
        }
        all.outlier = all.outlier.or(fitted.outlier);
        all.error += seconds.share(study) * fitted.error;
    }
    all
}

/// Where a `count` has a pass for each rank, or for each along a side of the grid, a rank's share of the work is divided
/// again. This gives how such a term ends, and what makes it as likely as one that ends in ` / p`.
fn divided_again(study: &Study<'_>, count: &str) -> Vec<(String, f64)> {
    if has_word(count, "log2") {
        return Vec::new();
    }
    let sides = study.grid.sides(&study.points).into_iter().filter(|(side, _)| count.contains(side));
    let by_ranks = has_word(count, "p").then(|| (" / p^2".to_string(), -3.0));
    sides.map(|(side, _)| (format!(" / (p * {side})"), -5.0)).chain(by_ranks).collect()
}

/// How often a statement's computing runs in each run: that before it, and that during it.
fn passes(study: &Study<'_>, statement: &Statement) -> [Vec<f64>; 2] {
    let blocks = statement.exchange().and_then(|exchange| exchange.blocks.as_ref());
    let before = |(run, passes): (usize, &f64)| passes * blocks.map_or(1.0, |blocks| blocks.values[run]);
    let before: Vec<f64> = statement.count.values.iter().enumerate().map(before).collect();
    let during = |(passes, ranks): (&f64, f64)| match statement.exchange() {
        Some(own) if own.has_equal_rounds() => passes * (ranks.log2().ceil() - 1.0),
        Some(own) if own.hides_each_face() => passes * 2.0 * study.grid.axes() as f64,
        _ => *passes,
    };
    let during = before.iter().zip(study.points.ranks()).map(during).collect();
    [before, during]
}

/// The work of each statement and the setup, with what is small moved to the largest in its loop, or to the setup.
fn pooled(study: &Study<'_>, statements: &[Statement], loops: &[Loop]) -> (Vec<Work>, Seconds) {
    let (mut works, mut setup) = compute::attribute(study, statements);
    let take = |seconds: &mut Seconds| std::mem::replace(seconds, Seconds::zero(study));
    for (statement, Work { before, during }) in statements.iter().zip(&mut works) {
        if !can_overlap(statement) || during.share(study) < OVERLAPPED {
            before.add(&take(during));
        }
    }
    let mut is_placed = vec![false; statements.len()];
    for own in loops.iter().filter(|own| own.bound.is_some()).chain(loops) {
        let members = own.members.iter().filter(|member| !std::mem::replace(&mut is_placed[member.statement], true));
        let members: Vec<_> = members.map(|member| (works[member.statement].before.share(study), member)).collect();
        // What is pooled must run in every pass, so its host should too.
        let is_plain = |member: &&super::loops::Member| {
            let Statement { count, condition, .. } = &statements[member.statement];
            member.guard.is_none() && count.inner.is_none() && condition.is_none()
        };
        let hosts = members.iter().map(|(share, member)| (-share - f64::from(is_plain(member)), member.statement));
        let Some((_, host)) = least(hosts) else { continue };
        for (_, member) in members.iter().filter(|(share, member)| *share < OWN && member.statement != host) {
            // In a pool, a serial part would pass for noise.
            if !compute::has_serial_part(study, &works[member.statement].before) {
                let seconds = take(&mut works[member.statement].before);
                works[host].before.add(&seconds);
            }
        }
        let is_fixed = statements[host].count.outer.is_none();
        let before = &works[host].before;
        if !matters(study, before) || is_fixed && before.share(study) < OWN {
            setup.add(&take(&mut works[host].before));
        }
    }
    (works, setup)
}

/// One rank's work is little of the mean, and yet all wait for it.
fn matters(study: &Study<'_>, seconds: &Seconds) -> bool {
    seconds.share(study) >= ANY || compute::has_serial_part(study, seconds)
}

/// Each param that varies, with its highest power in an exact size. Only in the `own` statement's does a first power count.
fn powers_in_sizes<'a>(study: &'a Study<'_>, statements: &[Statement], own: Option<&Statement>) -> Vec<(&'a str, u32)> {
    let of = |statement: &Statement, name| {
        if statement.size_error() == 0.0 { power(&statement.size_text(), name) } else { 0 }
    };
    let highest = |name| {
        let others = statements.iter().map(|statement| of(statement, name)).filter(|&power| power > 1);
        Some((name, others.chain(own.map(|own| of(own, name))).max()?))
    };
    study.points.params().into_iter().filter(|param| param.varies()).filter_map(|param| highest(param.name)).collect()
}

/// The term for the cells of a rank, by the halo with the most bytes.
fn volume<'a>(study: &Study<'_>, statements: impl Iterator<Item = &'a Statement>) -> Vec<String> {
    let volumes = statements.filter_map(|statement| match &statement.exchange()?.size {
        Size::Halo(size) if !size.volume.is_empty() => Some((-statement.shares(study).bytes, size.volume.clone())),
        _ => None,
    });
    Vec::from_iter(least(volumes).map(|(_, volume)| volume))
}
