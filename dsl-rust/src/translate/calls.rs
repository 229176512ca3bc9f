//! Calls. Each function that holds a cost becomes a phase, with only the arguments that its costs depend on.

use super::Translator;
use super::expr::unreadable;
use super::flow::{Trips, fault};
use super::frame::{Frame, fresh};
use super::parts::Part;
use super::text::Text;
use super::value::{Sort, Value};
use crate::index::{FunctionId, Kind, NodeId};
use superstep_core::{Span, limits, name_list};

#[derive(Clone)]
pub struct Phase {
    name: String,
    /// The places of the Rust's arguments that it takes.
    arguments: Vec<usize>,
    /// The fields and lengths of the Rust's arguments that it takes after those.
    parts: Vec<Part>,
    /// The program's params that it takes after those.
    params: Vec<String>,
}

impl<'c> Translator<'c> {
    pub(super) fn call(&mut self, id: NodeId, trips: &mut Option<Trips<'c>>) {
        let node = &self.index.nodes[id];
        let (named, arguments) = match (&node.kind, &node.children[..]) {
            (Kind::Call, &[function, ref arguments @ ..])
                if matches!(self.index.nodes[function].kind, Kind::Path(..)) && !self.reach.stores_a_cost(function) =>
            {
                (function, arguments)
            }
            (_, all) => (id, all),
        };
        arguments.iter().for_each(|&argument| self.run(argument, trips));
        if self.reach.names_a_cost(self.index, named) {
            self.check_reached(node.span);
            self.call_phase(named, Some(arguments), node.span);
        }
    }

    /// `named` is the path or the method. There are no `arguments` where the call is not written.
    pub(super) fn call_phase(&mut self, named: NodeId, arguments: Option<&[NodeId]>, span: Span) {
        let callees = &self.reach.callees[&named];
        let Some(function) = callees.only() else {
            let names: Vec<String> = callees.functions.iter().map(|&function| self.qualified(function, "::")).collect();
            let others = if callees.is_doubtful { ", or another crate's" } else { "" };
            let error = fault(
                span,
                format!("this call is ambiguous: it may be {}{others}", name_list(names.iter().map(String::as_str))),
            );
            return self.report(
                error,
                &format!("say which on the statement, as in `#[calls({})]`, or add `#[no_cost]`", names[0]),
            );
        };
        let Some(phase) = self.phase(function, span) else { return };
        self.refuse_another_rank(function, arguments.unwrap_or_default());
        let mut list = Vec::new();
        for &at in &phase.arguments {
            let argument = arguments.and_then(|arguments| arguments.get(at).copied());
            let value = argument.map_or_else(
                || Err(unreadable(span, "its arguments are not written")),
                |argument| self.value(argument),
            );
            list.push(self.written(
                value,
                argument.unwrap_or(named),
                "bind the argument first, as in `#[value(...)] let n = ...;`",
            ));
        }
        for part in &phase.parts {
            list.push(self.passed_part(function, part, arguments, named));
        }
        for param in &phase.params {
            let value = self.frame.param(param);
            self.frame.require(&value.needs);
            list.push(Text::new(&value.text, span));
        }
        let text =
            list.iter().enumerate().fold(Text::new(&format!("{}(", phase.name), span), |text, (at, argument)| {
                text.then(if at == 0 { "" } else { ", " }).followed_by(argument)
            });
        self.frame.line(text.and(");", span));
    }

    /// An argument named `rank` or `p` is taken for the model's own, which a peer's rank is not.
    fn refuse_another_rank(&mut self, function: FunctionId, arguments: &[NodeId]) {
        let index = self.index;
        for (local, &argument) in index.functions[function].parameters.iter().zip(arguments) {
            let Some(local) = local.map(|local| &index.locals[local]).filter(|local| local.is_the_models()) else {
                continue;
            };
            if self.value(argument).is_ok_and(|value| value.text != local.name) {
                let message = format!("this is passed as `{}`, which stands for the model's own", local.name);
                let error = fault(index.nodes[argument].span, message).label(local.span, "here");
                self.report(
                    error,
                    &format!("rename that argument; or, if it is the model's, pass a variable named `{}`", local.name),
                );
            }
        }
    }

    fn qualified(&self, function: FunctionId, separator: &str) -> String {
        let function = &self.index.functions[function];
        let module = self.index.named_ancestors(function.module).next().map(|module| &self.index.modules[module].name);
        let owner = function.owner.as_ref().map(|owner| match &owner.trait_name {
            Some(name) if !owner.type_name.starts_with(char::is_uppercase) => name,
            _ => &owner.type_name,
        });
        owner
            .or(module)
            .filter(|name| !name.is_empty())
            .map_or(function.name.clone(), |outer| format!("{outer}{separator}{}", function.name))
    }

    /// Translates a function, the first time that `call` or any other needs it.
    fn phase(&mut self, id: FunctionId, call: Span) -> Option<Phase> {
        let function = &self.index.functions[id];
        match self.phases.get(&id) {
            Some(Some(known)) => return Some(known.clone()),
            None if self.callers.len() < limits::NESTING => {}
            _ => {
                let error =
                    fault(call, format!("`{}` holds a cost and calls itself, or its calls go too deep", function.name));
                self.report(
                    error,
                    "add `#[no_cost]` to this call, and give the cost of all levels in a `cost!` with a loop",
                );
                return None;
            }
        }
        self.phases.insert(id, None);
        self.callers.push(call);
        let outer = (std::mem::replace(&mut self.frame, Frame::new(id, None)), std::mem::take(&mut self.allowed));
        let mut slots = Vec::new();
        for (at, local) in function.parameters.iter().enumerate().filter_map(|(at, local)| Some((at, (*local)?))) {
            let (own, value) = (&self.index.locals[local], Value::unknown().typed(&self.index.type_of_local(local)));
            if value.sort != Sort::Number && !own.is_mutable && !own.is_the_models() {
                let named = self.frame.name(&own.name, &value);
                slots.push((at, named.needs[0]));
                self.frame.locals.insert(local, Ok(named));
            }
        }
        self.run(function.body, &mut None);
        self.callers.pop();
        self.allowed = outer.1;
        let frame = std::mem::replace(&mut self.frame, outer.0);

        slots.retain(|&(_, slot)| frame.slots[slot].is_needed);
        let params: Vec<_> =
            frame.borrowed_params.iter().filter(|(_, slot)| frame.slots[*slot].is_needed).cloned().collect();
        let parts = frame.parts.iter().map(|(part, value)| (part.clone(), value.needs[0]));
        let (parts, part_slots): (Vec<Part>, Vec<_>) = parts.filter(|&(_, slot)| frame.slots[slot].is_needed).unzip();
        let names = slots.iter().map(|(_, slot)| slot).chain(&part_slots).chain(params.iter().map(|(_, slot)| slot));
        let names: Vec<&str> = names.map(|&slot| frame.slots[slot].name.as_str()).collect();
        let is_plain = !self.phase_names.contains(&function.name)
            && superstep_core::syntax::why_reserved(&function.name).is_none();
        let name =
            fresh(&if is_plain { function.name.clone() } else { self.qualified(id, "_") }, &mut self.phase_names);
        let head = Text::new("phase ", function.span)
            .and(&name, function.span)
            .and(&format!("({})", names.join(", ")), function.span);
        self.items.push(frame.finish(head, Vec::new(), function.span));
        let phase = Phase {
            name,
            arguments: slots.into_iter().map(|(at, _)| at).collect(),
            parts,
            params: params.into_iter().map(|(name, _)| name).collect(),
        };
        self.phases.insert(id, Some(phase.clone()));
        Some(phase)
    }
}
