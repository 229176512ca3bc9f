//! What the receiver of a method is to rsmpi. Channels and a crate's own wrappers have methods of the same names.

use crate::index::{Form, Groups, Index, Kind, LocalId, NodeId, Origin, Type};

/// Types and traits, with the names that they had in 0.6.
const COMMUNICATORS: [&str; 8] = [
    "Communicator",
    "CommunicatorCollectives",
    "AnyCommunicator",
    "SimpleCommunicator",
    "SystemCommunicator",
    "UserCommunicator",
    "CartesianCommunicator",
    "InterCommunicator",
];
const PROCESSES: [&str; 3] = ["Process", "Root", "Destination"];

/// Methods and functions that give a communicator of other ranks.
const SPLITS: [&str; 10] = [
    "split_by_color",
    "split_by_color_with_key",
    "split_shared",
    "split_by_subgroup",
    "split_by_subgroup_collective",
    "split_by_subgroup_with_tag",
    "subgroup",
    "self_comm",
    "spawn_multiple",
    "merge",
];

/// Methods that give their receiver, or what it holds.
const TRANSPARENT: [&str; 7] = ["unwrap", "expect", "as_ref", "clone", "borrow", "deref", "as_communicator"];

/// How far a value is followed through variables and functions.
const DEEPEST: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receiver {
    Communicator(Group),
    /// With the call of `process_at_rank` or `this_process` that gives it, where that is in the same function.
    Process(Group, Option<NodeId>),
    /// Certainly not rsmpi's.
    Other,
    Unknown,
}

/// The ranks of a communicator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    /// All of them, in their order.
    World,
    /// Those that this call, in the same function, splits off.
    Split(NodeId),
    /// Those of this argument, for which some caller passes another communicator than the world.
    Argument(LocalId),
    Untraced,
}

impl Receiver {
    pub fn group(self) -> Option<Group> {
        if let Receiver::Communicator(group) | Receiver::Process(group, _) = self { Some(group) } else { None }
    }

    /// The same, as seen from another function, or after it may have been assigned to.
    fn untraced(self) -> Receiver {
        let far = |group| if group == Group::World { group } else { Group::Untraced };
        match self {
            Receiver::Communicator(group) => Receiver::Communicator(far(group)),
            Receiver::Process(group, _) => Receiver::Process(far(group), None),
            other => other,
        }
    }
}

impl Index {
    /// What an expression is to rsmpi.
    pub fn receiver(&self, id: NodeId) -> Receiver {
        self.tracer().node(id, 0)
    }

    /// The same for a variable.
    pub fn receiver_of_local(&self, id: LocalId) -> Receiver {
        self.tracer().local(id, 0)
    }

    /// The same for a field of the type `own`.
    pub fn receiver_of_field(&self, holder: &Type, name: &str, own: &Type) -> Receiver {
        self.tracer().field(holder, name, own)
    }

    /// The ranks of an expression that is known to be rsmpi's, by the method that is called on it.
    pub fn group_of(&self, id: NodeId) -> Group {
        self.receiver(id).group().unwrap_or(self.tracer().any_group())
    }

    fn tracer(&self) -> Tracer<'_> {
        Tracer { index: self, groups: self.groups.get_or_init(|| Groups::new(self)) }
    }
}

impl Groups {
    fn new(index: &Index) -> Groups {
        let is_homonym = |name: &&str| {
            let imports = index.modules.iter().flat_map(|module| &module.imports).filter(|(alias, _)| alias == name);
            let (ours, foreign): (Vec<_>, Vec<_>) = imports
                .filter(|(_, path)| !["crate", "self", "super"].contains(&path[0].as_str()))
                .partition(|(_, path)| path.iter().any(|part| part == "mpi"));
            let is_declared = index.types.contains(*name);
            ours.is_empty() && (is_declared && !index.aliases.contains_key(*name) || !foreign.is_empty())
        };
        let homonyms = COMMUNICATORS.into_iter().chain(PROCESSES).filter(is_homonym).collect();
        let mut groups = Groups { homonyms, ..Groups::default() };
        for function in index.functions.iter().filter(|function| function.header.is_some()) {
            // Only one of a program's communicators can be taken for its world.
            let tracer = Tracer { index, groups: &groups };
            let is_communicator = |local: &LocalId| matches!(tracer.local(*local, 0), Receiver::Communicator(_));
            let all: Vec<LocalId> = function.parameters.iter().flatten().copied().filter(is_communicator).collect();
            let world = all.iter().find(|&&local| index.locals[local].name.contains("world")).or(all.first());
            groups.arguments.extend(all.iter().filter(|&local| Some(local) != world));
        }
        let tracer = Tracer { index, groups: &groups };
        groups.exist = !groups.arguments.is_empty() || index.live_nodes().any(|id| tracer.is_split(id, 0));
        while groups.exist && groups.spread(index) {}
        groups
    }

    /// Follows each such communicator into one more call or struct, and says whether any went somewhere new.
    fn spread(&mut self, index: &Index) -> bool {
        let tracer = Tracer { index, groups: self };
        let is_part = |&id: &NodeId| tracer.node(id, 0).group().is_some_and(|group| group != Group::World);
        let (mut arguments, mut fields) = (Vec::new(), Vec::new());
        for id in index.live_nodes() {
            let node = &index.nodes[id];
            let (named, values) = match &node.kind {
                Kind::Call => (node.children[0], &node.children[1..]),
                Kind::Method(_) | Kind::Made(_) => (id, &node.children[..]),
                _ => {
                    if let (Form::Assignment, &[place, value]) = (&node.form, &node.children[..])
                        && let (Kind::Field(name), true) = (&index.nodes[place].kind, is_part(&value))
                    {
                        fields.push((index.type_of(index.nodes[place].children[0]).name, name.clone()));
                    }
                    continue;
                }
            };
            for (at, _) in values.iter().enumerate().filter(|(_, value)| is_part(value)) {
                let callees = index.callees(named).functions;
                let field = if let Form::Fields(names) = &node.form { names.get(at).cloned() } else { None };
                fields.extend(callees.is_empty().then(|| (index.type_of(id).name, field.unwrap_or_default())));
                let callees = callees.iter().map(|&callee| &index.functions[callee]);
                let helpers = callees.filter(|callee| callee.header.is_none());
                arguments.extend(helpers.filter_map(|callee| *callee.parameters.get(at)?));
            }
        }
        let known = self.arguments.len() + self.fields.len();
        self.arguments.extend(arguments);
        self.fields.extend(fields);
        self.arguments.len() + self.fields.len() > known
    }
}

impl Index {
    /// The nodes outside tests.
    fn live_nodes(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len()).filter(|&id| !self.modules[self.nodes[id].module].is_test)
    }
}

struct Tracer<'i> {
    index: &'i Index,
    groups: &'i Groups,
}

impl Tracer<'_> {
    /// That of a communicator whose source is not known.
    fn any_group(&self) -> Group {
        if self.groups.exist { Group::Untraced } else { Group::World }
    }

    fn of_type(&self, known: &Type, group: Group) -> Receiver {
        let (index, known) = (self.index, self.index.unaliased(known.clone()));
        let is_open = known.name == Type::OPEN;
        let is_among = |names: &[&str]| {
            let written = if is_open { &known.arguments[..] } else { std::slice::from_ref(&known) };
            let mut written = written.iter().map(|each| index.unaliased(each.clone()).name);
            written.any(|name| names.contains(&name.as_str()) && !self.groups.homonyms.contains(name.as_str()))
        };
        let points_on = || index.implementations.contains(&(known.name.clone(), "Deref".to_string()));
        match known.name.as_str() {
            "InterCommunicator" => Receiver::Communicator(Group::Untraced),
            _ if is_among(&PROCESSES) => Receiver::Process(group, None),
            _ if is_among(&COMMUNICATORS) => Receiver::Communicator(group),
            "Option" | "Result" => self.of_type(&known.first_argument(), group),
            name if name.is_empty() || is_open || points_on() => Receiver::Unknown,
            _ => Receiver::Other,
        }
    }

    fn local(&self, id: LocalId, depth: usize) -> Receiver {
        let local = &self.index.locals[id];
        let group = match local.origin {
            Origin::Parameter if self.groups.arguments.contains(&id) => Group::Argument(id),
            Origin::Parameter => Group::World,
            _ => self.any_group(),
        };
        match if let Origin::Value(value) = local.origin { self.node(value, depth + 1) } else { Receiver::Unknown } {
            Receiver::Unknown => self.of_type(&self.index.type_of_local(id), group),
            Receiver::Communicator(_) if local.is_mutable => Receiver::Communicator(group),
            Receiver::Process(..) if local.is_mutable => Receiver::Process(group, None),
            traced => traced,
        }
    }

    fn is_split(&self, id: NodeId, depth: usize) -> bool {
        let node = &self.index.nodes[id];
        match &node.kind {
            Kind::Method(name) if SPLITS.contains(&name.as_str()) => match self.node(node.children[0], depth + 1) {
                Receiver::Unknown => name.starts_with("split_") && !self.index.members.contains_key(name),
                receiver => receiver != Receiver::Other,
            },
            Kind::Call => {
                matches!(&self.index.nodes[node.children[0]].kind, Kind::Path(path, _) if path.ends_with(&["self_comm".into()]))
            }
            _ => false,
        }
    }

    fn node(&self, id: NodeId, depth: usize) -> Receiver {
        let (index, node) = (self.index, &self.index.nodes[id]);
        let inner = |id| self.node(id, depth + 1);
        let traced = match (&node.kind, &node.children[..]) {
            _ if depth > DEEPEST => return Receiver::Unknown,
            _ if self.is_split(id, depth) => Receiver::Communicator(Group::Split(id)),
            (Kind::Local(local), _) => return self.local(*local, depth),
            (Kind::Same | Kind::Try | Kind::Block(_), &[.., last]) => inner(last),
            (Kind::Field(name), &[base]) => self.field(&index.type_of(base), name, &index.type_of(id)),
            (Kind::Method(name), &[base, ..]) => match index.callees(id).only() {
                Some(function) => inner(index.functions[function].body).untraced(),
                None => self.method(id, name, base, depth),
            },
            (Kind::Call, &[named, ref arguments @ ..]) => match (index.callees(named).only(), &index.nodes[named].kind)
            {
                (Some(function), _) => inner(index.functions[function].body).untraced(),
                (None, Kind::Path(path, _)) => {
                    match (&path.iter().map(String::as_str).collect::<Vec<_>>()[..], arguments) {
                        ([.., owner, "world"], []) => match self.of_type(&Type::named(owner), Group::World) {
                            // Its owner is not what it gives.
                            Receiver::Other => Receiver::Unknown,
                            known => known,
                        },
                        ([.., "Box" | "Rc" | "Arc", "new" | "clone"] | ["Some" | "Ok"], &[held]) => inner(held),
                        _ => Receiver::Unknown,
                    }
                }
                _ => Receiver::Unknown,
            },
            _ => Receiver::Unknown,
        };
        if traced == Receiver::Unknown { self.of_type(&index.type_of(id), self.any_group()) } else { traced }
    }

    /// What a method that is not the crate's own gives.
    fn method(&self, id: NodeId, name: &str, base: NodeId, depth: usize) -> Receiver {
        let base = || self.node(base, depth + 1);
        match name {
            "world" if self.index.nodes[id].children.len() == 1 && !self.index.members.contains_key(name) => {
                Receiver::Communicator(Group::World)
            }
            "process_at_rank" | "this_process" => {
                Receiver::Process(base().group().unwrap_or(self.any_group()), Some(id))
            }
            "duplicate" | "create_cartesian_communicator" => {
                base().group().map_or(Receiver::Unknown, Receiver::Communicator)
            }
            _ if TRANSPARENT.contains(&name) => {
                Some(base()).filter(|base| base.group().is_some()).unwrap_or(Receiver::Unknown)
            }
            _ => Receiver::Unknown,
        }
    }

    fn field(&self, holder: &Type, name: &str, own: &Type) -> Receiver {
        let is_part =
            [name, ""].iter().any(|field| self.groups.fields.contains(&(holder.name.clone(), field.to_string())));
        let group = if is_part { Group::Untraced } else { Group::World };
        // A struct's parameter often has its bounds only on the `impl`.
        match &holder.arguments[..] {
            [only] if *own == Type::named(Type::OPEN) => self.of_type(only, group),
            _ => self.of_type(own, group),
        }
    }
}
