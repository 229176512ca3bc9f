//! Blocks and statements, with each variable traced to where it is bound.

use std::sync::Arc;

use syn::visit::Visit;

use super::tokens::{member, name};
use super::{Place, Reader};
use crate::index::{Form, Kind, Label, Local, LocalId, ModuleId, Node, NodeId, Origin, Type};
use superstep_core::{Source, Span};

/// What is directly inside an expression or a pattern.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub attributes: Vec<syn::Attribute>,
    pub expressions: Vec<&'a syn::Expr>,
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
pub(super) struct Enclosure {
    pub label: Label,
    pub name: Option<String>,
    pub is_loop: bool,
    /// Whether it is a function or a closure.
    pub is_body: bool,
}

pub(super) struct Body<'r, 'l> {
    pub reader: &'r mut Reader<'l>,
    pub place: &'r Place,
    /// That of the innermost block that has items.
    module: ModuleId,
    pub scope: Option<LocalId>,
    pub enclosures: Vec<Enclosure>,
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
                    let is_lent = match &receiver.kind {
                        syn::ReceiverKind::Reference(_, _, mutability) => mutability.is_some(),
                        kind => matches!(kind, syn::ReceiverKind::Typed(..)),
                    };
                    let is_mutable = is_lent || receiver.mutability.is_some();
                    let local = body.add_local("self".into(), place.span(receiver), own, Origin::Parameter, is_mutable);
                    body.reader.index.locals[local].is_lent = is_lent;
                    Some(local)
                }
                syn::FnArg::Typed(typed) => body.bind_typed(typed, Origin::Parameter),
            };
            let (parameters, block) = (signature.inputs.iter().map(parameter).collect(), body.block(block, None, true));
            body.reader.index.nodes[block].form = signature.asyncness.map_or(Form::Plain, |_| Form::Async);
            (parameters, block)
        })
    }
}

impl Body<'_, '_> {
    /// Reads an expression of another file, which sees the variables and items in scope here.
    pub(super) fn expr_of(&mut self, file: &Arc<Source>, expr: &syn::Expr) -> NodeId {
        let place = Place { file: file.clone(), module: self.module, ..self.place.clone() };
        let (scope, enclosures) = (self.scope, std::mem::take(&mut self.enclosures));
        let node;
        (node, self.enclosures) = self.reader.body(&place, |body| {
            (body.scope, body.enclosures) = (scope, enclosures);
            (body.expr(expr), std::mem::take(&mut body.enclosures))
        });
        node
    }

    fn add_local(&mut self, name: String, span: Span, declared: Type, origin: Origin, is_mutable: bool) -> LocalId {
        let locals = &mut self.reader.index.locals;
        locals.push(Local {
            name,
            span,
            previous: self.scope,
            declared,
            origin,
            is_mutable,
            is_lent: false,
            part_of: None,
        });
        *self.scope.insert(locals.len() - 1)
    }

    /// Binds a pattern's names, and gives its local if it is just one name.
    pub(super) fn bind(&mut self, pattern: &syn::Pat, declared: Type, origin: Origin) -> Option<LocalId> {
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
            _ if origin == Origin::Unset => self.bind_loosely(pattern, origin),
            _ => self.bind_parts(pattern, origin, Vec::new()),
        }
        None
    }

    /// Binds the names in a pattern for what `fields` lead to in `whole`.
    fn bind_parts(&mut self, pattern: &syn::Pat, whole: Origin, fields: Vec<String>) {
        let then = |field: String| [fields.clone(), vec![field]].concat();
        match pattern {
            syn::Pat::Ident(binding) if binding.subpat.is_none() => {
                let local = self.bind(pattern, Type::default(), Origin::Pattern);
                local.inspect(|&local| self.reader.index.locals[local].part_of = Some((whole, fields)));
            }
            syn::Pat::Tuple(tuple) if !tuple.elems.iter().any(|part| matches!(part, syn::Pat::Rest(_))) => {
                tuple.elems.iter().enumerate().for_each(|(at, part)| self.bind_parts(part, whole, then(at.to_string())))
            }
            syn::Pat::Struct(made) => {
                made.fields.iter().for_each(|field| self.bind_parts(&field.pat, whole, then(member(&field.member))))
            }
            _ => self.bind_loosely(pattern, Origin::Pattern),
        }
    }

    /// What is behind a `&mut` may change, as a `mut` variable may.
    fn bind_typed(&mut self, typed: &syn::PatType, origin: Origin) -> Option<LocalId> {
        let local = self.bind(&typed.pat, self.place.type_of(&typed.ty), origin)?;
        let is_lent = matches!(&*typed.ty, syn::Type::Reference(reference) if reference.mutability.is_some());
        let own = &mut self.reader.index.locals[local];
        (own.is_mutable, own.is_lent) = (own.is_mutable || is_lent, is_lent);
        Some(local)
    }

    pub(super) fn bind_loosely(&mut self, pattern: &syn::Pat, origin: Origin) {
        let mut parts = Parts::default();
        parts.visit_pat(pattern);
        // `None` looks like a binding.
        for binding in parts.bindings.iter().filter(|binding| !name(&binding.ident).starts_with(char::is_uppercase)) {
            let (span, is_mutable) = (self.place.span(&binding.ident), binding.mutability.is_some());
            self.add_local(name(&binding.ident), span, Type::default(), origin, is_mutable);
        }
    }

    /// Adds a node, whose kind and children `read` gives. With `is_scope`, what it binds ends with it.
    pub(super) fn node(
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
            form: Form::Plain,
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

    pub(super) fn with_hints(&mut self, node: NodeId, attributes: &[syn::Attribute]) -> NodeId {
        self.reader.index.nodes[node].hints.extend(self.place.hints(attributes));
        node
    }

    pub(super) fn enclosed<R>(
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

    pub(super) fn block(&mut self, block: &syn::Block, name: Option<&syn::Label>, is_body: bool) -> NodeId {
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
            syn::Stmt::Expr(expr, end) => {
                let node = self.expr(expr);
                if end.is_some() && matches!(expr, syn::Expr::Call(_) | syn::Expr::MethodCall(_)) {
                    self.reader.index.nodes[node].form = Form::Dropped;
                }
                node
            }
            syn::Stmt::Macro(call) => {
                let node = self.node(Some(self.place.span(&call.mac.path)), true, |body| body.macro_call(&call.mac));
                self.with_hints(node, &call.attrs);
                self.describe_macro(node, &call.mac);
                node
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
}
