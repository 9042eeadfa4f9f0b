//! The global variables that hold one scalar, and that the module only loads and stores by name.
//!
//! No pointer leads to such a variable, so its accesses are all known. Or else a front end promises that its one store is.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use super::points_to::is_visible;
use super::{Site, base_of};
use crate::analysis::{
    Builtins, References, Shapes, Use, Uses, for_each_global, used_implicitly, uses_address,
};
use crate::cost::limits;
use crate::ir::{Body, CastOp, Context, GlobalId, Inst, InstId, IntOp, Module, Op, Operator, Value};
use crate::support::{SlotSet, Table};

#[derive(Debug, Default)]
pub(crate) struct Variable {
    pub(crate) loads: Vec<Site>,
    pub(crate) stores: Vec<Site>,
    /// It is moved up by the size of an object, as the pointer of a bump allocator is.
    pub(crate) is_cursor: bool,
}

#[derive(Debug)]
pub(crate) struct Variables {
    /// In the order of the module.
    all: Vec<(GlobalId, Variable)>,
    positions: Table<GlobalId, Option<u32>>,
}

/// What an instruction does with a variable.
#[derive(Debug, Clone, Copy)]
enum Access {
    Load(InstId),
    Store(InstId),
    Other,
}

impl Variables {
    pub(crate) fn new(module: &Module, references: &References, shapes: &Shapes) -> Self {
        let context = &module.context;
        let mut candidates = context.global_set();
        for global in module.globals().filter(|&global| is_candidate(context, references, global)) {
            candidates.insert(global);
        }
        let give_up = |candidates: &mut SlotSet<GlobalId>, global| {
            if !context.is_written_once(global) {
                candidates.remove(global);
            }
        };
        for constant in module.globals().flat_map(|global| context[global].constants()) {
            for_each_global(context, constant, |global| give_up(&mut candidates, global));
        }
        for global in used_implicitly(module) {
            give_up(&mut candidates, global);
        }
        let accesses = module.map_bodies(|function, body| {
            let names_one = references.is_live(function)
                && uses_address(context, function, body, |global| candidates.contains(global));
            (function, if names_one { accesses(context, &candidates, body) } else { Vec::new() })
        });
        let mut found: AHashMap<GlobalId, Variable> = AHashMap::new();
        for (function, accesses) in accesses {
            for (global, access) in accesses {
                let variable = found.entry(global).or_default();
                match access {
                    Access::Load(inst) => variable.loads.push(Site { function, inst }),
                    Access::Store(inst) => {
                        variable.stores.push(Site { function, inst });
                        variable.is_cursor |= is_bump(
                            context,
                            &module.bodies[function],
                            &shapes.structure(module, function).uses,
                            inst,
                        );
                    }
                    Access::Other => give_up(&mut candidates, global),
                }
            }
        }
        // A promise is of one store that is in sight.
        found.retain(|&global, it| !context.is_written_once(global) || it.stores.len() == 1 && !it.is_cursor);
        let kept = module.globals().filter(|&global| candidates.contains(global));
        let all = Vec::from_iter(kept.filter_map(|global| Some((global, found.remove(&global)?))));
        let mut positions = context.global_table(None);
        for (position, &(global, _)) in (0..).zip(&all) {
            positions[global] = Some(position);
        }
        Self { all, positions }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (GlobalId, &Variable)> {
        self.all.iter().map(|(global, variable)| (*global, variable))
    }

    /// The variable that a pointer operand names.
    #[inline]
    pub(crate) fn at(&self, context: &Context, pointer: Value) -> Option<(GlobalId, &Variable)> {
        let global = context.constants.as_global(pointer.as_const()?)?;
        Some((global, &self.all[self.positions[global]? as usize].1))
    }

    /// For each function, the loads that give what a store earlier in their block has stored, with that value.
    pub(crate) fn forwardable_loads(&self, module: &Module) -> BTreeMap<GlobalId, AHashMap<InstId, Value>> {
        let (context, builtins) = (&module.context, LazyCell::new(|| Builtins::new(module, &[])));
        // Only a pointer that has just been made is worth an edit.
        let holds_new_object = |&Site { function, inst }: &Site| {
            let body = &module.bodies[function];
            let source = base_of(body, body[inst].operands[0]).as_inst();
            !context.is_frozen(function) && source.is_some_and(|source| body[source].as_call().is_some())
        };
        let stores = self.iter().filter(|(_, variable)| !variable.is_cursor).flat_map(|(_, it)| &it.stores);
        let mut found: BTreeMap<_, _> = stores
            .filter(|site| holds_new_object(site))
            .map(|site| (site.function, AHashMap::new()))
            .collect();
        for (&function, forwarded) in &mut found {
            let body = &module.bodies[function];
            for &block in body.blocks() {
                let mut stored: AHashMap<GlobalId, Value> = AHashMap::new();
                for (id, inst) in body.insts_in(block) {
                    let variable = inst.operands.last().and_then(|&pointer| self.at(context, pointer));
                    match (&inst.op, variable) {
                        (Op::Store(_), Some((global, _))) => {
                            let value = inst.operands[0];
                            let value =
                                value.as_inst().and_then(|it| forwarded.get(&it).copied()).unwrap_or(value);
                            stored.insert(global, value);
                        }
                        (Op::Load(_), Some((global, _))) => {
                            forwarded.extend(stored.get(&global).map(|&value| (id, value)));
                        }
                        (Op::Pure(_) | Op::Phi | Op::Debug(_) | Op::Alloca { .. }, _) => {}
                        (Op::Load(_) | Op::Store(_), _) if inst.is_plain_access() => {}
                        _ if stored.is_empty() => {}
                        _ => match self.assigned_by(module, &builtins, function, inst) {
                            Some(assigned) => stored.retain(|global, _| !assigned.contains(global)),
                            None => stored.clear(),
                        },
                    }
                }
            }
        }
        found.retain(|_, forwarded| !forwarded.is_empty());
        found
    }

    /// The variables that a call may assign. `None` if it may run code that is out of sight, or wait for a thread.
    fn assigned_by(
        &self,
        module: &Module,
        builtins: &Builtins,
        caller: GlobalId,
        call: &Inst,
    ) -> Option<AHashSet<GlobalId>> {
        let (context, mut left) = (&module.context, limits::SEARCHED_FOR_ASSIGNMENTS.get());
        let (mut assigned, mut seen, mut pending) = (AHashSet::new(), AHashSet::new(), vec![(caller, call)]);
        while let Some((caller, call)) = pending.pop() {
            let callee = call.named_callee(context)?;
            if builtins.is_self_contained(context, caller, call) || !seen.insert(callee) {
                continue;
            }
            let body = module.bodies.get(callee).filter(|_| context.has_exact_body(callee))?;
            for (_, inst) in body.insts().filter(|(_, inst)| !inst.is_debug()) {
                left = left.checked_sub(1)?;
                match inst.op {
                    Op::Call(_) => pending.push((callee, inst)),
                    Op::Load(_) | Op::Store(_) if !inst.is_plain_access() => return None,
                    Op::Fence(_) | Op::CmpXchg { .. } | Op::AtomicRmw { .. } => return None,
                    Op::Store(_) => {
                        assigned.extend(self.at(context, inst.operands[1]).map(|(global, _)| global))
                    }
                    _ => {}
                }
            }
        }
        Some(assigned)
    }
}

fn is_candidate(context: &Context, references: &References, global: GlobalId) -> bool {
    let (ty, types) = (context[global].value_type, &context.types);
    context[global].as_variable().is_some_and(|variable| !variable.constant)
        && (types.is_pointer(ty) || types.int_width(ty).is_some())
        && references.escapes(global)
        && context[global].thread_local.is_none()
        && (!is_visible(context, global) || context.is_written_once(global))
}

fn accesses(context: &Context, candidates: &SlotSet<GlobalId>, body: &Body) -> Vec<(GlobalId, Access)> {
    let mut found = Vec::new();
    for (id, inst) in body.insts().filter(|(_, inst)| !inst.is_debug()) {
        for (position, operand) in inst.operands.iter().enumerate() {
            let Some(constant) = operand.as_const().filter(|&it| !context.constants.is_plain(it)) else {
                continue;
            };
            let is_whole = |ty| {
                let global = context.constants.as_global(constant);
                inst.is_plain_access() && global.is_some_and(|global| context[global].value_type == ty)
            };
            let access = match (&inst.op, position) {
                (Op::Load(_), 0) if is_whole(inst.ty) => Access::Load(id),
                (Op::Store(_), 1) if is_whole(body.type_of(context, inst.operands[0])) => Access::Store(id),
                _ => Access::Other,
            };
            for_each_global(context, constant, |global| {
                found.extend(candidates.contains(global).then_some((global, access)));
            });
        }
    }
    found
}

/// Whether an instruction loads a variable that its function then moves up, as a bump allocator does.
pub(crate) fn is_cursor_load(context: &Context, body: &Body, uses: &Uses, load: InstId) -> bool {
    let (Op::Load(_), &[variable @ Value::Const(_)]) = (&body[load].op, &body[load].operands[..]) else {
        return false;
    };
    let users =
        |value| uses.of(Value::Inst(value)).iter().take(limits::ADDRESS_CHAIN.count()).map(|used| used.user);
    let stores_it =
        |&store: &InstId| matches!(body[store].op, Op::Store(_)) && body[store].operands[1] == variable;
    users(load).flat_map(users).filter(stores_it).any(|store| is_bump(context, body, uses, store))
}

/// Whether a store moves a variable up by more than a word, or by a parameter, and its old value is an address.
fn is_bump(context: &Context, body: &Body, uses: &Uses, store: InstId) -> bool {
    let &[Value::Inst(moved), variable] = &body[store].operands[..] else { return false };
    let old = base_of(body, *body[moved].operands.first().unwrap_or(&variable));
    let is_old_value = |load: &Inst| matches!(load.op, Op::Load(_)) && load.operands[0] == variable;
    let is_size = |step: Value, least: u64| match step {
        Value::Const(step) => context.constants.as_int(step).and_then(|it| it.to_i64()) >= Some(least as i64),
        _ => base_of(body, step).as_inst().is_none_or(|step| matches!(body[step].op, Op::Pure(_))),
    };
    let is_step = match (&body[moved].op, &body[moved].operands[..]) {
        (&Op::Pure(Operator::GetElementPtr { source }), &[_, step, ..]) => is_size(
            step,
            if context.types.int_width(source) == Some(8) { limits::LEAST_BUMP.get() } else { 2 },
        ),
        (Op::Pure(Operator::Int(IntOp::Add)), &[_, step]) => {
            let is_address = |used: &Use| body[used.user].op == Op::Pure(Operator::Cast(CastOp::IntToPtr));
            is_size(step, limits::LEAST_BUMP.get())
                && old.as_inst().is_some()
                && uses.of(old).iter().any(is_address)
        }
        _ => false,
    };
    is_step && old.as_inst().is_some_and(|old| is_old_value(&body[old]))
}
