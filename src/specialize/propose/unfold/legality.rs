//! Which bodies may have their blocks copied, and which may become a part of another.

use std::cell::RefCell;

use ahash::AHashMap;

use crate::analysis::{Builtin, may_become_part_of};
use crate::cost::limits::{self, Limit};
use crate::ir::{AttrKind, CallKind, Context, Flags, GlobalId, Inst, Op, Type};
use crate::memory::base_of;
use crate::solver::{Inlining, is_copied_or_pinned};
use crate::specialize::Declined;
use crate::specialize::originals::Originals;
use crate::specialize::stack::{ABOUT_THE_FRAME, frame_size};

/// The bytes that the slots of inlined helpers may add to a frame.
#[derive(Debug, Clone, Copy)]
struct SlotLimit {
    each: i64,
    /// Helpers share no slot here, as they would if LLVM inlined them.
    all: i64,
}

impl SlotLimit {
    const fn new(all: Limit, helpers: i64) -> Self {
        Self { each: all.get() as i64 / helpers, all: all.get() as i64 }
    }
}

const IN_RECURSION: SlotLimit = SlotLimit::new(limits::HELPER_SLOTS_IN_RECURSION, 4);
const OUTSIDE_RECURSION: SlotLimit = SlotLimit::new(limits::HELPER_SLOTS, 4);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    /// With what it has that forbids more.
    None(&'static str),
    Unfolded,
    Inlined,
}

#[derive(Debug)]
pub(super) struct Legality {
    freedoms: RefCell<AHashMap<GlobalId, Freedom>>,
    /// Code before this place in the text may not use every struct.
    last_type: u32,
}

impl Legality {
    pub(super) fn new(last_type: u32) -> Self {
        Self { freedoms: RefCell::default(), last_type }
    }

    fn freedom(&self, originals: &Originals<'_>, function: GlobalId) -> Freedom {
        *self.freedoms.borrow_mut().entry(function).or_insert_with(|| freedom(originals, function))
    }

    pub(super) fn may_unfold(&self, originals: &Originals<'_>, function: GlobalId) -> Result<(), Declined> {
        match self.freedom(originals, function) {
            Freedom::None(cause) => {
                originals.permission_to_unfold(function).and(Err(Declined::CannotUnfold { cause }))
            }
            Freedom::Unfolded | Freedom::Inlined => Ok(()),
        }
    }

    pub(super) fn may_inline(
        &self,
        originals: &Originals<'_>,
        root: GlobalId,
        callee: GlobalId,
        inlining: Inlining,
    ) -> bool {
        let context = &originals.module.context;
        let personality = |function: GlobalId| context[function].as_function().and_then(|it| it.personality);
        let has_pads =
            || originals.body(callee).insts().any(|(_, inst)| inst.is_pad() || inst.op == Op::Resume);
        self.freedom(originals, callee) == Freedom::Inlined
            && (inlining != Inlining::Call || !originals.graph.is_recursive(callee))
            && (personality(callee).is_none_or(|it| Some(it) == personality(root)) || !has_pads())
            && may_become_part_of(context, root, callee, self.last_type)
    }
}

/// The room for the slots of helpers in the frame of one unfolded function.
#[derive(Debug)]
pub(super) struct FrameBudget {
    root: GlobalId,
    /// A slot that escapes would keep LLVM from making a loop of its recursion.
    may_become_loop: bool,
    limit: SlotLimit,
    /// What was answered for each helper. One has its slots once, however often it is inlined.
    answers: AHashMap<GlobalId, bool>,
}

impl FrameBudget {
    pub(super) fn new(originals: &Originals<'_>, root: GlobalId) -> Self {
        let positions = &originals.positions;
        let limit = if positions.recursions().contains(root) { IN_RECURSION } else { OUTSIDE_RECURSION };
        let may_become_loop = positions.looping_calls(root).next().is_some();
        Self { root, may_become_loop, limit, answers: AHashMap::new() }
    }

    pub(super) fn admits(&mut self, originals: &Originals<'_>, helper: GlobalId) -> bool {
        helper == self.root
            || *self.answers.entry(helper).or_insert_with(|| {
                let is_barred =
                    self.may_become_loop && !originals.positions.recursions().leads_back(self.root, helper);
                let room = if is_barred { 0 } else { self.limit.each.min(self.limit.all) };
                let bytes =
                    frame_size(originals.model, originals.body(helper)).filter(|&bytes| bytes <= room);
                self.limit.all -= bytes.unwrap_or(0);
                bytes.is_some()
            })
    }
}

/// The number of a caught type is the function's own, but stays right if its landing pads move with it.
fn is_about_the_frame(callee: &[u8]) -> bool {
    starts_with_any(callee, ABOUT_THE_FRAME) && !callee.starts_with(b"llvm.eh.typeid.for")
}

fn starts_with_any(text: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix.as_bytes()))
}

fn freedom(originals: &Originals<'_>, function: GlobalId) -> Freedom {
    let (context, body) = (&originals.module.context, originals.body(function));
    let header = context[function].as_function().expect("only functions have bodies");
    let has_param = |kinds| header.param_attrs.iter().any(|&attrs| context.attributes.has_any(attrs, kinds));
    let obstacles = [
        (originals.permission_to_unfold(function).is_err(), "a bar on cloning"),
        (!originals.program.follows_memory(function), "a call of `setjmp`, or `null_pointer_is_valid`"),
        (header.gc.is_some(), "a collector strategy"),
        (
            has_param(&[AttrKind::SwiftError, AttrKind::InAlloca, AttrKind::Preallocated]),
            "a `swifterror`, `inalloca` or `preallocated` parameter",
        ),
    ];
    if let Some(&(_, cause)) = obstacles.iter().find(|(applies, _)| *applies) {
        return Freedom::None(cause);
    }
    let is_self_contained = !context.has_hidden_code(function)
        && context.types.function(context[function].value_type).is_some_and(|it| !it.variadic)
        && !header.param_attrs.iter().any(|&attrs| is_copied_or_pinned(context, attrs));
    let marks_own_slot = |marker: &Inst| {
        let object = marker.args().last().and_then(|&it| base_of(body, it).as_inst());
        object.is_some_and(|it| matches!(body[it].op, Op::Alloca { .. }))
    };
    let is_marker =
        |inst: &&Inst| originals.program.builtins.of(context, inst) == Some(Builtin::LifetimeMarker);
    let is_self_contained =
        is_self_contained && body.insts().map(|it| it.1).filter(is_marker).all(marks_own_slot);
    let blocks = body.blocks().iter();
    let by_inst = blocks.flat_map(|&block| {
        body.insts_in(block).map(move |(_, it)| freedom_of(context, it, block == body.entry()))
    });
    by_inst.fold(if is_self_contained { Freedom::Inlined } else { Freedom::Unfolded }, Freedom::min)
}

fn freedom_of(context: &Context, inst: &Inst, is_at_start: bool) -> Freedom {
    // Neither goes through a phi.
    if inst.ty == Type::TOKEN || context.types.is_target(inst.ty) {
        return Freedom::None("a token, or a value of a target's own type");
    }
    match &inst.op {
        Op::CatchRet | Op::CleanupRet => Freedom::None("a funclet"),
        Op::IndirectBr => Freedom::Unfolded,
        Op::Alloca { .. } => {
            let is_static = is_at_start && inst.operands.iter().all(|it| it.as_const().is_some());
            match is_static && !inst.flags.intersects(Flags::INALLOCA | Flags::SWIFTERROR) {
                false => Freedom::None("a stack slot that is not a fixed part of its frame"),
                true => Freedom::Inlined,
            }
        }
        Op::Call(call) => {
            let callee = inst.named_callee(context);
            let is_convergent = inst.call_has_attr(context, AttrKind::Convergent);
            let is_assumption = || callee.is_some_and(|callee| context.name_of(callee) == b"llvm.assume");
            let names_block = || inst.args().iter().any(|arg| arg.as_block().is_some());
            // Such a value need not dominate the call, so no copy of it may be at hand.
            let wraps_value = || {
                let params = context.types.function(call.function_type).into_iter().flat_map(|it| &it.params);
                params.zip(inst.args()).any(|(&ty, arg)| ty == Type::METADATA && arg.as_inst().is_some())
            };
            if is_convergent {
                Freedom::None("a convergent call")
            } else if call.kind == CallKind::CallBr || names_block() {
                Freedom::None("a call that names a block")
            } else if wraps_value() || !(call.bundles.is_empty() || is_assumption()) {
                Freedom::None("a call with an operand bundle, or with a value in metadata")
            } else if callee.is_some_and(|it| is_about_the_frame(context.name_of(it))) {
                Freedom::Unfolded
            } else {
                Freedom::Inlined
            }
        }
        _ => Freedom::Inlined,
    }
}
