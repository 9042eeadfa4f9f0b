//! The functions whose effect on memory is known from their name or their attributes.

use crate::ir::{AttrKind, Attrs, Call, ConstKind, Context, GlobalId, Inst, Module};
use crate::support::Table;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    /// The object is the last argument.
    LifetimeMarker,
    ReturnsTwice,
    /// Destination, source, length; an intrinsic then has `volatile`.
    Copy,
    /// Destination, byte, length; an intrinsic then has `volatile`.
    Fill,
    /// Returns a fresh object, or null.
    Allocate(Initially),
    /// Ends the life of the object that is its first argument.
    Free,
    /// Reads through its arguments at most, and keeps none of them.
    Inspect,
    /// Reads through its first argument, and returns a pointer into the same object, or null.
    Search,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Initially {
    Unknown,
    Zero,
}

/// What a call to each global means.
#[derive(Debug)]
pub(crate) struct Builtins(Table<GlobalId, Option<Builtin>>);

impl Builtins {
    /// The user promises that `allocators` return fresh objects.
    pub(crate) fn new(module: &Module, allocators: &[GlobalId]) -> Self {
        let context = &module.context;
        let mut builtins = context.global_table(None);
        for global in module.globals().filter(|&global| context[global].as_function().is_some()) {
            let allocator = allocators.contains(&global).then_some(Builtin::Allocate(Initially::Unknown));
            builtins[global] =
                by_name(context, global).or(by_attributes(context, context[global].attrs)).or(allocator);
        }
        Self(builtins)
    }

    #[inline]
    pub(crate) fn of(&self, context: &Context, inst: &Inst) -> Option<Builtin> {
        self.of_call(context, inst, inst.as_call()?)
    }

    fn of_call(&self, context: &Context, inst: &Inst, call: &Call) -> Option<Builtin> {
        if context.attributes.has(call.attrs, AttrKind::ReturnsTwice) {
            return Some(Builtin::ReturnsTwice);
        }
        let mut callee = inst.operands[0].as_const()?;
        let (builtin, global) = loop {
            callee = match context.constants.kind(callee) {
                &ConstKind::Global(global) => break (self.0[global]?, global),
                ConstKind::Expr(expr) => *expr.operands.first()?,
                _ => return None,
            };
        };
        let is_library =
            || by_name(context, global).is_some() && !context.name_of(global).starts_with(b"llvm.");
        let least_args = match builtin {
            Builtin::ReturnsTwice => return Some(builtin),
            _ if context.attributes.has(call.attrs, AttrKind::NoBuiltin) && is_library() => return None,
            Builtin::Copy | Builtin::Fill => 3,
            Builtin::LifetimeMarker | Builtin::Free | Builtin::Search => 1,
            Builtin::Allocate(_) | Builtin::Inspect => 0,
        };
        (inst.args().len() >= least_args).then_some(builtin)
    }

    /// What a call's result starts as, if it is a fresh object.
    pub(crate) fn allocation(&self, context: &Context, inst: &Inst) -> Option<Initially> {
        if let Some(Builtin::Allocate(initially)) = self.of(context, inst) {
            return Some(initially);
        }
        let declared = inst.named_callee(context).and_then(|callee| context[callee].as_function());
        let mut attrs = declared.map(|it| it.result_attrs).into_iter().chain([inst.as_call()?.result_attrs]);
        attrs.any(|attrs| context.attributes.has(attrs, AttrKind::NoAlias)).then_some(Initially::Unknown)
    }
}

fn by_name(context: &Context, global: GlobalId) -> Option<Builtin> {
    let name = context.name_of(global);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    Some(match name {
        _ if RETURNS_TWICE.contains(&name) => Builtin::ReturnsTwice,
        _ if !context[global].is_declaration() => return None,
        _ if starts(&["llvm.lifetime.start", "llvm.lifetime.end"]) => Builtin::LifetimeMarker,
        _ if starts(&["llvm.memcpy.p", "llvm.memcpy.inline.p", "llvm.memmove.p"]) => Builtin::Copy,
        _ if starts(&["llvm.memset.p", "llvm.memset.inline.p"]) => Builtin::Fill,
        _ if starts(&["llvm.assume", "llvm.prefetch", "llvm.objectsize.", "llvm.is.constant."]) => {
            Builtin::Inspect
        }
        _ if context.has_attr(global, AttrKind::NoBuiltin) => return None,
        b"memcpy" | b"memmove" => Builtin::Copy,
        b"memset" => Builtin::Fill,
        b"malloc" | b"aligned_alloc" => Builtin::Allocate(Initially::Unknown),
        b"calloc" => Builtin::Allocate(Initially::Zero),
        b"free" => Builtin::Free,
        b"strlen" | b"strcmp" | b"strncmp" | b"memcmp" | b"bcmp" => Builtin::Inspect,
        b"strchr" => Builtin::Search,
        _ => return None,
    })
}

fn by_attributes(context: &Context, attrs: Attrs) -> Option<Builtin> {
    if context.attributes.has(attrs, AttrKind::ReturnsTwice) {
        return Some(Builtin::ReturnsTwice);
    }
    let text = context.symbols.get(context.attributes.text(attrs, AttrKind::AllocKind)?);
    let mut words = text.split(|byte| !byte.is_ascii_alphabetic());
    let is_zeroed = words.clone().any(|word| word == b"zeroed");
    let initially = if is_zeroed { Initially::Zero } else { Initially::Unknown };
    words.any(|word| word == b"alloc").then_some(Builtin::Allocate(initially))
}
