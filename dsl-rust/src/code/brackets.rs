//! The brackets and braces that group nothing.

use syn::visit::Visit;
use syn::{BinOp, Expr, Stmt};

use super::normal::Normal;

impl Normal<'_> {
    /// Those around an expression, and around what its operator joins.
    pub(super) fn operands(&mut self, expr: &Expr) {
        self.operand(expr, TIGHTEST - 1);
        match expr {
            Expr::Binary(binary) => {
                self.operand(&binary.left, operator_tightness(binary.op) - 1);
                self.operand(&binary.right, operator_tightness(binary.op));
            }
            Expr::Assign(assignment) => self.operand(&assignment.right, 0),
            _ => {}
        }
    }

    /// An expression whose brackets group nothing, unless they hold an operator that binds no tighter than this.
    pub(super) fn operand(&mut self, mut expr: &Expr, around: u8) {
        while let Expr::Paren(inner) = expr
            && tightness(&inner.expr) > around
        {
            self.edits.remove(inner.paren_token.span.open());
            self.edits.remove(inner.paren_token.span.close());
            expr = &inner.expr;
        }
    }

    /// The body of a closure or an arm, around which rustfmt adds and removes braces.
    pub(super) fn body(&mut self, body: &Expr) {
        let mut inner = body;
        while let Expr::Block(syn::ExprBlock { block, label: None, .. }) = inner {
            let mut code = block.stmts.iter().filter(|statement| !Self::is_idle(statement));
            let (only, end) = match (code.next(), code.next()) {
                (Some(Stmt::Expr(only, end)), None) => (Some(only), end),
                (Some(Stmt::Macro(only)), None) => (None, &only.semi_token),
                _ => break,
            };
            let marks = [block.brace_token.span.open(), block.brace_token.span.close()];
            marks.into_iter().chain(end.map(|end| end.span)).for_each(|mark| self.edits.remove(mark));
            let Some(only) = only else { break };
            inner = only;
        }
        self.operand(inner, 0);
        self.visit_expr(body);
    }
}

const TIGHTEST: u8 = 15;

/// Rust's order of precedence.
fn tightness(expr: &Expr) -> u8 {
    match expr {
        Expr::Binary(binary) => operator_tightness(binary.op),
        Expr::Cast(_) => 12,
        Expr::Unary(_) | Expr::Reference(_) => 13,
        Expr::Path(_) | Expr::Lit(_) | Expr::Call(_) | Expr::MethodCall(_) | Expr::Field(_) | Expr::Index(_) => {
            TIGHTEST
        }
        Expr::Paren(_) | Expr::Macro(_) | Expr::Try(_) => TIGHTEST,
        _ => 1,
    }
}

fn operator_tightness(operator: BinOp) -> u8 {
    match operator {
        BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) => 11,
        BinOp::Add(_) | BinOp::Sub(_) => 10,
        BinOp::Shl(_) | BinOp::Shr(_) => 9,
        BinOp::BitAnd(_) => 8,
        BinOp::BitXor(_) => 7,
        BinOp::BitOr(_) => 6,
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => 5,
        BinOp::And(_) => 4,
        BinOp::Or(_) => 3,
        _ => 1,
    }
}
