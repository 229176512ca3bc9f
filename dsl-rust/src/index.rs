//! What is kept of a crate's source. It holds nothing of syn's, so it can outlive a macro call and cross threads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use superstep_core::Span;

pub type NodeId = usize;
pub type LocalId = usize;
pub type ModuleId = usize;
pub type FunctionId = usize;
pub type ConstantId = usize;

/// A type by its last name, without references and smart pointers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Type {
    /// Empty where it is not known.
    pub name: String,
    pub arguments: Vec<Type>,
}

impl Type {
    /// The name of a generic parameter, `dyn` or `impl`: any type with the traits that are its arguments.
    pub const OPEN: &str = "dyn";
    /// The name of arrays and slices. An array's second argument is named as its length is written.
    pub const SEQUENCE: &str = "[]";
    pub const TUPLE: &str = "()";

    pub fn named(name: &str) -> Type {
        Type { name: name.to_string(), arguments: Vec::new() }
    }

    /// What is known of an alias that two modules, or two sides of a `cfg`, declare. A number stays one, and has the
    /// other as its argument, which leaves its width open.
    pub fn either(&self, other: &Type) -> Type {
        let class = |known: &Type| {
            let width = known.name.strip_prefix(['i', 'u', 'f'])?;
            (width == "size" || width.parse::<u8>().is_ok()).then(|| known.name.starts_with('f'))
        };
        match class(self) {
            _ if self == other => self.clone(),
            Some(own) if class(other) == Some(own) => Type { name: other.name.clone(), arguments: vec![self.clone()] },
            _ if self.name == other.name => {
                let arguments = self.arguments.iter().zip(&other.arguments).map(|(own, other)| own.either(other));
                Type { name: self.name.clone(), arguments: arguments.collect() }
            }
            _ => Type::default(),
        }
    }

    pub fn first_argument(self) -> Type {
        self.arguments.into_iter().next().filter(|_| self.name != Type::OPEN).unwrap_or_default()
    }
}

/// A module, or the body of a function, which sees its parent's names too.
#[derive(Debug, Default)]
pub struct Module {
    pub parent: Option<ModuleId>,
    /// Empty for a body and for the first crate's root. A library's root has the library's.
    pub name: String,
    pub is_public: bool,
    pub is_test: bool,
    pub values: BTreeMap<String, Vec<Item>>,
    pub modules: BTreeMap<String, Vec<Item>>,
    pub types: BTreeSet<String>,
    /// For a body, the `const` parameters of its function and its `impl`, which hide constants of their names.
    pub generic_constants: Vec<String>,
    pub imports: Vec<(String, Vec<String>)>,
    pub globs: Vec<Vec<String>>,
    /// For a crate's root, the roots of the libraries that have been read for it, by the names that it gives them.
    pub crates: BTreeMap<String, ModuleId>,
    /// The modules that may hold costs and cannot be read, each with why. A root has such libraries too.
    pub unread: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Function(FunctionId),
    Constant(ConstantId),
    Module(ModuleId),
}

/// The `impl` or trait that holds a function or constant.
#[derive(Clone, Debug)]
pub struct Owner {
    pub type_name: String,
    pub trait_name: Option<String>,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// Its body's own.
    pub module: ModuleId,
    pub owner: Option<Owner>,
    /// With `self` first, if it has one. Absent for a pattern that is no plain name.
    pub parameters: Vec<Option<LocalId>>,
    pub has_self: bool,
    pub returns: Type,
    pub body: NodeId,
    /// Whether an attribute of ours is there to take its hints away.
    pub is_annotated: bool,
    /// For a `#[program]`, each item of its attribute.
    pub header: Option<Vec<Span>>,
}

#[derive(Debug)]
pub struct Constant {
    pub name: String,
    pub module: ModuleId,
    pub owner: Option<Owner>,
    pub is_public: bool,
    /// Whether `const` code may read it, as it may not an item with generics around it.
    pub is_plain: bool,
    pub declared: Type,
    pub value: NodeId,
}

#[derive(Debug)]
pub struct Local {
    pub name: String,
    pub span: Span,
    /// The one that was in scope before it.
    pub previous: Option<LocalId>,
    pub declared: Type,
    pub origin: Origin,
    /// Whether it is `mut`, or `is_lent`.
    pub is_mutable: bool,
    /// Whether its written type is a `&mut`.
    pub is_lent: bool,
    /// For a name in a tuple's or a struct's pattern, where the whole comes from, and the fields that lead to it.
    pub part_of: Option<(Origin, Vec<String>)>,
}

/// Where a local gets its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Parameter,
    Value(NodeId),
    /// Each element of this in turn.
    Element(NodeId),
    /// A later assignment.
    Unset,
    Pattern,
}

/// An expression or statement. All that it holds comes directly before it.
#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub form: Form,
    pub span: Span,
    /// In the order in which they run.
    pub children: Vec<NodeId>,
    /// The first node that it holds at any depth, or itself.
    pub first: NodeId,
    pub module: ModuleId,
    /// The newest local in scope where it starts.
    pub scope: Option<LocalId>,
    pub hints: Vec<Hint>,
    pub is_statement: bool,
}

/// What a `break`, `continue` or `return` leaves: a loop, a block, a closure or a function.
pub type Label = usize;

/// Children are listed in brackets.
#[derive(Debug)]
pub enum Kind {
    /// A number or truth value, as the language writes it.
    Literal(String, Type),
    Local(LocalId),
    /// With its first generic argument, as in `size_of::<f64>`.
    Path(Vec<String>, Type),
    /// `[operand]`: `-` or `!`
    Unary(char),
    /// `[left, right]`
    Binary(String),
    /// `[operand]`
    Cast(Type),
    /// `[function, arguments...]`
    Call,
    /// `[receiver, arguments...]`
    Method(String),
    /// `[base]`
    Field(String),
    /// `[array, index]`
    Index,
    /// `[elements...]`
    Array,
    /// `[elements...]`
    Tuple,
    /// `[start, end]`, and whether the end is in it.
    Range(bool),
    /// `[operand]`: brackets, a borrow or a dereference.
    Same,
    /// `[operand]`
    Try,
    /// `[fields...]`: a value that is known to have this type.
    Made(Type),
    /// `[statements...]`
    Block(Label),
    /// `[value, else]`, where those are written.
    Let(Range<LocalId>),
    /// `[condition, then, else]`
    If,
    /// `[iterator, body]`, and its variable if that is a plain name.
    For(Label, Option<LocalId>),
    /// `[condition, body]`, or `[body]` for a `loop`.
    While(Label),
    /// `[value, arms...]`
    Match,
    /// `[guard, body]`, where it has a guard.
    Arm,
    /// `[body]`: a closure, an `async` block or a macro's arguments, which may run any number of times.
    Deferred(Label, &'static str),
    /// `[value]`
    Exit {
        target: Label,
        is_continue: bool,
    },
    /// The text between the brackets of `cost!`.
    Cost(Span),
    /// `[arguments...]`: a macro that we cannot expand, its name, and the words in it that could not be parsed.
    /// A variable among those has a `$` in front.
    Macro(String, Vec<String>),
    /// `[operands...]`, each run once.
    Other,
}

/// How a node is written, where its [`Kind`] leaves that open.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    /// `&operand`
    Borrow,
    /// `&mut operand`
    MutableBorrow,
    /// `operand.await`
    Await,
    /// `left = right`
    Assignment,
    /// `[element; length]`, also in `vec!`.
    Repeat,
    /// `vec![a, b]`
    List,
    /// A struct's literal, with the names of its fields. One more child is the base after `..`.
    Fields(Vec<String>),
    /// A range that lacks an end or both: `start..`, `..end` or `..`.
    OpenRange { has_start: bool, is_inclusive: bool },
    /// A method call with this first generic argument, as in `collect::<Vec<_>>`.
    Generic(Type),
    /// The body of an `async fn`.
    Async,
    /// A statement whose value a `;` drops.
    Dropped,
    /// A macro, with what a `break` or `continue` in it would leave, and what a `return` would.
    Macro { looping: Label, body: Label },
}

/// What the author says where the Rust does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`docs/macros.md` describes each under its name")]
pub enum HintKind {
    Trips,
    When,
    Value,
    Within,
    Calls,
    NoCost,
    Mpi,
}

/// Whether the `}` at the end of some statements is a block's, and not that of a value's `if`.
fn ends_in_block(statements: &str) -> bool {
    statements
        .trim_end()
        .strip_suffix('}')
        .is_some_and(|rest| rest.trim_end_matches(['}', ' ', '\n', '\r', '\t']).ends_with([';', '{']))
}

impl HintKind {
    /// The hint that an attribute of this name is.
    pub fn from_name(name: &str) -> Option<HintKind> {
        use HintKind::*;
        let names = [
            ("trips", Trips),
            ("when", When),
            ("value", Value),
            ("within", Within),
            ("calls", Calls),
            ("no_cost", NoCost),
            ("mpi", Mpi),
        ];
        names.into_iter().find_map(|(known, kind)| (known == name).then_some(kind))
    }

    /// What must stand before and after an argument to make a statement of it.
    pub fn frame(self, argument: &str) -> (&'static str, &'static str) {
        match self {
            HintKind::Trips if argument.split_whitespace().nth(1) == Some("in") => ("for ", " {}"),
            HintKind::Trips => ("repeat ", " {}"),
            HintKind::Within => ("", " {}"),
            HintKind::Mpi => ("", if argument.trim_end().ends_with(';') || ends_in_block(argument) { "" } else { ";" }),
            _ => ("if ", " {}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hint {
    /// Absent for `cfg`, which is no hint but calls for one.
    pub kind: Option<HintKind>,
    pub span: Span,
    /// Several only for `when`.
    pub arguments: Vec<Span>,
}

/// Where a crate keeps rsmpi's communicators other than the world.
#[derive(Debug, Default)]
pub struct Groups {
    /// Whether it makes any.
    pub exist: bool,
    pub arguments: BTreeSet<LocalId>,
    /// By type and field. The field is empty where it is not known.
    pub fields: BTreeSet<(String, String)>,
    /// Names of rsmpi's that mean something else here.
    pub homonyms: BTreeSet<&'static str>,
}

/// A `model!`.
#[derive(Debug)]
pub struct Block {
    pub text: Span,
    pub module: ModuleId,
    pub programs: Vec<String>,
    pub machines: Vec<String>,
}

/// What the tokens of a macro, or of a call of one, show of the functions that it may write.
#[derive(Debug, Default)]
pub struct Outline {
    /// All of them, a macro's with its `!`.
    pub words: BTreeSet<String>,
    /// The names after `fn`.
    pub functions: BTreeSet<String>,
    /// Whether a function's name comes from its arguments.
    pub takes_names: bool,
    /// What it may call, each after the word before its `::`.
    pub calls: BTreeSet<(String, String)>,
}

/// A macro's call that stands for items.
#[derive(Debug)]
pub struct Written {
    pub span: Span,
    pub module: ModuleId,
    /// The type of the `impl` around it.
    pub owner: Option<String>,
    /// Whether it includes a file whose path only the build knows.
    pub is_generated: bool,
    pub outline: Outline,
}

#[derive(Debug, Default)]
pub struct Index {
    /// For a file that is read alone though it seems to be a module, what it lacks.
    pub why_alone: Option<String>,
    pub written: Vec<Written>,
    /// For each `macro_rules!`.
    pub outlines: BTreeMap<String, Outline>,
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    pub nodes: Vec<Node>,
    pub locals: Vec<Local>,
    pub blocks: Vec<Block>,
    /// By name, the functions and constants that have an [`Owner`].
    pub members: BTreeMap<String, Vec<Item>>,
    /// By type and field.
    pub fields: BTreeMap<(String, String), Type>,
    /// From `type` and from `use ... as`.
    pub aliases: BTreeMap<String, Type>,
    /// Each type, with a trait that it has.
    pub implementations: BTreeSet<(String, String)>,
    pub traits: BTreeSet<String>,
    /// The types and traits of all modules.
    pub types: BTreeSet<String>,
    /// The conditions of the `cfg_attr`s that hold our attributes, without their spaces.
    pub switches: BTreeSet<String>,
    /// Worked out when it is first needed.
    pub groups: std::sync::OnceLock<Groups>,
    /// For each `macro_rules!`, the functions and macros that it calls, and its ways out, such as `continue;`.
    pub macros: BTreeMap<String, Vec<String>>,
}

impl Node {
    pub fn hint(&self, kind: HintKind) -> Option<&Hint> {
        self.hints.iter().find(|hint| hint.kind == Some(kind))
    }
}

impl Index {
    /// The local that a name stands for, given the newest in scope.
    pub fn local_named(&self, scope: Option<LocalId>, name: &str) -> Option<LocalId> {
        std::iter::successors(scope, |&local| self.locals[local].previous)
            .find(|&local| self.locals[local].name == name)
    }

    /// A module and those around it, the innermost first.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self.modules[module].parent)
    }

    /// The root of a module's crate. That of the first crate is 0.
    pub fn root_of(&self, module: ModuleId) -> ModuleId {
        self.ancestors(module).last().unwrap_or(module)
    }

    pub fn is_body(&self, module: ModuleId) -> bool {
        self.modules[module].name.is_empty() && self.modules[module].parent.is_some()
    }

    /// The same, without the bodies of functions.
    pub fn named_ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.ancestors(module).filter(|&module| !self.is_body(module))
    }
}
