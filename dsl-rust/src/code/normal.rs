//! Takes out of an item's tokens what cannot change its cost: layout, the names of variables, and our annotations.

use std::collections::BTreeSet;

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use super::words::{Edits, Word};
use crate::index::HintKind;
use crate::read::name;

/// Attributes that say nothing of how the code runs. A derived trait counts where it is used.
const IDLE_ATTRIBUTES: &str = "\
    doc allow warn deny forbid expect must_use deprecated derive non_exhaustive track_caller inline cfg_attr rustfmt \
    clippy superstep phase program";
/// The strings among their arguments are messages.
const TAKE_MESSAGES: [&str; 7] = ["expect", "expect_err", "context", "with_context", "ok_or", "ok_or_else", "Err"];

pub struct Normal<'m> {
    pub edits: Edits,
    /// The words of its `cost!`s and hints.
    pub annotations: Vec<Word>,
    /// The names in the tokens of macros that are not plain Rust, any of which may be a function's.
    pub loose_names: BTreeSet<String>,
    /// The crate's own macros that print.
    pub(super) printers: &'m BTreeSet<String>,
    /// Each variable in scope, with its number.
    pub(super) scope: Vec<(String, usize)>,
    pub(super) in_message: bool,
    pub(super) in_macro: bool,
    /// Those that the annotations have named so far.
    pub(super) annotated: Vec<Word>,
    bound: usize,
    /// Where the variables of the pattern in hand start in `scope`.
    pattern: usize,
    is_refutable: bool,
}

impl<'m> Normal<'m> {
    pub fn new(printers: &'m BTreeSet<String>) -> Self {
        let (edits, annotations, loose_names, scope, annotated) = Default::default();
        let (in_message, in_macro, is_refutable, bound, pattern) = Default::default();
        Normal {
            edits,
            annotations,
            loose_names,
            printers,
            scope,
            in_message,
            in_macro,
            annotated,
            bound,
            pattern,
            is_refutable,
        }
    }

    pub(super) fn local(&self, name: &str) -> Option<usize> {
        self.scope.iter().rev().find(|(own, _)| own == name).map(|&(_, number)| number)
    }

    pub(super) fn bind(&mut self, name: String, span: Span) {
        self.bound += 1;
        self.scope.push((name, self.bound));
        self.edits.replace(span, Word::Local(self.bound));
    }

    pub(super) fn pattern(&mut self, pattern: &syn::Pat, is_refutable: bool) {
        (self.pattern, self.is_refutable) = (self.scope.len(), is_refutable);
        self.visit_pat(pattern);
    }

    pub(super) fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        visit(self);
        self.scope.truncate(outer);
    }

    pub fn function(&mut self, signature: &syn::Signature, body: &syn::Block) {
        self.visit_signature(signature);
        self.visit_block(body);
        if let Some(Stmt::Expr(Expr::Return(last), _)) = body.stmts.last() {
            self.edits.remove(last.return_token.span);
        }
    }

    fn arguments<'e>(&mut self, callee: Option<&syn::Ident>, arguments: impl IntoIterator<Item = &'e Expr>) {
        let outer = self.in_message;
        self.in_message |= callee.is_some_and(|callee| TAKE_MESSAGES.iter().any(|name| callee == name));
        for argument in arguments {
            self.operand(argument, 0);
            // A borrow that matters shows in the signature of what is called.
            if let (Some(_), Expr::Reference(borrow @ syn::ExprReference { mutability: None, .. })) = (callee, argument)
            {
                self.edits.remove(borrow.and_token.span);
            }
            self.visit_expr(argument);
        }
        self.in_message = outer;
    }

    /// Writes `Point { x }` as `Point { x: x }`, so that the variable can be renamed and the field stay.
    fn field(&mut self, member: &syn::Member, is_short: bool, value: Span) {
        match member {
            syn::Member::Named(field) if is_short => {
                self.edits.insert(value, [Word::Field(name(field)), Word::Mark(':')])
            }
            _ => self.visit_member(member),
        }
    }
}

impl Visit<'_> for Normal<'_> {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        let first = attribute.path().segments.first().map(|first| name(&first.ident)).unwrap_or_default();
        let tokens = attribute.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
        let is_hint = HintKind::from_name(&first).is_some();
        let is_idle = IDLE_ATTRIBUTES.split(' ').any(|idle| idle == first);
        if is_hint || is_idle && !(first == "inline" && tokens.to_string() == "never") {
            let end = attribute.bracket_token.span.join().byte_range().end;
            self.edits.remove_range(attribute.pound_token.span.byte_range().start..end);
        }
        if is_hint || first == "cfg_attr" && !self.scope.is_empty() {
            self.annotation(tokens);
        }
    }

    fn visit_visibility(&mut self, visibility: &syn::Visibility) {
        if !matches!(visibility, syn::Visibility::Inherited) {
            self.edits.remove(visibility.span());
        }
    }

    fn visit_generics(&mut self, generics: &syn::Generics) {
        let types = generics.type_params().map(|parameter| &parameter.ident);
        types.chain(generics.const_params().map(|own| &own.ident)).for_each(|own| self.bind(name(own), own.span()));
        visit::visit_generics(self, generics);
    }

    fn visit_fn_arg(&mut self, argument: &syn::FnArg) {
        (self.pattern, self.is_refutable) = (self.scope.len(), false);
        visit::visit_fn_arg(self, argument);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        let own = name(&binding.ident);
        let is_marked = binding.mutability.is_some() || binding.by_ref.is_some() || binding.subpat.is_some();
        // Each side of a `|` binds the same names.
        match self.scope.iter().skip(self.pattern).find(|(known, _)| *known == own) {
            Some(&(_, number)) => self.edits.replace(binding.ident.span(), Word::Local(number)),
            None if self.is_refutable && !is_marked && own.starts_with(char::is_uppercase) => {}
            None => self.bind(own, binding.ident.span()),
        }
        binding.mutability.filter(|_| binding.by_ref.is_none()).inspect(|word| self.edits.remove(word.span));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_pat_or(&mut self, choice: &syn::PatOr) {
        choice.leading_vert.inspect(|bar| self.edits.remove(bar.span));
        visit::visit_pat_or(self, choice);
    }

    fn visit_member(&mut self, member: &syn::Member) {
        if let syn::Member::Named(field) = member {
            self.edits.replace(field.span(), Word::Field(name(field)));
        }
    }

    fn visit_field_pat(&mut self, field: &syn::FieldPat) {
        self.field(&field.member, field.colon_token.is_none(), field.pat.span());
        self.visit_pat(&field.pat);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        field.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        self.field(&field.member, field.colon_token.is_none(), field.member.span());
        self.arguments(None, [&field.expr]);
    }

    /// The names of a type's fields are kept apart from its words.
    fn visit_field(&mut self, field: &syn::Field) {
        field.ident.as_ref().inspect(|own| self.edits.remove(own.span()));
        visit::visit_field(self, field);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A variable hides no module of its name.
        if let Some(first) = path.segments.first().map(|first| &first.ident)
            && (path.segments.len() == 1 || name(first).starts_with(char::is_uppercase))
            && let Some(number) = self.local(&name(first))
        {
            self.edits.replace(first.span(), Word::Local(number));
        }
        visit::visit_path(self, path);
    }

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.string(text.span(), &text.value());
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|normal| visit::visit_block(normal, block));
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        if Self::is_idle(statement) {
            self.edits.remove(statement.span());
        }
        if let Stmt::Expr(expr, _) = statement {
            self.operand(expr, 0);
        }
        // An item in a body is an item of its own.
        if !matches!(statement, Stmt::Item(_)) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, other)| &**other);
        self.arguments(None, local.init.iter().map(|init| &*init.expr).chain(otherwise));
        self.pattern(&local.pat, otherwise.is_some());
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        arm.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        arm.comma.inspect(|comma| self.edits.remove(comma.span));
        self.scoped(|normal| {
            normal.pattern(&arm.pat, true);
            normal.body(&arm.body);
        });
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.operands(expr);
        let attributes =
            |normal: &mut Self, all: &[syn::Attribute]| all.iter().for_each(|one| normal.visit_attribute(one));
        match expr {
            Expr::Call(call) => {
                attributes(self, &call.attrs);
                self.visit_expr(&call.func);
                self.arguments(
                    if let Expr::Path(path) = &*call.func {
                        path.path.segments.last().map(|last| &last.ident)
                    } else {
                        None
                    },
                    &call.args,
                );
            }
            Expr::MethodCall(call) => {
                attributes(self, &call.attrs);
                self.visit_expr(&call.receiver);
                call.turbofish.iter().for_each(|types| self.visit_angle_bracketed_generic_arguments(types));
                self.arguments(Some(&call.method), &call.args);
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.pattern(&test.pat, true);
            }
            Expr::If(branch) => {
                attributes(self, &branch.attrs);
                self.scoped(|normal| {
                    normal.arguments(None, [&*branch.cond]);
                    normal.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::While(looping) => self.scoped(|normal| {
                normal.operand(&looping.cond, 0);
                visit::visit_expr(normal, expr);
            }),
            Expr::ForLoop(looping) => self.scoped(|normal| {
                attributes(normal, &looping.attrs);
                normal.arguments(None, [&*looping.expr]);
                normal.pattern(&looping.pat, false);
                normal.visit_block(&looping.body);
            }),
            Expr::Closure(closure) => self.scoped(|normal| {
                attributes(normal, &closure.attrs);
                closure.inputs.iter().for_each(|input| normal.pattern(input, false));
                let last_comma =
                    closure.inputs.pairs().next_back().and_then(|last| last.punct().map(|comma| comma.span));
                last_comma.inspect(|&comma| normal.edits.remove(comma));
                normal.visit_return_type(&closure.output);
                normal.body(&closure.body);
            }),
            _ => visit::visit_expr(self, expr),
        }
    }
}
