//! Macro calls in a body.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::punctuated::Punctuated;

use super::bodies::Body;
use super::tokens::{self, name};
use crate::index::{Form, Hint, HintKind, Kind, NodeId, Type};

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

fn last_name(call: &syn::Macro) -> String {
    call.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default()
}

impl Body<'_, '_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> (Kind, Vec<NodeId>) {
        if tokens::is_ours(&call.path, "cost") {
            return (Kind::Cost(self.place.inside(call)), Vec::new());
        }
        if self.reader.model_block(call, self.place) || tokens::is_ours(&call.path, "predict") {
            return (Kind::Other, Vec::new());
        }
        let own = last_name(call);
        if own == "include" {
            return self.include(call);
        }
        let listed =
            call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated).map(Vec::from_iter);
        let repeated =
            |_| call.parse_body_with(Punctuated::<syn::Expr, syn::Token![;]>::parse_terminated).map(Vec::from_iter);
        let Ok(arguments) = listed.or_else(repeated) else {
            let words = [self.mentions(call.tokens.clone()), exits(call.tokens.clone(), false)].concat();
            return (Kind::Macro(format!("{own}!"), words), Vec::new());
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

    /// The names in a macro's tokens that may be functions, its macros with their `!`, and its variables after a `$`.
    fn mentions(&self, stream: TokenStream) -> Vec<String> {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let has = |at: Option<usize>, mark| {
            at.and_then(|at| tokens.get(at)).is_some_and(|token| tokens::is_punct(token, mark))
        };
        let mention = |at: usize, word: String| {
            let follows_dot = has(at.checked_sub(1), '.') && !has(at.checked_sub(2), '.');
            let is_in_path = [at.checked_sub(1), at.checked_sub(2)].iter().all(|&at| has(at, ':'))
                || has(Some(at + 1), ':') && has(Some(at + 2), ':');
            let is_called = matches!(tokens.get(at + 1), Some(TokenTree::Group(list)) if list.delimiter() == Delimiter::Parenthesis);
            let is_key = matches!(tokens.get(at + 1), Some(TokenTree::Punct(next)) if next.as_char() == '=')
                && !has(Some(at + 2), '>');
            match self.reader.index.local_named(self.scope, &word) {
                _ if has(Some(at + 1), '!') && !has(Some(at + 2), '=') => Some(format!("{word}!")),
                _ if follows_dot => (is_called || is_in_path).then_some(word),
                Some(_) if !is_in_path => Some(format!("${word}")),
                _ => (!is_key).then_some(word),
            }
        };
        let of_token = |(at, token): (usize, &TokenTree)| match token {
            TokenTree::Group(group) => self.mentions(group.stream()),
            TokenTree::Ident(word) => Vec::from_iter(mention(at, name(word))),
            _ => Vec::new(),
        };
        tokens.iter().enumerate().flat_map(of_token).collect()
    }

    fn include(&mut self, call: &syn::Macro) -> (Kind, Vec<NodeId>) {
        let words = match self.reader.included(call, self.place) {
            // A table of numbers may be long, and calls nothing.
            Some(Ok(file)) if !file.source.text().contains(['(', '!']) => Vec::new(),
            Some(Ok(file)) => {
                let Some(expr) = self.reader.enter(&file) else { return (Kind::Other, Vec::new()) };
                let node = self.expr_of(&file.source, &expr);
                self.reader.open.pop();
                return (Kind::Same, vec![node]);
            }
            Some(Err(_)) => vec!["cost!".to_string()],
            None => self.reader.generated_words().into_iter().collect(),
        };
        (Kind::Macro("include!".to_string(), words), Vec::new())
    }

    /// Adds what the kind of a macro's node does not say. The node has its hints by now.
    pub(super) fn describe_macro(&mut self, id: NodeId, call: &syn::Macro) {
        let (looping, body) = (self.target(None, false), self.target(None, true));
        let (nodes, own) = (&mut self.reader.index.nodes, last_name(call));
        let node = &mut nodes[id];
        match (own.as_str(), &node.children[..]) {
            ("vec", _) if matches!(node.kind, Kind::Made(_)) => {
                let is_repeated = call.tokens.clone().into_iter().any(|token| tokens::is_punct(&token, ';'));
                node.form = if is_repeated { Form::Repeat } else { Form::List };
            }
            ("write" | "writeln", &[target, ..]) => nodes[target].form = Form::MutableBorrow,
            // The model is of a release build.
            ("cfg", _) if call.tokens.to_string() == "debug_assertions" => {
                node.kind = Kind::Literal("false".into(), Type::named("bool"));
            }
            ("debug_assert" | "debug_assert_eq" | "debug_assert_ne", _) if node.hint(HintKind::Trips).is_none() => {
                node.hints.push(Hint { kind: Some(HintKind::NoCost), span: node.span, arguments: Vec::new() });
            }
            _ => node.form = Form::Macro { looping, body },
        }
    }
}

/// The ways in which some tokens leave the code around them, each as its word with a `;`. To return `Err` or `None` is
/// to fail, as `?` does, and does not count.
pub fn exits(stream: TokenStream, is_in_loop: bool) -> Vec<String> {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let is_among = |token: &TokenTree, words: &[&str]| matches!(token, TokenTree::Ident(word) if words.iter().any(|known| word == known));
    let (mut found, mut heads_loop, mut heads_body) = (Vec::new(), false, false);
    for (at, token) in tokens.iter().enumerate() {
        let mut rest =
            tokens[at + 1..].iter().take_while(|&later| !tokens::is_punct(later, ';') && !tokens::is_punct(later, ','));
        match token {
            TokenTree::Group(group) => {
                let is_block = group.delimiter() == Delimiter::Brace;
                // `|x| {` starts a closure, and `a || {` is rare.
                let is_body = is_block && (heads_body || at > 0 && tokens::is_punct(&tokens[at - 1], '|'));
                found.extend(if is_body {
                    Vec::new()
                } else {
                    exits(group.stream(), is_in_loop || is_block && heads_loop)
                });
                (heads_loop, heads_body) = (heads_loop && !is_block, heads_body && !is_block);
            }
            _ if is_among(token, &["for", "while", "loop"]) => heads_loop = true,
            _ if is_among(token, &["fn", "async"]) => heads_body = true,
            _ if tokens::is_punct(token, ';') => (heads_loop, heads_body) = (false, false),
            _ if is_among(token, &["return"]) && !rest.any(|later| is_among(later, &["Err", "None"])) => {
                found.push("return;".into())
            }
            _ if is_among(token, &["break", "continue"]) => {
                // A label that the macro is given may be that of any loop around it.
                let is_labelled = tokens.get(at + 1).is_some_and(|next| tokens::is_punct(next, '$'));
                found.extend((!is_in_loop).then(|| if is_labelled { "return;".into() } else { format!("{token};") }));
            }
            _ => {}
        }
    }
    found
}
