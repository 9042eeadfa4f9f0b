//! Which globals the program can still reach, and what it does with their addresses.

use ahash::AHashMap;
use itertools::Itertools;

use super::named_in_assembly;
use crate::ir::{
    AttrKind, Body, CastOp, Const, ConstKind, Context, Definition, Flags, GlobalId, Inst, InstId, Module, Op,
    Operator, Symbol, Value,
};
use crate::support::{SlotSet, Table};

/// What the live part of a module does with each global.
#[derive(Debug)]
pub(crate) struct References {
    live: SlotSet<GlobalId>,
    escaping: SlotSet<GlobalId>,
    coroutines: SlotSet<GlobalId>,
    /// The live functions whose debug records name a global that is not live.
    describing_the_dead: Vec<GlobalId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Use {
    /// Named by a debug record, which keeps nothing alive.
    Described,
    /// Called by name with its own type, read, or compared.
    Contained,
    /// Anything else, after which it may be called or written out of our sight.
    Escaping,
}

impl References {
    pub(crate) fn new(module: &Module) -> Self {
        let context = &module.context;
        let mut mentions = context.global_table(Vec::new());
        for (function, found) in module.map_bodies(|id, body| (id, mentions_in_body(context, id, body))) {
            mentions[function] = found;
        }
        let coroutines = find_coroutines(module, &mentions);
        let mut comdats: AHashMap<Symbol, Vec<GlobalId>> = AHashMap::new();
        let mut pending = Vec::new();
        for id in module.globals() {
            let global = &context[id];
            for constant in global.constants() {
                collect_mentions(context, constant, Use::Escaping, &mut mentions[id]);
            }
            if let Some(comdat) = global.comdat {
                comdats.entry(comdat).or_default().push(id);
            }
            // The linker gathers the variables of a named section into an array that anyone can walk.
            if !global.linkage.is_local()
                || global.named_by_text
                || (global.section.is_some() && global.as_variable().is_some())
                || context.is_frozen(id)
            {
                pending.push((id, Use::Escaping));
            }
        }
        pending.extend(named_in_assembly(module).into_iter().map(|id| (id, Use::Escaping)));

        let (live, escaping) = (context.global_set(), context.global_set());
        let mut references = Self { live, escaping, coroutines, describing_the_dead: Vec::new() };
        let mut described = Vec::new();
        while let Some((id, how)) = pending.pop() {
            if how == Use::Escaping {
                references.escaping.insert(id);
            }
            if references.live.insert(id) {
                for (named, how) in std::mem::take(&mut mentions[id]) {
                    if how == Use::Described {
                        described.push((id, named))
                    } else {
                        pending.push((named, how))
                    }
                }
                // The linker keeps or replaces a comdat as a whole, so its members have users elsewhere.
                let group = context[id].comdat.and_then(|comdat| comdats.remove(&comdat));
                pending.extend(group.into_iter().flatten().map(|member| (member, Use::Escaping)));
            }
        }
        described.retain(|&(_, named)| !references.is_live(named));
        references.describing_the_dead =
            described.into_iter().map(|(function, _)| function).dedup().collect();
        references
    }

    /// The live functions whose debug records must be edited before the dead globals go.
    pub(crate) fn describing_the_dead(&self) -> &[GlobalId] {
        &self.describing_the_dead
    }

    /// Whether something visible from outside the module leads to the global.
    pub(crate) fn is_live(&self, global: GlobalId) -> bool {
        self.live.contains(global)
    }

    /// Whether the global may be called or written by code that does not name it.
    pub(crate) fn escapes(&self, global: GlobalId) -> bool {
        self.escaping.contains(global)
    }

    /// Whether a function is a coroutine that has not been split, so that its body is not what will run.
    pub(crate) fn is_coroutine(&self, function: GlobalId) -> bool {
        self.coroutines.contains(function)
    }

    /// Whether a variable holds its initializer for as long as the program runs.
    pub(crate) fn is_read_only(&self, context: &Context, global: GlobalId) -> bool {
        context[global].as_variable().is_some_and(|variable| {
            matches!(context.definition(global), Definition::Exact | Definition::Equivalent)
                && !variable.externally_initialized
                && (variable.constant || !self.escapes(global))
        })
    }
}

fn find_coroutines(module: &Module, mentions: &Table<GlobalId, Vec<(GlobalId, Use)>>) -> SlotSet<GlobalId> {
    let context = &module.context;
    let marks = [AttrKind::PresplitCoroutine, AttrKind::PresplitCoroutineString];
    let mut coroutines = context.global_set();
    for (function, _) in module.functions() {
        // Older front ends do not mark the function itself.
        let has_id = || {
            mentions[function].iter().any(|&(named, _)| context.name_of(named).starts_with(b"llvm.coro.id"))
        };
        if context.attributes.has_any(context[function].attrs, &marks) || has_id() {
            coroutines.insert(function);
        }
    }
    coroutines
}

/// Whether a call passes its arguments as `callee` expects them.
pub(crate) fn fits_callee(context: &Context, inst: &Inst, callee: GlobalId) -> bool {
    let (Some(call), Some(function)) = (inst.as_call(), context[callee].as_function()) else { return false };
    context.types.same(call.function_type, context[callee].value_type)
        && call.convention == function.convention
}

fn mentions_in_body(context: &Context, function: GlobalId, body: &Body) -> Vec<(GlobalId, Use)> {
    let mut mentions = Vec::new();
    // Worked out only if the body computes with a global's address.
    let mut escaping_results = None;
    let frozen = context.is_frozen(function);
    for (id, inst) in body.insts() {
        for (position, operand) in inst.operands.iter().enumerate() {
            let Value::Const(constant) = *operand else { continue };
            let how = match context.constants.kind(constant) {
                ConstKind::Int(_) | ConstKind::Null | ConstKind::Float(_) => continue,
                _ if inst.is_debug() && !frozen => {
                    for_each_global(context, constant, |global| mentions.push((global, Use::Described)));
                    continue;
                }
                // A callee's changed attributes could not be repaired at a call in a frozen function.
                &ConstKind::Global(callee)
                    if position == 0 && !frozen && fits_callee(context, inst, callee) =>
                {
                    Use::Contained
                }
                _ if position == 0 && derives_pointer(inst) => {
                    let escaping =
                        escaping_results.get_or_insert_with(|| find_escaping_results(context, body));
                    if escaping.contains(id) { Use::Escaping } else { Use::Contained }
                }
                _ => pointer_use(context, inst, position),
            };
            collect_mentions(context, constant, how, &mut mentions);
        }
    }
    mentions
}

fn is_pointer_step(operator: Operator) -> bool {
    matches!(operator, Operator::GetElementPtr { .. } | Operator::Cast(CastOp::BitCast))
}

fn derives_pointer(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pure(operator) if is_pointer_step(operator))
}

fn pointer_use(context: &Context, inst: &Inst, position: usize) -> Use {
    match inst.op {
        Op::Load(_) if !inst.flags.contains(Flags::VOLATILE) => Use::Contained,
        Op::Pure(Operator::ICmp(_)) | Op::Debug(_) => Use::Contained,
        Op::Call(_) if position == 2 && is_plain_copy(context, inst) => Use::Contained,
        _ => Use::Escaping,
    }
}

/// Whether this is a `memcpy` or `memmove` that is not volatile.
fn is_plain_copy(context: &Context, inst: &Inst) -> bool {
    let name = inst.named_callee(context).map_or(&[][..], |callee| context.name_of(callee));
    (name.starts_with(b"llvm.memcpy.p") || name.starts_with(b"llvm.memmove.p"))
        && inst.args().last() == Some(&Value::Const(Const::FALSE))
}

/// The results that are used for more than reading, themselves or through a pointer derived from them.
fn find_escaping_results(context: &Context, body: &Body) -> SlotSet<InstId> {
    let mut escaping = body.inst_set();
    for (_, inst) in body.insts() {
        for (position, operand) in inst.operands.iter().enumerate().skip(derives_pointer(inst).into()) {
            let mut next =
                operand.as_inst().filter(|_| pointer_use(context, inst, position) == Use::Escaping);
            while let Some(source) = next.filter(|&source| escaping.insert(source)) {
                next = derives_pointer(&body[source]).then(|| body[source].operands[0].as_inst()).flatten();
            }
        }
    }
    escaping
}

/// `how` applies to the base of a pointer. Every other global in `constant` escapes.
fn collect_mentions(context: &Context, constant: Const, how: Use, mentions: &mut Vec<(GlobalId, Use)>) {
    let mut pending: smallvec::SmallVec<[_; 8]> = smallvec::smallvec![(constant, how)];
    while let Some((constant, how)) = pending.pop() {
        match context.constants.kind(constant) {
            &ConstKind::Global(global) => mentions.push((global, how)),
            &ConstKind::BlockAddress { function: global, .. }
            | &ConstKind::DsoLocalEquivalent(global)
            | &ConstKind::NoCfi(global) => mentions.push((global, Use::Escaping)),
            ConstKind::Expr(expr) if is_pointer_step(expr.operator) => {
                pending.push((expr.operands[0], how));
                pending.extend(expr.operands[1..].iter().map(|&index| (index, Use::Escaping)));
            }
            _ => pending.extend(context.constants.parts(constant).iter().map(|&part| (part, Use::Escaping))),
        }
    }
}

/// Visits the globals whose address a constant holds.
#[inline]
pub(crate) fn for_each_global(context: &Context, constant: Const, mut visit: impl FnMut(GlobalId)) {
    let (mut next, mut pending) = (Some(constant), smallvec::SmallVec::<[Const; 8]>::new());
    while let Some(constant) = next {
        match *context.constants.kind(constant) {
            ConstKind::Int(_) | ConstKind::Null => {}
            ConstKind::Global(global)
            | ConstKind::BlockAddress { function: global, .. }
            | ConstKind::DsoLocalEquivalent(global)
            | ConstKind::NoCfi(global) => visit(global),
            _ => pending.extend_from_slice(context.constants.parts(constant)),
        }
        next = pending.pop();
    }
}

/// The globals that a body names.
pub(crate) fn globals_named_by(
    context: &Context,
    function: GlobalId,
    body: &Body,
) -> impl Iterator<Item = GlobalId> + use<> {
    mentions_in_body(context, function, body).into_iter().map(|(global, _)| global)
}
