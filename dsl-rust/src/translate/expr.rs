//! The value of a Rust expression, variable or constant.

use std::collections::HashMap;

use super::Translator;
use super::text::Text;
use super::value::{self, Read, Sort, Value};
use crate::index::{ConstantId, FunctionId, HintKind, Kind, LocalId, Node, NodeId, Origin, Type};
use superstep_core::{Code, Diagnostic, Label, Span};

/// Helper functions are written out in place, which could otherwise double the work with each call.
const MOST_STEPS: usize = 5000;
const LONGEST_TEXT: usize = 20_000;

const FROM_THE_RUN: &str = "its value comes from the run";

/// One value being read.
struct Reading {
    /// The arguments of the helper function that is being written out.
    arguments: HashMap<LocalId, Read>,
    /// Whether constants are written as their values.
    spells_constants: bool,
    depth: usize,
}

pub fn unreadable(span: Span, why: &str) -> Diagnostic {
    Diagnostic::error(Code::Rust, "a cost depends on this, and the model cannot read it").label(span, why)
}

/// Puts the place that needs a value before the cause, since that is where a hint goes.
pub fn needed_at(span: Span, mut error: Diagnostic) -> Diagnostic {
    if error.span() != Some(span) {
        error.labels.insert(0, Label { span, text: String::new() });
    }
    error
}

impl Translator<'_> {
    pub(super) fn value(&mut self, node: NodeId) -> Read {
        self.steps = 0;
        self.read(node, &Reading { arguments: HashMap::new(), spells_constants: false, depth: 0 })
    }

    /// The value of a variable that a `cost!` or a hint names.
    pub(super) fn variable(&mut self, local: LocalId) -> Read {
        self.steps = 0;
        self.local(local, &Reading { arguments: HashMap::new(), spells_constants: false, depth: 0 })
    }

    fn local(&mut self, id: LocalId, reading: &Reading) -> Read {
        let local = &self.index.locals[id];
        if local.is_the_models() && !reading.arguments.get(&id).is_some_and(Result::is_ok) {
            return Ok(Value::atom(local.name.clone(), Sort::Integer, true).typed(&self.index.type_of_local(id)));
        }
        if let Some(known) = reading.arguments.get(&id).or(self.frame.locals.get(&id)) {
            return known.clone();
        }
        match local.origin {
            _ if local.is_mutable => Err(unreadable(local.span, "it is `mut`, so it may change")),
            Origin::Value(value) if self.has_value_hint(id, value) => {
                Err(unreadable(local.span, "its `value` is not read inside a block or function that gives a value")
                    .help("put `#[value(...)]` on the `let` that takes the result"))
            }
            Origin::Value(value) => Ok(self.read(value, reading)?.typed(&self.index.unaliased(local.declared.clone()))),
            Origin::Parameter => Err(unreadable(local.span, "it is not a number")),
            Origin::Element(_) => Err(unreadable(local.span, "its loop is not over a range")),
            Origin::Unset | Origin::Pattern => Err(unreadable(local.span, FROM_THE_RUN)),
        }
    }

    fn has_value_hint(&self, local: LocalId, value: NodeId) -> bool {
        let binds = |node: &&Node| matches!(&node.kind, Kind::Let(locals) if locals.contains(&local));
        self.index.nodes[value..].iter().find(binds).is_some_and(|node| node.hint(HintKind::Value).is_some())
    }

    /// A constant's value, as a number where it can be worked out.
    fn constant_value(&mut self, id: ConstantId, depth: usize) -> Read {
        let constant = &self.index.constants[id];
        let reading = Reading { arguments: HashMap::new(), spells_constants: true, depth: depth + 1 };
        let value = self.read(constant.value, &reading)?.typed(&self.index.unaliased(constant.declared.clone()));
        let Some(number) = self.evaluate(&value) else { return Ok(value) };
        self.constants.insert(id, (number, value.sort.clone()));
        let text = if value.sort == Sort::Truth { (number != 0.0).to_string() } else { number.abs().to_string() };
        let size = Value::atom(text, value.sort, true);
        Ok(size.unary('-').filter(|_| number < 0.0).unwrap_or(size))
    }

    /// With `is_spelt` its value, and otherwise a name for that.
    pub(super) fn constant(&mut self, id: ConstantId, is_spelt: bool, depth: usize) -> Read {
        if let Some(known) = self.frame.constants.get(&id).filter(|_| !is_spelt) {
            return known.clone();
        }
        let (constant, value) = (&self.index.constants[id], self.constant_value(id, depth));
        if is_spelt {
            return value;
        }
        let span = self.index.nodes[constant.value].span;
        let named =
            value.map(|value| self.frame.define((&constant.name, span), (&value, Text::new(&value.text, span)), true));
        self.frame.constants.entry(id).or_insert(named).clone()
    }

    fn all(&mut self, nodes: &[NodeId], reading: &Reading) -> Result<Vec<Value>, Diagnostic> {
        nodes.iter().map(|&node| self.read(node, reading)).collect()
    }

    fn read(&mut self, id: NodeId, reading: &Reading) -> Read {
        let (index, node) = (self.index, &self.index.nodes[id]);
        self.steps += 1;
        let too_long = || unreadable(node.span, "with its calls written out, it is too long");
        if self.steps > MOST_STEPS || reading.depth > 64 {
            return Err(too_long());
        }

        let or = |value: Option<Value>, why: &str| value.ok_or_else(|| unreadable(node.span, why));
        let value = match (&node.kind, &node.children[..]) {
            (Kind::Literal(text, known), _) => Value::atom(text.clone(), Sort::Number, true).typed(known),
            (Kind::Local(local), _) => self.local(*local, reading)?,
            (Kind::Path(path, _), _) => match index.constant_named(node.module, path) {
                Some(constant) => self.constant(constant, reading.spells_constants, reading.depth)?,
                None => or(None, "it is not one constant of this crate")?,
            },
            (Kind::Same, &[inner]) => self.read(inner, reading)?,
            (Kind::Block(_), &[.., last]) if !self.can_exit(id) => self.read(last, reading)?,
            (Kind::Unary(operator), operand) => {
                or(self.all(operand, reading)?[0].unary(*operator), "the model has no `!` of an integer")?
            }
            (Kind::Binary(operator), operands) => {
                let operands = self.all(operands, reading)?;
                or(operands[0].binary(operator, &operands[1]), "what this does depends on a type that is not written")?
            }
            (Kind::Cast(to), operand) => {
                or(self.all(operand, reading)?[0].cast(&index.unaliased(to.clone())), "this cast may wrap round")?
            }
            (Kind::If, parts @ [_, _, _]) => {
                let parts = self.all(parts, reading)?;
                Value::choice(&parts[0], &parts[1], &parts[2])
            }
            (Kind::Array, elements @ [_, ..]) => {
                let elements = self.all(elements, reading)?;
                let texts: Vec<&str> = elements.iter().map(|element| element.text.as_str()).collect();
                let (sort, is_natural) = (
                    Sort::Array(Box::new(elements[0].sort.clone())),
                    elements.iter().all(|element| element.is_natural),
                );
                Value::made(format!("[{}]", texts.join(", ")), &elements.iter().collect::<Vec<_>>(), sort, is_natural)
            }
            (Kind::Index, parts) => {
                let parts = self.all(parts, reading)?;
                let sort = if let Sort::Array(sort) = &parts[0].sort { (**sort).clone() } else { Sort::Number };
                Value::made(
                    format!("{}[{}]", parts[0].closed(), parts[1].text),
                    &[&parts[0], &parts[1]],
                    sort,
                    parts[0].is_natural,
                )
            }
            (Kind::Method(name), arguments) => match self.reach.callees.get(&id).and_then(|callees| callees.only()) {
                Some(function) => self.written_out(function, arguments, reading)?,
                None => match self.all(arguments, reading) {
                    Ok(arguments) => or(Value::method(name, &arguments), "the model does not know this method")?,
                    Err(error)
                        if value::primitive(&index.type_of(arguments[0]).name).is_some() || error.help.is_some() =>
                    {
                        return Err(error);
                    }
                    Err(_) => or(None, FROM_THE_RUN)?,
                },
            },
            (Kind::Call, &[function, ref arguments @ ..]) => match (
                self.reach.callees.get(&function).and_then(|callees| callees.only()),
                &index.nodes[function].kind,
            ) {
                (Some(function), _) => self.written_out(function, arguments, reading)?,
                (None, Kind::Path(path, argument)) => {
                    let found = self
                        .all(arguments, reading)
                        .ok()
                        .and_then(|arguments| standard_function(path, &index.unaliased(argument.clone()), &arguments));
                    or(found, FROM_THE_RUN)?
                }
                _ => or(None, FROM_THE_RUN)?,
            },
            (Kind::Field(_), _) => or(None, "a field's value comes from the run")?,
            _ => or(None, FROM_THE_RUN)?,
        };
        if value.text.len() > LONGEST_TEXT { Err(too_long()) } else { Ok(value) }
    }

    /// The value of a function of the crate that ends in arithmetic on its arguments.
    fn written_out(&mut self, function: FunctionId, arguments: &[NodeId], reading: &Reading) -> Read {
        let function = &self.index.functions[function];
        let mut inner =
            Reading { arguments: HashMap::new(), spells_constants: reading.spells_constants, depth: reading.depth + 1 };
        for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
            if let Some(local) = parameter.filter(|&local| !self.index.locals[local].is_mutable) {
                let value = self.read(argument, reading).map(|value| value.typed(&self.index.type_of_local(local)));
                inner.arguments.insert(local, value);
            }
        }
        Ok(self.read(function.body, &inner)?.typed(&self.index.unaliased(function.returns.clone())))
    }

    /// Whether anything in a block could give it another value than its last expression.
    fn can_exit(&self, block: NodeId) -> bool {
        let nodes = &self.index.nodes[self.index.nodes[block].first..=block];
        let is_hinted = |node: &Node| node.hints.iter().any(|hint| hint.kind.is_none());
        nodes.iter().any(|node| matches!(node.kind, Kind::Exit { .. }) || is_hinted(node))
    }
}

/// `size_of::<f64>()`, `f64::from(n)`, `usize::max(a, b)` and `cmp::min(a, b)`.
fn standard_function(path: &[String], generic: &Type, arguments: &[Value]) -> Option<Value> {
    match (path.iter().map(String::as_str).collect::<Vec<_>>().as_slice(), arguments) {
        ([.., "size_of"], []) => value::primitive(&generic.name).map(|(.., bytes)| Value::whole(bytes)),
        ([to, "from"], [from]) => from.cast(&Type::named(to)),
        ([.., name @ ("min" | "max")], _) => Value::method(name, arguments),
        ([owner, name], _) if value::primitive(owner).is_some() => Value::method(name, arguments),
        _ => None,
    }
}
