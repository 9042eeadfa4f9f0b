//! Which globals the program can still reach, and what it does with their addresses.

use ahash::{AHashMap, AHashSet};
use itertools::Itertools;

use super::{comdats, used_implicitly};
use crate::ir::{
    AttrKind, Body, CastOp, Const, ConstKind, Context, Convention, Definition, Flags, GlobalId, Inst, InstId,
    Linkage, Mention, Module, Op, Operator, Symbol, Type, Usage, Value,
};
use crate::support::SlotSet;

/// What the live part of a module does with each global.
#[derive(Debug)]
pub(crate) struct References {
    live: SlotSet<GlobalId>,
    escaping: SlotSet<GlobalId>,
    coroutines: SlotSet<GlobalId>,
    /// The members of the comdats that the linker may discard.
    discardable: SlotSet<GlobalId>,
    /// The live functions whose debug records name a global that is not live.
    describing_the_dead: Vec<GlobalId>,
}

impl References {
    pub(crate) fn new(module: &Module) -> Self {
        let context = &module.context;
        Self::prepare_all(module);
        let comdats = comdats(module);
        let mut members: AHashMap<Symbol, Vec<GlobalId>> = AHashMap::new();
        let mut pending = Vec::new();
        for id in module.globals() {
            let global = &context[id];
            if let Some(comdat) = comdats[id] {
                members.entry(comdat).or_default().push(id);
            }
            if !global.linkage.is_local() || global.named_by_text || context.is_frozen(id) {
                pending.push(id);
            }
        }
        pending.extend(used_implicitly(module));

        let (live, escaping, coroutines) =
            (context.global_set(), context.global_set(), find_coroutines(module));
        let mut references = Self {
            live,
            escaping,
            coroutines,
            discardable: context.global_set(),
            describing_the_dead: Vec::new(),
        };
        pending.retain(|&id| references.reach(id, true));
        let (mut described, mut outside_body) = (Vec::new(), Vec::new());
        let mut indispensable = AHashSet::new();
        while let Some(id) = pending.pop() {
            outside_body.clear();
            for constant in context[id].constants() {
                collect_mentions(context, constant, Usage::Escaping, &mut outside_body);
            }
            // The linker keeps or replaces a comdat as a whole, so its members have users elsewhere.
            let group = comdats[id].and_then(|comdat| members.remove(&comdat));
            outside_body
                .extend(group.into_iter().flatten().map(|global| Mention { global, usage: Usage::Escaping }));
            let in_body = module.bodies.get(id).map_or(&[][..], |body| mentions_in_body(context, id, body));
            for &Mention { global, usage } in in_body.iter().chain(&outside_body) {
                let escapes = match usage {
                    Usage::Described => {
                        described.push((id, global));
                        continue;
                    }
                    Usage::Called(ty, convention) => !has_prototype(context, global, ty, convention),
                    Usage::Contained => false,
                    Usage::Escaping => true,
                };
                // No other copy of a comdat can stand in for a local symbol that is named from outside it.
                if let Some(comdat) = comdats[global]
                    && comdats[id] != Some(comdat)
                    && context[global].linkage.is_local()
                    && (context[id].linkage.is_local()
                        || context[id].linkage == Linkage::External && comdats[id].is_none())
                {
                    indispensable.insert(comdat);
                }
                if references.reach(global, escapes) {
                    pending.push(global);
                }
            }
        }
        for id in module.globals().filter(|&id| comdats[id].is_some_and(|it| !indispensable.contains(&it))) {
            references.discardable.insert(id);
        }
        described.retain(|&(_, named)| !references.is_live(named));
        references.describing_the_dead =
            described.into_iter().map(|(function, _)| function).dedup().collect();
        references
    }

    /// Does one body's share of [`Self::new`] ahead of time, best while it is in the processor's cache.
    pub(crate) fn prepare(context: &Context, function: GlobalId, body: &Body) {
        mentions_in_body(context, function, body);
    }

    /// The same for each body that has changed, in parallel.
    pub(super) fn prepare_all(module: &Module) {
        let changed = module.functions().filter(|(_, body)| body.mentions().get().is_none()).collect_vec();
        let walk = |(): &mut (), (id, body)| Self::prepare(&module.context, id, body);
        module.workers.map_sized(changed, |(_, body)| body.inst_count(), || (), walk);
    }

    /// Returns whether the global was not known to be live.
    #[inline]
    fn reach(&mut self, global: GlobalId, escapes: bool) -> bool {
        if escapes {
            self.escaping.insert(global);
        }
        self.live.insert(global)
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

    /// Whether the linker may drop this definition with its comdat, in favour of another module's.
    pub(crate) fn is_discardable(&self, global: GlobalId) -> bool {
        self.discardable.contains(global)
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

fn find_coroutines(module: &Module) -> SlotSet<GlobalId> {
    let context = &module.context;
    let marks = [AttrKind::PresplitCoroutine, AttrKind::PresplitCoroutineString];
    let is_id = |global| context.name_of(global).starts_with(b"llvm.coro.id");
    let has_ids = context.global_ids().any(is_id);
    let mut coroutines = context.global_set();
    for (function, body) in module.functions() {
        // Older front ends do not mark the function itself.
        if context.attributes.has_any(context[function].attrs, &marks)
            || has_ids && globals_named_by(context, function, body).any(is_id)
        {
            coroutines.insert(function);
        }
    }
    coroutines
}

/// Whether a call passes its arguments as `callee` expects them.
#[inline]
pub(crate) fn fits_callee(context: &Context, inst: &Inst, callee: GlobalId) -> bool {
    inst.as_call().is_some_and(|call| has_prototype(context, callee, call.function_type, call.convention))
}

/// Whether a call passes, as `callee` expects them, as many arguments as both have. LangRef leaves a call with another
/// count undefined, but compilers of closures emit it, and LLVM makes it work.
pub(crate) fn fits_leading_arguments(context: &Context, inst: &Inst, callee: GlobalId) -> bool {
    let (types, global) = (&context.types, &context[callee]);
    let Some((call, header)) = inst.as_call().zip(global.as_function()) else { return false };
    let Some((passed, declared)) = types.function(call.function_type).zip(types.function(global.value_type))
    else {
        return false;
    };
    call.convention == header.convention
        && !declared.variadic
        && passed.params.iter().zip(&declared.params).all(|(&passed, &declared)| types.same(passed, declared))
}

#[inline]
fn has_prototype(context: &Context, callee: GlobalId, ty: Type, convention: Convention) -> bool {
    let global = &context[callee];
    global
        .as_function()
        .is_some_and(|it| it.convention == convention && context.types.same(ty, global.value_type))
}

pub(super) fn mentions_in_body<'a>(context: &Context, function: GlobalId, body: &'a Body) -> &'a [Mention] {
    body.mentions().get_or_init(|| find_mentions(context, function, body))
}

fn find_mentions(context: &Context, function: GlobalId, body: &Body) -> Vec<Mention> {
    let mut mentions = Vec::with_capacity(body.inst_count() / 4);
    // Worked out only if the body computes with a global's address.
    let mut escaping_results = None;
    let frozen = context.is_frozen(function);
    body.insts().for_each(|(id, inst)| {
        for (position, operand) in inst.operands.iter().enumerate() {
            let Some(constant) = operand.as_const().filter(|&it| !context.constants.is_plain(it)) else {
                continue;
            };
            let usage = match &inst.op {
                Op::Debug(_) if !frozen => {
                    let describe = |global| mentions.push(Mention { global, usage: Usage::Described });
                    for_each_global(context, constant, describe);
                    continue;
                }
                // A callee's changed attributes could not be repaired at a call in a frozen function.
                Op::Call(call)
                    if position == 0
                        && !frozen
                        && let Some(global) = inst.named_callee(context) =>
                {
                    mentions
                        .push(Mention { global, usage: Usage::Called(call.function_type, call.convention) });
                    continue;
                }
                _ if position == 0 && derives_pointer(inst) => {
                    let escaping =
                        escaping_results.get_or_insert_with(|| find_escaping_results(context, body));
                    if escaping.contains(id) { Usage::Escaping } else { Usage::Contained }
                }
                _ => pointer_use(context, inst, position),
            };
            collect_mentions(context, constant, usage, &mut mentions);
        }
    });
    mentions
}

fn is_pointer_step(operator: Operator) -> bool {
    matches!(operator, Operator::GetElementPtr { .. } | Operator::Cast(CastOp::BitCast))
}

#[inline]
fn derives_pointer(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pure(operator) if is_pointer_step(operator))
}

#[inline]
fn pointer_use(context: &Context, inst: &Inst, position: usize) -> Usage {
    match inst.op {
        Op::Load(_) if !inst.flags.contains(Flags::VOLATILE) => Usage::Contained,
        Op::Pure(Operator::ICmp(_)) | Op::Debug(_) => Usage::Contained,
        Op::Call(_) if position == 2 && is_plain_copy(context, inst) => Usage::Contained,
        _ => Usage::Escaping,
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
    body.insts().for_each(|(_, inst)| {
        for (position, operand) in inst.operands.iter().enumerate() {
            let &Value::Inst(mut source) = operand else { continue };
            if position == 0 && derives_pointer(inst)
                || pointer_use(context, inst, position) != Usage::Escaping
            {
                continue;
            }
            while escaping.insert(source)
                && derives_pointer(&body[source])
                && let Value::Inst(base) = body[source].operands[0]
            {
                source = base;
            }
        }
    });
    escaping
}

/// `usage` applies to the base of a pointer. Every other global in `constant` escapes.
fn collect_mentions(context: &Context, mut constant: Const, usage: Usage, mentions: &mut Vec<Mention>) {
    let mut escape = |global| mentions.push(Mention { global, usage: Usage::Escaping });
    loop {
        match context.constants.kind(constant) {
            &ConstKind::Global(global) => return mentions.push(Mention { global, usage }),
            ConstKind::Expr(expr) if is_pointer_step(expr.operator) => {
                expr.operands[1..].iter().for_each(|&index| for_each_global(context, index, &mut escape));
                constant = expr.operands[0];
            }
            _ => return for_each_global(context, constant, escape),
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

/// Whether a body may do more with one of the `wanted` globals than call it by name.
pub(crate) fn uses_address(
    context: &Context,
    function: GlobalId,
    body: &Body,
    wanted: impl Fn(GlobalId) -> bool,
) -> bool {
    let mut mentions = mentions_in_body(context, function, body).iter();
    mentions.any(|mention| !matches!(mention.usage, Usage::Called(..)) && wanted(mention.global))
}

/// The globals that a body names.
pub(crate) fn globals_named_by(
    context: &Context,
    function: GlobalId,
    body: &Body,
) -> impl Iterator<Item = GlobalId> + use<> {
    mentions_in_body(context, function, body).iter().map(|mention| mention.global).collect_vec().into_iter()
}

/// The same, without those that only debug records name.
pub(crate) fn globals_used_by(
    context: &Context,
    function: GlobalId,
    body: &Body,
) -> impl Iterator<Item = GlobalId> {
    let used =
        mentions_in_body(context, function, body).iter().filter(|it| !matches!(it.usage, Usage::Described));
    used.map(|mention| mention.global)
}

/// The globals that a body calls by name, once for each call.
pub(crate) fn globals_called_by(
    context: &Context,
    function: GlobalId,
    body: &Body,
) -> impl Iterator<Item = GlobalId> {
    let calls =
        mentions_in_body(context, function, body).iter().filter(|it| matches!(it.usage, Usage::Called(..)));
    calls.map(|mention| mention.global)
}
