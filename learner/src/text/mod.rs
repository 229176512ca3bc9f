//! A whole model as text: its phases, its params and its loops.

mod computing;
mod lines;
mod loops;
mod phases;
mod statement;

use self::computing::Computing;
use self::lines::{Line, inside};
use self::loops::{Loop, Member};
use self::phases::{Phase, Phases, is_main};
use self::statement::{RAMP, mentions};
use crate::fit::{Guard, Outlier, Passes};
use crate::names::{self, identifier};
use crate::statement::Statement;
use crate::study::Study;

/// Statements that do no computing need this share of their kind to be worth a phase, or more outside any loop.
const LEAST_PHASE: f64 = 0.02;
const LEAST_PHASE_ONCE: f64 = 0.25;

pub struct Text {
    pub lines: Vec<String>,
    /// How far the times that were fitted are from those recorded.
    pub compute_error: f64,
    /// Two terms for the chief computing that the times cannot tell apart, the one written first.
    pub undecided: Option<[String; 2]>,
    /// A run whose time was left out of a fit.
    pub outlier: Option<Outlier>,
}

struct Writer<'a> {
    study: &'a Study<'a>,
    statements: &'a [Statement],
    computing: Computing,
    /// For each statement, the functions that it stands in.
    functions: Vec<Vec<String>>,
}

/// Statements that follow each other in one function, under one guard.
struct Stretch {
    guard: Option<Guard>,
    /// The blocks round them, the innermost first.
    heads: Vec<String>,
    body: Phase,
    is_phase: bool,
}

pub fn write(study: &Study<'_>, statements: &[Statement], program: &str) -> Text {
    let loops = loops::arrange(study, statements);
    let computing = computing::fit(study, statements, &loops);
    let functions = statements.iter().map(|statement| names::functions(study, statement)).collect();
    let writer = Writer { study, statements, computing, functions };
    let stretches: Vec<Vec<Stretch>> = loops.iter().map(|own| writer.stretches(own)).collect();
    let named = Phases::new(stretches.iter().flatten().filter(|own| own.is_phase).map(|own| &own.body));
    let phases = named.declarations(study);
    let setup = writer.computing.setup.iter().flat_map(statement::compute);
    let body: Vec<Line> = setup
        .chain(loops.iter().zip(&stretches).flat_map(|(own, stretches)| whole_loop(study, own, stretches, &named)))
        .collect();

    let mut lines = Vec::new();
    if mentions(&phases, RAMP) || mentions(&body, RAMP) {
        let ramp = Line::new(format!("fn {RAMP}(spread) = 1 + spread * (2 * rank + 1 - p) / max(1, p - 1)"));
        ramp.comment(Some("from 1 - spread to 1 + spread".into())).write(0, &mut lines);
        lines.push(String::new());
    }
    if mentions(&phases, "compute") {
        lines.push(
            "// A phase is named after the function that calls MPI, and has the computing that leads up to the call."
                .into(),
        );
    }
    phases.iter().for_each(|phase| phase.write(0, &mut lines));
    lines.extend((!phases.is_empty()).then(String::new));
    lines.push(format!("program {} {{", identifier(program)));
    let largest = study.points.largest();
    lines.push(format!("    param p = {};", largest.ranks));
    lines.extend(
        study.points.names.iter().zip(&largest.params).map(|(name, value)| format!("    param {name} = {value};")),
    );
    let shape = study.points.local("shape");
    lines.extend(mentions(&body, &shape).then(|| format!("    let {shape} = {};", study.grid.text(&study.points))));
    lines.push(String::new());
    body.iter().for_each(|line| line.write(1, &mut lines));
    lines.push("}".into());
    let Computing { error, undecided, outlier, .. } = writer.computing;
    Text { lines, compute_error: error, undecided, outlier }
}

impl Writer<'_> {
    fn pass(&self, at: usize) -> Vec<Line> {
        let [before, during] = [&self.computing.before, &self.computing.during]
            .map(|all| all[at].iter().flat_map(statement::compute).collect());
        statement::pass(self.study, &self.statements[at], before, during)
    }

    fn heads(&self, member: &Member) -> Vec<String> {
        let condition = self.statements[member.statement].condition.iter().map(|condition| format!("if {condition}"));
        member.times.iter().map(|times| format!("repeat {times}")).chain(condition).collect()
    }

    fn stretches(&self, own: &Loop) -> Vec<Stretch> {
        let functions = |member: &Member| &self.functions[member.statement];
        let stretch = |members: &[Member]| {
            let computes = |at: usize| self.computing.before[at].is_some() || self.computing.during[at].is_some();
            let weight: f64 = members.iter().map(|member| self.statements[member.statement].weight(self.study)).sum();
            let is_large = weight
                >= if own.bound.is_some() || self.statements[members[0].statement].count.extra > 0 {
                    LEAST_PHASE
                } else {
                    LEAST_PHASE_ONCE
                };
            let is_named = functions(&members[0]).first().is_some_and(|name| !is_main(name));
            let is_phase = is_named && (is_large || members.iter().any(|member| computes(member.statement)));
            // A lone statement's repeats stay outside, so that other calls can use the same phase.
            let heads =
                Some(self.heads(&members[0])).filter(|heads| is_phase && members.len() == 1 && !heads.is_empty());
            let lines = members.iter().flat_map(|member| {
                let own = if heads.is_some() { Vec::new() } else { self.heads(member) };
                let mut lines = within(&own, self.pass(member.statement));
                let last = lines
                    .pop()
                    .map(|last| last.or_comment(functions(member).first().filter(|_| is_named && !is_phase)));
                lines.into_iter().chain(last)
            });
            let body = Phase { functions: functions(&members[0]).clone(), lines: lines.collect() };
            Stretch { guard: members[0].guard.clone(), heads: heads.unwrap_or_default(), body, is_phase }
        };
        own.members.chunk_by(|a, b| a.guard == b.guard && functions(a) == functions(b)).map(stretch).collect()
    }
}

fn within(heads: &[String], lines: Vec<Line>) -> Vec<Line> {
    heads.iter().fold(lines, |lines, head| inside(Some(head.clone()), lines))
}

fn whole_loop(study: &Study<'_>, own: &Loop, stretches: &[Stretch], phases: &Phases) -> Vec<Line> {
    let lines = |stretches: &[Stretch]| {
        let each = stretches.iter().flat_map(|Stretch { heads, body, is_phase, .. }| {
            within(heads, if *is_phase { vec![Line::new(phases.call(study, body))] } else { body.lines.clone() })
        });
        each.collect::<Vec<_>>()
    };
    let Some(bound) = own.bound.clone() else { return lines(stretches) };
    let guard = &stretches[0].guard;
    if stretches.iter().all(|stretch| stretch.guard == *guard) {
        let passes = Passes { bound, guard: guard.clone() }.text();
        return vec![Line::block(format!("repeat {passes}"), lines(stretches))];
    }
    let pass = study.points.local("pass");
    let guarded = stretches.chunk_by(|a, b| a.guard == b.guard).flat_map(|stretches| {
        inside(stretches[0].guard.as_ref().map(|guard| format!("if {}", guard.condition(&pass))), lines(stretches))
    });
    vec![Line::block(format!("for {pass} in 0..{bound}"), guarded.collect())]
}
