//! Statements and expressions, with each variable traced to where it is bound.

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::Visit;

use super::tokens::{self, name};
use super::{Place, Reader};
use crate::index::{Kind, Label, Local, LocalId, ModuleId, Node, NodeId, Origin, Type};
use superstep_core::Span;

/// These run their arguments once.
const EAGER_MACROS: [&str; 13] = [
    "print",
    "println",
    "eprint",
    "eprintln",
    "format",
    "write",
    "writeln",
    "vec",
    "dbg",
    "assert",
    "assert_eq",
    "assert_ne",
    "matches",
];

/// What is directly inside an expression or a pattern.
#[derive(Default)]
struct Parts<'a> {
    attributes: Vec<syn::Attribute>,
    expressions: Vec<&'a syn::Expr>,
    bindings: Vec<&'a syn::PatIdent>,
}

impl<'a> Visit<'a> for Parts<'a> {
    fn visit_attribute(&mut self, attribute: &'a syn::Attribute) {
        self.attributes.push(attribute.clone());
    }

    fn visit_expr(&mut self, expr: &'a syn::Expr) {
        self.expressions.push(expr);
    }

    fn visit_pat_ident(&mut self, binding: &'a syn::PatIdent) {
        self.bindings.push(binding);
        syn::visit::visit_pat_ident(self, binding);
    }

    fn visit_block(&mut self, _: &'a syn::Block) {}
    fn visit_arm(&mut self, _: &'a syn::Arm) {}
    fn visit_type(&mut self, _: &'a syn::Type) {}
    fn visit_path(&mut self, _: &'a syn::Path) {}
}

/// What a `break`, `continue` or `return` can leave.
struct Enclosure {
    label: Label,
    name: Option<String>,
    is_loop: bool,
    /// Whether it is a function or a closure.
    is_body: bool,
}

struct Body<'r, 'l> {
    reader: &'r mut Reader<'l>,
    place: &'r Place,
    /// That of the innermost block that has items.
    module: ModuleId,
    scope: Option<LocalId>,
    enclosures: Vec<Enclosure>,
    /// Read afterwards, which keeps the nodes of one body together.
    items: Vec<(syn::Item, ModuleId)>,
}

impl Reader<'_> {
    fn body<R>(&mut self, place: &Place, read: impl FnOnce(&mut Body<'_, '_>) -> R) -> R {
        let mut body =
            Body { reader: self, place, module: place.module, scope: None, enclosures: Vec::new(), items: Vec::new() };
        let found = read(&mut body);
        let (items, inner) = (body.items, Place { owner: None, generics: Vec::new(), ..place.clone() });
        items.iter().for_each(|(item, module)| self.item(item, &Place { module: *module, ..inner.clone() }));
        found
    }

    pub(super) fn constant_value(&mut self, value: &syn::Expr, place: &Place) -> NodeId {
        self.body(place, |body| body.expr(value))
    }

    pub(super) fn function_body(
        &mut self,
        signature: &syn::Signature,
        block: &syn::Block,
        place: &Place,
    ) -> (Vec<Option<LocalId>>, NodeId) {
        self.body(place, |body| {
            let parameter = |input: &syn::FnArg| match input {
                syn::FnArg::Receiver(receiver) => {
                    let own = place.stands_for("Self").unwrap_or_default();
                    Some(body.add_local("self".to_string(), place.span(receiver), own, Origin::Parameter, false))
                }
                syn::FnArg::Typed(typed) => body.bind_typed(typed, Origin::Parameter),
            };
            (signature.inputs.iter().map(parameter).collect(), body.block(block, None, true))
        })
    }
}

impl Body<'_, '_> {
    fn add_local(&mut self, name: String, span: Span, declared: Type, origin: Origin, is_mutable: bool) -> LocalId {
        let locals = &mut self.reader.index.locals;
        locals.push(Local { name, span, previous: self.scope, declared, origin, is_mutable });
        *self.scope.insert(locals.len() - 1)
    }

    /// Binds a pattern's names, and gives its local if it is just one name.
    fn bind(&mut self, pattern: &syn::Pat, declared: Type, origin: Origin) -> Option<LocalId> {
        let nodes = &self.reader.index.nodes;
        let tuple = if let Origin::Value(value) = origin {
            Some(&nodes[value]).filter(|node| matches!(node.kind, Kind::Tuple))
        } else {
            None
        };
        match (pattern, tuple.map(|tuple| tuple.children.clone())) {
            (syn::Pat::Ident(binding), _) if binding.subpat.is_none() => {
                let (span, is_mutable) = (self.place.span(&binding.ident), binding.mutability.is_some());
                return Some(self.add_local(name(&binding.ident), span, declared, origin, is_mutable));
            }
            (syn::Pat::Type(typed), _) => return self.bind_typed(typed, origin),
            (syn::Pat::Reference(reference), _) => return self.bind(&reference.pat, declared, origin),
            (syn::Pat::Tuple(tuple), Some(values)) if tuple.elems.len() == values.len() => {
                tuple
                    .elems
                    .iter()
                    .zip(values)
                    .for_each(|(part, value)| _ = self.bind(part, Type::default(), Origin::Value(value)));
            }
            _ => self.bind_loosely(pattern, if origin == Origin::Unset { origin } else { Origin::Pattern }),
        }
        None
    }

    /// What is behind a `&mut` may change, as a `mut` variable may.
    fn bind_typed(&mut self, typed: &syn::PatType, origin: Origin) -> Option<LocalId> {
        let local = self.bind(&typed.pat, self.place.type_of(&typed.ty), origin)?;
        let is_lent = matches!(&*typed.ty, syn::Type::Reference(reference) if reference.mutability.is_some());
        self.reader.index.locals[local].is_mutable |= is_lent;
        Some(local)
    }

    fn bind_loosely(&mut self, pattern: &syn::Pat, origin: Origin) {
        let mut parts = Parts::default();
        parts.visit_pat(pattern);
        // `None` looks like a binding.
        for binding in parts.bindings.iter().filter(|binding| !name(&binding.ident).starts_with(char::is_uppercase)) {
            self.add_local(name(&binding.ident), self.place.span(&binding.ident), Type::default(), origin, false);
        }
    }

    /// Adds a node, whose kind and children `read` gives. With `is_scope`, what it binds ends with it.
    fn node(
        &mut self,
        span: Option<Span>,
        is_scope: bool,
        read: impl FnOnce(&mut Self) -> (Kind, Vec<NodeId>),
    ) -> NodeId {
        let (first, scope) = (self.reader.index.nodes.len(), self.scope);
        let (kind, children) = read(self);
        self.scope = if is_scope { scope } else { self.scope };
        let nodes = &mut self.reader.index.nodes;
        let around =
            || children.first().zip(children.last()).map(|(&first, &last)| nodes[first].span.to(nodes[last].span));
        let span = span.or_else(around).unwrap_or(self.place.file.span(0..0));
        nodes.push(Node {
            kind,
            span,
            children,
            first,
            module: self.module,
            scope,
            hints: Vec::new(),
            is_statement: false,
        });
        nodes.len() - 1
    }

    fn with_hints(&mut self, node: NodeId, attributes: &[syn::Attribute]) -> NodeId {
        self.reader.index.nodes[node].hints.extend(self.place.hints(attributes));
        node
    }

    fn enclosed<R>(
        &mut self,
        name: Option<&syn::Label>,
        (is_loop, is_body): (bool, bool),
        read: impl FnOnce(&mut Self) -> R,
    ) -> (Label, R) {
        self.reader.labels += 1;
        let (label, name) = (self.reader.labels, name.map(|name| name.name.to_string()));
        self.enclosures.push(Enclosure { label, name, is_loop, is_body });
        let found = read(self);
        self.enclosures.pop();
        (label, found)
    }

    fn block(&mut self, block: &syn::Block, name: Option<&syn::Label>, is_body: bool) -> NodeId {
        self.node(Some(self.place.span(&block.brace_token.span.join())), true, |body| {
            let read = |body: &mut Self| block.stmts.iter().filter_map(|statement| body.statement(statement)).collect();
            let outer = body.module;
            if !is_body && block.stmts.iter().any(|statement| matches!(statement, syn::Stmt::Item(_))) {
                body.module = body.reader.add_module(outer, String::new(), &[]);
            }
            let (label, statements) = body.enclosed(name, (false, is_body), read);
            body.module = outer;
            (Kind::Block(label), statements)
        })
    }

    fn statement(&mut self, statement: &syn::Stmt) -> Option<NodeId> {
        let node = match statement {
            syn::Stmt::Item(item) => {
                self.items.push((item.clone(), self.module));
                return None;
            }
            syn::Stmt::Expr(expr, _) => self.expr(expr),
            syn::Stmt::Macro(call) => {
                let node = self.node(Some(self.place.span(&call.mac.path)), true, |body| body.macro_call(&call.mac));
                self.with_hints(node, &call.attrs)
            }
            syn::Stmt::Local(local) => {
                let node = self.node(Some(self.place.span(&local.pat)), false, |body| {
                    let parts = local
                        .init
                        .iter()
                        .flat_map(|init| [&init.expr].into_iter().chain(init.diverge.iter().map(|(_, other)| other)));
                    let children: Vec<NodeId> = parts.map(|part| body.expr(part)).collect();
                    let first = body.reader.index.locals.len();
                    body.bind(
                        &local.pat,
                        Type::default(),
                        children.first().map_or(Origin::Unset, |&value| Origin::Value(value)),
                    );
                    (Kind::Let(first..body.reader.index.locals.len()), children)
                });
                self.with_hints(node, &local.attrs)
            }
        };
        self.reader.index.nodes[node].is_statement = true;
        Some(node)
    }

    fn expr(&mut self, expr: &syn::Expr) -> NodeId {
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
        self.with_hints(node, &parts.attributes)
    }

    fn all(&mut self, expressions: &[&syn::Expr]) -> Vec<NodeId> {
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
        let name = name.map(ToString::to_string);
        let is_target = |enclosure: &&Enclosure| match &name {
            Some(_) => enclosure.name == name,
            None => enclosure.is_body || enclosure.is_loop && !is_return,
        };
        Kind::Exit {
            target: self.enclosures.iter().rev().find(is_target).map_or(0, |enclosure| enclosure.label),
            is_continue,
        }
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
            syn::Expr::Field(field) => Kind::Field(field.member.to_token_stream().to_string().replace("r#", "")),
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

    fn macro_call(&mut self, call: &syn::Macro) -> (Kind, Vec<NodeId>) {
        if tokens::is_ours(&call.path, "cost") {
            return (Kind::Cost(self.place.inside(call)), Vec::new());
        }
        if self.reader.model_block(call, self.place) || tokens::is_ours(&call.path, "predict") {
            return (Kind::Other, Vec::new());
        }
        let own = call.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
        let listed =
            call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated).map(Vec::from_iter);
        let repeated =
            |_| call.parse_body_with(Punctuated::<syn::Expr, syn::Token![;]>::parse_terminated).map(Vec::from_iter);
        let Ok(arguments) = listed.or_else(repeated) else {
            return (Kind::Macro(format!("{own}!"), tokens::words(call.tokens.clone(), false)), Vec::new());
        };
        let arguments: Vec<&syn::Expr> = arguments.iter().collect();
        if EAGER_MACROS.contains(&own.as_str()) {
            return (if own == "vec" { Kind::Made(Type::named("Vec")) } else { Kind::Other }, self.all(&arguments));
        }
        let deferred = self.node(Some(self.place.span(&call.path)), true, |body| {
            let (label, children) = body.enclosed(None, (false, false), |body| body.all(&arguments));
            (Kind::Deferred(label, "a macro's arguments"), children)
        });
        (Kind::Macro(format!("{own}!"), Vec::new()), vec![deferred])
    }
}
