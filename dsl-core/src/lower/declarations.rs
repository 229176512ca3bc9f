//! What a file and those that it uses declare.

use std::collections::BTreeMap;

use crate::Sources;
use crate::syntax::ast;

#[derive(Debug, Default)]
pub struct Declarations {
    pub sources: Sources,
    pub functions: BTreeMap<String, ast::Definition<ast::Expr>>,
    pub phases: BTreeMap<String, ast::Definition<ast::Block>>,
    pub programs: BTreeMap<String, ast::Program>,
    pub machines: BTreeMap<String, ast::Machine>,
}
