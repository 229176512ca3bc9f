//! Code as a list of words, and the hash of those.
//!
//! Baselines store the hash. It rests on Rust's own tokens and on the rules of this folder, and on no crate's way of
//! printing them. A change to any of those rules must raise [`HASH_VERSION`].

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use superstep_core::expr::mix;

/// The version of the rules by which code is hashed.
pub const HASH_VERSION: u32 = 1;

/// These stand before `::` as types, where any other name in lower case is a module.
const PRIMITIVES: &str = "bool char str f16 f32 f64 f128 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    /// A keyword, or what may name an item.
    Name(String),
    Field(String),
    /// A variable, a label or a generic parameter, by the order in which they are bound.
    Local(usize),
    Literal(String),
    /// Punctuation or a bracket.
    Mark(char),
}

/// For each item or field that has been renamed, the name that it had.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each maps today's name to the old one")]
pub struct Renames {
    pub items: BTreeMap<String, String>,
    pub fields: BTreeMap<String, String>,
}

pub fn hash(words: &[Word], renames: &Renames) -> String {
    let text = |state, kind, text: &str| text.bytes().map(u64::from).fold(mix(state, kind), mix);
    let add = |state, word: &Word| match word {
        Word::Name(name) => text(state, 256, renames.items.get(name).unwrap_or(name)),
        Word::Field(name) => text(state, 257, renames.fields.get(name).unwrap_or(name)),
        Word::Local(number) => mix(mix(state, 258), *number as u64),
        Word::Literal(literal) => text(state, 259, literal),
        Word::Mark(mark) => mix(mix(state, 260), u64::from(*mark)),
    };
    format!("{:016x}", words.iter().fold(0, add))
}

/// Changes to some tokens, by their offsets in the file.
#[derive(Default)]
pub struct Edits {
    inserted: HashMap<usize, Vec<Word>>,
    /// From the start of what is left out to its end.
    removed: HashMap<usize, usize>,
}

impl Edits {
    pub fn insert(&mut self, before: Span, words: impl IntoIterator<Item = Word>) {
        self.inserted.entry(before.byte_range().start).or_default().extend(words);
    }

    pub fn remove_range(&mut self, range: Range<usize>) {
        let end = self.removed.entry(range.start).or_default();
        *end = range.end.max(*end);
    }

    pub fn remove(&mut self, span: Span) {
        self.remove_range(span.byte_range());
    }

    pub fn replace(&mut self, span: Span, word: Word) {
        self.insert(span, [word]);
        self.remove(span);
    }

    /// The words of some tokens, with these changes.
    pub fn apply(&self, tokens: TokenStream) -> Vec<Word> {
        let (mut words, mut labels) = (Vec::new(), Vec::new());
        let (mut hidden, mut after_quote) = (0..0, false);
        for (span, word) in flattened(tokens) {
            let start = span.byte_range().start;
            if hidden.contains(&start) {
                continue;
            }
            self.inserted.get(&start).into_iter().flatten().for_each(|word| push(&mut words, word.clone()));
            if let Some(&end) = self.removed.get(&start) {
                hidden = start..end;
                continue;
            }
            let is_label = std::mem::replace(&mut after_quote, word == Word::Mark('\''));
            push(&mut words, if is_label { numbered(&mut labels, word) } else { word });
        }
        words
    }
}

/// A word by the order in which such words were first seen.
pub fn numbered(seen: &mut Vec<Word>, word: Word) -> Word {
    Word::Local(seen.iter().position(|known| *known == word).unwrap_or_else(|| {
        seen.push(word);
        seen.len() - 1
    }))
}

/// Adds a word, and takes away what it shows to mean nothing: a last `,` or `;`, or the module before an item's name.
fn push(words: &mut Vec<Word>, word: Word) {
    use Word::{Mark, Name};
    let is_module = |name: &str| name.starts_with(char::is_lowercase) && !PRIMITIVES.split(' ').any(|own| own == name);
    let needless = match (&words[..], &word) {
        ([.., Mark('}')], Mark(';')) => return,
        ([.., Mark(',')], Mark(')' | ']' | '}' | '>' | '{')) | ([.., Mark(';')], Mark('}')) => 1,
        ([.., Name(module), Mark(':'), Mark(':')], Name(_)) if is_module(module) => 3,
        _ => 0,
    };
    words.truncate(words.len() - needless);
    words.push(word);
}

pub fn flattened(tokens: TokenStream) -> Vec<(Span, Word)> {
    fn add(tokens: TokenStream, words: &mut Vec<(Span, Word)>) {
        for token in tokens {
            match token {
                TokenTree::Ident(name) => words.push((name.span(), Word::Name(crate::read::name(&name)))),
                TokenTree::Punct(mark) => words.push((mark.span(), Word::Mark(mark.as_char()))),
                TokenTree::Literal(written) => words.push((written.span(), Word::Literal(literal(written)))),
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Brace => ('{', '}'),
                        Delimiter::Bracket => ('[', ']'),
                        Delimiter::Parenthesis | Delimiter::None => ('(', ')'),
                    };
                    words.push((group.span_open(), Word::Mark(open)));
                    add(group.stream(), words);
                    words.push((group.span_close(), Word::Mark(close)));
                }
            }
        }
    }
    let mut words = Vec::new();
    add(tokens, &mut words);
    words
}

/// Its value, however that is spelt. A string's starts with a quote.
fn literal(written: proc_macro2::Literal) -> String {
    match syn::Lit::new(written.clone()) {
        syn::Lit::Int(number) => format!("{} {}", number.base10_digits(), number.suffix()),
        syn::Lit::Float(number) => {
            format!("#{:x} {}", number.base10_parse().map_or(0, f64::to_bits), number.suffix())
        }
        syn::Lit::Str(text) => format!("\"{}", text.value()),
        _ => written.to_string(),
    }
}
