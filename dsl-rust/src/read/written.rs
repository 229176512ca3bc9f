//! Macro calls that stand for items.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::modules::is_optional;
use super::tokens::{is_punct, name};
use super::{Place, Reader};
use crate::index::{Outline, Written};
use superstep_core::{Code, Diagnostic};

impl Outline {
    /// Adds what these tokens show. In a call's arguments, any word may be that of a function which the macro calls.
    pub(super) fn add(&mut self, stream: TokenStream, are_arguments: bool) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let word_at = |at: Option<usize>| match tokens.get(at?)? {
            TokenTree::Ident(word) => Some(name(word)),
            _ => None,
        };
        for (at, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.add(group.stream(), are_arguments);
            }
            let (Some(mut word), next) = (word_at(Some(at)), tokens.get(at + 1)) else { continue };
            let is_called = match next {
                Some(TokenTree::Group(list)) => list.delimiter() == Delimiter::Parenthesis,
                Some(next) if is_punct(next, '!') => {
                    word.push('!');
                    true
                }
                other => other.is_some_and(|next| is_punct(next, ':')),
            };
            self.takes_names |= word == "fn" && word_at(Some(at + 1)).is_none() || word == "paste!";
            if word_at(at.checked_sub(1)).is_some_and(|before| before == "fn") {
                self.functions.insert(word.clone());
            } else if is_called || are_arguments {
                let owner = word_at(at.checked_sub(3)).filter(|_| is_punct(&tokens[at - 1], ':'));
                self.calls.insert((owner.unwrap_or_default(), word.clone()));
            }
            self.words.insert(word);
        }
    }
}

impl Reader<'_> {
    /// Reads what a macro's call plainly stands for, or else notes what it may write.
    pub(super) fn item_macro(&mut self, call: &syn::Macro, attributes: &[syn::Attribute], place: &Place) {
        let own = call.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
        let (mut outline, span) = (Outline::default(), place.span(&call.path));
        let is_generated = own == "include";
        if is_generated {
            match self.included(call, place) {
                Some(Ok(file)) => return self.file(file, place.module, String::new()),
                Some(Err(_)) if is_optional(attributes) => return,
                Some(Err(why)) => return self.errors.push(Diagnostic::error(Code::File, why).at(span)),
                None => outline.calls.extend(self.generated_words().into_iter().map(|word| (String::new(), word))),
            }
        } else if matches!(own.as_str(), "cfg_if" | "cfg_select") && place.owner.is_none() {
            let arms = call.tokens.clone().into_iter().filter_map(|token| match token {
                TokenTree::Group(arm) if arm.delimiter() == Delimiter::Brace => Some(arm.stream()),
                _ => None,
            });
            return arms.for_each(|arm| self.optional_items(arm, |_| true, place));
        } else {
            let is_file = |item: &syn::Item| matches!(item, syn::Item::Mod(module) if module.content.is_none());
            self.optional_items(call.tokens.clone(), is_file, place);
            outline.add(call.tokens.clone(), true);
            outline.words.insert(format!("{own}!"));
        }
        let owner = place.owner.as_ref().map(|(owner, _)| owner.type_name.clone());
        self.index.written.push(Written { span, module: place.module, owner, is_generated, outline });
    }

    /// Reads some of the items in a macro's arguments, as if each stood under a `cfg`.
    fn optional_items(&mut self, tokens: TokenStream, is_wanted: fn(&syn::Item) -> bool, place: &Place) {
        for mut item in syn::parse2::<syn::File>(tokens).into_iter().flat_map(|file| file.items).filter(is_wanted) {
            if let syn::Item::Mod(module) = &mut item {
                module.attrs.push(syn::parse_quote!(#[cfg(any())]));
            }
            self.item(&item, place);
        }
    }
}
