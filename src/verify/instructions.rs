//! The number and types of each instruction's operands.

use ahash::AHashSet;

use super::operators::Operand;
use super::{Check, Checker, require};
use crate::fold::{self, Folded};
use crate::ir::{Access, Call, CallKind, DebugArg, Flags, Global, Inst, Op, Ordering, Type, Value};
use crate::text::constant_text;

const MALFORMED: &str = "this instruction has the wrong number or kind of operands";

fn are_blocks(values: &[Value]) -> bool {
    values.iter().all(|value| value.as_block().is_some())
}

fn are_pairs(values: &[Value]) -> bool {
    values.chunks(2).all(|pair| matches!(pair, [_, Value::Block(_)]))
}

/// All that these rules need: they hold wherever in `function` the instruction stands.
pub(super) struct Typing<'a, 'm> {
    pub(super) checker: &'a mut Checker<'m>,
    pub(super) function: &'a Global,
}

impl Typing<'_, '_> {
    #[inline]
    pub(super) fn types(&mut self, inst: &Inst, operands: &[Operand]) -> Check {
        let values = &inst.operands[..];
        let result = match (&inst.op, operands) {
            (&Op::Pure(operator), _) => return self.checker.operator(operator, operands, inst.ty),
            (Op::Call(call), [callee, rest @ ..]) => self.call(call, values, *callee, rest)?,
            (Op::Load(access), [pointer]) => {
                self.pointer(pointer.ty, "the address of a `load`")?;
                self.checker.sized(inst.ty, "load")?;
                ordered(access, "load", [Ordering::Release, Ordering::AcqRel])?;
                inst.ty
            }
            (Op::Store(access), [value, pointer]) => {
                self.pointer(pointer.ty, "the address of a `store`")?;
                self.checker.sized(value.ty, "store")?;
                ordered(access, "store", [Ordering::Acquire, Ordering::AcqRel])?;
                Type::VOID
            }
            (&Op::Alloca { allocated, .. }, [] | [_]) => {
                self.checker.sized(allocated, "allocate")?;
                operands.iter().try_for_each(|count| self.integer(count.ty, "the count of an `alloca`"))?;
                self.pointer(inst.ty, "the result of an `alloca`")?;
                inst.ty
            }
            (Op::Phi, _) if are_pairs(values) => self.phi_type(inst, operands)?,
            (Op::Fence(access), []) => {
                ordered(access, "fence", [Ordering::Unordered, Ordering::Monotonic])?;
                Type::VOID
            }
            (Op::CmpXchg { .. }, [pointer, expected, new]) => {
                self.pointer(pointer.ty, "the address of a `cmpxchg`")?;
                self.exactly(new.ty, expected.ty, "the new value of this `cmpxchg`")?;
                self.checker.sized(new.ty, "exchange")?;
                let fields = self.checker.context.types.struct_body(inst.ty).map(|body| &*body.fields);
                let is_pair = matches!(fields, Some(&[old, Type::I1]) if self.checker.same(old, new.ty));
                require!(is_pair, "the result of a `cmpxchg` is the old value and an `i1`");
                inst.ty
            }
            (Op::AtomicRmw { .. }, [pointer, value]) => {
                self.pointer(pointer.ty, "the address of an `atomicrmw`")?;
                self.checker.sized(value.ty, "update")?;
                value.ty
            }
            (Op::VaArg, [_]) => inst.ty,
            (Op::LandingPad, clauses) => {
                let is_useful = !clauses.is_empty() || inst.flags.contains(Flags::CLEANUP);
                require!(is_useful, "a `landingpad` needs `cleanup`, `catch` or `filter`");
                require!(
                    clauses.iter().all(|clause| clause.constant.is_some()),
                    "a clause must be a constant"
                );
                inst.ty
            }
            (Op::CatchPad | Op::CleanupPad, [_, ..]) => Type::TOKEN,
            (&Op::CatchSwitch { unwinds_to_caller }, [_, targets @ ..]) if are_blocks(&values[1..]) => {
                require!(targets.len() > usize::from(!unwinds_to_caller), "a `catchswitch` needs a handler");
                Type::TOKEN
            }
            (Op::Debug(info), _) => {
                let count = |arg: &DebugArg| match *arg {
                    DebugArg::Metadata(_) => 0,
                    DebugArg::Value => 1,
                    DebugArg::List(count) => count as usize,
                };
                require!(info.args.iter().map(count).sum::<usize>() == operands.len(), "{MALFORMED}");
                Type::VOID
            }
            _ => {
                self.terminator_types(inst, operands)?;
                Type::VOID
            }
        };
        self.checker.gives(result, inst.ty)
    }

    fn terminator_types(&self, inst: &Inst, operands: &[Operand]) -> Check {
        use Value::Block;
        match (&inst.op, &inst.operands[..]) {
            (Op::Ret, [] | [_]) => {
                let signature = self.checker.context.types.function(self.function.value_type);
                let expected = signature.expect("the header is checked before the body").result;
                let actual = operands.first().map_or(Type::VOID, |value| value.ty);
                require!(
                    self.checker.same(actual, expected),
                    "the function returns {}, but this returns {}",
                    self.checker.show(expected),
                    self.checker.show(actual)
                );
                Ok(())
            }
            (Op::CondBr, [_, Block(_), Block(_)]) => {
                self.exactly(operands[0].ty, Type::I1, "the condition of a `br`")
            }
            (Op::Switch, all @ [_, _, ..]) if are_pairs(all) => self.switch(operands),
            (Op::IndirectBr, [_, targets @ ..]) if are_blocks(targets) => {
                self.pointer(operands[0].ty, "the address of an `indirectbr`")
            }
            (Op::Br, [Block(_)]) | (Op::Unreachable, []) | (Op::Resume | Op::CleanupRet, [_]) => Ok(()),
            (Op::CatchRet | Op::CleanupRet, [_, Block(_)]) => Ok(()),
            _ => Err(MALFORMED.into()),
        }
    }

    #[inline]
    fn pointer(&self, ty: Type, role: &str) -> Check {
        let is_pointer = ty == Type::PTR || self.checker.context.types.is_pointer(ty);
        require!(is_pointer, "{role} must be a pointer, not {}", self.checker.show(ty));
        Ok(())
    }

    fn integer(&self, ty: Type, role: &str) -> Check {
        let is_integer = self.checker.context.types.int_width(ty).is_some();
        require!(is_integer, "{role} must be an integer, not {}", self.checker.show(ty));
        Ok(())
    }

    #[inline]
    fn exactly(&self, actual: Type, expected: Type, role: impl std::fmt::Display) -> Check {
        let checker = &self.checker;
        require!(
            checker.same(actual, expected),
            "{role} must be {}, not {}",
            checker.show(expected),
            checker.show(actual)
        );
        Ok(())
    }

    fn phi_type(&self, phi: &Inst, operands: &[Operand]) -> Check<Type> {
        require!(
            !matches!(phi.ty, Type::VOID | Type::TOKEN),
            "a phi cannot have type {}",
            self.checker.show(phi.ty)
        );
        operands
            .iter()
            .step_by(2)
            .try_for_each(|value| self.exactly(value.ty, phi.ty, "each value of this phi"))?;
        Ok(phi.ty)
    }

    fn switch(&self, operands: &[Operand]) -> Check {
        let (context, ty) = (self.checker.context, operands[0].ty);
        self.integer(ty, "the condition of a `switch`")?;
        // LLVM folds an expression as it reads it.
        let value_of = |written| {
            let is_int = |&constant: &_| context.constants.as_int(constant).is_some();
            Some(written).filter(is_int).or_else(|| match fold::canonical(context, written) {
                Folded::Value(value) => Some(value).filter(is_int),
                _ => None,
            })
        };
        let mut seen = AHashSet::with_capacity(operands.len() / 2);
        for case in operands[2..].iter().step_by(2) {
            self.exactly(case.ty, ty, "each case of this `switch`")?;
            let case = case.constant.and_then(value_of);
            let case = case.ok_or("each case of a `switch` must be an integer constant")?;
            require!(seen.insert(case), "this `switch` has two cases for `{}`", constant_text(context, case));
        }
        Ok(())
    }

    /// Checks a call against its own type, which need not be the callee's. Returns the result's type.
    fn call(&self, call: &Call, values: &[Value], callee: Operand, rest: &[Operand]) -> Check<Type> {
        let context = self.checker.context;
        let targets = values.get(call.value_operand_count()..).filter(|targets| are_blocks(targets));
        let has_targets = matches!(
            (call.kind, targets),
            (CallKind::Plain(_), Some([]))
                | (CallKind::Invoke, Some([_, _]))
                | (CallKind::CallBr, Some([_, ..]))
        );
        let signature =
            context.types.function(call.function_type).filter(|_| has_targets).ok_or(MALFORMED)?;
        self.pointer(callee.ty, "the callee")?;
        let (given, wanted) = (call.arg_attrs.len(), signature.params.len());
        require!(
            given == wanted || (given > wanted && signature.variadic),
            "the call's type {} takes {}{wanted} argument{}, not {given}",
            self.checker.show(call.function_type),
            if signature.variadic { "at least " } else { "" },
            if wanted == 1 { "" } else { "s" }
        );
        for (position, (arg, &param)) in (1..).zip(rest.iter().zip(&signature.params)) {
            if arg.ty != param && param != Type::METADATA {
                self.exactly(arg.ty, param, format_args!("argument {position}"))?;
            }
        }
        Ok(signature.result)
    }
}

#[inline]
fn ordered(access: &Access, keyword: &str, forbidden: [Ordering; 2]) -> Check {
    match access.ordering.filter(|ordering| forbidden.contains(ordering)) {
        Some(ordering) => Err(format!("a `{keyword}` cannot be `{}`", ordering.keyword())),
        None => Ok(()),
    }
}
