//! What the runs leave open, and which run would settle it.

use superstep_core::units::significant;
use superstep_core::{Code, Diagnostic};

use crate::fit::Outlier;
use crate::groups::Groups;
use crate::names;
use crate::numbers::mean;
use crate::pattern::{Pattern, Rounds};
use crate::points::Param;
use crate::runs::Traffic;
use crate::shape::arrangements;
use crate::statement::{Body, Statement};
use crate::study::Study;
use crate::text::Text;

/// A doubt about less than this share of the messages, calls or bytes is not worth a warning.
const LEAST_SHARE: f64 = 0.02;
/// Nor is an error that moves a total by less than this.
const LEAST_ERROR: f64 = 0.01;
/// Times are noisy, so only a worse fit than this is.
const LEAST_COMPUTE_ERROR: f64 = 0.25;

/// A run that is worth recording.
#[derive(Clone, Debug)]
pub struct NextRun {
    /// How many ranks it has.
    pub ranks: u32,
    /// A value for each param.
    pub params: Vec<(String, f64)>,
}

pub struct Doubts {
    pub warnings: Vec<Diagnostic>,
    pub next: NextRun,
    /// The shares of the messages and bytes that go elsewhere than their patterns say.
    pub unexplained: Traffic,
}

fn warning(message: String, help: impl Into<String>) -> Diagnostic {
    Diagnostic::warning(Code::Value, message).help(help)
}

fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 2))
}

fn unexplained(study: &Study<'_>, statements: &[Statement]) -> Traffic {
    let each = statements.iter().filter_map(|statement| {
        let (shares, missed) =
            (statement.shares(study), Some(1.0 - statement.exchange()?.overlap).filter(|own| *own > 1e-9)?);
        Some(Traffic { count: shares.count * missed, bytes: shares.bytes * missed })
    });
    each.sum()
}

pub fn find(study: &Study<'_>, statements: &[Statement], text: &Text) -> Doubts {
    let points = &study.points;
    let largest = points.largest();
    let further = || points.further_ranks().filter(|&ranks| study.grid.shape_for(ranks, largest).is_some());
    let mut ranks = further().find(|&ranks| ranks >= 2 * largest.ranks).unwrap_or(2 * largest.ranks);
    let mut warnings = Vec::new();
    if points.runs[0].ranks == largest.ranks {
        let message = format!("every run has {} ranks, so how costs follow the ranks is a guess", largest.ranks);
        warnings.push(warning(message, format!("add a run on {ranks} ranks")));
    }
    let (mut params, sides) = (Vec::new(), sides(study));
    for (at, param) in points.params().iter().enumerate() {
        let (doubt, value) = match sides.iter().position(|side| *side == at) {
            Some(place) => (None, largest.params[at] * if place == 0 { 2.0 } else { 1.0 }),
            None => doubt_about_param(study, at, param),
        };
        let (doubt, value) = match (doubt, doubt_about_growth(text, param)) {
            (None, Some((doubt, value))) => (Some(doubt), value),
            (doubt, _) => (doubt, value),
        };
        warnings.extend(doubt);
        params.push((param.name.to_string(), value));
    }

    let important = || statements.iter().filter(|statement| statement.weight(study) >= LEAST_SHARE);
    let ambiguous = important().filter_map(|statement| {
        let exchange = statement.exchange()?;
        // On 2 x 2 x 2 ranks, a butterfly has the peers of a halo.
        let is_a_cube = exchange.pattern == Pattern::Rounds(Groups::World, Rounds::Butterfly) && largest.ranks <= 8;
        let decisive = exchange
            .rivals
            .iter()
            .filter_map(|&rival| further().find(|&ranks| differ(study, exchange.pattern, rival, ranks)));
        Some((decisive.chain(is_a_cube.then_some(16)).max()?, statement))
    });
    if let Some((decisive, statement)) = ambiguous.max_by_key(|(ranks, _)| *ranks) {
        let message = format!(
            "on so few ranks, the peers{} fit several patterns, such as an open and a wrapping grid",
            place(study, statement)
        );
        warnings.push(warning(message, format!("add a run on {decisive} ranks")));
        ranks = decisive;
    }
    let unexplained @ Traffic { count, bytes } = unexplained(study, statements);
    if count.max(bytes) >= LEAST_SHARE {
        let message = format!(
            "the peers of {} of the messages and {} of their bytes fit no pattern",
            percent(count),
            percent(bytes)
        );
        warnings.push(warning(message, "their number and size are fitted, but may not hold on other ranks"));
    }
    warnings.extend(inexact(study, statements, ranks));
    for statement in important() {
        if let Some(condition) = &statement.condition {
            let message = format!("the calls{} are made only in the runs with `{condition}`", place(study, statement));
            warnings.push(warning(message, "the program may change its method again at other sizes"));
        } else if matches!(&statement.body, Body::Collective(own) if own.kind.is_guess) {
            let message = format!("the groups of the collective{} fit no rule", place(study, statement));
            warnings.push(warning(message, "write its `split` by hand"));
        }
    }
    warnings.extend(text.outlier.map(|outlier| doubt_about_run(study, outlier)));
    if text.compute_error >= LEAST_COMPUTE_ERROR {
        let message =
            format!("the formulas for computing miss the recorded times by about {}", percent(text.compute_error));
        warnings.push(warning(
            message,
            "record longer runs, with a core for each rank, and name every input that changes as a param",
        ));
    }
    let ranks = if sides.is_empty() { ranks } else { 2 * largest.ranks };
    Doubts { warnings, next: NextRun { ranks, params }, unexplained }
}

/// The params that are the sides of the grid, since their product is always the ranks, the shortest first.
fn sides(study: &Study<'_>) -> Vec<usize> {
    let points = &study.points;
    let are_sides = |chosen: &Vec<usize>| {
        points.runs.iter().all(|run| chosen.iter().map(|&at| run.params[at]).product::<f64>() == f64::from(run.ranks))
    };
    let mut sides =
        (2..=3).flat_map(|count| arrangements(points.names.len(), count)).find(are_sides).unwrap_or_default();
    sides.sort_by(|&a, &b| points.largest().params[a].total_cmp(&points.largest().params[b]));
    sides
}

/// " in `exchange`", if the function is known.
fn place(study: &Study<'_>, statement: &Statement) -> String {
    names::functions(study, statement).first().map(|name| format!(" in `{name}`")).unwrap_or_default()
}

/// Whether two patterns send differently on so many ranks.
fn differ(study: &Study<'_>, one: Pattern, other: Pattern, ranks: u32) -> bool {
    let largest = study.points.largest();
    let Some(shape) = study.grid.shape_for(ranks, largest) else { return false };
    let [one, other] = [one, other].map(|pattern| pattern.links(largest, &shape));
    let sends: Vec<_> = one
        .chunk_by(|a, b| a.pair == b.pair)
        .map(|same| (same[0].pair, Traffic { count: same.len() as f64, bytes: 0.0 }))
        .collect();
    !one.is_empty() && crate::pattern::overlap(&other, &sends) < 1.0 - 1e-9
}

/// Why the runs cannot show what a param does, if they cannot, and its value for the next run.
fn doubt_about_param(study: &Study<'_>, at: usize, param: &Param<'_>) -> (Option<Diagnostic>, f64) {
    let (name, last) = (param.name, param.values[param.values.len() - 1]);
    let doubled = if last == 0.0 { 1.0 } else { 2.0 * last };
    if !param.varies() {
        let message = format!("`{name}` is {last} in every run, so what it changes is a guess");
        return (Some(warning(message, format!("add a run with {name} = {doubled}"))), doubled);
    }
    let earlier = study.points.params().into_iter().take(at).map(|other| (format!("`{}`", other.name), other.values));
    let mut others = [("the ranks".to_string(), study.points.ranks())].into_iter().chain(earlier);
    let Some((other, _)) = others.find(|(_, values)| go_together(&param.values, values)) else { return (None, last) };
    let message = format!("`{name}` changes only together with {other}, so their effects cannot be told apart");
    let value = param.values.iter().copied().find(|value| *value != last).unwrap_or(doubled);
    (Some(warning(message, format!("add a run like the largest, but with {name} = {value}"))), value)
}

/// The warning that the times leave open which power of a param the computing follows, and a value that would show it.
fn doubt_about_growth(text: &Text, param: &Param<'_>) -> Option<(Diagnostic, f64)> {
    let terms = text.undecided.as_ref().filter(|[own, _]| names::has_word(own, param.name))?;
    let [own, rival] = terms.each_ref().map(|term| term.trim_start_matches([' ', '*']));
    let value = 3.0 * param.values.iter().copied().fold(0.0, f64::max);
    let message = format!("the computing is written as `{own}`, but the recorded times fit `{rival}` about as well");
    Some((warning(message, format!("add a run with {} = {value}", param.name)), value))
}

fn doubt_about_run(study: &Study<'_>, Outlier { run, ratio }: Outlier) -> Diagnostic {
    let (names, run) = (study.points.names, study.points.runs[run]);
    let params: String = names.iter().zip(&run.params).map(|(name, value)| format!(", {name} = {value}")).collect();
    let message = format!(
        "the run with p = {}{params} computed for {} times as long as the others imply, so that time is left out",
        run.ranks,
        significant(ratio, 2)
    );
    warning(
        message,
        "another job may have slowed it. Record it again: if it is as slow, keep both runs, and they count",
    )
}

/// Whether one is nearly a power of the other.
fn go_together(one: &[f64], other: &[f64]) -> bool {
    let centred = |values: &[f64]| {
        let middle = mean(values.iter().map(|value| value.ln()));
        values.iter().map(|value| value.ln() - middle).collect::<Vec<_>>()
    };
    let (one, other) = (centred(one), centred(other));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&other, &other) > 1e-12 && dot(&one, &other).powi(2) > 0.995 * dot(&one, &one) * dot(&other, &other)
}

/// A warning for each total that rests on formulas that are not exact.
fn inexact(study: &Study<'_>, statements: &[Statement], ranks: u32) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (is_exchange, kind) in [(true, "messages"), (false, "collectives")] {
        let counts: fn(&Statement, Traffic) -> f64 = |own, shares| own.count.error * shares.count.max(shares.bytes);
        for (what, error) in [("number", counts), ("size", |own, shares| own.size_error() * shares.bytes)] {
            let own = statements.iter().filter(|statement| statement.exchange().is_some() == is_exchange);
            let errors: Vec<(f64, &Statement)> =
                own.map(|statement| (error(statement, statement.shares(study)), statement)).collect();
            let total: f64 = errors.iter().map(|(error, _)| error).sum();
            let Some((_, worst)) = errors.iter().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| total >= LEAST_ERROR)
            else {
                continue;
            };
            let message = format!(
                "no formula gives the {what} of the {kind}{}: the closest miss by about {}",
                place(study, worst),
                percent(total)
            );
            let help = format!(
                "on other runs they may be further out. Name every input that changes as a param, and check a run on {ranks} ranks"
            );
            warnings.push(warning(message, help));
        }
    }
    warnings
}
