//! The memory of global variables, and what it starts as.

use std::sync::atomic::{AtomicU8, Ordering};

use ahash::AHashMap;

use super::layout::Layout;
use super::{Lowered, unsupported};
use crate::cost::limits;
use crate::ir::{CastOp, Const, ConstKind, Context, GlobalId, GlobalKind, IntOp, Operator};
use crate::text::constant_text;

/// Atomic, since native code writes it while this is shared.
pub(super) struct Storage {
    bytes: Box<[AtomicU8]>,
    /// The bytes ahead of the first that is aligned.
    padding: usize,
}

impl Storage {
    pub(super) fn new(size: u64, align: u64) -> Lowered<Self> {
        if size.saturating_add(align) > limits::JIT_VARIABLE.get() {
            return unsupported(format!("over {}", limits::JIT_VARIABLE));
        }
        let bytes: Box<[_]> = (0..size + align).map(|_| AtomicU8::new(0)).collect();
        let start = bytes.as_ptr().addr();
        Ok(Self { padding: start.next_multiple_of(align as usize) - start, bytes })
    }

    pub(super) fn address(&self) -> usize {
        self.bytes.as_ptr().expose_provenance() + self.padding
    }

    fn write(&self, offset: u64, bytes: &[u8]) {
        let cells = self.bytes[self.padding + offset as usize..].iter();
        cells.zip(bytes).for_each(|(cell, &byte)| cell.store(byte, Ordering::Relaxed));
    }
}

/// Works out constants, once every global has its address.
pub(super) struct Initializer<'a> {
    pub(super) context: &'a Context,
    pub(super) layout: &'a Layout<'a>,
    pub(super) addresses: &'a AHashMap<GlobalId, usize>,
}

impl Initializer<'_> {
    pub(super) fn fill(&self, storage: &Storage, constant: Const) -> Lowered {
        let mut pending = vec![(constant, 0)];
        while let Some((constant, start)) = pending.pop() {
            let ty = self.context.constants.ty(constant);
            match self.context.constants.kind(constant) {
                ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {}
                ConstKind::Bytes(bytes) => storage.write(start, bytes),
                ConstKind::Aggregate(members) => {
                    for (index, &member) in (0..).zip(members) {
                        pending.push((member, start + self.layout.member(ty, index)?.1));
                    }
                }
                _ => storage.write(
                    start,
                    &self.bits(constant)?.to_le_bytes()[..self.layout.scalar(ty)?.bytes() as usize],
                ),
            }
        }
        Ok(())
    }

    /// Of a scalar, with zeros above. The parser bounds the recursion.
    pub(super) fn bits(&self, constant: Const) -> Lowered<u64> {
        let (context, refuse) = (self.context, || {
            unsupported(format!("the constant `{}`", constant_text(self.context, constant)))
        });
        let width = |it: Const| context.types.int_width(context.constants.ty(it)).unwrap_or(64);
        let signed = |it: Const| {
            self.bits(it).map(|bits| ((bits << (64 - width(it))) as i64 >> (64 - width(it))) as u64)
        };
        self.layout.scalar(context.constants.ty(constant))?;
        let bits = match context.constants.kind(constant) {
            ConstKind::Int(int) => int.to_u64().unwrap_or(0),
            ConstKind::Float(float) => float.bits as u64,
            ConstKind::Null | ConstKind::Undef | ConstKind::Poison => 0,
            &ConstKind::Global(global) => match context[global].kind {
                GlobalKind::Alias { target } => self.bits(target)?,
                _ => self.addresses.get(&global).map_or_else(refuse, |&it| Ok(it as u64))?,
            },
            ConstKind::Expr(expr) => match (expr.operator, &expr.operands[..]) {
                (
                    Operator::Cast(
                        CastOp::PtrToInt | CastOp::IntToPtr | CastOp::BitCast | CastOp::Trunc | CastOp::ZExt,
                    ),
                    &[it],
                ) => self.bits(it)?,
                (Operator::Int(IntOp::Add), &[a, b]) => self.bits(a)?.wrapping_add(self.bits(b)?),
                (Operator::Int(IntOp::Sub), &[a, b]) => self.bits(a)?.wrapping_sub(self.bits(b)?),
                (Operator::Int(IntOp::Or), &[a, b]) => self.bits(a)? | self.bits(b)?,
                (Operator::Int(IntOp::Xor), &[a, b]) => self.bits(a)? ^ self.bits(b)?,
                (Operator::GetElementPtr { mut source }, &[base, first, ref rest @ ..]) => {
                    let mut address =
                        self.bits(base)?.wrapping_add(signed(first)?.wrapping_mul(self.layout.size(source)?));
                    for &index in rest {
                        let offset;
                        (source, offset) = self.layout.member(source, signed(index)?)?;
                        address = address.wrapping_add(offset);
                    }
                    address
                }
                _ => return refuse(),
            },
            _ => return refuse(),
        };
        Ok(bits & u64::MAX >> (64 - width(constant)))
    }
}
