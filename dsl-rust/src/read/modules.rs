//! The files of a crate: its modules, and what it includes.

use std::collections::BTreeSet;

use syn::punctuated::Punctuated;

use super::items::is_public;
use super::tokens::{self, name};
use super::{Place, Reader};
use crate::index::{Item, Kind, ModuleId};
use crate::package;
use superstep_core::{Code, Diagnostic, LoadedFile, limits};

fn text_of(expr: &syn::Expr) -> Option<String> {
    if let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) = expr { Some(text.value()) } else { None }
}

fn path_in(meta: &syn::Meta) -> Option<String> {
    text_of(&meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?.value)
}

pub fn is_optional(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr"))
}

impl Reader<'_> {
    pub(super) fn module(&mut self, declared: &syn::ItemMod, place: &Place) {
        let own = name(&declared.ident);
        let module = self.add_module(place.module, own.clone(), &declared.attrs);
        self.index.modules[module].is_public = is_public(&declared.vis);
        self.index.modules[place.module].modules.entry(own.clone()).or_default().push(Item::Module(module));
        let (path, folder) = (declared.attrs.iter().find_map(|attribute| path_in(&attribute.meta)), &place.folder);
        if let Some((_, items)) = &declared.content {
            let folder = format!("{folder}{}/", path.unwrap_or(own));
            let place = Place { folder, is_inline: true, module, owner: None, generics: Vec::new(), ..place.clone() };
            return items.iter().for_each(|item| self.item(item, &place));
        }
        // Each file that it may be in, and the folder of that file's own modules.
        let given = |path: String| (if place.is_inline { format!("{folder}{path}") } else { path }, String::new());
        let usual =
            [(format!("{folder}{own}.rs"), format!("{own}/")), (format!("{folder}{own}/mod.rs"), String::new())];
        let choices = path.map_or(usual.to_vec(), |path| vec![given(path)]);
        let loader = self.loader;
        let load =
            |(path, folder): &(String, String)| loader.load(place.file.name(), path).map(|file| (file, folder.clone()));
        let conditional = declared.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg_attr"));
        let conditional = conditional
            .flat_map(|attribute| attribute.parse_args_with(Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated))
            .flat_map(|metas| metas.iter().skip(1).find_map(path_in));
        let found = load(&choices[0]).or_else(|why| choices.get(1).and_then(|other| load(other).ok()).ok_or(why));
        let mut seen = BTreeSet::new();
        for file in conditional.map(|path| load(&given(path))).chain([found]) {
            match file {
                _ if self.errors.len() >= limits::ERRORS => {}
                Ok((file, folder)) if seen.insert(file.identity.clone()) => self.file(file, module, folder),
                Err(why) if !is_optional(&declared.attrs) => {
                    let message = format!("cannot read the module `{own}` from `{}`: {why}", choices[0].0);
                    self.errors.push(Diagnostic::error(Code::File, message).at(place.span(&declared.ident)));
                }
                _ => {}
            }
        }
    }

    /// The file of an `include!`, or why it cannot be read. Nothing where only the build knows its path.
    pub(super) fn included(&self, call: &syn::Macro, place: &Place) -> Option<Result<LoadedFile, String>> {
        let arguments =
            |call: &syn::Macro| call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated).ok();
        let is_call = |call: &syn::Macro, word: &str| call.path.segments.last().is_some_and(|last| last.ident == word);
        let part = |expr: &syn::Expr| match expr {
            syn::Expr::Macro(call) if is_call(&call.mac, "env") => {
                text_of(arguments(&call.mac)?.first()?).filter(|variable| variable == "CARGO_MANIFEST_DIR")?;
                Some(
                    std::path::absolute(self.package.as_ref()?.path("Cargo.toml"))
                        .ok()?
                        .parent()?
                        .display()
                        .to_string(),
                )
            }
            other => text_of(other),
        };
        let path = match arguments(call)?.first()? {
            syn::Expr::Macro(call) if is_call(&call.mac, "concat") => arguments(&call.mac)?.iter().map(part).collect(),
            other => text_of(other),
        }?;
        Some(self.loader.load(place.file.name(), &path).map_err(|why| format!("cannot include `{path}`: {why}")))
    }

    /// The words that a build script may write into a file: its own, with those in its strings. Without one, any.
    pub(super) fn generated_words(&self) -> BTreeSet<String> {
        let script = self.package.as_ref().and_then(|own| package::load(self.loader, &own.build_script()).ok());
        let text = script.as_ref().map_or("cost!", |script| script.source.text());
        let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
        let words = pieces.filter_map(|piece| piece.strip_suffix('(').or(piece.ends_with('!').then_some(piece)));
        // The script's own calls are of its own functions.
        words.filter(|&word| !matches!(word, "main" | "new")).map(String::from).collect()
    }

    /// Notes each file with costs that lies beside the first of the crate just read, and that is named with no `mod`.
    pub(super) fn note_lost_modules(&mut self, root: ModuleId, first_node: usize, first_file: &LoadedFile) {
        let index = &self.index;
        let imports =
            index.modules[root..].iter().flat_map(|own| own.imports.iter().map(|(_, path)| path).chain(&own.globs));
        let paths = index.nodes[first_node..].iter().filter_map(|node| match &node.kind {
            Kind::Path(path, _) if path.len() > 1 => Some(path),
            _ => None,
        });
        let names: BTreeSet<&String> = imports.chain(paths).flat_map(|path| path.iter().take(2)).collect();
        let lost = |name: &String| {
            let load = |path: &String| self.loader.load(first_file.source.name(), path).ok();
            let file = [format!("{name}.rs"), format!("{name}/mod.rs")].iter().find_map(load)?;
            let is_lost = self.files.iter().all(|known| known.identity != file.identity)
                && !file.source.text().contains("fn main(")
                && ["cost!", "superstep::"].iter().any(|sign| file.source.text().contains(sign));
            is_lost.then(|| (name.clone(), format!("no `mod` reaches `{}`", file.source.name())))
        };
        let is_free = |name: &&String| name.starts_with(char::is_lowercase) && !self.is_library(name);
        let lost: Vec<_> = names.into_iter().filter(is_free).filter_map(lost).collect();
        self.index.modules[root].unread.extend(lost);
    }

    fn is_library(&self, name: &str) -> bool {
        self.package.as_ref().is_some_and(|package| package.names(name))
    }

    /// A module of a library is read without its tests, as it is built.
    pub(super) fn is_left_out(&self, declared: &syn::ItemMod) -> bool {
        !self.roots.is_empty() && declared.attrs.iter().any(tokens::is_test_only)
    }
}
