//! How often a statement runs, as the loops that it stands in.

use super::{number, plus};

/// The passes of a loop in which a statement runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Passes {
    /// All that the loop has.
    pub bound: String,
    pub guard: Option<Guard>,
}

/// Which of a loop's passes count.
#[derive(Clone, Debug, PartialEq)]
pub enum Guard {
    /// All but the first few.
    From(u32),
    /// The first or the last of each period, or all but those.
    Periodic { period: String, is_first: bool, is_inverted: bool },
}

impl Passes {
    /// Their number.
    pub fn text(&self) -> String {
        let bound = &self.bound;
        match &self.guard {
            None => bound.clone(),
            Some(Guard::From(first)) => format!("{bound} - {first}"),
            Some(Guard::Periodic { period, is_first, is_inverted }) => {
                let some = format!("{}({bound} / {period})", if *is_first { "ceil" } else { "floor" });
                if *is_inverted { format!("{bound} - {some}") } else { some }
            }
        }
    }
}

impl Guard {
    /// The condition on a pass that counts from 0.
    pub fn condition(&self, pass: &str) -> String {
        match self {
            Guard::From(first) => format!("{pass} >= {first}"),
            Guard::Periodic { period, is_first, is_inverted } => {
                let pass = if *is_first { pass.to_string() } else { format!("({pass} + 1)") };
                format!("{pass} % {period} {} 0", if *is_inverted { "!=" } else { "==" })
            }
        }
    }
}

/// `outer * inner * times + extra`.
#[derive(Clone, Debug)]
pub struct Count {
    pub outer: Option<Passes>,
    pub inner: Option<String>,
    pub times: u64,
    pub extra: u64,
    /// What it gives in each run.
    pub values: Vec<f64>,
    pub length: f64,
    /// The root mean square of its relative errors, which is 0 only if it is exact.
    pub error: f64,
}

impl Count {
    /// What stands in the outer loop, or nothing if that is one pass.
    pub fn within(&self) -> Option<String> {
        let times = (self.times != 1).then(|| self.times.to_string());
        product(times.into_iter().chain(self.inner.clone()).collect())
    }

    /// All of it as one expression.
    pub fn text(&self) -> String {
        let factors = self.outer.iter().map(Passes::text).chain(self.within()).collect();
        product(factors).unwrap_or_else(|| "1".into()) + &plus(self.extra as f64, number)
    }
}

pub fn product(factors: Vec<String>) -> Option<String> {
    let is_sum = |text: &str| {
        let mut depth = 0;
        text.chars().any(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0 && matches!(character, '+' | '-')
        })
    };
    let enclosed = |text: &String| if factors.len() > 1 && is_sum(text) { format!("({text})") } else { text.clone() };
    (!factors.is_empty()).then(|| factors.iter().map(enclosed).collect::<Vec<_>>().join(" * "))
}
