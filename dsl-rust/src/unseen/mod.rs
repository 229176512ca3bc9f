//! Calls that may run a cost which cannot be followed. Each is an error in a program that reaches it.

mod callbacks;
mod written;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

pub use self::callbacks::UNSEEN_TRAITS;
use super::index::{HintKind, Index, Kind, NodeId, Type};
use super::resolve::Callees;
use super::search::Departure;
use superstep_core::{Code, Diagnostic, Sources};

const HINT: &str = "add `#[no_cost]` to the call's statement, and give its cost in a `cost!` beside it";

const LOST_CALL: &str = "cannot be followed, since";

/// Whether an error is about a call into a module or a library that is not there.
pub fn is_lost_call(error: &Diagnostic) -> bool {
    error.code == Code::File && error.message.contains(LOST_CALL)
}

/// Whether two errors are about calls into the same one of those.
pub fn have_one_loss(errors: [&Diagnostic; 2]) -> bool {
    let [one, other] = errors.map(|error| error.message.split_once(LOST_CALL).map(|(_, why)| why));
    one.is_some() && one == other
}

/// What is known so far of which code holds a cost.
pub struct Known<'r> {
    pub index: &'r Index,
    pub sources: &'r Sources,
    pub holds_cost: &'r [bool],
    /// The names of the functions that hold one, and those of the macros with their `!`.
    pub costly_words: &'r HashSet<String>,
    pub callees: &'r HashMap<NodeId, Callees>,
    /// By node, once something has needed them.
    pub types: &'r OnceCell<Vec<Type>>,
}

impl Known<'_> {
    /// Each such call, with its error. The first place of an error is its cause, which calls may share.
    pub fn unseen_calls(&self) -> Vec<(NodeId, Diagnostic)> {
        [self.written_calls(), self.callbacks()].concat()
    }

    fn type_of(&self, node: NodeId) -> &Type {
        &self.types.get_or_init(|| (0..self.index.nodes.len()).map(|node| self.index.type_of(node)).collect())[node]
    }

    /// Each path that names no function that has been read, after the node that holds it.
    fn open_paths(&self) -> impl Iterator<Item = (NodeId, NodeId, &[String])> {
        let nodes = &self.index.nodes;
        let pairs = nodes.iter().enumerate().flat_map(|(id, node)| node.children.iter().map(move |&child| (id, child)));
        pairs.filter_map(|(parent, id)| match &nodes[id].kind {
            Kind::Path(path, _) if !self.callees.contains_key(&id) && nodes[id].hint(HintKind::NoCost).is_none() => {
                Some((parent, id, &path[..]))
            }
            _ => None,
        })
    }

    /// The calls into a module or a library that is not there.
    pub fn missing_calls(&self) -> Vec<(NodeId, Diagnostic)> {
        let index = self.index;
        let fault = |(call, id, path): (NodeId, NodeId, &[String])| {
            // Our own macros write modules with these.
            let is_ours = matches!(path.last()?.as_str(), "model" | "machine");
            let is_called = matches!(index.nodes[call].kind, Kind::Call) && index.nodes[call].children[0] == id;
            let node = (is_called && !is_ours).then_some(&index.nodes[id])?;
            let why = self.why_missing(&index.departure(node.module, path)?)?;
            let error = Diagnostic::error(Code::File, format!("`{}` {LOST_CALL} {why}", path.join("::")));
            Some((
                call,
                error.at(node.span).help(format!("declare its module, or depend on its crate by path; or {HINT}")),
            ))
        };
        self.open_paths().filter_map(fault).collect()
    }

    fn why_missing(&self, &Departure { module, name, is_first, is_last }: &Departure<'_>) -> Option<String> {
        let (index, own) = (self.index, &self.index.modules[module]);
        if let Some(why) = &index.why_alone
            && (name == "super" || !is_first && module == 0 && !own.types.contains(name))
        {
            return Some(why.clone());
        }
        if is_last || !name.starts_with(char::is_lowercase) {
            return None;
        }
        let is_closed = own.globs.is_empty() && index.written.iter().all(|written| written.module != module);
        let unread = index.modules[if is_first { index.root_of(module) } else { module }].unread.get(name).cloned();
        unread.or_else(|| {
            (!is_first && is_closed && !own.types.contains(name)).then(|| format!("no `mod` declares `{name}`"))
        })
    }
}
