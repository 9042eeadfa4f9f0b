//! Instructions.

use std::borrow::Cow;
use std::fmt;

use super::operation::list_flags;
use super::{Block, Call, Constant, Flag, Function, Operation, Ordering, Type, Value};
use crate::ir::{self, Align, CallKind, Flags, Inst, InstId, Op};
use crate::text::inst_text;

/// An instruction. It displays as its line, without metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction<'m> {
    pub(super) function: Function<'m>,
    pub(super) id: InstId,
}

/// What an [`Instruction`] does.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionKind<'m> {
    /// Arithmetic, a comparison, a cast, or another operation with no effect.
    Operation(Operation<'m>),
    /// `phi`: a value and a predecessor for each edge into the block.
    Phi(Vec<(Value<'m>, Block<'m>)>),
    /// `alloca`.
    #[non_exhaustive]
    Alloca {
        /// The type to make room for.
        allocated: Type<'m>,
        /// How many of it. `None` is one.
        count: Option<Value<'m>>,
        /// In bytes, if one is written.
        align: Option<u64>,
    },
    /// `load`, of the instruction's type.
    #[non_exhaustive]
    Load {
        /// Where to read.
        pointer: Value<'m>,
        /// How to read.
        access: Access<'m>,
    },
    /// `store`.
    #[non_exhaustive]
    Store {
        /// What to write.
        value: Value<'m>,
        /// Where to write.
        pointer: Value<'m>,
        /// How to write.
        access: Access<'m>,
    },
    /// `fence`, which has only an ordering and a scope.
    Fence(Access<'m>),
    /// `cmpxchg`. It may be [`Flag::Weak`].
    #[non_exhaustive]
    CompareExchange {
        /// Where to read and write.
        pointer: Value<'m>,
        /// What must be there.
        expected: Value<'m>,
        /// What to write then.
        replacement: Value<'m>,
        /// With the ordering on success.
        access: Access<'m>,
        /// The ordering on failure.
        failure: Ordering,
    },
    /// `atomicrmw`.
    #[non_exhaustive]
    ReadModifyWrite {
        /// The keyword, such as `add` or `xchg`.
        operation: Cow<'m, str>,
        /// Where to read and write.
        pointer: Value<'m>,
        /// The second operand of the operation.
        value: Value<'m>,
        /// How to read and write.
        access: Access<'m>,
    },
    /// `va_arg`, from this argument list.
    VaArg(Value<'m>),
    /// `call`, also of an intrinsic.
    Call(Call<'m>),
    /// `invoke`.
    #[non_exhaustive]
    Invoke {
        /// What is called.
        call: Call<'m>,
        /// Where to go if it returns.
        normal: Block<'m>,
        /// Where to go if it unwinds.
        unwind: Block<'m>,
    },
    /// `callbr`.
    #[non_exhaustive]
    CallBranch {
        /// What is called.
        call: Call<'m>,
        /// Where to go if it returns.
        normal: Block<'m>,
        /// Where it may jump.
        indirect: Vec<Block<'m>>,
    },
    /// `ret`, with any result.
    Return(Option<Value<'m>>),
    /// `br` with one target.
    Jump(Block<'m>),
    /// `br` with a condition.
    #[non_exhaustive]
    Branch {
        /// An `i1`.
        condition: Value<'m>,
        /// Where to go if it is true.
        if_true: Block<'m>,
        /// Where to go if it is false.
        if_false: Block<'m>,
    },
    /// `switch`.
    #[non_exhaustive]
    Switch {
        /// An integer.
        value: Value<'m>,
        /// Where to go if no case has it.
        default: Block<'m>,
        /// Each integer with its target.
        cases: Vec<(Constant<'m>, Block<'m>)>,
    },
    /// `indirectbr`: the address, and the blocks that it may be of.
    IndirectJump(Value<'m>, Vec<Block<'m>>),
    /// `unreachable`.
    Unreachable,
    /// `catchswitch`.
    #[non_exhaustive]
    CatchSwitch {
        /// The enclosing pad, or `none`.
        parent: Value<'m>,
        /// The blocks to try, in order.
        handlers: Vec<Block<'m>>,
        /// Where to go if none catches. `None` is the caller.
        unwind: Option<Block<'m>>,
    },
    /// `landingpad`, `resume`, `catchpad`, `cleanuppad`, `catchret` or `cleanupret`.
    #[non_exhaustive]
    Other {
        /// One of those words.
        opcode: &'static str,
        /// In the order of the text. A clause of a `landingpad` is a `filter` if it is an array, else a `catch`.
        operands: Vec<Value<'m>>,
    },
}

/// How an instruction accesses memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access<'m> {
    /// In bytes, if one is written.
    pub align: Option<u64>,
    /// Whether the access must be neither dropped, repeated nor moved past another such.
    pub volatile: bool,
    /// `None` unless the access is atomic.
    pub ordering: Option<Ordering>,
    /// The name in `syncscope`.
    pub scope: Option<&'m [u8]>,
}

impl<'m> Instruction<'m> {
    /// The function that it belongs to.
    pub fn function(self) -> Function<'m> {
        self.function
    }

    /// The name of the result, unless that has only a number.
    pub fn name(self) -> Option<Cow<'m, [u8]>> {
        self.function.local_name(self.data().name)
    }

    /// The type of the result, or `void`.
    pub fn ty(self) -> Type<'m> {
        Type::new(self.function.view(), self.data().ty)
    }

    /// Such as `nsw`.
    pub fn flags(self) -> Vec<Flag> {
        list_flags(self.data().flags)
    }

    /// Every value and block that it names, in the order of the text, whatever its kind.
    ///
    /// The path of an `extractvalue` or `insertvalue` shows as constants.
    pub fn operands(self) -> impl ExactSizeIterator<Item = Value<'m>> + DoubleEndedIterator {
        // The values in a `!DIArgList` come last, and are left out as all metadata is.
        let inst = self.data();
        let listed: usize =
            inst.bundles(self.function.view().context()).lists.iter().map(|it| it.len()).sum();
        inst.operands[..inst.operands.len() - listed].iter().map(move |&operand| self.function.value(operand))
    }

    /// What the instruction does.
    pub fn kind(self) -> InstructionKind<'m> {
        let (function, view, inst) = (self.function, self.function.view(), self.data());
        let value = |position: usize| function.value(inst.operands[position]);
        let first = || self.operands().next();
        let block = |id| Block { function, id };
        let other = |opcode| InstructionKind::Other { opcode, operands: self.operands().collect() };
        match inst.op {
            Op::Pure(operator) => {
                InstructionKind::Operation(Operation::new(view, operator, &function.values(&inst.operands)))
            }
            Op::Phi => InstructionKind::Phi(
                inst.pairs().map(|(value, from)| (function.value(value), block(from))).collect(),
            ),
            Op::Alloca { allocated, align } => InstructionKind::Alloca {
                allocated: Type::new(view, allocated),
                count: first(),
                align: align.map(Align::bytes),
            },
            Op::Load(access) => InstructionKind::Load { pointer: value(0), access: self.access(access) },
            Op::Store(access) => {
                InstructionKind::Store { value: value(0), pointer: value(1), access: self.access(access) }
            }
            Op::Fence(access) => InstructionKind::Fence(self.access(access)),
            Op::CmpXchg { access, failure } => InstructionKind::CompareExchange {
                pointer: value(0),
                expected: value(1),
                replacement: value(2),
                access: self.access(access),
                failure,
            },
            Op::AtomicRmw { access, operation } => InstructionKind::ReadModifyWrite {
                operation: String::from_utf8_lossy(view.bytes(operation)),
                pointer: value(0),
                value: value(1),
                access: self.access(access),
            },
            Op::VaArg => InstructionKind::VaArg(value(0)),
            Op::Call(ref call) => match (call.kind, &self.targets()[..]) {
                (CallKind::Plain(_), _) => InstructionKind::Call(Call(self)),
                (CallKind::Invoke, targets) => {
                    InstructionKind::Invoke { call: Call(self), normal: targets[0], unwind: targets[1] }
                }
                (CallKind::CallBr, targets) => InstructionKind::CallBranch {
                    call: Call(self),
                    normal: targets[0],
                    indirect: targets[1..].to_vec(),
                },
            },
            Op::Ret => InstructionKind::Return(first()),
            Op::Br => InstructionKind::Jump(self.targets()[0]),
            Op::CondBr => {
                let targets = self.targets();
                InstructionKind::Branch { condition: value(0), if_true: targets[0], if_false: targets[1] }
            }
            Op::Switch => {
                let case = |(number, target): (ir::Value, _)| {
                    (Constant { view, id: number.as_const().expect("a case is a constant") }, block(target))
                };
                let cases = inst.pairs().skip(1).map(case).collect();
                InstructionKind::Switch { value: value(0), default: self.targets()[0], cases }
            }
            Op::IndirectBr => InstructionKind::IndirectJump(value(0), self.targets()),
            Op::Unreachable => InstructionKind::Unreachable,
            Op::CatchSwitch { unwinds_to_caller } => {
                let mut handlers = self.targets();
                let unwind = handlers.pop_if(|_| !unwinds_to_caller);
                InstructionKind::CatchSwitch { parent: value(0), handlers, unwind }
            }
            Op::LandingPad => other("landingpad"),
            Op::Resume => other("resume"),
            Op::CatchPad => other("catchpad"),
            Op::CleanupPad => other("cleanuppad"),
            Op::CatchRet => other("catchret"),
            Op::CleanupRet => other("cleanupret"),
            Op::Debug(_) => unreachable!("a debug record is never listed, and is no operand"),
        }
    }

    fn targets(self) -> Vec<Block<'m>> {
        self.data().successors().map(|id| Block { function: self.function, id }).collect()
    }

    fn access(self, ir::Access { align, ordering, scope }: ir::Access) -> Access<'m> {
        Access {
            align: align.map(Align::bytes),
            volatile: self.data().flags.contains(Flags::VOLATILE),
            ordering,
            scope: scope.map(|name| self.function.view().bytes(name)),
        }
    }

    pub(super) fn data(self) -> &'m Inst {
        &self.function.body()[self.id]
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&inst_text(self.function.view().context(), self.function.body(), self.id))
    }
}

debug_as_display!(Instruction);
