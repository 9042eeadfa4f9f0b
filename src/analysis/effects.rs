//! What running one instruction may do, going by its kind and its attributes.

use crate::fold::Intrinsic;
use crate::ir::{AttrKind, Attrs, Call, Context, GlobalId, Inst, Op};

/// The most that an instruction may do to memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    Nothing,
    Read,
    /// Also whatever orders accesses, such as a fence or a volatile load.
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Effects {
    pub(crate) memory: Touch,
    /// It may exit, unwind or never end. Undefined behaviour does not count.
    pub(crate) may_stop: bool,
}

impl Effects {
    const ANY: Self = Self { memory: Touch::Write, may_stop: true };

    #[inline]
    pub(crate) fn of(context: &Context, inst: &Inst) -> Self {
        let only = |memory| Self { memory, may_stop: false };
        match &inst.op {
            Op::Pure(_) | Op::Phi | Op::Alloca { .. } | Op::Debug(_) => only(Touch::Nothing),
            Op::Br | Op::CondBr | Op::Switch => only(Touch::Nothing),
            Op::Load(_) if inst.is_plain_access() => only(Touch::Read),
            Op::Store(_) if inst.is_plain_access() => only(Touch::Write),
            Op::Call(call) if call.bundles.is_empty() && !inst.is_terminator() => {
                Self::of_call(context, inst, call)
            }
            _ => Self::ANY,
        }
    }

    fn of_call(context: &Context, inst: &Inst, call: &Call) -> Self {
        let callee = inst.named_callee(context);
        let promises = [call.attrs, callee.map_or(Attrs::NONE, |callee| context[callee].attrs)];
        let has = |kind| promises.iter().any(|&attrs| context.attributes.has(attrs, kind));
        let is_restricted = |kind| inst.call_has_attr(context, kind);
        if is_restricted(AttrKind::ReturnsTwice)
            || is_restricted(AttrKind::StrictFp)
            || callee.is_some_and(|callee| context.is_instrumented(callee))
        {
            return Self::ANY;
        }
        // Hand-written declarations of intrinsics have no attributes.
        if callee.is_some_and(|callee| Intrinsic::from_name(context.name_of(callee)).is_some()) {
            return Self { memory: Touch::Nothing, may_stop: false };
        }
        let declared = callee.and_then(|callee| context[callee].as_function()).into_iter();
        let mut params = declared.flat_map(|header| &header.param_attrs).chain(&call.arg_attrs);
        let mut copies = || params.any(|&attrs| context.attributes.has(attrs, AttrKind::ByVal));
        let [by_call, by_callee] = promises.map(|attrs| allowed_by(context, attrs));
        Self {
            memory: match by_call.min(by_callee) {
                Touch::Nothing if copies() => Touch::Read,
                allowed => allowed,
            },
            may_stop: !(has(AttrKind::NoUnwind) && has(AttrKind::WillReturn)),
        }
    }
}

fn allowed_by(context: &Context, attrs: Attrs) -> Touch {
    let attributes = &context.attributes;
    if let Some(text) = attributes.text(attrs, AttrKind::Memory) {
        let mentions = |word: &[u8]| context.symbols.get(text).windows(word.len()).rev().any(|it| it == word);
        if mentions(b"write") {
            return Touch::Write;
        }
        return if mentions(b"read") { Touch::Read } else { Touch::Nothing };
    }
    match (attributes.has(attrs, AttrKind::ReadNone), attributes.has(attrs, AttrKind::ReadOnly)) {
        (true, _) => Touch::Nothing,
        (false, true) => Touch::Read,
        (false, false) => Touch::Write,
    }
}

/// What the attributes of a call promise of one pointer that it is passed. They say nothing of the pointers that it
/// loads from there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lending {
    /// It may keep the pointer.
    Given,
    ForWriting,
    ForReading,
}

impl Lending {
    pub(crate) fn of(context: &Context, call: &Inst, callee: Option<GlobalId>, position: usize) -> Self {
        let attributes = &context.attributes;
        let declared =
            callee.and_then(|callee| context[callee].as_function()?.param_attrs.get(position).copied());
        let passed = call.as_call().map(|call| call.arg_attrs[position]);
        let promises = [passed, declared].map(|attrs| attrs.unwrap_or(Attrs::NONE));
        let has = |kinds: &[AttrKind]| promises.iter().any(|&attrs| attributes.has_any(attrs, kinds));
        let keeps_nothing = |attrs| {
            let captures = attributes.text(attrs, AttrKind::Captures).map(|text| context.symbols.get(text));
            captures.is_some_and(|text| memchr::memmem::find(text, b"provenance").is_none())
        };
        let is_lent = has(&[AttrKind::NoCapture, AttrKind::ByVal]) || promises.into_iter().any(keeps_nothing);
        if !is_lent || has(&[AttrKind::Returned]) {
            Self::Given
        } else if has(&[AttrKind::ReadOnly, AttrKind::ReadNone, AttrKind::ByVal]) {
            Self::ForReading
        } else {
            Self::ForWriting
        }
    }
}
