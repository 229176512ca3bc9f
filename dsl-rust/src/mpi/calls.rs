//! The calls of rsmpi 0.6 to 0.8 that send, and what their arguments are.

use super::Receiver;
use crate::index::{Form, Index, Kind, NodeId};
use superstep_core::{Code, Diagnostic};

/// How much of a buffer is the size that the language means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Share {
    All,
    /// It has a block for each rank.
    Block,
}
use Share::{All, Block};

/// A method's name, its statement, its number of arguments, and those that give the size, the best first. A `varcount`
/// call counts with its mean block.
type Signature = (&'static str, &'static str, usize, &'static [(usize, Share)]);

const OF_COMMUNICATORS: [Signature; 9] = [
    ("barrier", "barrier", 0, &[]),
    ("all_gather_into", "allgather", 2, &[(0, All), (1, Block)]),
    ("all_gather_varcount_into", "allgather", 2, &[(1, Block), (0, All)]),
    ("all_to_all_into", "alltoall", 2, &[(0, Block), (1, Block)]),
    ("all_to_all_varcount_into", "alltoallv", 2, &[]),
    ("all_reduce_into", "allreduce", 3, &[(0, All), (1, All)]),
    ("reduce_scatter_block_into", "reduce_scatter", 3, &[(0, All)]),
    ("scan_into", "scan", 3, &[(0, All), (1, All)]),
    ("exclusive_scan_into", "scan", 3, &[(0, All), (1, All)]),
];

const OF_PROCESSES: [Signature; 15] = [
    ("broadcast_into", "broadcast", 1, &[(0, All)]),
    ("gather_into", "gather", 1, &[(0, All)]),
    ("gather_into_root", "gather", 2, &[(0, All), (1, Block)]),
    ("gather_varcount_into", "gather", 1, &[(0, All)]),
    ("gather_varcount_into_root", "gather", 2, &[(1, Block), (0, All)]),
    ("scatter_into", "scatter", 1, &[(0, All)]),
    ("scatter_into_root", "scatter", 2, &[(1, All), (0, Block)]),
    ("scatter_varcount_into", "scatter", 1, &[(0, All)]),
    ("scatter_varcount_into_root", "scatter", 2, &[(0, Block), (1, All)]),
    ("reduce_into", "reduce", 2, &[(0, All)]),
    ("reduce_into_root", "reduce", 3, &[(0, All), (1, All)]),
    ("send", SEND, 1, &[(0, All)]),
    ("buffered_send", SEND, 1, &[(0, All)]),
    ("synchronous_send", SEND, 1, &[(0, All)]),
    ("ready_send", SEND, 1, &[(0, All)]),
];

/// Functions whose first arguments are the message and its destination, and their numbers of arguments.
const EXCHANGES: [(&str, usize); 6] = [
    ("send_receive", 3),
    ("send_receive_with_tags", 5),
    ("send_receive_into", 4),
    ("send_receive_into_with_tags", 6),
    ("send_receive_replace_into", 3),
    ("send_receive_replace_into_with_tags", 5),
];

const TRAITS: [&str; 3] = ["CommunicatorCollectives", "Root", "Destination"];

pub const SEND: &str = "send";

/// A call that sends.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    /// The first word of its statement in the language.
    pub operation: &'static str,
    /// The communicator, the root or the destination. A function of `mpi::ffi` has none.
    pub target: Option<NodeId>,
    pub is_on_process: bool,
    pub buffers: Vec<(NodeId, Share)>,
}

impl Call {
    pub fn is_for_root(&self) -> bool {
        self.name.ends_with("_root")
    }

    pub fn is_immediate(&self) -> bool {
        self.name.starts_with("immediate_")
    }

    /// Its hint, with words in place of what the user must say.
    pub fn hint(&self) -> String {
        let statement = match self.operation {
            "barrier" => "barrier".to_string(),
            SEND => "send SIZE to PEER".to_string(),
            "alltoallv" => "alltoallv SIZE_FOR_PEER".to_string(),
            operation @ ("gather" | "scatter" | "allgather" | "alltoall") => format!("{operation} SIZE_OF_ONE_BLOCK"),
            operation => format!("{operation} SIZE"),
        };
        format!("say what it sends, with `#[mpi({statement})]` on the statement")
    }

    /// Whether the root makes one of the two calls, and the other ranks the other.
    pub fn is_twin_of(&self, other: &Call) -> bool {
        self.is_for_root() != other.is_for_root()
            && self.name.trim_end_matches("_root") == other.name.trim_end_matches("_root")
    }
}

/// The statement for a word of the language, or for a name of MPI's C functions, without a difference in case or form.
pub fn operation_named(word: &str) -> Option<&'static str> {
    let word = word.to_lowercase();
    let named = |word: &str| match word {
        "bcast" => Some("broadcast"),
        "exscan" => Some("scan"),
        "reduce_scatter_block" => Some("reduce_scatter"),
        "bsend" | "ssend" | "rsend" | "sendrecv" | "sendrecv_replace" => Some(SEND),
        _ => OF_COMMUNICATORS.iter().chain(&OF_PROCESSES).map(|known| known.1).find(|known| *known == word),
    };
    let blocking = word.strip_prefix('i').unwrap_or(&word);
    named(blocking).or_else(|| named(blocking.strip_suffix(['v', 'w'])?))
}

/// Names that are rsmpi's wherever they stand, as in a macro that cannot be expanded.
pub fn telling_names() -> impl Iterator<Item = String> {
    let methods = OF_COMMUNICATORS.iter().map(|known| known.0);
    let names = methods.chain(OF_PROCESSES.iter().map(|known| known.0).filter(|&name| name != SEND));
    let names = names.chain(["send_with_tag"]).flat_map(|name| [name.to_string(), format!("immediate_{name}")]);
    // A channel has a `send` too, so rsmpi's is known by its destination.
    names.chain(EXCHANGES.map(|(name, _)| name.to_string())).chain(["process_at_rank".to_string()])
}

impl Index {
    /// What a node sends, if it is a call of rsmpi's.
    pub fn mpi_call(&self, id: NodeId) -> Option<Call> {
        let node = &self.nodes[id];
        match (&node.kind, &node.children[..]) {
            (Kind::Method(name), &[target, ref arguments @ ..]) => {
                method(name, target, arguments).filter(|call| self.is_rsmpis(id, call))
            }
            (Kind::Call, &[named, ref arguments @ ..]) => {
                let Kind::Path(path, _) = &self.nodes[named].kind else { return None };
                let call = match (&path[..], arguments) {
                    ([.., owner, name], &[target, ref arguments @ ..]) if TRAITS.contains(&owner.as_str()) => {
                        method(name, target, arguments)
                    }
                    _ => self.function(path.last()?, arguments),
                };
                call.filter(|_| self.callees(named).functions.is_empty())
            }
            _ => None,
        }
    }

    fn function(&self, name: &str, arguments: &[NodeId]) -> Option<Call> {
        let call = |operation, target: Option<NodeId>, buffers| Call {
            name: name.to_string(),
            operation,
            target,
            is_on_process: target.is_some(),
            buffers,
        };
        match name.strip_prefix("MPI_") {
            Some(name) => Some(call(operation_named(name)?, None, Vec::new())),
            None => (EXCHANGES.contains(&(name, arguments.len())) && self.receiver(arguments[1]) != Receiver::Other)
                .then(|| call(SEND, Some(arguments[1]), vec![(arguments[0], All)])),
        }
    }

    /// Whether a method call that has the name and the arguments of one of rsmpi's is that.
    fn is_rsmpis(&self, id: NodeId, call: &Call) -> bool {
        let (node, own) = (&self.nodes[id], || self.callees(id));
        match self.receiver(node.children[0]) {
            Receiver::Process(..) => true,
            Receiver::Communicator(_) => !call.is_on_process,
            Receiver::Other => false,
            Receiver::Unknown if own().only().is_some() => false,
            // A channel's `send` gives a result, which callers use, and takes its message by value.
            Receiver::Unknown if call.name == SEND => {
                let is_lent = self.nodes[node.children[1]].form == Form::Borrow;
                is_lent && node.form == Form::Dropped && own().functions.is_empty() && self.imports_mpi(id)
            }
            // If the crate has such a method too, and that has a cost, the call is refused as ambiguous.
            Receiver::Unknown => own().functions.is_empty() && (call.name != "barrier" || self.imports_mpi(id)),
        }
    }

    /// The error for a method call that is not known to be rsmpi's, and may be.
    pub fn doubt_about(&self, id: NodeId) -> Option<Diagnostic> {
        let node = &self.nodes[id];
        let (Kind::Method(name), &[target, ref arguments @ ..]) = (&node.kind, &node.children[..]) else { return None };
        let call = method(name, target, arguments).filter(|call| !self.is_rsmpis(id, call))?;
        let is_like_channel =
            call.name == SEND && (self.nodes[arguments[0]].form != Form::Borrow || node.form != Form::Dropped);
        // A prelude of the crate's own may pass the traits on.
        let has_prelude = self
            .ancestors(node.module)
            .any(|at| self.modules[at].globs.iter().any(|glob| glob.len() > 1 && glob[0] == "crate"));
        (self.receiver(target) == Receiver::Unknown && !is_like_channel && (self.imports_mpi(id) || has_prelude)).then(
            || {
                Diagnostic::error(
                    Code::Rust,
                    format!("this `{name}` may be rsmpi's, since its receiver's type is not written"),
                )
                .at(node.span)
                .help(format!("write the type on a `let`; or {}; or add `#[no_cost]`", call.hint()))
            },
        )
    }

    /// Whether rsmpi's traits may be in scope, without which their methods cannot be called.
    fn imports_mpi(&self, id: NodeId) -> bool {
        let is_rsmpis = |path: &Vec<String>| path.iter().any(|part| part == "mpi");
        let mut has_glob = true;
        self.ancestors(self.nodes[id].module).any(|at| {
            let (module, is_seen) = (&self.modules[at], has_glob);
            has_glob &=
                self.is_body(at) || module.globs.iter().any(|glob| ["super", "crate"].contains(&glob[0].as_str()));
            is_seen && module.imports.iter().map(|(_, path)| path).chain(&module.globs).any(is_rsmpis)
        })
    }

    /// Whether a node is a call of `scope` or `multiple_scope`, which runs its closure once and ends its requests.
    pub fn is_request_scope(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let (Kind::Call, &[named, _, ..]) = (&node.kind, &node.children[..]) else { return false };
        let Kind::Path(path, _) = &self.nodes[named].kind else { return false };
        let is_imported = |name: &String| {
            let mut modules = self.ancestors(node.module).map(|module| &self.modules[module]);
            modules.any(|module| {
                let named = module.imports.iter().filter(|(alias, _)| alias == name).map(|(_, path)| path);
                named.chain(&module.globs).any(|path| path.iter().any(|part| part == "request"))
            })
        };
        match &path[..] {
            [.., name] if name != "scope" => name == "multiple_scope" && self.callees(named).functions.is_empty(),
            [.., module, _] => module == "request",
            _ => is_imported(&path[0]),
        }
    }

    /// Whether a rank waits for a message at this node.
    pub fn awaits_message(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        match &node.kind {
            Kind::Method(name) if name.starts_with("receive") || name.starts_with("matched_receive") => {
                self.receiver(node.children[0]) != Receiver::Other
            }
            Kind::Method(name) => {
                ["wait", "wait_all", "wait_any", "wait_some", "wait_without_status"].contains(&name.as_str())
            }
            _ => {
                self.is_request_scope(id) || self.mpi_call(id).is_some_and(|call| call.name.starts_with("send_receive"))
            }
        }
    }
}

fn method(name: &str, target: NodeId, arguments: &[NodeId]) -> Option<Call> {
    let stem = name.trim_start_matches("immediate_");
    let arguments = if stem == name || stem == "barrier" { arguments } else { arguments.get(1..)? };
    let (stem, tags) = stem.strip_suffix("_with_tag").map_or((stem, 0), |stem| (stem, 1));
    let find =
        |all: &[Signature]| all.iter().find(|known| known.0 == stem && known.2 + tags == arguments.len()).copied();
    let is_on_process = find(&OF_COMMUNICATORS).is_none();
    let (_, operation, _, buffers) = find(&OF_COMMUNICATORS).or_else(|| find(&OF_PROCESSES))?;
    let buffers = buffers.iter().map(|&(at, share)| (arguments[at], share)).collect();
    Some(Call { name: name.to_string(), operation, target: Some(target), is_on_process, buffers })
}
