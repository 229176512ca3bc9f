//! A value that is given to a model from outside its text.

use std::fmt::Display;

use superstep_core::SetBy;

/// What the size of a run is called where it is given in nodes.
pub(crate) const NODES: &str = "nodes";

/// `NAME=EXPR`, as yet unchecked.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub set_by: SetBy,
    pub text: String,
    /// Whether it is a number of full nodes, which gives `p` once the machine is known.
    pub is_nodes: bool,
}

impl Setting {
    pub fn new(set_by: SetBy, text: impl Into<String>) -> Setting {
        Setting { set_by, text: text.into(), is_nodes: false }
    }

    pub fn nodes(set_by: SetBy, count: impl Display) -> Setting {
        Setting { set_by, text: format!("{NODES}={count}"), is_nodes: true }
    }

    /// The param or machine's setting that it gives a value to.
    pub fn name(&self) -> &str {
        if self.is_nodes { "p" } else { self.text.split('=').next().unwrap_or_default().trim() }
    }
}
