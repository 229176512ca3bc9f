//! Text in the language inside the Rust: a `cost!`, a hint or an item of `#[program]`. It is copied, with each name
//! that stands for something in the Rust replaced by the model's name for that.

use super::Translator;
use super::expr::{Reading, needed_at, unreadable};
use super::parts::Step;
use super::ranks::models_name;
use super::text::Text;
use super::value::{Read, Sort, Value};
use crate::index::{Hint, HintKind, LocalId, ModuleId, NodeId};
use crate::mentions::{self, Mention, Role};
use superstep_core::Span;

/// Where a snippet stands.
#[derive(Clone, Copy)]
pub struct Context {
    pub module: ModuleId,
    pub scope: Option<LocalId>,
    /// The first node that runs after it. Absent in the attribute, where a `let` cannot be used.
    pub node: Option<NodeId>,
}

impl Translator<'_> {
    pub(super) fn context(&self, node: NodeId) -> Context {
        let node = &self.index.nodes[node];
        Context { module: node.module, scope: node.scope, node: Some(node.first) }
    }

    /// What a name stands for, unless that is for the language to say.
    fn meaning(&mut self, name: &str, is_in_split: bool, context: Context) -> Option<Read> {
        if let Some((whole, steps)) = name.split_once('.') {
            return self.meaning_of_part(whole, steps, context);
        }
        let local = self.index.local_named(context.scope, name);
        let own =
            self.frame.own_names.iter().rev().find(|(known, ..)| known == name).filter(|(.., hides)| *hides >= local);
        match (own.map(|(_, renamed, _)| renamed.clone()), local) {
            (Some(renamed), _) => Some(Ok(Value::atom(renamed, Sort::Number, false))),
            _ if models_name(name).is_some() && local.is_none_or(|local| self.leaves_name_free(local, is_in_split)) => {
                None
            }
            (None, Some(local)) => Some(self.variable(local)),
            _ if self.params.iter().any(|param| param == name) => Some(Ok(self.frame.param(name))),
            _ => {
                self.steps = 0;
                let constant = self.index.constant_named(context.module, &[name.to_string()])?;
                Some(self.constant(constant, context.node.is_none(), 0))
            }
        }
    }

    /// What `whole.steps` stands for, as in `self.cells.len()`.
    fn meaning_of_part(&mut self, whole: &str, steps: &str, context: Context) -> Option<Read> {
        let node = context.node?;
        let span = self.index.nodes[node].span;
        let Some(path) = steps.split('.').map(Step::from_text).collect::<Option<Vec<Step>>>() else {
            return Some(Err(unreadable(span, "of methods, only `len()`, `size()` and `rank()` can stand here")));
        };
        self.steps = 0;
        let constant = || self.index.constant_named(context.module, &[whole.to_string()]);
        Some(match (self.index.local_named(context.scope, whole), constant()) {
            (Some(local), _) => self.part_of_local(local, Some(node), &path, &Reading::default()),
            (None, Some(constant)) => self.part(self.index.constants[constant].value, &path, &Reading::default()),
            (None, None) => Err(unreadable(span, &format!("no variable here is named `{whole}`"))),
        })
    }

    /// The snippet at `span`, which `frame` makes whole statements of, and the names that it needs. What it declares
    /// outside its own blocks stays in scope.
    pub(super) fn snippet(&mut self, span: Span, frame: (&str, &str), context: Context) -> (Text, Value) {
        let written = self.sources.text(span);
        let (mut replacements, mut whole) = (Vec::new(), Value::unknown());
        for Mention { name, range, role, is_in_split } in mentions::find(written, frame) {
            let place = span.part(range.clone());
            let replacement = match role {
                Role::Declares => {
                    let renamed = self.frame.fresh(&name);
                    self.frame.own_names.push((name, renamed.clone(), context.scope));
                    renamed
                }
                Role::Uses => match self.meaning(&name, is_in_split, context) {
                    None => continue,
                    Some(Ok(value)) => {
                        whole.needs.extend(&value.needs);
                        value.closed()
                    }
                    Some(Err(error)) => {
                        let short = name.rsplit('.').next().unwrap_or(&name).trim_end_matches("()");
                        let mut hint = format!("give its value, as in `#[value(...)] let {short} = {name};`");
                        hint.extend(models_name(&name).map(|name| format!("; the world's is `world_{name}`")));
                        self.report(needed_at(place, error), &hint);
                        continue;
                    }
                },
            };
            replacements.push((range, replacement));
        }
        replacements.sort_by_key(|(range, _)| range.start);
        (copy(written, span, &replacements), whole)
    }

    /// The same, for one that is sure to be written.
    pub(super) fn required_snippet(&mut self, span: Span, frame: (&str, &str), context: Context) -> Text {
        let (text, whole) = self.snippet(span, frame, context);
        self.frame.require(&whole.needs);
        text
    }

    /// An argument of a hint, and the words that must stand before it.
    pub(super) fn hint_argument(&mut self, hint: &Hint, at: usize, node: NodeId) -> (&'static str, Text) {
        let Some(&argument) = hint.arguments.get(at) else { return ("", Text::new("?", hint.span)) };
        let frame = hint.kind.unwrap_or(HintKind::When).frame(self.sources.text(argument));
        (frame.0, self.required_snippet(argument, frame, self.context(node)))
    }
}

/// Each line is a piece of its own, without the indentation that all share.
pub fn copy(written: &str, span: Span, replacements: &[(std::ops::Range<usize>, String)]) -> Text {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = written.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let (mut text, mut start, mut replacements) = (Text::default(), 0, replacements.iter().peekable());
    for line in written.split_inclusive('\n') {
        let (mut at, end) = (start + if start == 0 { indent(line) } else { shared }, start + line.trim_end().len());
        start += line.len();
        if at >= end {
            continue;
        }
        text = if text.text.is_empty() { text } else { text.then("\n") };
        while let Some((range, replacement)) = replacements.next_if(|(range, _)| range.start < end) {
            text.push(&written[at..range.start], span.part(at..range.start), true);
            text.push(replacement, span.part(range.clone()), false);
            at = range.end;
        }
        text.push(&written[at..end], span.part(at..end), true);
    }
    text
}
