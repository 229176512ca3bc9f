//! One pass of a statement, in the language.

use superstep_core::Operation;

use super::lines::{Line, inside};
use crate::compute::{Compute, Imbalance};
use crate::fit::Count;
use crate::groups::Groups;
use crate::names::{renamed, words};
use crate::pattern::{Halo, Pattern, Rounds};
use crate::statement::{Body, Collective, Exchange, Size, Staging, Statement};
use crate::study::Study;

/// The model's function for a time that rises with the rank.
pub const RAMP: &str = "ramp";

pub fn compute(compute: &Compute) -> Vec<Line> {
    let time = &compute.time;
    let only = |rank, time| Line::block(format!("if rank == {rank}"), vec![Line::new(format!("compute {time}"))]);
    match &compute.imbalance {
        None => vec![Line::new(format!("compute {time}"))],
        Some(Imbalance::Ramp(spread)) => vec![Line::new(format!("compute {time}{RAMP}({spread})"))],
        Some(Imbalance::Jitter(spread)) => {
            let line = Line::new(format!("compute {time}uniform({:.2}, {:.2})", 1.0 - spread, 1.0 + spread));
            vec![line.comment(Some("the slowest rank changes".into()))]
        }
        Some(Imbalance::Alone { rank }) => vec![only(rank, time)],
        Some(Imbalance::Extra { rank, time: extra }) => vec![Line::new(format!("compute {time}")), only(rank, extra)],
    }
}

/// Whether it is written with computing beside its messages, or between its rounds.
pub fn can_overlap(statement: &Statement) -> bool {
    match &statement.body {
        Body::Collective(Collective { kind, is_varying, .. }) => {
            kind.groups == Groups::World && kind.operation != Operation::Barrier && !is_varying
        }
        Body::Exchange(exchange) => match exchange.pattern {
            Pattern::Halo(_) => exchange.staging == Staging::AtOnce && exchange.levels.is_none(),
            _ if exchange.has_equal_rounds() => true,
            Pattern::Rounds(groups, rounds) => groups == Groups::World && rounds.spelling().loops.is_empty(),
            Pattern::Diagonal { .. } | Pattern::Transpose { .. } => true,
        },
    }
}

/// `before` and `during` are its computing.
pub fn pass(study: &Study<'_>, statement: &Statement, before: Vec<Line>, during: Vec<Line>) -> Vec<Line> {
    let own = match &statement.body {
        Body::Collective(own) => collective(study, own, during),
        Body::Exchange(own) => match (own.pattern, &own.blocks) {
            (Pattern::Halo(halo), Some(blocks)) => return wavefront(study, own, halo, blocks, [before, during]),
            _ => exchange(study, own, during),
        },
    };
    [before, own].concat()
}

/// In a `split`, `p` is the group's.
fn in_groups(study: &Study<'_>, groups: Groups, size: &str, lines: impl FnOnce(&str) -> Vec<Line>) -> Vec<Line> {
    let keys = groups.keys(&study.points, study.grid.axes());
    let size = if keys.is_some() { renamed(size, "p", "world_p") } else { size.to_string() };
    inside(keys.map(|keys| format!("split by {keys}")), lines(&size))
}

fn collective(study: &Study<'_>, Collective { kind, is_varying, size }: &Collective, during: Vec<Line>) -> Vec<Line> {
    in_groups(study, kind.groups, &size.text, |size| {
        let call = match kind.operation {
            Operation::Barrier => "barrier".to_string(),
            Operation::Alltoall if *is_varying => format!("alltoallv {size}"),
            operation => format!("{} {size}", operation.name()),
        };
        let call = if during.is_empty() { Line::new(call) } else { Line::block(format!("{call} while"), during) };
        let call = call.comment(kind.is_guess.then(|| "groups not learned".into()));
        inside(kind.is_first_only.then(|| "if group == 0".into()), vec![call])
    })
}

fn superstep(sends: Vec<Line>, during: Vec<Line>) -> Vec<Line> {
    vec![Line::block("oblivious superstep", [sends, during].concat())]
}

fn exchange(study: &Study<'_>, exchange: &Exchange, during: Vec<Line>) -> Vec<Line> {
    let (shape, round) = (study.points.local("shape"), study.points.local("k"));
    let size = match &exchange.size {
        Size::Halo(size) => size.size.clone(),
        Size::Plain { curve, growth: 0 } => curve.text.clone(),
        Size::Plain { curve, growth } => curve.scaled(&format!(" {} 2^{round}", if *growth > 0 { '*' } else { '/' })),
    };
    let send = |peer: String| vec![Line::new(format!("send {size} to {peer}"))];
    let mut lines = match exchange.pattern {
        Pattern::Halo(Halo { is_line: true, step: Some(step), wraps: 1, .. }) => {
            superstep(send(format!("(rank {} 1) % p", if step > 0 { '+' } else { '-' })), during)
        }
        Pattern::Halo(halo) if exchange.hides_each_face() && !during.is_empty() => {
            let [axis, side] = ["axis", "side"].map(|name| study.points.local(name));
            let face = Line::new(format!("{}, axes = {axis}, step = {side}", self::halo(study, exchange, halo)));
            let sides = Line::block(format!("for {side} in [-1, 1]"), [vec![face], during].concat());
            superstep(vec![Line::block(format!("for {axis} in 0..{}", study.grid.axes()), vec![sides])], Vec::new())
        }
        Pattern::Halo(halo) => {
            let line = vec![Line::new(self::halo(study, exchange, halo))];
            let levels = exchange
                .levels
                .as_ref()
                .map(|levels| format!("for {} in 0..{}", study.points.local("level"), levels.text()));
            inside(levels, if during.is_empty() { line } else { superstep(line, during) })
        }
        Pattern::Diagonal { offsets, wraps } => {
            let exists = (!wraps).then(|| format!("if inside({shape}, {offsets:?})"));
            superstep(inside(exists, send(format!("neighbor({shape}, {offsets:?})"))), during)
        }
        Pattern::Transpose { keeps_runs: false } => {
            superstep(send(format!("coord({shape}, 1) * {shape}[0] + coord({shape}, 0)")), during)
        }
        Pattern::Transpose { keeps_runs: true } => {
            let [i, j, run] = ["i", "j", "run"].map(|name| study.points.local(name));
            let values = [
                format!("let {i} = coord({shape}, 0)"),
                format!("let {j} = coord({shape}, 1)"),
                format!("let {run} = ceil({shape}[1] / {shape}[0])"),
            ];
            let peer = format!("(floor({j} / {run}) * {shape}[1] + {i} * {run} + {j} % {run}) % p");
            [values.map(Line::new).into(), superstep(send(peer), during)].concat()
        }
        Pattern::Rounds(groups, own) => {
            in_groups(study, groups, &size, |size| rounds(study, own, exchange.descends, size, during))
        }
    };
    if exchange.overlap == 0.0 {
        lines[0] = lines[0].clone().comment(Some("peers not learned".into()));
    }
    lines
}

fn rounds(study: &Study<'_>, rounds: Rounds, descends: bool, size: &str, during: Vec<Line>) -> Vec<Line> {
    let (spelling, round) = (rounds.spelling(), study.points.local("k"));
    let own = |text: &str| renamed(&renamed(text, "k", &round), "stage", &study.points.local("stage"));
    let send = vec![Line::new(format!("send {size} to {}", own(spelling.peer)))];
    let condition = Some(spelling.condition).filter(|text| !text.is_empty()).map(|text| format!("if {}", own(text)));
    let looped = |lines| spelling.loops.iter().rev().fold(lines, |lines, head| inside(Some(own(head)), lines));
    match rounds {
        Rounds::FromFirst => superstep(inside(condition, looped(send)), during),
        _ if rounds.doubles() && !during.is_empty() => looped(
            [inside(Some(format!("if {round} > 0")), during), superstep(inside(condition, send), Vec::new())].concat(),
        ),
        _ if rounds.descends() || descends && rounds == Rounds::Butterfly => {
            let stage = study.points.local("stage");
            let distance = Line::new(format!("let {round} = ceil(log2(p)) - {stage}"));
            let lines = [vec![distance], superstep(inside(condition, send), during)].concat();
            vec![Line::block(format!("for {stage} in 1..=ceil(log2(p))"), lines)]
        }
        _ => looped(superstep(inside(condition, send), during)),
    }
}

fn halo(study: &Study<'_>, exchange: &Exchange, halo: Halo) -> String {
    let axes = if halo.is_line { 1 } else { study.grid.axes() };
    let shape = if halo.is_line { "[p]".into() } else { study.points.local("shape") };
    let (size, fitted) = match &exchange.size {
        Size::Halo(size) => (&size.size, Some(size)),
        Size::Plain { curve, .. } => (&curve.text, None),
    };
    let using = match exchange.staging {
        Staging::ByFace => " using by_face",
        Staging::ByAxis => " using by_axis",
        Staging::AtOnce => "",
    };
    let wraps: Vec<bool> = (0..axes).filter(|&axis| halo.crosses(axis)).map(|axis| halo.wraps_along(axis)).collect();
    let mut options = Vec::new();
    if wraps.contains(&true) {
        options.push(if wraps.contains(&false) { format!("wrap = {wraps:?}") } else { "wrap = true".into() });
    }
    options.extend(halo.diagonals.then(|| "diagonals = true".into()));
    options.extend(halo.axis.map(|axis| format!("axes = {axis}")));
    options.extend(
        fitted.filter(|size| size.is_reversed).map(|_| format!("axes = {:?}", Vec::from_iter((0..axes).rev()))),
    );
    options.extend(halo.step.map(|step| format!("step = {step}")));
    options.extend(fitted.into_iter().flat_map(|size| size.options.clone()));
    options.iter().fold(format!("halo {size} over {shape}{using}"), |text, option| format!("{text}, {option}"))
}

/// The front reaches a rank after as many steps as it is from the corner, and it then does a block in each.
fn wavefront(
    study: &Study<'_>,
    exchange: &Exchange,
    halo: Halo,
    blocks: &Count,
    [before, after]: [Vec<Line>; 2],
) -> Vec<Line> {
    let [shape, front, wave] = ["shape", "front", "wave"].map(|name| study.points.local(name));
    let axes: Vec<usize> = (0..study.grid.axes()).filter(|&axis| halo.crosses(axis)).collect();
    let sum = |each: &dyn Fn(usize) -> String| axes.iter().map(|&axis| each(axis)).collect::<Vec<_>>().join(" + ");
    let (distance, last) = match halo.is_line {
        true => ("rank".to_string(), "p - 1".to_string()),
        false => (
            sum(&|axis| format!("coord({shape}, {axis})")),
            format!("{} - {}", sum(&|axis| format!("{shape}[{axis}]")), axes.len()),
        ),
    };
    let start = if halo.step == Some(1) { distance } else { format!("{last} - ({distance})") };
    let blocks = blocks.text();
    let block = [before, vec![Line::new(self::halo(study, exchange, halo))], after].concat();
    let (is_its_turn, end) = match &blocks[..] {
        "1" => (format!("{wave} == {front}"), format!("={last}")),
        _ => (format!("{wave} >= {front} && {wave} < {front} + {blocks}"), format!("{blocks} + {last}")),
    };
    let turn = inside(Some(format!("if {is_its_turn}")), block);
    let steps = Line::block(format!("for {wave} in 0..{end}"), superstep(turn, Vec::new()));
    vec![Line::new(format!("let {front} = {start}")), steps]
}

/// Whether some lines use a name.
pub fn mentions(lines: &[Line], name: &str) -> bool {
    lines.iter().any(|line| {
        let flat = line.flat();
        // A unit follows a number, and an option is followed by `=`.
        let all: Vec<&str> = ["", ""].into_iter().chain(words(&flat)).chain([""]).collect();
        all.windows(4).any(|around| {
            let is_unit = around[1] == " " && around[0].starts_with(|first: char| first.is_ascii_digit());
            around[2] == name && !is_unit && !around[3].starts_with(" = ")
        })
    })
}
