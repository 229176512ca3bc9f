//! The syntax tree.

use crate::expr::{Binary, Unary};
use crate::graph::Metric;
use crate::units::Dimension;
use crate::{Operation, Span};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number(f64, Dimension),
    Truth(bool),
    Text(String),
    Name(String),
    Call(Box<Name>, Vec<Expr>),
    Array(Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Unary(Unary, Box<Expr>),
    /// Operators applied from left to right. It is flat, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Binary, Expr)>),
    /// Conditions with their values, then the value of `else`.
    If(Vec<(Expr, Expr)>, Box<Expr>),
}

/// `name = value`, wherever it stands.
#[derive(Clone, Debug)]
pub struct Binding {
    pub name: Name,
    pub value: Expr,
}

pub type Block = Vec<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// The head, without any block.
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Let(Binding),
    Compute { amount: Expr, options: Vec<Binding> },
    Transfer { is_get: bool, size: Expr, peer: Expr },
    Frequency(Expr),
    Superstep { oblivious: bool, name: Option<Name>, body: Block },
    Collective(Box<Collective>),
    Checkpoint(Box<Checkpoint>),
    Loop { range: Box<LoopRange>, body: Block },
    If(Vec<(Option<Expr>, Block)>),
    Split { keys: Vec<Expr>, body: Block },
    Call { phase: Name, arguments: Vec<Expr> },
}

#[derive(Debug)]
pub struct Collective {
    pub operation: Operation,
    pub size: Option<Expr>,
    pub algorithm: Option<Name>,
    pub options: Vec<Binding>,
    pub beside: Option<Block>,
}

#[derive(Debug)]
pub struct Checkpoint {
    pub amount: Expr,
    pub every: Option<Expr>,
    pub options: Vec<Binding>,
}

#[derive(Debug)]
pub enum LoopRange {
    Repeat(Expr),
    Numbers { variable: Name, start: Expr, end: Expr, inclusive: bool },
    Elements { variable: Name, array: Expr },
}

/// A `fn` or a `phase`.
#[derive(Debug)]
pub struct Definition<Body> {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Body,
}

#[derive(Debug)]
pub struct Budget {
    pub metric: Metric,
    pub limit: Expr,
    pub point: Vec<Binding>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ProgramItem {
    Param(Binding),
    Budget(Budget),
    Statement(Statement),
}

#[derive(Debug)]
pub struct Program {
    pub name: Name,
    pub items: Vec<ProgramItem>,
}

#[derive(Debug)]
pub enum MachineItem {
    Let(Binding),
    Setting(Binding),
    Section { name: Name, frequency: Option<Expr>, settings: Vec<Binding> },
}

#[derive(Debug)]
pub struct Machine {
    pub name: Name,
    pub items: Vec<MachineItem>,
}

#[derive(Debug)]
pub enum Item {
    Use(Name),
    /// `machine = name;`, or with `is_file` `machine = "file";`
    Choice {
        name: Name,
        is_file: bool,
    },
    Function(Definition<Expr>),
    Phase(Definition<Block>),
    Program(Program),
    Machine(Machine),
}
