//! The model's phases, which are named after the program's functions.

use super::lines::Line;
use super::statement::{RAMP, mentions};
use crate::study::Study;

/// Some statements that stand in the same functions, the innermost first.
#[derive(Clone)]
pub struct Phase {
    pub functions: Vec<String>,
    pub lines: Vec<Line>,
}

impl Phase {
    fn is_same_as(&self, other: &Phase) -> bool {
        self.functions[0] == other.functions[0] && self.lines == other.lines
    }
}

/// Each distinct phase, with its name.
pub struct Phases(Vec<(String, Phase)>);

impl Phases {
    /// Where a function has several, the nearest caller that differs tells them apart, or else a number.
    pub fn new<'a>(all: impl Iterator<Item = &'a Phase>) -> Phases {
        let mut distinct: Vec<Phase> = Vec::new();
        for phase in all {
            match distinct.iter_mut().find(|own| own.is_same_as(phase)) {
                Some(own) => own.functions.retain(|function| phase.functions.contains(function)),
                None => distinct.push(phase.clone()),
            }
        }
        let mut named: Vec<(String, Phase)> = Vec::new();
        for phase in &distinct {
            let name = &phase.functions[0];
            let namesakes = || distinct.iter().filter(|other| other.functions[0] == *name && !other.is_same_as(phase));
            let is_own = |caller: &&String| namesakes().any(|other| !other.functions.contains(caller));
            let caller = phase.functions.iter().filter(|caller| !is_main(caller)).find(is_own);
            let stem = caller.map_or(name.clone(), |caller| format!("{}_{name}", caller.trim_end_matches('_')));
            let numbered = (2..).map(|number| format!("{}_{number}", stem.trim_end_matches('_')));
            let is_free = |name: &String| name != RAMP && named.iter().all(|(taken, _)| taken != name);
            named.push(([stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default(), phase.clone()));
        }
        Phases(named)
    }

    /// Its name, and the values that it needs in brackets.
    pub fn call(&self, study: &Study<'_>, phase: &Phase) -> String {
        let name = self.0.iter().find(|(_, own)| own.is_same_as(phase)).map_or("", |(name, _)| name);
        let mut values = [&[study.points.local("shape")], study.points.names].concat();
        values.retain(|value| mentions(&phase.lines, value));
        format!("{name}({})", values.join(", "))
    }

    pub fn declarations(&self, study: &Study<'_>) -> Vec<Line> {
        let declaration =
            |(_, phase): &(_, Phase)| Line::block(format!("phase {}", self.call(study, phase)), phase.lines.clone());
        self.0.iter().map(declaration).collect()
    }
}

/// The program itself stands for `main`.
pub fn is_main(function: &str) -> bool {
    function.eq_ignore_ascii_case("main")
}
