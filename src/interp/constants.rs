//! The values of constants, and the contents of globals.

use super::machine::UnitId;
use super::memory::{Fill, Region};
use super::operate::Operation;
use super::shape::{Kind, Shape};
use super::{Machine, Pointer, Step, Stop, Val};
use crate::ir::{Const, ConstExpr, ConstKind, GlobalId, Int, Name, Type};
use crate::text::{constant_text, has_name};

impl Machine<'_> {
    /// The value of a constant, with every global that it leads to ready for use.
    #[inline]
    pub(super) fn constant(&mut self, unit: UnitId, constant: Const) -> Step<Val> {
        if let ConstKind::Int(int) = self.context(unit).constants.kind(constant) {
            return Ok(Val::Int(int.clone()));
        }
        if let Some(value) = self.units[unit.0].constants.get(&constant) {
            return Ok(value.clone());
        }
        let value = self.evaluate(unit, constant)?;
        self.initialize_globals()?;
        self.spend(value.members().len() as u64 / 2)?;
        self.units[unit.0].constants.insert(constant, value.clone());
        Ok(value)
    }

    /// Recursion is bounded by the parser's limit on nesting.
    pub(super) fn evaluate(&mut self, unit: UnitId, constant: Const) -> Step<Val> {
        match self.context(unit).constants.kind(constant) {
            ConstKind::Aggregate(members) => Ok(Val::Aggregate(self.evaluate_each(unit, members)?.into())),
            ConstKind::Expr(expr) => {
                let operands = self.evaluate_each(unit, &expr.operands)?;
                self.evaluate_expr(unit, constant, expr, &operands)
            }
            _ => self.evaluate_leaf(unit, constant),
        }
    }

    fn evaluate_each(&mut self, unit: UnitId, constants: &[Const]) -> Step<Vec<Val>> {
        let mut values = Vec::with_capacity(constants.len());
        for &constant in constants {
            values.push(self.evaluate(unit, constant)?);
        }
        Ok(values)
    }

    fn evaluate_expr(
        &mut self,
        unit: UnitId,
        constant: Const,
        expr: &ConstExpr,
        operands: &[Val],
    ) -> Step<Val> {
        let constants = &self.context(unit).constants;
        let (operator, flags) = (expr.operator, expr.flags);
        self.operate(
            Operation {
                unit,
                operator,
                flags,
                first: constants.ty(expr.operands[0]),
                result: constants.ty(constant),
            },
            operands,
        )
    }

    fn evaluate_leaf(&mut self, unit: UnitId, constant: Const) -> Step<Val> {
        let context = self.context(unit);
        let ty = context.constants.ty(constant);
        Ok(match *context.constants.kind(constant) {
            ConstKind::Int(ref int) => Val::Int(int.clone()),
            ConstKind::Float(float) => Val::Float(float),
            ConstKind::Null => Val::Pointer(Pointer::NULL),
            ConstKind::Zero => {
                self.shape(unit, ty)?.filled(&|scalar| scalar.with_bits(Int::from_u64(scalar.width(), 0)))?
            }
            ConstKind::Undef => self.shape(unit, ty)?.undef()?,
            ConstKind::Poison => self.shape(unit, ty)?.poison()?,
            ConstKind::Bytes(ref bytes) => {
                Val::Aggregate(bytes.iter().map(|&byte| Val::int(8, byte.into())).collect())
            }
            ConstKind::Splat(lane) => {
                let lane = self.evaluate(unit, lane)?;
                self.shape(unit, ty)?.filled(&|_| lane.clone())?
            }
            ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global) => {
                Val::Pointer(self.address(unit, global)?)
            }
            ConstKind::BlockAddress { function, block } => {
                Val::Pointer(self.block_address(unit, function, block)?)
            }
            // Only intrinsics take these, and those that are supported never look.
            _ if ty == Type::METADATA => Val::Poison,
            ConstKind::InlineAsm(_) => return Err(Stop::unsupported("inline assembly")),
            _ => {
                return Err(Stop::unsupported(format!(
                    "the constant `{}`",
                    constant_text(context, constant)
                )));
            }
        })
    }

    fn block_address(&mut self, unit: UnitId, function: GlobalId, name: Name) -> Step<Pointer> {
        let module = self.units[unit.0].module;
        let body = &module.bodies[function];
        let block = body
            .blocks()
            .iter()
            .copied()
            .find(|&block| body[block].address_taken && has_name(&module.context, body, block, name));
        let block = block.expect("a block whose address is taken stays, under its name");
        if let Some(&pointer) = self.units[unit.0].blocks.get(&(function, block)) {
            return Ok(pointer);
        }
        let pointer = self.memory.allocate(Region::Block(function, block), 0, 1, Fill::Zero)?;
        self.units[unit.0].blocks.insert((function, block), pointer);
        Ok(pointer)
    }

    /// Writes into memory that is all zeros, so those cost nothing.
    pub(super) fn write_initializer(
        &mut self,
        unit: UnitId,
        to: Pointer,
        shape: &Shape,
        constant: Const,
    ) -> Step<()> {
        match self.context(unit).constants.kind(constant) {
            ConstKind::Zero | ConstKind::Null => Ok(()),
            ConstKind::Undef | ConstKind::Poison => self.fill(to, &Val::undef(8), shape.store_size),
            ConstKind::Bytes(bytes) => self.memory.write_bytes(to, bytes),
            ConstKind::Aggregate(members) if !matches!(shape.kind, Kind::Vector(..)) => {
                for (&member, (offset, shape)) in members.iter().zip(shape.members()) {
                    self.write_initializer(unit, to.offset(offset as i64), shape, member)?;
                }
                Ok(())
            }
            _ => self.evaluate(unit, constant).and_then(|value| self.memory.store(to, shape, &value)),
        }
    }
}
