//! Takes away the attributes that would stop LLVM if it made an indirect call direct.
//!
//! No pass makes such a call on purpose: see `may_call_by_name`. But any of them may remove the other callers
//! or the other constants, after which LLVM's own propagation finds the one target that is left. Without
//! `alwaysinline`, LLVM inlines that only where the processor allows.

use ahash::AHashSet;
use itertools::Itertools;

use crate::analysis::{DIAGNOSED, address_taken, globals_called_by, lacks_features};
use crate::cost::limits;
use crate::ir::{AttrKind, Attribute, Context, GlobalId, Module};
use crate::specialize::stem_of_clone;

/// The functions of the input that are safe only while they are called through a pointer.
#[derive(Debug, Default)]
pub(super) struct Hazards {
    /// They need features that some function lacks.
    demanding: Vec<GlobalId>,
    /// Their names, by which their clones are known.
    names: AHashSet<Vec<u8>>,
    /// The back end reports each call that names one, and the input has none.
    diagnosed: Vec<GlobalId>,
}

impl Hazards {
    /// Needs the module as it was read.
    pub(super) fn find(module: &Module) -> Self {
        let context = &module.context;
        let features = |&function: &GlobalId| {
            [AttrKind::TargetFeatures, AttrKind::TargetCpu]
                .map(|it| context.attributes.text(context[function].attrs, it))
        };
        let processors = module.functions().map(|(function, _)| function).unique_by(features).collect_vec();
        let is_demanding = |&function: &GlobalId| {
            processors.len() > limits::FEATURE_SETS.count()
                || processors.iter().any(|&it| lacks_features(context, it, function))
        };
        let demanded: AHashSet<_> = processors.iter().filter(|it| is_demanding(it)).map(features).collect();
        let mut demanding = module.functions().map(|(function, _)| function).collect_vec();
        demanding.retain(|function| demanded.contains(&features(function)));
        let mut diagnosed = module.globals().collect_vec();
        diagnosed.retain(|&global| context.attributes.has_any(context[global].attrs, &DIAGNOSED));
        if demanding.is_empty() && diagnosed.is_empty() {
            return Self::default();
        }

        let (taken, mut called) = (address_taken(module), context.global_set());
        for (function, body) in module.functions() {
            for callee in globals_called_by(context, function, body) {
                called.insert(callee);
            }
        }
        demanding.retain(|&function| taken.contains(function));
        diagnosed.retain(|&function| taken.contains(function) && !called.contains(function));
        let names = demanding.iter().map(|&function| context.name_of(function).to_vec()).collect();
        Self { demanding, names, diagnosed }
    }

    /// Needs all passes to have run.
    pub(super) fn defuse(&self, module: &mut Module) {
        for &function in &self.diagnosed {
            remove(&mut module.context, function, &DIAGNOSED);
        }
        if self.demanding.is_empty() {
            return;
        }
        let context = &module.context;
        let is_clone = |&function: &GlobalId| {
            stem_of_clone(context.name_of(function)).is_some_and(|it| self.names.contains(it))
        };
        let demanding: AHashSet<_> =
            module.bodies.keys().filter(is_clone).chain(self.demanding.iter().copied()).collect();

        // The attribute moves to the calls that can take it.
        let text = context.symbols.intern(b"alwaysinline");
        let always_inline = Attribute::Single { kind: Some(AttrKind::AlwaysInline), text, ty: None };
        module.edit_bodies(|context, caller, body| {
            let edits = body.insts().filter_map(|(id, inst)| {
                let (attrs, attributes) = (inst.as_call()?.attrs, &context.attributes);
                let edited = match inst.named_callee(context) {
                    Some(callee) if !demanding.contains(&callee) => attrs,
                    Some(callee) if !lacks_features(context, caller, callee) => {
                        let is_silent =
                            !attributes.has_any(attrs, &[AttrKind::AlwaysInline, AttrKind::NoInline]);
                        let moves = is_silent && context.has_attr(callee, AttrKind::AlwaysInline);
                        if moves { attributes.with(attrs, always_inline) } else { attrs }
                    }
                    _ => attributes.without(attrs, &[AttrKind::AlwaysInline]),
                };
                (edited != attrs).then_some((id, edited))
            });
            for (call, attrs) in edits.collect_vec() {
                body.inst_mut(call).as_call_mut().expect("only calls are edited").attrs = attrs;
            }
        });
        for function in demanding {
            remove(&mut module.context, function, &[AttrKind::AlwaysInline]);
        }
    }
}

fn remove(context: &mut Context, function: GlobalId, kinds: &[AttrKind]) {
    if context.contains_global(function) && context.attributes.has_any(context[function].attrs, kinds) {
        context.global_mut(function).attrs = context.attributes.without(context[function].attrs, kinds);
    }
}
