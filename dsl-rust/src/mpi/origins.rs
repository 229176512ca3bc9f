//! Where a buffer or a process was made.

use crate::index::{Form, Index, Kind, Node, NodeId, Origin};

impl Index {
    /// The buffer of a `Partition`, or else the node itself.
    pub fn partitioned(&self, id: NodeId) -> NodeId {
        let node = &self.nodes[self.source_of(id)];
        let (Kind::Call, &[named, buffer, _, _]) = (&node.kind, &node.children[..]) else { return id };
        let is_partition = |path: &[String]| path.iter().any(|name| name == "Partition" || name == "PartitionMut");
        if matches!(&self.nodes[named].kind, Kind::Path(path, _) if is_partition(path)) { buffer } else { id }
    }

    /// The expression behind borrows, and behind the `let`s of variables.
    pub fn source_of(&self, mut id: NodeId) -> NodeId {
        loop {
            id = match (&self.nodes[id].kind, &self.nodes[id].children[..]) {
                (Kind::Same, &[inner]) => inner,
                (&Kind::Local(local), _) if let Origin::Value(value) = self.locals[local].origin => value,
                _ => return id,
            }
        }
    }

    /// For a whole variable that is declared without a value, what it was given just before this use.
    pub fn last_assigned(&self, id: NodeId) -> Option<NodeId> {
        let id = self.source_of(id);
        let local = match (&self.nodes[id].kind, &self.nodes[id].children[..]) {
            (Kind::Index, &[whole, range]) if self.is_full_range(range) => return self.last_assigned(whole),
            (&Kind::Local(local), _) if self.locals[local].origin == Origin::Unset => local,
            _ => return None,
        };
        let place = (0..id).rfind(|&other| matches!(self.nodes[other].kind, Kind::Local(known) if known == local))?;
        let assigns = |node: &&Node| node.form == Form::Assignment && node.children[0] == place;
        self.nodes[place..id].iter().find(assigns).map(|node| node.children[1])
    }

    fn is_full_range(&self, id: NodeId) -> bool {
        matches!(self.nodes[id].form, Form::OpenRange { .. }) && self.nodes[id].children.is_empty()
    }
}
