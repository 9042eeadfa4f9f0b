//! Variadic arguments, with the `va_list` of x86-64 outside Windows.
//!
//! Front ends expand `va_arg` into code that reads the list's fields. A list here says that the
//! registers are used up, so that code takes every argument from the stack.

use super::bytes::Overlap;
use super::machine::UnitId;
use super::shape::Shape;
use super::{Machine, Pointer, Step, Stop, Val};
use crate::ir::{Call, FloatFormat, Inst, Type, TypeKind};

const LIST_SIZE: u64 = 24;
/// The offset in a list of its pointer to the next argument on the stack.
const NEXT: i64 = 8;

/// What a C function asks a list for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum VarArg {
    /// An `int`, or anything narrower.
    Int,
    /// A 64-bit integer.
    Long,
    Pointer,
    Double,
    LongDouble,
}

fn place(end: u64, shape: &Shape) -> (u64, u64) {
    let start = end.next_multiple_of(shape.align.max(8));
    (start, start.saturating_add(shape.size).min(u64::MAX >> 1).next_multiple_of(8))
}

impl Machine<'_> {
    /// Copies the arguments after the first `fixed` to a new stack slot.
    pub(super) fn lay_out_variadic(
        &mut self,
        inst: &Inst,
        call: &Call,
        args: &[Val],
        fixed: usize,
    ) -> Step<Pointer> {
        if call.forwards_varargs {
            return self
                .frame()
                .variadic
                .ok_or_else(|| Stop::unsupported("forwarding the variadic arguments of an entry"));
        }
        let (mut placed, mut end) = (Vec::new(), 0);
        for (position, arg) in args.iter().enumerate().skip(fixed) {
            let copied = self.by_value(self.frame().unit, call.arg_attrs[position])?;
            let is_copied = copied.is_some();
            let shape = copied.map_or_else(|| self.shape_of(inst.args()[position]), Ok)?;
            let start;
            (start, end) = place(end, &shape);
            placed.push((start, shape, is_copied, arg));
        }
        self.burn(end)?;
        let area = self.push_slot(end, 64)?;
        for (start, shape, is_copied, arg) in placed {
            match area.offset(start as i64) {
                to if is_copied => self.memory.copy(to, arg.pointer()?, shape.size, Overlap::Forbidden)?,
                to => self.memory.store(to, &shape, arg)?,
            }
        }
        Ok(area)
    }

    pub(super) fn start_variadic(&mut self, list: Pointer) -> Step<()> {
        let layout = &self.context(self.frame().unit).layout;
        if layout.has_other_va_list {
            return Err(Stop::unsupported("the `va_list` of a target other than x86-64"));
        }
        let area = self.frame().variadic.unwrap_or(Pointer::NULL);
        let fields = [
            (0, Val::int(32, 48)),
            (4, Val::int(32, 176)),
            (NEXT, Val::Pointer(area)),
            (16, Val::Pointer(Pointer::NULL)),
        ];
        fields.iter().try_for_each(|(offset, field)| self.memory.store_scalar(list.offset(*offset), field))
    }

    pub(super) fn copy_variadic(&mut self, to: Pointer, from: Pointer) -> Step<()> {
        self.memory.copy(to, from, LIST_SIZE, Overlap::Allowed)
    }

    pub(super) fn take_variadic(&mut self, list: Pointer, shape: &Shape) -> Step<Val> {
        let next = self.memory.load_pointer(list.offset(NEXT))?.pointer()?;
        let (start, end) = place(next.address & u64::MAX >> 2, shape);
        self.memory.store_scalar(list.offset(NEXT), &Val::Pointer(Pointer { address: end, ..next }))?;
        self.memory.load(Pointer { address: start, ..next }, shape)
    }

    pub(super) fn next_variadic(&mut self, list: Pointer, wanted: VarArg) -> Step<Val> {
        let unit = UnitId(0);
        let ty = match wanted {
            VarArg::Int => Type::I32,
            VarArg::Long => Type::I64,
            VarArg::Pointer => Type::PTR,
            VarArg::Double => Type::DOUBLE,
            VarArg::LongDouble => self.context(unit).types.intern(TypeKind::Float(FloatFormat::X87)),
        };
        let shape = self.shape(unit, ty)?;
        self.take_variadic(list, &shape)
    }
}
