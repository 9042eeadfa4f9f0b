//! What an instruction is. Where it sits is in [`Body`](super::Body).

use smallvec::SmallVec;

use super::keyword::keyword_enum;
use super::{
    Attachments, AttrKind, Attrs, BlockId, Const, ConstKind, Context, Flags, GlobalId, InstId, LocalName,
    Metadata, Operator, Symbol, Type,
};

/// An operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Inst(InstId),
    /// The parameter at this position.
    Param(u32),
    Const(Const),
    Block(BlockId),
}

impl Value {
    #[inline]
    pub(crate) fn as_inst(self) -> Option<InstId> {
        if let Self::Inst(inst) = self { Some(inst) } else { None }
    }

    #[inline]
    pub(crate) fn as_const(self) -> Option<Const> {
        if let Self::Const(constant) = self { Some(constant) } else { None }
    }

    /// Whether this is the placeholder [`ARG_LIST`].
    pub(crate) fn is_arg_list(self, context: &Context) -> bool {
        matches!(
            self.as_const().map(|constant| context.constants.kind(constant)),
            Some(&ConstKind::Metadata(Metadata::Inline(text))) if context.symbols.get(text) == ARG_LIST
        )
    }

    #[inline]
    pub(crate) fn as_block(self) -> Option<BlockId> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }
}

pub(crate) type Operands = SmallVec<[Value; 3]>;

#[derive(Debug, Clone)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) flags: Flags,
    /// The type of the result, or `void`.
    pub(crate) ty: Type,
    /// Every value and block that the instruction names, in the order that [`Op`] gives.
    pub(crate) operands: Operands,
    pub(crate) name: LocalName,
    /// The `!dbg` attachment, which is too varied to intern with the others.
    pub(crate) location: Option<Metadata>,
    pub(crate) attachments: Attachments,
    /// Where the instruction starts in the source; 0 if a pass made it.
    pub(crate) offset: u32,
}

/// Each variant's comment lists its operands.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Pure(Operator),
    /// (value, block) for each incoming edge.
    Phi,
    /// The count, if one is written.
    Alloca {
        allocated: Type,
        align: Option<Align>,
    },
    /// Pointer.
    Load(Access),
    /// Value, pointer.
    Store(Access),
    Fence(Access),
    /// Pointer, expected value, new value.
    CmpXchg {
        access: Access,
        failure: Ordering,
    },
    /// Pointer, value. The operation is carried as its keyword.
    AtomicRmw {
        access: Access,
        operation: Symbol,
    },
    /// The argument list.
    VaArg,
    /// Callee, arguments, the operands of each bundle, then the blocks of [`CallKind`].
    Call(Box<Call>),
    /// The clauses. One of array type is a `filter`, any other a `catch`.
    LandingPad,
    /// Parent, arguments.
    CatchPad,
    /// Parent, arguments.
    CleanupPad,
    /// The values of [`DebugArg`]. They are not uses that keep anything alive.
    Debug(Box<DebugInfo>),
    /// The result, if any.
    Ret,
    /// Target.
    Br,
    /// Condition, target if true, target if false.
    CondBr,
    /// Condition, default target, then (constant, target) for each case.
    Switch,
    /// Address, possible targets.
    IndirectBr,
    /// The exception.
    Resume,
    /// Parent, handlers, then the unwind target unless it is the caller.
    CatchSwitch {
        unwinds_to_caller: bool,
    },
    /// Pad, target.
    CatchRet,
    /// Pad, then the unwind target unless it is the caller.
    CleanupRet,
    Unreachable,
}

/// An alignment, as the logarithm of its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Align(u8);

impl Align {
    /// `None` unless `bytes` is a power of two.
    pub(crate) fn from_bytes(bytes: u64) -> Option<Self> {
        bytes.is_power_of_two().then(|| Self(bytes.trailing_zeros() as u8))
    }

    pub(crate) fn bytes(self) -> u64 {
        1 << self.0
    }
}

/// How memory is accessed. `volatile` is among the instruction's flags.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct Access {
    pub(crate) align: Option<Align>,
    /// `None` unless the access is atomic.
    pub(crate) ordering: Option<Ordering>,
    /// The name in `syncscope("...")`, without quotes or escapes.
    pub(crate) scope: Option<Symbol>,
}

keyword_enum! {
    /// How an atomic access is ordered with those of other threads.
    pub enum Ordering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub(crate) kind: CallKind,
    pub(crate) convention: Convention,
    /// As the call sees it, which may differ from the callee's.
    pub(crate) function_type: Type,
    pub(crate) attrs: Attrs,
    pub(crate) result_attrs: Attrs,
    /// One for each argument. An argument for a `metadata` parameter may be any value, wrapped.
    pub(crate) arg_attrs: SmallVec<[Attrs; 4]>,
    pub(crate) bundles: Box<[Bundle]>,
    /// A `musttail` call that ends its arguments with `...`.
    pub(crate) forwards_varargs: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CallKind {
    Plain(Option<Tail>),
    /// Ends its block: normal target, unwind target.
    Invoke,
    /// Ends its block: default target, indirect targets.
    CallBr,
}

keyword_enum! {
    /// Whether a call may, must or must not reuse its caller's frame.
    pub enum Tail {
        May = "tail",
        Must = "musttail",
        Never = "notail",
    }
}

/// A calling convention as its keyword, such as `fastcc` or `cc 10`; `None` is that of C.
pub(crate) type Convention = Option<Symbol>;

/// Stands for a `!DIArgList` among the operands of a call, as the whole text of a metadata constant.
///
/// The values of each such list are a further bundle with this tag, after those that are written. So an edit
/// sees them as it sees any operand, and no pass takes the call for one that it understands.
pub(crate) const ARG_LIST: &[u8] = b"!DIArgList";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Bundle {
    /// Without quotes or escapes.
    pub(crate) tag: Symbol,
    pub(crate) operand_count: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Bundles<'a> {
    /// The tag and the operands of each bundle that the text has.
    pub(crate) written: Vec<(Symbol, &'a [Value])>,
    /// The values of each [`ARG_LIST`].
    pub(crate) lists: Vec<&'a [Value]>,
}

/// A debug record, or the call to an `llvm.dbg.*` intrinsic that came before records.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct DebugInfo {
    pub(crate) kind: DebugKind,
    pub(crate) form: DebugForm,
    /// Without a record's last argument, which is the instruction's `location`.
    pub(crate) args: SmallVec<[DebugArg; 3]>,
}

keyword_enum! {
    /// What follows `#dbg_` or `@llvm.dbg.`.
    enum DebugKind {
        Value = "value",
        Declare = "declare",
        DeclareValue = "declare_value",
        Addr = "addr",
        Assign = "assign",
        Label = "label",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DebugForm {
    Record,
    Intrinsic { tail: Option<Tail>, attrs: Attrs },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DebugArg {
    Metadata(Metadata),
    /// The next operand of the instruction.
    Value,
    /// A `!DIArgList` of this many next operands.
    List(u32),
}

impl Inst {
    /// An unnamed instruction with no flags or metadata.
    pub(crate) fn new(op: Op, ty: Type, operands: impl Into<Operands>) -> Self {
        Self {
            op,
            flags: Flags::empty(),
            ty,
            operands: operands.into(),
            name: LocalName::None,
            location: None,
            attachments: Attachments::NONE,
            offset: 0,
        }
    }

    #[inline]
    pub(crate) fn is_terminator(&self) -> bool {
        match &self.op {
            Op::Call(call) => !matches!(call.kind, CallKind::Plain(_)),
            Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr | Op::Unreachable => true,
            Op::Resume | Op::CatchSwitch { .. } | Op::CatchRet | Op::CleanupRet => true,
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi)
    }

    #[inline]
    pub(crate) fn is_debug(&self) -> bool {
        matches!(self.op, Op::Debug(_))
    }

    /// Whether this starts a block that only unwinding enters.
    #[inline]
    pub(crate) fn is_pad(&self) -> bool {
        matches!(self.op, Op::LandingPad | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. })
    }

    /// Whether a load or store is neither volatile nor atomic.
    #[inline]
    pub(crate) fn is_plain_access(&self) -> bool {
        matches!(self.op, Op::Load(access) | Op::Store(access) if access.ordering.is_none())
            && !self.flags.contains(Flags::VOLATILE)
    }

    /// The targets of a terminator, one for each edge.
    #[inline]
    pub(crate) fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone {
        let skipped = self.as_call().map_or(0, Call::value_operand_count);
        self.operands[skipped..].iter().filter_map(|operand| operand.as_block())
    }

    /// The (value, block) pairs of a phi, or the cases of a switch after its (condition, default).
    pub(crate) fn pairs(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Value, BlockId)> + ExactSizeIterator + Clone {
        let block = |value: Value| value.as_block().expect("every second operand is a block");
        self.operands.chunks_exact(2).map(move |pair| (pair[0], block(pair[1])))
    }

    #[inline]
    pub(crate) fn as_call(&self) -> Option<&Call> {
        if let Op::Call(call) = &self.op { Some(call) } else { None }
    }

    pub(crate) fn as_call_mut(&mut self) -> Option<&mut Call> {
        if let Op::Call(call) = &mut self.op { Some(call) } else { None }
    }

    /// The global that a call names as its callee, without a cast.
    #[inline]
    pub(crate) fn named_callee(&self, context: &Context) -> Option<GlobalId> {
        self.as_call()?;
        context.constants.as_global(self.operands[0].as_const()?)
    }

    /// Whether this is a call that has the attribute, itself or from the function that it names.
    #[inline]
    pub(crate) fn call_has_attr(&self, context: &Context, kind: AttrKind) -> bool {
        self.as_call().is_some_and(|call| context.attributes.has(call.attrs, kind))
            || self.named_callee(context).is_some_and(|callee| context.has_attr(callee, kind))
    }

    #[inline]
    pub(crate) fn has_bundle(&self, context: &Context, tag: &[u8]) -> bool {
        self.as_call()
            .is_some_and(|call| call.bundles.iter().any(|bundle| context.symbols.get(bundle.tag) == tag))
    }

    /// The operands that follow the arguments of a call.
    pub(crate) fn bundles(&self, context: &Context) -> Bundles<'_> {
        let Some(call) = self.as_call().filter(|call| !call.bundles.is_empty()) else {
            return Default::default();
        };
        let mut rest = &self.operands[1 + call.arg_attrs.len()..];
        let mut take = |count| rest.split_off(..count as usize).expect("a bundle has its operands");
        let mut written = Vec::from_iter(call.bundles.iter().map(|it| (it.tag, take(it.operand_count))));
        let count = self.operands.iter().filter(|operand| operand.is_arg_list(context)).count();
        let lists = written.drain(call.bundles.len() - count..).map(|(_, values)| values).collect();
        Bundles { written, lists }
    }

    /// The arguments of a call; empty for any other instruction.
    #[inline]
    pub(crate) fn args(&self) -> &[Value] {
        self.as_call().map_or(&[], |call| &self.operands[1..=call.arg_attrs.len()])
    }
}

impl Call {
    pub(crate) fn is_musttail(&self) -> bool {
        self.kind == CallKind::Plain(Some(Tail::Must))
    }

    /// Whether the program relies on this call taking no stack, so that it must stay just before its `ret`.
    pub(crate) fn is_guaranteed_tail(&self, context: &Context) -> bool {
        const GUARANTEEING: [&[u8]; 7] =
            [b"tailcc", b"swifttailcc", b"ghccc", b"cc 10", b"cc 11", b"cc 18", b"cc 20"];
        let guarantees = |convention| GUARANTEEING.contains(&context.symbols.get(convention));
        self.is_musttail()
            || (self.kind == CallKind::Plain(Some(Tail::May)) && self.convention.is_some_and(guarantees))
    }

    /// How many operands come before the blocks that the call may go on to.
    #[inline]
    pub(crate) fn value_operand_count(&self) -> usize {
        let bundled: u32 = self.bundles.iter().map(|bundle| bundle.operand_count).sum();
        1 + self.arg_attrs.len() + bundled as usize
    }
}
