//! Which function or constant a name stands for, and what type an expression has, as far as the source shows.

use super::index::{ConstantId, FunctionId, Index, Item, Kind, LocalId, ModuleId, NodeId, Origin, Owner, Type};
use super::search::{Departure, MOST_ALIASES, Search};

/// No method call goes through these to what they hold.
pub const CONTAINERS: [&str; 14] = [
    Type::SEQUENCE,
    "Vec",
    "VecDeque",
    "HashMap",
    "BTreeMap",
    "HashSet",
    "BTreeSet",
    "Option",
    "Result",
    "Mutex",
    "RwLock",
    "RefCell",
    "Sender",
    "Receiver",
];

/// What a call may run.
#[derive(Clone, Debug, Default)]
pub struct Callees {
    pub functions: Vec<FunctionId>,
    /// Whether it may as well be none of them, but another crate's.
    pub is_doubtful: bool,
}

impl Callees {
    pub fn only(&self) -> Option<FunctionId> {
        self.functions.first().copied().filter(|_| self.functions.len() == 1 && !self.is_doubtful)
    }
}

impl Index {
    /// The type behind any aliases.
    pub fn unaliased(&self, mut found: Type) -> Type {
        for _ in 0..MOST_ALIASES {
            match self.aliases.get(&found.name).filter(|other| other.name != found.name) {
                Some(other) => found = other.clone(),
                None => break,
            }
        }
        found
    }

    /// What a path to a value may stand for, and whether it may as well be another crate's.
    fn values(&self, from: ModuleId, path: &[String]) -> (Vec<Item>, bool) {
        let found = Search::new(self).path(from, path, true);
        match path {
            [name] if self.ancestors(from).any(|at| self.modules[at].generic_constants.contains(name)) => {
                (Vec::new(), false)
            }
            [.., owner, name]
                if found.is_empty() && (owner == Type::OPEN || !owner.starts_with(char::is_lowercase)) =>
            {
                let (mut found, is_doubtful) = self.members_of(from, Type::named(owner), name);
                // Two crates may each have a type of this name.
                let declared = (found.len() > 1).then(|| self.departure(from, path)).flatten().and_then(|at| {
                    let declares = |&module: &ModuleId| self.modules[module].types.contains(at.name);
                    self.ancestors(at.module)
                        .take_while(|&module| self.is_body(module))
                        .chain(self.named_ancestors(at.module).next())
                        .find(declares)
                });
                if let Some(declared) = declared {
                    found.retain(|&item| self.inherent_root(item).is_none_or(|own| own == self.root_of(declared)));
                    // So may two modules, and an `impl` beside the other one is not this one's.
                    found.retain(|&item| {
                        let home = self.holder_of(item).and_then(|(_, module)| self.named_ancestors(module).next());
                        home.is_none_or(|home| {
                            home == declared
                                || self.is_body(declared)
                                || !self.modules[home].types.contains(owner)
                                || self.aliases.contains_key(owner)
                        })
                    });
                }
                (found, is_doubtful)
            }
            _ => (found, false),
        }
    }

    /// Nothing for a path that names a function or a constant outside any `impl`.
    pub fn departure<'i>(&'i self, from: ModuleId, path: &'i [String]) -> Option<Departure<'i>> {
        Search::new(self).departure(from, path, true, 0)
    }

    fn holder_of(&self, item: Item) -> Option<(&Owner, ModuleId)> {
        match item {
            Item::Function(id) => Some((self.functions[id].owner.as_ref()?, self.functions[id].module)),
            Item::Constant(id) => Some((self.constants[id].owner.as_ref()?, self.constants[id].module)),
            Item::Module(_) => None,
        }
    }

    /// The crate of a type's own member, which is that of the type.
    fn inherent_root(&self, item: Item) -> Option<ModuleId> {
        self.holder_of(item).filter(|(owner, _)| owner.trait_name.is_none()).map(|(_, module)| self.root_of(module))
    }

    pub fn constant_named(&self, from: ModuleId, path: &[String]) -> Option<ConstantId> {
        let (found, is_doubtful) = self.values(from, path);
        if let ([Item::Constant(only)], false) = (&found[..], is_doubtful) { Some(*only) } else { None }
    }

    /// Whether a name in a module is that of a constant, or of several under `cfg`.
    pub fn names_a_constant(&self, from: ModuleId, name: &str) -> bool {
        self.values(from, &[name.to_string()]).0.iter().any(|item| matches!(item, Item::Constant(_)))
    }

    pub fn functions_named(&self, from: ModuleId, path: &[String]) -> Callees {
        let (found, is_doubtful) = self.values(from, path);
        let functions = found
            .into_iter()
            .filter_map(|item| if let Item::Function(function) = item { Some(function) } else { None });
        Callees { functions: functions.collect(), is_doubtful }
    }

    fn members_of(&self, from: ModuleId, owner: Type, name: &str) -> (Vec<Item>, bool) {
        let owner = self.unaliased(owner);
        let described = self.members.get(name).into_iter().flatten().filter_map(|&item| {
            let (holder, module) = self.holder_of(item)?;
            // A library reaches the first crate only through traits, unless it is a dev-dependency that depends on it.
            let is_behind = || self.inherent_root(item) == Some(0) && self.root_of(from) != 0;
            let is_visible = self.modules[from].is_test || !self.modules[module].is_test && !is_behind();
            is_visible
                .then(|| (item, self.unaliased(Type::named(&holder.type_name)).name, holder.trait_name.as_deref()))
        });
        let described: Vec<(Item, String, Option<&str>)> = described.collect();
        let those = |keep: &dyn Fn(&str, Option<&str>) -> bool| -> Vec<Item> {
            described
                .iter()
                .filter(|(_, holder, trait_name)| keep(holder, *trait_name))
                .map(|&(item, ..)| item)
                .collect()
        };
        let implements = |holder: &str, trait_name: &str| {
            self.implementations.contains(&(holder.to_string(), trait_name.to_string()))
        };
        if owner.name == Type::OPEN || self.traits.contains(&owner.name) {
            let of_traits = those(&|_, trait_name| trait_name.is_some());
            // Outside its own item, a type parameter has become some type with methods of its own.
            return if of_traits.is_empty() { (those(&|_, _| true), true) } else { (of_traits, false) };
        }
        let in_turn = [
            those(&|holder, trait_name| holder == owner.name && trait_name.is_none()),
            those(&|holder, _| holder == owner.name),
            those(&|holder, trait_name| {
                holder == Type::OPEN
                    && trait_name.is_some_and(|name| implements(&owner.name, name) || implements(Type::OPEN, name))
            }),
        ];
        let is_ours = self.types.contains(&owner.name);
        let may_point_on = match is_ours {
            true => implements(&owner.name, "Deref"),
            false => !owner.arguments.is_empty() && !CONTAINERS.contains(&owner.name.as_str()),
        };
        match in_turn.into_iter().find(|found| !found.is_empty()).filter(|_| !owner.name.is_empty()) {
            Some(found) => (found, false),
            None if owner.name.is_empty() || may_point_on => (those(&|_, _| true), true),
            // A method of a slice is one of a `Vec` too.
            None => (those(&|holder, _| holder == Type::SEQUENCE && owner.name == "Vec"), false),
        }
    }

    fn methods(&self, call: NodeId, receiver: Type, name: &str) -> Callees {
        let (found, is_doubtful) = self.members_of(self.nodes[call].module, receiver, name);
        let fits = |item| match item {
            Item::Function(id) => {
                let function = &self.functions[id];
                (function.has_self && function.parameters.len() == self.nodes[call].children.len()).then_some(id)
            }
            _ => None,
        };
        Callees { functions: found.into_iter().filter_map(fits).collect(), is_doubtful }
    }

    /// The functions that a path or a method call names.
    pub fn callees(&self, id: NodeId) -> Callees {
        let node = &self.nodes[id];
        match &node.kind {
            Kind::Path(path, _) => self.functions_named(node.module, path),
            Kind::Method(name) if self.members.contains_key(name) => {
                self.methods(id, self.type_of(node.children[0]), name)
            }
            _ => Callees::default(),
        }
    }

    pub fn type_of_local(&self, local: LocalId) -> Type {
        let local = &self.locals[local];
        match local.origin {
            _ if !local.declared.name.is_empty() => self.unaliased(local.declared.clone()),
            Origin::Value(value) => self.type_of(value),
            Origin::Element(iterator) => self.element_of(self.type_of(iterator)),
            _ if let Some((Origin::Value(whole), fields)) = &local.part_of => {
                fields.iter().fold(self.type_of(*whole), |whole, field| self.type_of_field(whole, field))
            }
            _ => Type::default(),
        }
    }

    pub fn type_of_field(&self, whole: Type, field: &str) -> Type {
        let found = match field.parse::<usize>() {
            Ok(at) if whole.name == Type::TUPLE => whole.arguments.get(at),
            _ => self.fields.get(&(whole.name.clone(), field.to_string())),
        };
        self.unaliased(found.cloned().unwrap_or_default())
    }

    fn element_of(&self, sequence: Type) -> Type {
        let holds_one_type = [Type::SEQUENCE, "Vec", "VecDeque", "Range"].contains(&sequence.name.as_str());
        if holds_one_type { self.unaliased(sequence.first_argument()) } else { Type::default() }
    }

    pub fn type_of(&self, id: NodeId) -> Type {
        let (node, child) = (&self.nodes[id], |at: usize| self.type_of(self.nodes[id].children[at]));
        let returned = |callees: Callees| callees.only().map(|function| self.functions[function].returns.clone());
        self.unaliased(match &node.kind {
            Kind::Literal(_, known) | Kind::Cast(known) | Kind::Made(known) => known.clone(),
            Kind::Local(local) => self.type_of_local(*local),
            Kind::Same => child(0),
            Kind::Try => child(0).first_argument(),
            Kind::Field(field) => self.type_of_field(child(0), field),
            Kind::Index if matches!(self.nodes[node.children[1]].kind, Kind::Range(_) | Kind::Made(_)) => child(0),
            Kind::Index => self.element_of(child(0)),
            Kind::Array if !node.children.is_empty() => {
                Type { name: Type::SEQUENCE.to_string(), arguments: vec![child(0)] }
            }
            Kind::Path(path, _) => match (self.constant_named(node.module, path), &path[..]) {
                (Some(constant), _) => self.constants[constant].declared.clone(),
                (None, [unit]) if self.types.contains(unit) => Type::named(unit),
                (None, [.., owner, variant]) if self.is_variant(owner, variant) => Type::named(owner),
                _ => Type::default(),
            },
            Kind::Call => returned(self.callees(node.children[0])).unwrap_or_else(|| self.type_made_by(&node.children)),
            Kind::Method(name) => {
                let receiver = child(0);
                returned(self.methods(id, receiver.clone(), name)).unwrap_or_else(|| {
                    match (name.as_str(), receiver.name.as_str()) {
                        ("len", _) => Type::named("usize"),
                        ("clone" | "iter" | "iter_mut" | "into_iter" | "rev", _) => receiver,
                        ("unwrap" | "expect", "Option" | "Result") | ("borrow" | "borrow_mut", "RefCell") => {
                            receiver.first_argument()
                        }
                        ("lock" | "read" | "write", "Mutex" | "RwLock") => {
                            Type { name: "Result".to_string(), ..receiver }
                        }
                        _ => Type::default(),
                    }
                })
            }
            _ => Type::default(),
        })
    }

    /// Whether a path is written as a variant of one of the crate's enums is.
    fn is_variant(&self, owner: &str, name: &str) -> bool {
        let is_camel_case = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        is_camel_case && self.types.contains(owner) && !self.traits.contains(owner)
    }

    /// The type of `Name(...)`, `Name::new(...)` and the like, where the crate has no such function.
    fn type_made_by(&self, call: &[NodeId]) -> Type {
        let Kind::Path(path, _) = &self.nodes[call[0]].kind else { return Type::default() };
        let held = || call.get(1).map(|&value| self.type_of(value));
        match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [.., "Box" | "Rc" | "Arc", "new" | "clone"] => held().unwrap_or_default(),
            [.., name @ ("Mutex" | "RwLock" | "RefCell"), "new"] => {
                Type { name: name.to_string(), arguments: held().into_iter().collect() }
            }
            [.., name, "new" | "with_capacity"] if CONTAINERS.contains(&name) || name == "String" => Type::named(name),
            [.., owner, variant] if self.is_variant(owner, variant) => Type::named(owner),
            [.., name, "default"] | [name] if self.types.contains(name) => Type::named(name),
            _ => Type::default(),
        }
    }
}
