//! The functions whose effect on memory is known from their name or their attributes.

use itertools::Itertools;

use super::library::LibraryFunction;
use crate::fold::Intrinsic;
use crate::ir::{AttrKind, Attrs, Call, ConstKind, Context, GlobalId, Inst, Module, Operator};
use crate::support::Table;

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
    /// Its first argument is a slot in which a collector finds a pointer, and may replace it with one to a copy.
    Root,
    /// A function of the math library whose result IEEE 754 defines exactly.
    ExactMath,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Initially {
    /// The allocator may have put anything there, and the program may read it.
    Unknown,
    Undefined,
    Zero,
}

/// What a call to each global means.
#[derive(Debug)]
pub(crate) struct Builtins(Table<GlobalId, Meaning>);

#[derive(Debug, Clone, Default)]
struct Meaning {
    /// What holds for any call.
    certain: Option<Builtin>,
    /// What holds where the call and its caller allow builtins.
    library: Option<&'static LibraryFunction>,
    /// The attributes of the callers that do not.
    forbidding: Vec<Attrs>,
}

impl Builtins {
    /// The user promises that `allocators` return fresh objects.
    pub(crate) fn new(module: &Module, allocators: &[GlobalId]) -> Self {
        let context = &module.context;
        let callers = module.bodies.keys().map(|function| context[function].attrs).unique().collect_vec();
        let mut meanings = context.global_table(Meaning::default());
        for global in context.global_ids().filter(|&global| context[global].as_function().is_some()) {
            let allocator = allocators.contains(&global).then_some(Builtin::Allocate(Initially::Unknown));
            let library = LibraryFunction::declared_as(context, global);
            meanings[global] = Meaning {
                certain: by_name(context, global)
                    .or(by_attributes(context, context[global].attrs))
                    .or(allocator),
                library,
                forbidding: library.map_or_else(Vec::new, |function| {
                    let forbidding =
                        callers.iter().filter(|&&attrs| function.is_forbidden_by(context, attrs));
                    forbidding.copied().sorted_by_key(|attrs| attrs.id()).collect()
                }),
            };
        }
        Self(meanings)
    }

    /// What a call means whichever function it is in. [`Self::of_call_in`] may know more.
    #[inline]
    pub(crate) fn of(&self, context: &Context, inst: &Inst) -> Option<Builtin> {
        self.of_call(context, None, inst, inst.as_call()?)
    }

    #[inline]
    pub(crate) fn of_call_in(&self, context: &Context, caller: GlobalId, inst: &Inst) -> Option<Builtin> {
        self.of_call(context, Some(caller), inst, inst.as_call()?)
    }

    /// Like [`Self::of_call_in`], but only for the functions of the C library.
    pub(crate) fn of_library(&self, context: &Context, caller: GlobalId, inst: &Inst) -> Option<Builtin> {
        self.meaning(context, inst)?.in_library(context, Some(caller), inst.as_call()?)
    }

    /// What a call through a pointer means, given its target.
    pub(crate) fn of_target(
        &self,
        context: &Context,
        caller: GlobalId,
        inst: &Inst,
        target: GlobalId,
    ) -> Option<Builtin> {
        let meaning = &self.0[target];
        let builtin = meaning.in_library(context, Some(caller), inst.as_call()?);
        builtin.or(meaning.certain.filter(|builtin| matches!(builtin, Builtin::Allocate(_))))
    }

    /// Whether some calls of a function may be known to allocate.
    pub(crate) fn is_allocator(&self, function: GlobalId) -> bool {
        let Meaning { certain, library, .. } = &self.0[function];
        matches!(library.map(|function| function.builtin).or(*certain), Some(Builtin::Allocate(_)))
    }

    /// Whether a call neither runs code of the module nor waits for another thread.
    pub(crate) fn is_self_contained(&self, context: &Context, caller: GlobalId, inst: &Inst) -> bool {
        let is_plain =
            |builtin| !matches!(builtin, Builtin::ReturnsTwice | Builtin::Allocate(_) | Builtin::Free);
        self.of_library(context, caller, inst).is_some()
            || self.of(context, inst).is_some_and(is_plain)
            || inst
                .named_callee(context)
                .is_some_and(|callee| Intrinsic::from_name(context.name_of(callee)).is_some())
    }

    fn of_call(
        &self,
        context: &Context,
        caller: Option<GlobalId>,
        inst: &Inst,
        call: &Call,
    ) -> Option<Builtin> {
        if context.attributes.has(call.attrs, AttrKind::ReturnsTwice) {
            return Some(Builtin::ReturnsTwice);
        }
        let meaning = self.meaning(context, inst)?;
        let builtin = meaning.in_library(context, caller, call).or(meaning.certain)?;
        let least_args = match builtin {
            Builtin::Copy | Builtin::Fill => 3,
            Builtin::LifetimeMarker
            | Builtin::Free
            | Builtin::Search
            | Builtin::Root
            | Builtin::ExactMath => 1,
            Builtin::ReturnsTwice | Builtin::Allocate(_) | Builtin::Inspect => 0,
        };
        (inst.args().len() >= least_args).then_some(builtin)
    }

    fn meaning(&self, context: &Context, inst: &Inst) -> Option<&Meaning> {
        inst.as_call()?;
        let mut callee = inst.operands[0].as_const()?;
        loop {
            callee = match context.constants.kind(callee) {
                &ConstKind::Global(global) => return Some(&self.0[global]),
                ConstKind::Expr(expr) if matches!(expr.operator, Operator::Cast(_)) => expr.operands[0],
                _ => return None,
            };
        }
    }

    /// What a call's result starts as, if it is a fresh object whichever function the call is in.
    pub(crate) fn allocation(&self, context: &Context, inst: &Inst) -> Option<Initially> {
        fresh_result(context, inst, self.of(context, inst))
    }

    /// Whether a call is of a function that is known or promised to be an allocator. A `noalias` result alone may
    /// also be a handle, such as a `FILE`, that its library goes on writing.
    pub(crate) fn promises_allocation(&self, context: &Context, caller: GlobalId, inst: &Inst) -> bool {
        matches!(self.of_call_in(context, caller, inst), Some(Builtin::Allocate(_)))
            || (inst.call_has_attr(context, AttrKind::AllocSize)
                && fresh_result(context, inst, None).is_some())
    }

    pub(crate) fn allocation_in(
        &self,
        context: &Context,
        caller: GlobalId,
        inst: &Inst,
    ) -> Option<Initially> {
        fresh_result(context, inst, self.of_call_in(context, caller, inst))
    }
}

impl Meaning {
    fn in_library(&self, context: &Context, caller: Option<GlobalId>, call: &Call) -> Option<Builtin> {
        let function = self.library?;
        let is_forbidden = context.attributes.has(call.attrs, AttrKind::NoBuiltin)
            || (function.is_replaceable() && !context.attributes.has(call.attrs, AttrKind::Builtin))
            || function.is_forbidden_by(context, call.attrs)
            || caller.map_or(!self.forbidding.is_empty(), |caller| {
                self.forbidding.binary_search_by_key(&context[caller].attrs.id(), |attrs| attrs.id()).is_ok()
            });
        (!is_forbidden && function.has_prototype(context, call.function_type, call.convention))
            .then_some(function.builtin)
    }
}

fn fresh_result(context: &Context, inst: &Inst, builtin: Option<Builtin>) -> Option<Initially> {
    if let Some(Builtin::Allocate(initially)) = builtin {
        return Some(initially);
    }
    let declared = inst.named_callee(context).and_then(|callee| context[callee].as_function());
    let mut attrs = declared.map(|it| it.result_attrs).into_iter().chain([inst.as_call()?.result_attrs]);
    attrs.any(|attrs| context.attributes.has(attrs, AttrKind::NoAlias)).then_some(Initially::Unknown)
}

fn by_name(context: &Context, global: GlobalId) -> Option<Builtin> {
    let name = context.name_of(global);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    Some(match name {
        _ if context.has_attr(global, AttrKind::ReturnsTwice) => Builtin::ReturnsTwice,
        _ if !context[global].is_declaration() => return None,
        _ if starts(&["llvm.lifetime.start", "llvm.lifetime.end"]) => Builtin::LifetimeMarker,
        _ if starts(&["llvm.memcpy.p", "llvm.memcpy.inline.p", "llvm.memmove.p"]) => Builtin::Copy,
        _ if starts(&["llvm.memset.p", "llvm.memset.inline.p"]) => Builtin::Fill,
        b"llvm.gcroot" => Builtin::Root,
        _ if starts(&["llvm.assume", "llvm.prefetch", "llvm.objectsize.", "llvm.is.constant."]) => {
            Builtin::Inspect
        }
        _ => return None,
    })
}

fn by_attributes(context: &Context, attrs: Attrs) -> Option<Builtin> {
    let text = context.symbols.get(context.attributes.text(attrs, AttrKind::AllocKind)?);
    let mut words = text.split(|byte| !byte.is_ascii_alphabetic());
    let initially = words.clone().fold(Initially::Unknown, |initially, word| match word {
        b"zeroed" => Initially::Zero,
        b"uninitialized" => Initially::Undefined,
        _ => initially,
    });
    words.any(|word| word == b"alloc").then_some(Builtin::Allocate(initially))
}
