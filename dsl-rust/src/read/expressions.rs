//! Expressions.

use quote::ToTokens;
use syn::visit::Visit;

use super::bodies::{Body, Enclosure, Parts};
use super::tokens::{member, name};
use crate::index::{Form, Kind, Label, NodeId, Origin, Type};

impl Body<'_, '_> {
    pub(super) fn expr(&mut self, expr: &syn::Expr) -> NodeId {
        let mut parts = Parts::default();
        syn::visit::visit_expr(&mut parts, expr);
        if let syn::Expr::Block(syn::ExprBlock { block, label, .. }) = expr {
            let node = self.block(block, label.as_ref(), false);
            return self.with_hints(node, &parts.attributes);
        }
        // Finding a span prints the whole expression, so long ones are known by their head or their children.
        let span = match expr {
            syn::Expr::Binary(_) | syn::Expr::Assign(_) | syn::Expr::Let(_) | syn::Expr::Try(_) => None,
            syn::Expr::MethodCall(call) => Some(self.place.span(&call.paren_token.span.close())),
            syn::Expr::Call(call) => {
                Some(self.place.span(&call.func).to(self.place.span(&call.paren_token.span.close())))
            }
            syn::Expr::If(branch) => Some(self.place.span(&branch.if_token)),
            syn::Expr::ForLoop(looping) => Some(self.place.span(&looping.for_token)),
            syn::Expr::While(looping) => Some(self.place.span(&looping.while_token)),
            syn::Expr::Loop(looping) => Some(self.place.span(&looping.loop_token)),
            syn::Expr::Match(choice) => Some(self.place.span(&choice.match_token)),
            syn::Expr::Closure(closure) => {
                Some(self.place.span(&closure.inputs_begin).to(self.place.span(&closure.inputs_end)))
            }
            _ => Some(self.place.span(expr)),
        };
        let binds_onwards = matches!(expr, syn::Expr::Let(_) | syn::Expr::Binary(_));
        let node = self.node(span, !binds_onwards, |body| {
            body.control(expr).unwrap_or_else(|| (body.operation(expr), body.all(&parts.expressions)))
        });
        if matches!(expr, syn::Expr::MethodCall(_)) {
            let nodes = &mut self.reader.index.nodes;
            nodes[node].span = nodes[nodes[node].children[0]].span.to(nodes[node].span);
        }
        // syn gives the attributes of `a + b` to `a`.
        if matches!(expr, syn::Expr::Binary(_) | syn::Expr::Assign(_) | syn::Expr::Cast(_)) {
            let nodes = &mut self.reader.index.nodes;
            let left = nodes[node].children[0];
            nodes[node].hints = std::mem::take(&mut nodes[left].hints);
        }
        self.reader.index.nodes[node].form = self.form(expr);
        self.with_hints(node, &parts.attributes);
        if let syn::Expr::Macro(call) = expr {
            self.describe_macro(node, &call.mac);
        }
        node
    }

    fn form(&self, expr: &syn::Expr) -> Form {
        match expr {
            syn::Expr::Reference(borrow) if borrow.mutability.is_some() => Form::MutableBorrow,
            syn::Expr::Reference(_) => Form::Borrow,
            syn::Expr::Await(_) => Form::Await,
            syn::Expr::Assign(_) => Form::Assignment,
            syn::Expr::Repeat(_) => Form::Repeat,
            syn::Expr::Struct(made) => Form::Fields(made.fields.iter().map(|field| member(&field.member)).collect()),
            syn::Expr::Range(range) if range.start.is_none() || range.end.is_none() => Form::OpenRange {
                has_start: range.start.is_some(),
                is_inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            },
            syn::Expr::MethodCall(call) => match call.turbofish.as_ref().and_then(|list| list.args.first()) {
                Some(syn::GenericArgument::Type(written)) => Form::Generic(self.place.type_of(written)),
                _ => Form::Plain,
            },
            _ => Form::Plain,
        }
    }

    pub(super) fn all(&mut self, expressions: &[&syn::Expr]) -> Vec<NodeId> {
        expressions.iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression that decides what runs, or binds a name.
    fn control(&mut self, expr: &syn::Expr) -> Option<(Kind, Vec<NodeId>)> {
        const LOOP: (bool, bool) = (true, false);
        Some(match expr {
            syn::Expr::Unsafe(syn::ExprUnsafe { block, .. }) | syn::Expr::Const(syn::ExprConst { block, .. }) => {
                (Kind::Same, vec![self.block(block, None, false)])
            }
            syn::Expr::If(branch) => {
                let outer = self.scope;
                let mut children = vec![self.expr(&branch.cond), self.block(&branch.then_branch, None, false)];
                self.scope = outer;
                children.extend(branch.else_branch.iter().map(|(_, other)| self.expr(other)));
                (Kind::If, children)
            }
            syn::Expr::Let(test) => {
                let value = self.expr(&test.expr);
                self.bind_loosely(&test.pat, Origin::Pattern);
                (Kind::Other, vec![value])
            }
            syn::Expr::ForLoop(looping) => {
                let iterator = self.expr(&looping.expr);
                let variable = self.bind(&looping.pat, Type::default(), Origin::Element(iterator));
                let (label, body) =
                    self.enclosed(looping.label.as_ref(), LOOP, |body| body.block(&looping.body, None, false));
                (Kind::For(label, variable), vec![iterator, body])
            }
            syn::Expr::While(looping) => {
                let read = |body: &mut Self| vec![body.expr(&looping.cond), body.block(&looping.body, None, false)];
                let (label, children) = self.enclosed(looping.label.as_ref(), LOOP, read);
                (Kind::While(label), children)
            }
            syn::Expr::Loop(looping) => {
                let (label, body) =
                    self.enclosed(looping.label.as_ref(), LOOP, |body| body.block(&looping.body, None, false));
                (Kind::While(label), vec![body])
            }
            syn::Expr::Match(choice) => {
                let value = self.expr(&choice.expr);
                (Kind::Match, [value].into_iter().chain(choice.arms.iter().map(|arm| self.arm(arm))).collect())
            }
            syn::Expr::Closure(closure) => {
                closure.inputs.iter().for_each(|input| _ = self.bind(input, Type::default(), Origin::Pattern));
                let (label, body) = self.enclosed(None, (false, true), |body| body.expr(&closure.body));
                (Kind::Deferred(label, "a closure"), vec![body])
            }
            syn::Expr::Async(syn::ExprAsync { block, .. }) | syn::Expr::TryBlock(syn::ExprTryBlock { block, .. }) => {
                let (label, body) = self.enclosed(None, (false, true), |body| body.block(block, None, false));
                (Kind::Deferred(label, "an `async` block"), vec![body])
            }
            syn::Expr::Macro(call) => self.macro_call(&call.mac),
            _ => return None,
        })
    }

    fn arm(&mut self, arm: &syn::Arm) -> NodeId {
        let node = self.node(Some(self.place.span(&arm.pat)), true, |body| {
            let mut parts = Parts::default();
            parts.visit_pat(&arm.pat);
            body.bind_loosely(&arm.pat, Origin::Pattern);
            parts.expressions.push(&arm.body);
            (Kind::Arm, body.all(&parts.expressions))
        });
        self.with_hints(node, &arm.attrs)
    }

    fn exit(&self, name: Option<&syn::Lifetime>, is_return: bool, is_continue: bool) -> Kind {
        Kind::Exit { target: self.target(name, is_return), is_continue }
    }

    /// What a `return`, or a `break` or `continue` with this label, leaves here.
    pub(super) fn target(&self, name: Option<&syn::Lifetime>, is_return: bool) -> Label {
        let name = name.map(ToString::to_string);
        let is_target = |enclosure: &&Enclosure| match &name {
            Some(_) => enclosure.name == name,
            None => enclosure.is_body || enclosure.is_loop && !is_return,
        };
        self.enclosures.iter().rev().find(is_target).map_or(0, |enclosure| enclosure.label)
    }

    /// An expression whose children each run once.
    fn operation(&self, expr: &syn::Expr) -> Kind {
        let literal = |digits: &str, suffix: &str, default| {
            let text = digits.parse::<f64>().ok().filter(|number| number.is_finite());
            text.map_or(Kind::Other, |number| {
                Kind::Literal(number.to_string(), Type::named(if suffix.is_empty() { default } else { suffix }))
            })
        };
        match expr {
            syn::Expr::Lit(syn::ExprLit { lit, .. }) => match lit {
                syn::Lit::Int(number) => literal(number.base10_digits(), number.suffix(), "i64"),
                syn::Lit::Float(number) => literal(number.base10_digits(), number.suffix(), "f64"),
                syn::Lit::Bool(truth) => Kind::Literal(truth.value.to_string(), Type::named("bool")),
                _ => Kind::Made(Type::named("str")),
            },
            syn::Expr::Path(path) => {
                let names = self.place.names(path);
                let local = self.reader.index.local_named(self.scope, &names[0]).filter(|_| names.len() == 1);
                let argument =
                    path.path.segments.last().and_then(|last| self.place.type_arguments(last).into_iter().next());
                local.map_or(Kind::Path(names, argument.unwrap_or_default()), Kind::Local)
            }
            syn::Expr::Unary(unary) => match unary.op {
                syn::UnOp::Neg(_) => Kind::Unary('-'),
                syn::UnOp::Not(_) => Kind::Unary('!'),
                _ => Kind::Same,
            },
            syn::Expr::Binary(binary) => Kind::Binary(binary.op.to_token_stream().to_string()),
            syn::Expr::Cast(cast) => Kind::Cast(self.place.type_of(&cast.ty)),
            syn::Expr::Call(_) => Kind::Call,
            syn::Expr::MethodCall(call) => Kind::Method(name(&call.method)),
            syn::Expr::Field(field) => Kind::Field(member(&field.member)),
            syn::Expr::Index(_) => Kind::Index,
            syn::Expr::Array(_) => Kind::Array,
            syn::Expr::Repeat(_) => Kind::Made(Type::named(Type::SEQUENCE)),
            syn::Expr::Tuple(_) => Kind::Tuple,
            syn::Expr::Range(range) if range.start.is_some() && range.end.is_some() => {
                Kind::Range(matches!(range.limits, syn::RangeLimits::Closed(_)))
            }
            syn::Expr::Range(_) => Kind::Made(Type::named("Range")),
            syn::Expr::Paren(_) | syn::Expr::Reference(_) | syn::Expr::Await(_) => Kind::Same,
            syn::Expr::Try(_) => Kind::Try,
            syn::Expr::Struct(made)
                if made
                    .path
                    .segments
                    .iter()
                    .filter(|part| name(&part.ident).starts_with(char::is_uppercase))
                    .count()
                    == 1 =>
            {
                Kind::Made(self.place.type_of_path(&made.path))
            }
            syn::Expr::Return(_) => self.exit(None, true, false),
            syn::Expr::Break(exit) => self.exit(exit.label.as_ref(), false, false),
            syn::Expr::Continue(exit) => self.exit(exit.label.as_ref(), false, true),
            _ => Kind::Other,
        }
    }
}
