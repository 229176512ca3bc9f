//! The same for the tokens of macros: annotations, messages, and those that are not plain Rust.

use proc_macro2::{Span, TokenStream};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Stmt, Token};

use super::normal::Normal;
use super::words::{Word, flattened, numbered};
use crate::read::name;

/// The macros of Rust, `log`, `tracing` and `anyhow` that take a message.
const PRINTERS: &str = "\
    print println eprint eprintln format format_args write writeln panic unreachable todo unimplemented assert \
    assert_eq assert_ne log trace debug info warn error event anyhow bail ensure";

pub fn is_printer(name: &str) -> bool {
    PRINTERS.split(' ').any(|printer| printer == name)
}

fn last_name(call: &syn::Macro) -> String {
    call.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default()
}

/// The names between the braces of a format string, as in `{x}` and `{:width$}`.
fn captures(text: &str) -> Vec<String> {
    let text = text.replace("{{", "");
    let fields = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let names = fields.flat_map(|field| {
        let (value, layout) = field.split_once(':').unwrap_or((field, ""));
        let sizes = layout.rsplit('$').skip(1).filter_map(|before| before.rsplit(|letter| !is_in_name(letter)).next());
        sizes.map(|size| size.trim_start_matches('0')).chain([value.trim()])
    });
    let is_name = |name: &&str| name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(is_in_name);
    names.filter(is_name).map(String::from).collect()
}

impl Normal<'_> {
    /// Whether a release build runs nothing for a statement.
    pub(super) fn is_idle(statement: &Stmt) -> bool {
        match statement {
            Stmt::Macro(syn::StmtMacro { mac, .. }) | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _) => {
                matches!(&*last_name(mac), "cost" | "debug_assert" | "debug_assert_eq" | "debug_assert_ne")
            }
            other => matches!(other, Stmt::Item(_)),
        }
    }

    pub(super) fn annotation(&mut self, tokens: TokenStream) {
        for (_, word) in flattened(tokens) {
            let is_local = matches!(&word, Word::Name(name) if self.local(name).is_some());
            self.annotations.push(if is_local { numbered(&mut self.annotated, word) } else { word });
        }
    }

    fn variable(&self, name: String) -> Word {
        self.local(&name).map_or(Word::Name(name), Word::Local)
    }

    /// A string that is a message, or that names a variable for a macro, counts only by what it names.
    pub(super) fn string(&mut self, span: Span, text: &str) {
        let named: Vec<Word> = captures(text).into_iter().map(|name| self.variable(name)).collect();
        if self.in_message || self.in_macro && named.iter().any(|word| matches!(word, Word::Local(_))) {
            self.edits.insert(span, named);
            self.edits.replace(span, Word::Literal(String::new()));
        }
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) {
        let own = last_name(call);
        if own == "cost" {
            return self.annotation(call.tokens.clone());
        }
        let brackets = call.delimiter.span();
        self.edits.replace(brackets.open(), Word::Mark('('));
        self.edits.replace(brackets.close(), Word::Mark(')'));
        let outer = (self.in_macro, self.in_message);
        (self.in_macro, self.in_message) = (true, outer.1 || is_printer(&own) || self.printers.contains(&own));
        let test = |input: ParseStream<'_>| {
            let (value, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
            Ok((value, syn::Pat::parse_multi_with_leading_vert(input)?, input.parse::<TokenStream>()?))
        };
        if let Some((value, pattern, guard)) = (own == "matches").then(|| call.parse_body_with(test).ok()).flatten() {
            self.visit_expr(&value);
            self.scoped(|normal| {
                normal.pattern(&pattern, true);
                normal.loose(guard);
            });
        } else if let Ok(listed) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            match is_printer(&own) {
                true => self.message(&listed, brackets.close()),
                false => listed.iter().for_each(|argument| self.visit_expr(argument)),
            }
        } else if let Ok(statements) = call.parse_body_with(syn::Block::parse_within) {
            self.scoped(|normal| statements.iter().for_each(|statement| normal.visit_stmt(statement)));
        } else {
            self.scoped(|normal| normal.loose(call.tokens.clone()));
        }
        (self.in_macro, self.in_message) = outer;
    }

    /// What a message shows counts, but not its text, nor whether a variable stands in it or after it.
    fn message(&mut self, arguments: &Punctuated<Expr, Token![,]>, end: Span) {
        let (mut shown, mut given) = (Vec::new(), Vec::new());
        for pair in arguments.pairs() {
            pair.punct().inspect(|comma| self.edits.remove(comma.span));
            let mut argument = *pair.value();
            if let Expr::Assign(named) = argument
                && let Expr::Path(key) = &*named.left
            {
                given.extend(key.path.get_ident().map(name));
                self.edits.remove(key.span().join(named.eq_token.span).unwrap_or(key.span()));
                argument = &named.right;
            }
            match argument {
                Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => {
                    shown.extend(captures(&text.value()).into_iter().map(|name| (name, true)));
                }
                Expr::Path(path) if path.path.get_ident().is_some() => {
                    shown.extend(path.path.get_ident().map(|own| (name(own), false)));
                }
                _ => {
                    self.visit_expr(argument);
                    continue;
                }
            }
            self.edits.remove(argument.span());
        }
        shown.retain(|(name, is_in_text)| !(*is_in_text && given.contains(name)));
        let mut shown: Vec<Word> = shown.into_iter().map(|(name, _)| self.variable(name)).collect();
        shown.sort();
        shown.dedup();
        // The bracket has been replaced already, so these come after it.
        self.edits.insert(end, shown);
    }

    /// Tokens that are not plain Rust, as in a `macro_rules!`. What is a variable is told from the words beside it.
    pub fn loose(&mut self, tokens: TokenStream) {
        use Word::{Literal, Mark, Name};
        let (spans, words): (Vec<Span>, Vec<Word>) = flattened(tokens).into_iter().unzip();
        let outer = (std::mem::replace(&mut self.in_macro, true), self.in_message);
        // For each open bracket, whether it is in a message.
        let mut open = vec![outer.1];
        for (at, (word, &span)) in words.iter().zip(&spans).enumerate() {
            self.in_message = open.last() == Some(&true);
            match (&words[..at], word, &words[at + 1..]) {
                ([.., Name(called), Mark('!')], Mark('(' | '[' | '{'), _) if is_printer(called) => open.push(true),
                (_, Mark('(' | '[' | '{'), _) => open.push(self.in_message),
                (_, Mark(')' | ']' | '}'), _) => _ = open.pop(),
                (_, Literal(text), _) if text.starts_with('"') => self.string(span, &text[1..]),
                ([.., Mark('$')], Name(own), _) if own != "crate" => match self.local(&format!("${own}")) {
                    Some(number) => self.edits.replace(span, Word::Local(number)),
                    None => self.bind(format!("${own}"), span),
                },
                ([.., Name(before)], Name(own), _)
                    if ["let", "for"].contains(&&**before) && own != "mut" && !own.starts_with(char::is_uppercase) =>
                {
                    self.bind(own.clone(), span);
                }
                ([.., Name(first), Name(second)], Name(own), _) if first == "let" && second == "mut" => {
                    self.bind(own.clone(), span);
                }
                ([.., before, Mark('.')], Name(own), after) if *before != Mark('.') => match after {
                    [Mark('('), ..] | [Mark(':'), Mark(':'), ..] => _ = self.loose_names.insert(own.clone()),
                    _ => self.edits.replace(span, Word::Field(own.clone())),
                },
                (before, Name(own), _) => {
                    match self.local(own).filter(|_| !before.ends_with(&[Mark(':'), Mark(':')])) {
                        Some(number) => self.edits.replace(span, Word::Local(number)),
                        None => _ = self.loose_names.insert(own.clone()),
                    }
                }
                _ => {}
            }
        }
        (self.in_macro, self.in_message) = outer;
    }
}
