//! The hashes of the Rust behind a program, which version 2 of the format added.

use serde::{Deserialize, Serialize};

/// All that one `#[program]` function reaches.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramCode {
    /// As in the keys of its runs.
    pub file: String,
    /// As in the keys of its runs.
    pub program: String,
    /// The version of the rules by which code is hashed.
    pub hash_version: u32,
    /// In the order of their names.
    pub items: Vec<Item>,
}

/// A function, a constant, a type or a macro.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    /// With its type, and without its module. Several may have the same.
    pub name: String,
    /// The hash of its code.
    pub hash: String,
    /// The names of a type's fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// For a function that holds a cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Modelled>,
}

/// What the model says of a function.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Modelled {
    /// The hash of its own statements in the model.
    pub hash: String,
    /// That of its `cost!`s and hints.
    pub annotations: String,
    /// The modelled functions that it calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
}
