//! The restrictions that a function has by its name, whether or not its declaration spells them.
//!
//! LLVM gives an intrinsic the attributes of its own tables, which these follow. Only attributes that forbid
//! something are listed, since one that promises something can safely be missed.

use super::AttrKind;

/// Hand-written declarations of these often lack `returns_twice`.
const RETURNS_TWICE: &[&[u8]] = &[
    b"setjmp",
    b"_setjmp",
    b"_setjmpex",
    b"sigsetjmp",
    b"__sigsetjmp",
    b"savectx",
    b"getcontext",
    b"vfork",
    b"llvm.eh.sjlj.setjmp",
];

/// This list and the next give how the names start, after `llvm.`.
const NO_DUPLICATE: &[&str] = &[
    "codeview.annotation",
    "loop.decrement",
    "set.loop.iterations",
    "start.loop.iterations",
    "test.set.loop.iterations",
    "test.start.loop.iterations",
    "ppc.stbcx",
    "ppc.stdcx",
    "ppc.sthcx",
    "s390.tbegin",
];

const NO_MERGE: &[&str] = &[
    "callbr.landingpad",
    "coro.async.resume",
    "coro.save",
    "coro.suspend.async",
    "ppc.darn",
    "ppc.fence",
    "ppc.mffsl",
    "ppc.readflm",
];

/// The graphics processors have about a thousand, and more in each release, so all of theirs count.
const CONVERGENT: &[&str] =
    &["experimental.convergence.", "is.constant", "amdgcn.", "dx.", "nvvm.", "r600.", "spv."];

/// `name` is only asked for if some name implies `kind`.
#[inline]
pub(super) fn is_implied<'a>(kind: AttrKind, name: impl FnOnce() -> &'a [u8]) -> bool {
    let starts = match kind {
        AttrKind::ReturnsTwice => return RETURNS_TWICE.contains(&name()),
        AttrKind::NoDuplicate => NO_DUPLICATE,
        AttrKind::NoMerge => NO_MERGE,
        AttrKind::Convergent => CONVERGENT,
        AttrKind::StrictFp => &["experimental.constrained."],
        _ => return false,
    };
    name().strip_prefix(b"llvm.").is_some_and(|rest| starts.iter().any(|it| rest.starts_with(it.as_bytes())))
}
