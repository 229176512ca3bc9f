//! What is read from bare tokens: attributes, and the insides of macros.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::ext::IdentExt;

use super::Place;
use crate::index::{Hint, HintKind};
use superstep_core::{Span, limits};

/// The tokens of one expression, with those around it. syn's trees are as deep as an expression is long.
const MOST_RUNNING_TOKENS: usize = 4000;

/// The first token at which parsing could exhaust the stack.
pub fn too_deep(stream: &TokenStream) -> Option<proc_macro2::Span> {
    let mut open = vec![(stream.clone().into_iter().peekable(), 0, 0)];
    while let Some((tokens, outer, running)) = open.last_mut() {
        let Some(token) = tokens.next() else {
            open.pop();
            continue;
        };
        let depth = *outer + *running + 1;
        let starts_anew = match (&token, tokens.peek()) {
            (TokenTree::Punct(punct), _) => matches!(punct.as_char(), ';' | ',' | '#'),
            (TokenTree::Group(group), Some(TokenTree::Ident(next))) => {
                group.delimiter() == Delimiter::Brace && next != "else" && next != "as"
            }
            _ => false,
        };
        *running = if starts_anew { 0 } else { *running + 1 };
        if depth > MOST_RUNNING_TOKENS || open.len() > limits::NESTING {
            return Some(token.span());
        }
        if let TokenTree::Group(group) = token {
            open.push((group.stream().into_iter().peekable(), depth, 0));
        }
    }
    None
}

pub fn name(ident: &syn::Ident) -> String {
    ident.unraw().to_string()
}

/// The name of a field, or its number in a tuple.
pub fn member(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(place) => place.index.to_string(),
    }
}

/// Whether a path is `name` or `superstep::name`.
pub fn is_ours(path: &syn::Path, name: &str) -> bool {
    let segments: Vec<_> = path.segments.iter().map(|segment| &segment.ident).collect();
    matches!(segments[..], [last] | [_, last] if last == name) && (segments.len() == 1 || segments[0] == "superstep")
}

pub fn is_test_only(attribute: &syn::Attribute) -> bool {
    let is_cfg_test = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "test";
    attribute.path().is_ident("test") || attribute.meta.require_list().is_ok_and(is_cfg_test)
}

/// The condition of a `cfg_attr`, and the attributes that it holds.
pub fn conditional(meta: &syn::Meta) -> Option<(TokenStream, Vec<syn::Meta>)> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let mut runs = split(list.tokens.clone(), |_, token| is_punct(token, ',')).into_iter().map(|mut run| {
        run.pop_if(|last| is_punct(last, ','));
        TokenStream::from_iter(run)
    });
    Some((runs.next()?, runs.map(syn::parse2).collect::<Result<_, _>>().ok()?))
}

/// An attribute, or all those that a `cfg_attr` holds.
fn unconditional(meta: &syn::Meta) -> Vec<syn::Meta> {
    conditional(meta).map_or_else(|| vec![meta.clone()], |(_, held)| held.iter().flat_map(unconditional).collect())
}

fn arguments(meta: &syn::Meta) -> TokenStream {
    meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default()
}

/// The arguments of our attribute of this name, also under `cfg_attr`.
pub fn our_attribute(attributes: &[syn::Attribute], name: &str) -> Option<TokenStream> {
    let mut all = attributes.iter().flat_map(|attribute| unconditional(&attribute.meta));
    all.find(|meta| is_ours(meta.path(), name)).as_ref().map(arguments)
}

/// The condition under which a function has one of our attributes, without its spaces.
pub fn switch(attributes: &[syn::Attribute]) -> Option<String> {
    let is_annotation = |meta: &syn::Meta| is_ours(meta.path(), "program") || is_ours(meta.path(), "phase");
    let mut all = attributes.iter().filter_map(|attribute| conditional(&attribute.meta));
    all.find(|(_, held)| held.iter().any(is_annotation)).map(|(condition, _)| condition.to_string().replace(' ', ""))
}

/// Cuts tokens into runs, each ending with a token for which `ends` holds, given the run's first.
pub fn split(stream: TokenStream, ends: impl Fn(&TokenTree, &TokenTree) -> bool) -> Vec<Vec<TokenTree>> {
    let mut runs: Vec<Vec<TokenTree>> = vec![Vec::new()];
    for token in stream {
        let at = runs.len() - 1;
        let is_last = ends(runs[at].first().unwrap_or(&token), &token);
        runs[at].push(token);
        runs.extend(is_last.then(Vec::new));
    }
    runs.retain(|run| !run.is_empty());
    runs
}

pub fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn is_braced(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

impl Place {
    fn span_of_run(&self, run: &[TokenTree]) -> Option<Span> {
        Some(self.span(run.first()?).to(self.span(run.last()?)))
    }

    /// The text between a macro's brackets.
    pub fn inside(&self, call: &syn::Macro) -> Span {
        let brackets = call.delimiter.span();
        self.file.span(brackets.open().byte_range().end..brackets.close().byte_range().start)
    }

    pub fn header(&self, arguments: TokenStream) -> Vec<Span> {
        header_items(arguments).iter().filter_map(|item| self.span_of_run(item)).collect()
    }

    pub fn hints(&self, attributes: &[syn::Attribute]) -> Vec<Hint> {
        let hint = |meta: &syn::Meta, span: Span| {
            let name = meta.path().get_ident()?.to_string();
            let kind = if name == "cfg" { None } else { Some(HintKind::from_name(&name)?) };
            let runs = hint_arguments(kind, arguments(meta));
            Some(Hint { kind, span, arguments: runs.iter().filter_map(|run| self.span_of_run(run)).collect() })
        };
        let hints = |attribute: &syn::Attribute| match conditional(&attribute.meta) {
            Some(_) => unconditional(&attribute.meta).iter().filter_map(|meta| hint(meta, self.span(meta))).collect(),
            None => Vec::from_iter(hint(&attribute.meta, self.span(attribute))),
        };
        attributes.iter().flat_map(hints).collect()
    }
}

fn has_block(first_word: &str) -> bool {
    matches!(first_word, "machine" | "phase")
}

/// The tokens of each item of a `#[program(...)]`.
pub fn header_items(arguments: TokenStream) -> Vec<Vec<TokenTree>> {
    split(arguments, |first, token| is_punct(token, ';') || is_braced(token) && has_block(&first.to_string()))
}

/// The `;` that the last item of a `#[program(...)]` may lack, given the item's first word and its end.
pub fn missing_end(first_word: &str, end: &str) -> &'static str {
    if end.ends_with(';') || end.ends_with('}') && has_block(first_word) { "" } else { ";" }
}

/// The tokens of each argument of a hint. Only `when` has several.
pub fn hint_arguments(kind: Option<HintKind>, tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let is_separator = |token: &TokenTree| kind == Some(HintKind::When) && is_punct(token, ',');
    let mut runs = split(tokens, |_, token| is_separator(token));
    runs.iter_mut().for_each(|run| _ = run.pop_if(|last| is_separator(last)));
    runs
}

/// The names that follow `word` outside all brackets, each before a block.
pub fn declared(stream: TokenStream, word: &str) -> Vec<String> {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let name = |three: &[TokenTree]| match three {
        [TokenTree::Ident(first), TokenTree::Ident(name), block] if first == word && is_braced(block) => {
            Some(name.to_string())
        }
        _ => None,
    };
    tokens.windows(3).filter_map(name).collect()
}

/// What some tokens may call, at any depth: functions, and macros with their `!`.
pub fn words(stream: TokenStream) -> Vec<String> {
    let (mut found, mut tokens) = (Vec::new(), stream.into_iter().peekable());
    let is_list = |group: &Group| group.delimiter() == Delimiter::Parenthesis;
    while let Some(token) = tokens.next() {
        match (token, tokens.peek()) {
            (TokenTree::Group(group), _) => found.extend(words(group.stream())),
            (TokenTree::Ident(word), Some(next)) if is_punct(next, '!') => found.push(format!("{word}!")),
            (TokenTree::Ident(word), Some(TokenTree::Group(next))) if is_list(next) => found.push(name(&word)),
            (TokenTree::Ident(word), Some(next)) if is_punct(next, ':') => found.push(name(&word)),
            _ => {}
        }
    }
    found
}
