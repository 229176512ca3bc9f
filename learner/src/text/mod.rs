//! A whole model as text: its phases, its params and its loops.

mod computing;
mod lines;
mod loops;
mod statement;

use self::computing::Computing;
use self::lines::{Line, inside};
use self::loops::{Loop, Member};
use self::statement::{RAMP, mentions};
use crate::fit::Passes;
use crate::names::{self, identifier};
use crate::statement::Statement;
use crate::study::Study;

/// A statement with less than this share of its kind, and no computing, is not worth a phase.
const LEAST_PHASE: f64 = 0.02;

pub struct Text {
    pub lines: Vec<String>,
    /// How far the times that were fitted are from those recorded.
    pub compute_error: f64,
}

struct Writer<'a> {
    study: &'a Study<'a>,
    statements: &'a [Statement],
    computing: Computing,
    /// For each statement, the functions that it stands in, and its phase's name if it has one.
    functions: Vec<Vec<String>>,
    phases: Vec<Option<String>>,
}

pub fn write(study: &Study<'_>, statements: &[Statement], program: &str) -> Text {
    let loops = loops::arrange(study, statements);
    let computing = computing::fit(study, statements, &loops);
    let functions = statements.iter().map(|statement| names::functions(study, statement)).collect();
    let mut writer = Writer { study, statements, computing, functions, phases: Vec::new() };
    writer.name_phases();

    let phases: Vec<Line> = (0..statements.len()).filter_map(|at| writer.phase(at)).collect();
    let setup = writer.computing.setup.iter().flat_map(statement::compute);
    let body: Vec<Line> = setup.chain(loops.iter().flat_map(|own| writer.whole_loop(own))).collect();

    let mut lines = Vec::new();
    if mentions(&phases, RAMP) || mentions(&body, RAMP) {
        let ramp = Line::new(format!("fn {RAMP}(spread) = 1 + spread * (2 * rank + 1 - p) / max(1, p - 1)"));
        ramp.comment(Some("from 1 - spread to 1 + spread".into())).write(0, &mut lines);
        lines.push(String::new());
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
    Text { lines, compute_error: writer.computing.error }
}

impl Writer<'_> {
    /// Each is named after its function. Where that has several, the nearest caller that differs tells them apart.
    fn name_phases(&mut self) {
        let wanted = |at: usize| {
            let computes = self.computing.before[at].is_some() || self.computing.during[at].is_some();
            let is_large = computes || self.statements[at].weight(self.study) >= LEAST_PHASE;
            self.functions[at].first().filter(|name| is_large && !name.eq_ignore_ascii_case("main"))
        };
        let mut phases: Vec<Option<String>> = Vec::new();
        for at in 0..self.statements.len() {
            let name = wanted(at).map(|name| {
                let namesakes: Vec<usize> =
                    (0..self.statements.len()).filter(|&other| other != at && wanted(other) == Some(name)).collect();
                let is_own = |caller: &&String| namesakes.iter().any(|&other| !self.functions[other].contains(caller));
                let stem =
                    self.functions[at].iter().find(is_own).map_or(name.clone(), |caller| format!("{caller}_{name}"));
                let numbered = (2..).map(|number| format!("{stem}_{number}"));
                let is_free = |name: &String| name != RAMP && !phases.iter().flatten().any(|taken| taken == name);
                [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
            });
            phases.push(name);
        }
        self.phases = phases;
    }

    fn pass(&self, at: usize) -> Vec<Line> {
        let [before, during] = [&self.computing.before, &self.computing.during]
            .map(|all| all[at].iter().flat_map(statement::compute).collect());
        statement::pass(self.study, &self.statements[at], before, during)
    }

    /// A phase's name, and the values that it needs, in brackets.
    fn signature(&self, at: usize) -> Option<String> {
        let (name, pass) = (self.phases[at].as_ref()?, self.pass(at));
        let mut values = [&[self.study.points.local("shape")], self.study.points.names].concat();
        values.retain(|value| mentions(&pass, value));
        Some(format!("{name}({})", values.join(", ")))
    }

    fn phase(&self, at: usize) -> Option<Line> {
        Some(Line::block(format!("phase {}", self.signature(at)?), self.pass(at)))
    }

    fn member(&self, member: &Member) -> Vec<Line> {
        let at = member.statement;
        let pass = self.signature(at).map_or_else(|| self.pass(at), |call| vec![Line::new(call)]);
        let repeated = inside(member.times.as_ref().map(|times| format!("repeat {times}")), pass);
        let mut lines =
            inside(self.statements[at].condition.as_ref().map(|condition| format!("if {condition}")), repeated);
        let is_named =
            self.phases[at].is_some() || self.statements[at].exchange().is_some_and(|own| own.overlap == 0.0);
        let function = self.functions[at].first().filter(|name| !is_named && !name.eq_ignore_ascii_case("main"));
        if let Some(last) = lines.pop() {
            lines.push(last.comment(function.cloned()));
        }
        lines
    }

    fn whole_loop(&self, own: &Loop) -> Vec<Line> {
        let lines = |members: &[Member]| members.iter().flat_map(|member| self.member(member)).collect::<Vec<_>>();
        let Some(bound) = own.bound.clone() else { return lines(&own.members) };
        let guard = &own.members[0].guard;
        if own.members.iter().all(|member| member.guard == *guard) {
            let passes = Passes { bound, guard: guard.clone() }.text();
            return vec![Line::block(format!("repeat {passes}"), lines(&own.members))];
        }
        let pass = self.study.points.local("pass");
        let guarded = own.members.chunk_by(|a, b| a.guard == b.guard).flat_map(|members| {
            inside(members[0].guard.as_ref().map(|guard| format!("if {}", guard.condition(&pass))), lines(members))
        });
        vec![Line::block(format!("for {pass} in 0..{bound}"), guarded.collect())]
    }
}
