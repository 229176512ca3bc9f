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

impl Place {
    pub fn with_generics(&self, generics: &syn::Generics) -> Place {
        let mut place = self.clone();
        place.generics.extend(generics.type_params().map(|parameter| name(&parameter.ident)));
        place
    }

    pub fn type_of(&self, written: &syn::Type) -> Type {
        let sequence = |element| Type { name: Type::SEQUENCE.to_string(), arguments: vec![self.type_of(element)] };
        match written {
            syn::Type::Reference(reference) => self.type_of(&reference.elem),
            syn::Type::Paren(inner) => self.type_of(&inner.elem),
            syn::Type::Array(array) => sequence(&array.elem),
            syn::Type::Slice(slice) => sequence(&slice.elem),
            syn::Type::ImplTrait(_) | syn::Type::TraitObject(_) => Type::named(Type::OPEN),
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
            _ => self.generics.iter().any(|generic| generic == word).then(|| Type::named(Type::OPEN)),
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
