//! Lowering `halo` to the loops, supersteps and sends that it stands for. The grid's axes are counted only in the run:
//!
//! ```text
//! for each superstep {                      // not for `at_once`
//!     oblivious superstep halo {            // not inside another
//!         for each direction { if there is a neighbour { send size * face to it; } }
//!     }
//! }
//! ```

use super::Lowering;
use super::builtin::PLAIN_ARRAY;
use super::statement::{Builder, Place};
use super::types::{Type, Value};
use crate::expr::{Binary, GridOp, HaloOrder, Input, Op};
use crate::graph::{Ending, Halo, Message, NodeId, Task};
use crate::syntax::ast;
use crate::units::Dimension;
use crate::{Code, Diagnostic, Span, name_list};

/// A halo's options, each of its type.
#[derive(Clone, Copy)]
struct Options {
    block: Option<Value>,
    cells: Option<Value>,
    wrap: Option<Value>,
    diagonals: Option<Value>,
    axes: Option<Value>,
    step: Option<Value>,
    ghosts: Option<Value>,
}

/// What the nodes of a halo evaluate.
struct Parts {
    supersteps: Value,
    directions: Value,
    has_neighbor: Value,
    message: Message,
}

impl<'a> Builder<'a, '_> {
    pub fn halo(&mut self, written: &'a ast::Halo, span: Span) {
        let size = self.lowering.typed(&written.size, Type::number(Dimension::DATA), "what follows `halo`");
        let shape = self.lowering.typed(&written.shape, PLAIN_ARRAY, "a grid's shape");
        let order = written.order.as_ref().map_or(HaloOrder::AtOnce, |name| self.halo_order(name));
        let options = self.halo_options(&written.options);
        self.lowering.refuse_clashes(options, order, written.order.as_ref());
        let stands_alone = !matches!(self.place, Place::Superstep(_));
        if stands_alone {
            self.require_meeting_place("`halo`", span);
        }
        if order != HaloOrder::AtOnce {
            for value in [Some(shape), options.axes, options.step].into_iter().flatten() {
                self.lowering.require_agreed(value, "the shape, `axes` and `step` of a halo in several supersteps");
            }
        }
        let parts = self.lowering.halo_parts(size, shape, order, options, span);
        let superstep = |builder: &mut Self| {
            builder.append_superstep(Ending::Oblivious, Some("halo"), span, |builder| builder.halo_sends(&parts, span));
        };
        let first = NodeId::new(self.graph.node_count());
        match order {
            _ if !stands_alone => self.halo_sends(&parts, span),
            HaloOrder::AtOnce => superstep(self),
            HaloOrder::ByAxis | HaloOrder::ByFace => {
                self.append_owner(
                    |body| Task::Loop { passes: parts.supersteps.operand(), body, is_parallel: false },
                    span,
                    superstep,
                );
            }
        }
        let Options { block, cells, wrap, diagonals, axes, step, ghosts } = options;
        let [block, cells, wrap, diagonals, axes, step, ghosts] =
            [block, cells, wrap, diagonals, axes, step, ghosts].map(|option| option.map(Value::operand));
        let (order, size, shape) = (stands_alone.then_some(order), size.operand(), shape.operand());
        self.graph.add_halo(first, Halo { order, size, shape, block, cells, wrap, diagonals, axes, step, ghosts });
    }

    fn halo_sends(&mut self, parts: &Parts, span: Span) {
        let send = |builder: &mut Self| {
            let node = builder.append(Task::Transfer, span);
            builder.messages.push((node, parts.message));
        };
        let if_neighbor = |builder: &mut Self| {
            builder.append_owner(|body| Task::Branch(vec![(Some(parts.has_neighbor.operand()), body)]), span, send);
        };
        self.append_owner(
            |body| Task::Loop { passes: parts.directions.operand(), body, is_parallel: false },
            span,
            if_neighbor,
        );
    }

    fn halo_order(&mut self, name: &ast::Name) -> HaloOrder {
        let error = match (HaloOrder::from_name(&name.text), self.place) {
            (Some(HaloOrder::ByAxis | HaloOrder::ByFace), Place::Superstep(superstep)) => {
                Diagnostic::error(Code::Placement, format!("`{}` takes several supersteps of its own", name.text))
                    .at(name.span)
                    .label(superstep, "but it is inside this one")
                    .help("put it before or after, or remove `using`")
            }
            (Some(order), _) => return order,
            (None, _) => Diagnostic::error(Code::Name, format!("`halo` has no order `{}`", name.text))
                .at(name.span)
                .help(format!("it has {}", name_list(HaloOrder::ALL.iter().map(|order| order.name())))),
        };
        self.lowering.report(error);
        HaloOrder::AtOnce
    }

    fn halo_options(&mut self, written: &'a [ast::Binding]) -> Options {
        // Each with its type, and whether it may also be an array of that.
        const KNOWN: [(&str, Type, bool); 7] = [
            ("block", Type::PLAIN, true),
            ("cells", Type::PLAIN, true),
            ("wrap", Type::TRUTH, true),
            ("diagonals", Type::TRUTH, false),
            ("axes", Type::PLAIN, true),
            ("step", Type::PLAIN, false),
            ("ghosts", Type::PLAIN, false),
        ];
        let wanted =
            |at: usize, found: Type| Type { depth: usize::from(KNOWN[at].2 && found.depth > 0), ..KNOWN[at].1 };
        let [block, cells, wrap, diagonals, axes, step, ghosts] =
            self.typed_options(written, KNOWN.map(|(name, ..)| name), wanted);
        Options { block, cells, wrap, diagonals, axes, step, ghosts }
    }
}

impl Lowering<'_, '_> {
    fn refuse_clashes(&mut self, options: Options, order: HaloOrder, using: Option<&ast::Name>) {
        let mut refuse = |message: &str, first: Span, second: Span, help: &str| {
            self.report(Diagnostic::error(Code::Value, message).at(second).label(first, "with this").help(help));
        };
        if let Some((block, cells)) = options.block.zip(options.cells) {
            let help = "give one: `block` for this rank's cells, or `cells` for the whole grid's";
            refuse("`block` and `cells` do not go together", block.span, cells.span, help);
        }
        let in_force = |option: Option<Value>| option.filter(|value| value.known != 0.0 && !value.ty.is_unknown());
        let Some(diagonals) = in_force(options.diagonals) else { return };
        let help = "an exchange axis by axis needs no diagonals: its `ghosts` carry the edges and corners";
        if let Some(using) = using.filter(|_| order != HaloOrder::AtOnce) {
            refuse(&format!("`diagonals` and `{}` do not go together", using.text), using.span, diagonals.span, help);
        }
        if let Some(ghosts) = in_force(options.ghosts) {
            refuse("`diagonals` and `ghosts` do not go together", diagonals.span, ghosts.span, help);
        }
    }

    fn halo_parts(&mut self, size: Value, shape: Value, order: HaloOrder, options: Options, span: Span) -> Parts {
        let [zero, one] = [0.0, 1.0].map(|number| self.plain_number(number, span));
        let (rank, shape) = self.rank_and_shape(shape);
        let mut block = self.per_axis(shape, options.block.or(options.cells).unwrap_or(one));
        if options.cells.is_some() {
            block = self.grid_array(GridOp::Block, &[shape, block], block.span);
        }
        let wrap = self.per_axis(shape, options.wrap.unwrap_or(zero));
        let axes = match options.axes {
            None => self.grid_array(GridOp::Axes, &[shape], span),
            Some(axes) => {
                let list = if axes.ty.depth > 0 { axes } else { self.push(Op::Array, &[axes], PLAIN_ARRAY, axes.span) };
                self.grid_array(GridOp::Axes, &[shape, list], axes.span)
            }
        };
        let side = options.step.map_or(zero, |step| self.grid_number(GridOp::Side, &[step], step.span));
        let (diagonals, ghosts) = (options.diagonals.unwrap_or(zero), options.ghosts.unwrap_or(zero));

        let mut depth = self.streams.len() as u16;
        let mut next_pass = || {
            depth += 1;
            self.input(Input::Pass(depth), span)
        };
        let superstep = if order == HaloOrder::AtOnce { zero } else { next_pass() };
        let direction = [shape, axes, side, diagonals, superstep, next_pass()];
        let offsets = self.grid_array(GridOp::Direction(order), &direction, span);
        let face = self.grid_number(GridOp::Face, &[offsets, block, axes, ghosts], ghosts.span);
        let size = self.binary(Binary::Multiply, size, face, size.span).operand();
        let peer = self.grid_number(GridOp::Neighbor, &[rank, shape, offsets], shape.span).operand();
        Parts {
            supersteps: self.grid_number(GridOp::Supersteps(order), &[shape, axes, side], span),
            directions: self.grid_number(GridOp::Directions(order), &[axes, side, diagonals], span),
            has_neighbor: self.grid_number(GridOp::Inside, &[rank, shape, offsets, wrap], shape.span),
            message: Message { is_get: false, peer, size },
        }
    }

    /// `neighbor` or `inside`, of a shape and either offsets or an axis and a step.
    pub(super) fn towards(&mut self, op: GridOp, arguments: &[Value], span: Span) -> Value {
        let shape = self.require(arguments[0], PLAIN_ARRAY, "a grid's shape");
        let (rank, shape) = self.rank_and_shape(shape);
        let offsets = if let [_, axis, step] = *arguments {
            let (axis, step) = (self.require(axis, Type::PLAIN, "an axis"), self.require(step, Type::PLAIN, "a step"));
            self.grid_array(GridOp::Along, &[shape, axis, step], span)
        } else {
            let offsets = self.require(arguments[1], PLAIN_ARRAY, "the offsets, without a step after them,");
            self.grid_array(GridOp::Offsets, &[shape, offsets], offsets.span)
        };
        let ty = if op == GridOp::Inside { Type::TRUTH } else { Type::PLAIN };
        self.push(Op::Grid(op), &[rank, shape, offsets], ty, span)
    }

    /// `rank`, and the shape once it is checked against `p`.
    fn rank_and_shape(&mut self, shape: Value) -> (Value, Value) {
        let [rank, ranks] = self.rank_and_size(shape.span);
        (rank, self.grid_array(GridOp::Shape, &[ranks, shape], shape.span))
    }

    fn per_axis(&mut self, shape: Value, value: Value) -> Value {
        let op = if value.ty.depth > 0 { GridOp::PerAxis } else { GridOp::Repeated };
        self.grid_array(op, &[shape, value], value.span)
    }

    fn grid_array(&mut self, op: GridOp, arguments: &[Value], span: Span) -> Value {
        self.push(Op::Grid(op), arguments, PLAIN_ARRAY, span)
    }

    fn grid_number(&mut self, op: GridOp, arguments: &[Value], span: Span) -> Value {
        self.push(Op::Grid(op), arguments, Type::PLAIN, span)
    }
}
