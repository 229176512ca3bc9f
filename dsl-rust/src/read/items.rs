//! Modules, functions, constants, types and imports.

use super::tokens::{self, name};
use super::{Place, Reader, macros};
use crate::index::{Block, Constant, Function, Item, Owner, Type};

pub(super) fn is_public(visibility: &syn::Visibility) -> bool {
    match visibility {
        syn::Visibility::Public(_) => true,
        syn::Visibility::Restricted(restricted) => restricted.path.is_ident("crate"),
        _ => false,
    }
}

impl Reader<'_> {
    pub(super) fn item(&mut self, item: &syn::Item, place: &Place) {
        if let syn::Item::Macro(syn::ItemMacro { ident: Some(ident), mac, .. }) = item {
            self.index.outlines.entry(format!("{ident}!")).or_default().add(mac.tokens.clone(), false);
        }
        match item {
            syn::Item::Mod(module) if self.is_left_out(module) => {}
            syn::Item::Mod(module) => self.module(module, place),
            syn::Item::Fn(function) => self.function(&function.attrs, &function.sig, &function.block, place),
            syn::Item::Const(item) => self.constant(&item.ident, is_public(&item.vis), (&item.ty, &item.expr), place),
            syn::Item::Static(item) if matches!(item.mutability, syn::StaticMutability::None) => {
                self.constant(&item.ident, is_public(&item.vis), (&item.ty, &item.expr), place);
            }
            syn::Item::Use(import) => self.import(&import.tree, Vec::new(), place),
            syn::Item::ExternCrate(item) => {
                let original = if item.ident == "self" { "crate".to_string() } else { name(&item.ident) };
                let alias = name(item.rename.as_ref().map_or(&item.ident, |(_, alias)| alias));
                self.index.modules[place.module].imports.push((alias, vec![original]));
            }
            syn::Item::Impl(block) => self.implementation(block, &place.with_generics(&block.generics)),
            syn::Item::Trait(declared) => self.provided_methods(declared, place),
            syn::Item::Struct(declared) => {
                let (owner, place) =
                    (self.declare_type(&declared.ident, place), place.with_generics(&declared.generics));
                for (at, field) in declared.fields.iter().enumerate() {
                    let key = (owner.clone(), field.ident.as_ref().map_or_else(|| at.to_string(), name));
                    // Two types of one name, in different modules, leave the field's type in doubt.
                    let found = place.type_of(&field.ty);
                    let known = self.index.fields.entry(key).or_insert_with(|| found.clone());
                    *known = if *known == found { found } else { Type::default() };
                }
            }
            syn::Item::Enum(declared) => _ = self.declare_type(&declared.ident, place),
            syn::Item::Type(alias) => {
                let alias_name = self.declare_type(&alias.ident, place);
                let found = place.with_generics(&alias.generics).type_of(&alias.ty);
                let known = self.index.aliases.entry(alias_name).or_insert_with(|| found.clone());
                if !self.index.modules[place.module].is_test {
                    *known = known.either(&found);
                }
            }
            syn::Item::Macro(item) => match &item.ident {
                Some(ident) => self.index.macros.entry(format!("{ident}!")).or_default().extend(
                    [tokens::words(item.mac.tokens.clone()), macros::exits(item.mac.tokens.clone(), false)].concat(),
                ),
                None if self.model_block(&item.mac, place) => {}
                None => self.item_macro(&item.mac, &item.attrs, place),
            },
            _ => {}
        }
    }

    fn declare_type(&mut self, ident: &syn::Ident, place: &Place) -> String {
        self.index.modules[place.module].types.insert(name(ident));
        self.index.types.insert(name(ident));
        name(ident)
    }

    /// Notes a `model!`, and says whether it is one.
    pub(super) fn model_block(&mut self, call: &syn::Macro, place: &Place) -> bool {
        let is_model = tokens::is_ours(&call.path, "model");
        if is_model {
            let [programs, machines] = ["program", "machine"].map(|word| tokens::declared(call.tokens.clone(), word));
            self.index.blocks.push(Block { text: place.inside(call), module: place.module, programs, machines });
        }
        is_model
    }

    fn import(&mut self, tree: &syn::UseTree, mut path: Vec<String>, place: &Place) {
        let (last, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(name(&step.ident));
                return self.import(&step.tree, path, place);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone(), place));
            }
            syn::UseTree::Glob(_) => return self.index.modules[place.module].globs.push(path),
            syn::UseTree::Name(leaf) => (name(&leaf.ident), None),
            syn::UseTree::Rename(leaf) => (name(&leaf.ident), Some(name(&leaf.rename))),
        };
        path.extend((last != "self" || path.is_empty()).then_some(last));
        let own = path[path.len() - 1].clone();
        self.index.aliases.extend(alias.clone().map(|alias| (alias, Type::named(&own))));
        self.index.modules[place.module].imports.push((alias.unwrap_or(own), path));
    }

    fn implementation(&mut self, block: &syn::ItemImpl, place: &Place) {
        let (own, trait_name) =
            (place.type_of(&block.self_ty), block.trait_.as_ref().map(|(path, _)| place.type_of_path(path).name));
        self.index.implementations.extend(trait_name.clone().map(|trait_name| (own.name.clone(), trait_name)));
        let mut place =
            Place { owner: Some((Owner { type_name: own.name.clone(), trait_name }, own)), ..place.clone() };
        // A constant of a type with a lifetime or a size has no plain path either.
        place.generics.extend((!block.generics.params.is_empty()).then(Type::default));
        if block.attrs.iter().any(tokens::is_test_only) {
            place.module = self.add_module(place.module, String::new(), &block.attrs);
        }
        for item in &block.items {
            match item {
                syn::ImplItem::Fn(method) => self.function(&method.attrs, &method.sig, &method.block, &place),
                syn::ImplItem::Macro(item) => self.item_macro(&item.mac, &item.attrs, &place),
                syn::ImplItem::Const(item) => {
                    self.constant(&item.ident, is_public(&item.vis), (&item.ty, &item.expr), &place)
                }
                _ => {}
            }
        }
    }

    fn provided_methods(&mut self, declared: &syn::ItemTrait, place: &Place) {
        let owner =
            Owner { type_name: Type::OPEN.to_string(), trait_name: Some(self.declare_type(&declared.ident, place)) };
        self.index.traits.insert(name(&declared.ident));
        let place = Place { owner: Some((owner, Type::named(Type::OPEN))), ..place.with_generics(&declared.generics) };
        for item in &declared.items {
            if let syn::TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) = item {
                self.function(attrs, sig, body, &place);
            } else if let syn::TraitItem::Const(syn::TraitItemConst { ident, ty, default: Some((_, value)), .. }) = item
            {
                self.constant(ident, false, (ty, value), &place);
            } else if let syn::TraitItem::Macro(item) = item {
                self.item_macro(&item.mac, &item.attrs, &place);
            }
        }
    }

    fn declare(&mut self, own: &str, item: Item, place: &Place) {
        let names =
            if place.owner.is_some() { &mut self.index.members } else { &mut self.index.modules[place.module].values };
        names.entry(own.to_string()).or_default().push(item);
    }

    fn constant(
        &mut self,
        ident: &syn::Ident,
        is_public: bool,
        (declared, value): (&syn::Type, &syn::Expr),
        place: &Place,
    ) {
        let value = self.constant_value(value, place);
        let owner = place.owner.as_ref().map(|(owner, _)| owner.clone());
        let is_plain = place.generics.is_empty() && owner.as_ref().is_none_or(|owner| owner.trait_name.is_none());
        self.declare(&name(ident), Item::Constant(self.index.constants.len()), place);
        let (name, module, declared) = (name(ident), place.module, place.type_of(declared));
        self.index.constants.push(Constant { name, module, owner, is_public, is_plain, declared, value });
    }

    fn function(
        &mut self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        block: &syn::Block,
        outer: &Place,
    ) {
        let module = self.add_module(outer.module, String::new(), attributes);
        let place = Place { module, ..outer.with_generics(&signature.generics) };
        self.index.modules[module].generic_constants = place.generic_constants.clone();
        let (parameters, body) = self.function_body(signature, block, &place);
        self.index.switches.extend(tokens::switch(attributes));
        let header = tokens::our_attribute(attributes, "program").map(|arguments| place.header(arguments));
        self.declare(&name(&signature.ident), Item::Function(self.index.functions.len()), outer);
        self.index.functions.push(Function {
            name: name(&signature.ident),
            span: place.span(&signature.ident),
            module,
            owner: place.owner.as_ref().map(|(owner, _)| owner.clone()),
            parameters,
            has_self: signature.receiver().is_some(),
            returns: if let syn::ReturnType::Type(_, written) = &signature.output {
                place.type_of(written)
            } else {
                Type::default()
            },
            body,
            is_annotated: header.is_some() || tokens::our_attribute(attributes, "phase").is_some(),
            header,
        });
    }
}
