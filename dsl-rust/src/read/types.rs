//! Types and paths, as far as telling numbers and methods apart needs them.

use super::Place;
use super::tokens::name;
use crate::index::Type;

/// A method call goes through these to what they hold.
const POINTERS: [&str; 11] = [
    "Box",
    "Rc",
    "Arc",
    "Pin",
    "Cow",
    "Ref",
    "RefMut",
    "MutexGuard",
    "RwLockReadGuard",
    "RwLockWriteGuard",
    "ManuallyDrop",
];

fn traits<'b>(bounds: impl IntoIterator<Item = &'b syn::TypeParamBound>) -> Vec<Type> {
    let named = |bound: &syn::TypeParamBound| match bound {
        syn::TypeParamBound::Trait(bound) => Some(Type::named(&name(&bound.path.segments.last()?.ident))),
        _ => None,
    };
    bounds.into_iter().filter_map(named).collect()
}

impl Place {
    pub fn with_generics(&self, generics: &syn::Generics) -> Place {
        let mut place = self.clone();
        let bounded = |own: &syn::TypeParam| Type { name: name(&own.ident), arguments: traits(&own.bounds) };
        place.generics.extend(generics.type_params().map(bounded));
        place.generic_constants.extend(generics.const_params().map(|own| name(&own.ident)));
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            let syn::WherePredicate::Type(predicate) = predicate else { continue };
            let syn::Type::Path(bounded) = &predicate.bounded_ty else { continue };
            let generic = place.generics.iter_mut().rfind(|generic| bounded.path.is_ident(&generic.name));
            generic.into_iter().for_each(|generic| generic.arguments.extend(traits(&predicate.bounds)));
        }
        place
    }

    pub fn type_of(&self, written: &syn::Type) -> Type {
        let sequence = |element| Type { name: Type::SEQUENCE.to_string(), arguments: vec![self.type_of(element)] };
        match written {
            syn::Type::Reference(reference) => self.type_of(&reference.elem),
            syn::Type::Paren(inner) => self.type_of(&inner.elem),
            syn::Type::Array(array) => {
                let mut found = sequence(&array.elem);
                let length = quote::ToTokens::to_token_stream(&array.len).to_string();
                found.arguments.push(Type::named(if self.generic_constants.contains(&length) { "" } else { &length }));
                found
            }
            syn::Type::Tuple(tuple) => Type {
                name: Type::TUPLE.to_string(),
                arguments: tuple.elems.iter().map(|part| self.type_of(part)).collect(),
            },
            syn::Type::Slice(slice) => sequence(&slice.elem),
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                Type { name: Type::OPEN.to_string(), arguments: traits(bounds) }
            }
            syn::Type::Path(path) if path.qself.is_none() => self.type_of_path(&path.path),
            _ => Type::default(),
        }
    }

    pub fn type_of_path(&self, path: &syn::Path) -> Type {
        let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else { return Type::default() };
        match self.stands_for(&name(&first.ident)) {
            Some(known) if path.segments.len() == 1 => known,
            Some(_) => Type::default(),
            None => {
                let found = Type { name: name(&last.ident), arguments: self.type_arguments(last) };
                if POINTERS.contains(&found.name.as_str()) { found.first_argument() } else { found }
            }
        }
    }

    /// The type that `Self` or a generic parameter is.
    pub fn stands_for(&self, word: &str) -> Option<Type> {
        match word {
            "Self" => self.owner.as_ref().map(|(_, own)| own.clone()),
            _ => self
                .generics
                .iter()
                .rfind(|generic| generic.name == word)
                .map(|generic| Type { name: Type::OPEN.to_string(), ..generic.clone() }),
        }
    }

    pub fn type_arguments(&self, segment: &syn::PathSegment) -> Vec<Type> {
        let syn::PathArguments::AngleBracketed(list) = &segment.arguments else { return Vec::new() };
        let as_type = |argument: &syn::GenericArgument| match argument {
            syn::GenericArgument::Type(written) => Some(self.type_of(written)),
            _ => None,
        };
        list.args.iter().filter_map(as_type).collect()
    }

    /// The names of a path to a value. A type in front of them is put as its [`Type::name`].
    pub fn names(&self, path: &syn::ExprPath) -> Vec<String> {
        let mut names: Vec<String> = path.path.segments.iter().map(|segment| name(&segment.ident)).collect();
        if let Some(qualified) = &path.qself {
            names.splice(..names.len() - 1, [self.type_of(&qualified.ty).name]);
        } else if let Some(known) = self.stands_for(&names[0]).filter(|_| names.len() > 1) {
            names[0] = known.name;
        }
        names
    }
}
