//! A formula as the language writes it, or as LaTeX: `W + H * g + S * l`, with common factors taken out.

use std::collections::BTreeMap;

use superstep_core::expr::{Binary, Unary};
use superstep_core::units::significant;

use super::algebra::{Atom, Product, Real, Sum};

/// How a formula is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// As an expression of the language, without units.
    Text,
    /// As LaTeX's mathematics.
    Latex,
}

/// The factors that all terms share, and the sum of what is left.
fn factored(sum: &Sum) -> (Product, Sum) {
    let mut shared = sum.0.keys().next().cloned().unwrap_or_default();
    for product in sum.0.keys() {
        shared.retain(|atom, power| {
            let other = product.get(atom).map_or(0.0, |other| other.0);
            power.0 = if power.0.abs() < other.abs() { power.0 } else { other * f64::from(power.0 * other > 0.0) };
            power.0 * other > 0.0
        });
    }
    let inverse = shared.iter().map(|(atom, power)| (atom.clone(), Real(-power.0))).collect();
    (shared, Sum::term(1.0, inverse) * sum)
}

impl Notation {
    fn either(self, text: String, latex: String) -> String {
        if self == Notation::Text { text } else { latex }
    }

    fn bracketed(self, inside: &str) -> String {
        self.either(format!("({inside})"), format!("\\left({inside}\\right)"))
    }

    /// The whole cost, with the terms of each of the machine's settings together.
    pub(super) fn cost(self, sum: &Sum) -> String {
        let (shared, rest) = factored(sum);
        let mut groups: BTreeMap<(usize, Product), Sum> = BTreeMap::new();
        for (product, coefficient) in &rest.0 {
            let settings: Product = product
                .clone()
                .into_iter()
                .filter(|(atom, _)| atom.has(&|atom| matches!(atom, Atom::Setting(_))))
                .collect();
            let place = ["g", "l", "oblivious_l"]
                .iter()
                .position(|name| settings.contains_key(&Atom::Setting(name)))
                .map_or(0, |at| at + 1);
            let group = groups.entry((place, settings)).or_default();
            *group = group.clone() + &Sum::term(coefficient.0, product.clone());
        }
        let group = |group: &Sum| match factored(group) {
            (shared, rest) if group.0.len() > 1 && !shared.is_empty() => {
                self.product(1.0, &shared, Some(&self.sum(&rest)), true)
            }
            _ => self.sum(group),
        };
        let inside = joined(groups.values().map(group));
        match sum.0.len() {
            0 | 1 => self.sum(sum),
            _ if shared.is_empty() => inside,
            _ => self.product(1.0, &shared, Some(&inside), false),
        }
    }

    /// The terms of highest degree come first, but never one that is taken away.
    fn sum(self, sum: &Sum) -> String {
        let mut terms: Vec<(&Product, &Real)> = sum.0.iter().collect();
        terms.sort_by_key(|(product, coefficient)| {
            (coefficient.0 < 0.0, Real(-product.values().map(|power| power.0.max(0.01)).sum::<f64>()))
        });
        joined(terms.into_iter().map(|(product, coefficient)| self.product(coefficient.0, product, None, false)))
    }

    /// `inside` is a sum that is one more factor: the first, or the last.
    fn product(self, coefficient: f64, product: &Product, inside: Option<&str>, is_first: bool) -> String {
        let fraction = (1..=12)
            .map(f64::from)
            .find(|below| (coefficient * below).fract() == 0.0 && coefficient.abs() < 1e15)
            .unwrap_or(1.0);
        let numbers =
            [coefficient.abs() * fraction, fraction].map(|number| (number != 1.0).then(|| self.number(number)));
        let [mut above, mut below] = numbers.map(Vec::from_iter);
        for (atom, power) in product {
            if power.0 > 0.0 { &mut above } else { &mut below }.push(self.factor(atom, power.0.abs()));
        }
        if let Some(inside) = inside {
            let is_numerator = self != Notation::Text && above.is_empty() && !below.is_empty();
            let factor = if is_numerator { inside.to_string() } else { self.bracketed(inside) };
            above.insert(if is_first { 0 } else { above.len() }, factor);
        }
        let times = |factors: &[String]| {
            if factors.is_empty() {
                "1".to_string()
            } else {
                factors.join(if self == Notation::Text { " * " } else { " \\, " })
            }
        };
        let (sign, top, bottom) = (if coefficient < 0.0 { "-" } else { "" }, times(&above), times(&below));
        match below.len() {
            0 => format!("{sign}{top}"),
            1 if self == Notation::Text => format!("{sign}{top} / {bottom}"),
            _ => self.either(format!("{sign}{top} / ({bottom})"), format!("{sign}\\frac{{{top}}}{{{bottom}}}")),
        }
    }

    fn number(self, number: f64) -> String {
        let text = significant(number, 15);
        text.split_once('e')
            .filter(|_| self == Notation::Latex)
            .map_or(text.clone(), |(digits, power)| format!("{digits} \\times 10^{{{power}}}"))
    }

    fn factor(self, atom: &Atom, power: f64) -> String {
        let inside = || if let Atom::Bracket(sum) = atom { self.sum(sum) } else { self.atom(atom) };
        match power {
            1.0 => self.closed(atom),
            0.5 => self.either(format!("sqrt({})", inside()), format!("\\sqrt{{{}}}", inside())),
            _ => {
                let base = if matches!(atom, Atom::Binary(Binary::Power, _, exponent) if exponent.number() != Some(1.0))
                {
                    self.bracketed(&self.atom(atom))
                } else {
                    self.closed(atom)
                };
                self.either(format!("{base}^{}", self.number(power)), format!("{{{base}}}^{{{}}}", self.number(power)))
            }
        }
    }

    /// An atom that nothing around it can split.
    fn closed(self, atom: &Atom) -> String {
        match atom {
            Atom::Binary(Binary::Min | Binary::Max | Binary::Xor | Binary::Power, ..) => self.atom(atom),
            Atom::Bracket(_) | Atom::Binary(..) => self.bracketed(&self.atom(atom)),
            _ => self.atom(atom),
        }
    }

    fn operand(self, sum: &Sum) -> String {
        match (sum.atom(), sum.number()) {
            (Some(atom), _) if !matches!(atom, Atom::Binary(Binary::Power, ..)) => self.closed(atom),
            (_, Some(number)) if number >= 0.0 && number.fract() == 0.0 => self.number(number),
            _ => self.bracketed(&self.sum(sum)),
        }
    }

    fn call(self, name: &str, arguments: &[String]) -> String {
        self.either(name.to_string(), format!("\\operatorname{{{name}}}")) + &self.bracketed(&arguments.join(", "))
    }

    pub(super) fn name(self, name: &str) -> String {
        self.either(
            name.to_string(),
            if name.len() == 1 { name.to_string() } else { format!("\\mathit{{{}}}", name.replace('_', "\\_")) },
        )
    }

    fn atom(self, atom: &Atom) -> String {
        let plain = |sum: &Sum| sum.atom().map_or_else(|| self.sum(sum), |atom| self.atom(atom));
        match atom {
            Atom::Name(name) => self.name(name),
            Atom::Setting(name) => self.name(name),
            Atom::Bracket(sum) => self.sum(sum),
            Atom::Holds(test) => self.either(
                format!("(if {} {{ 1 }} else {{ 0 }})", plain(test)),
                format!("\\left[{}\\right]", plain(test)),
            ),
            Atom::Dims(ranks, axes, axis) => {
                self.call("dims", &[plain(ranks), axes.to_string()])
                    + &self.either(format!("[{axis}]"), format!("_{{{axis}}}"))
            }
            Atom::Unary(Unary::Not, test) => self.either("!".into(), "\\lnot ".into()) + &self.operand(test),
            Atom::Unary(op, argument) => match (self, format!("{op:?}").to_lowercase()) {
                (Notation::Latex, name) if matches!(op, Unary::Floor | Unary::Ceil) => {
                    format!("\\left\\l{name} {} \\right\\r{name}", plain(argument))
                }
                (Notation::Latex, _) if *op == Unary::Log2 => format!("\\log_2 {}", self.operand(argument)),
                (_, name) => self.call(&name, &[plain(argument)]),
            },
            Atom::Binary(Binary::Power, base, exponent) if exponent.number() == Some(1.0) => self.operand(base),
            Atom::Binary(Binary::Power, base, exponent) => self.either(
                format!("{}^{}", self.operand(base), self.operand(exponent)),
                format!("{{{}}}^{{{}}}", self.operand(base), plain(exponent)),
            ),
            Atom::Binary(Binary::Divide, above, below) => {
                let top = if above.0.len() == 1 { self.sum(above) } else { self.operand(above) };
                self.either(
                    format!("{top} / {}", self.operand(below)),
                    format!("\\frac{{{}}}{{{}}}", plain(above), plain(below)),
                )
            }
            Atom::Binary(op, left, right) => {
                let (text, latex) = match op {
                    Binary::Or => ("||", "\\lor"),
                    Binary::And => ("&&", "\\land"),
                    Binary::Equal => ("==", "="),
                    Binary::NotEqual => ("!=", "\\ne"),
                    Binary::Less => ("<", "<"),
                    Binary::LessOrEqual => ("<=", "\\le"),
                    Binary::Greater => (">", ">"),
                    Binary::GreaterOrEqual => (">=", "\\ge"),
                    Binary::Remainder => ("%", "\\bmod"),
                    _ => return self.call(&format!("{op:?}").to_lowercase(), &[plain(left), plain(right)]),
                };
                format!("{} {} {}", self.operand(left), self.either(text.into(), latex.into()), self.operand(right))
            }
            // Each is summed over or refused before a formula is finished.
            Atom::Pass(_) | Atom::Rank | Atom::Visit(_) => "?".to_string(),
        }
    }
}

fn joined(terms: impl Iterator<Item = String>) -> String {
    let join = |all: String, term: String| {
        term.strip_prefix('-').map_or_else(|| format!("{all} + {term}"), |size| format!("{all} - {size}"))
    };
    terms.reduce(join).unwrap_or_else(|| "0".to_string())
}
