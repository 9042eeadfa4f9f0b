//! Which calls LLVM may find in tail position, once it has inlined and simplified.
//!
//! The answer errs towards tail position, where a wrong guess only costs a clone.

use std::sync::OnceLock;

use ahash::{AHashMap, AHashSet};

use crate::analysis::{
    Effects, Memo, Recursions, Shapes, Touch, for_each_global, globals_called_by, is_only_returned,
};
use crate::cost::limits;
use crate::ir::{AttrKind, BlockId, Body, Flags, GlobalId, Inst, InstId, Module, Op, Operator, Value};
use crate::memory::base_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Position {
    /// The caller's frame must outlive the call.
    Inner,
    /// What follows may fold away, move above the call or become an accumulator.
    Last,
    /// The caller only returns what the call does.
    Tail,
}

/// Each part is worked out when first asked for. Valid until the module changes.
#[derive(Debug)]
pub(crate) struct Positions<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    recursions: OnceLock<Recursions>,
    /// The calls of each function that are not `Inner`.
    calls: Memo<AHashMap<InstId, Position>>,
    /// For each parameter, whether LLVM will leave what it points to in memory.
    pinned: Memo<Vec<bool>>,
}

impl<'a> Positions<'a> {
    pub(crate) fn new(module: &'a Module, shapes: &'a Shapes) -> Self {
        Self {
            module,
            shapes,
            recursions: OnceLock::new(),
            calls: Memo::new(module),
            pinned: Memo::new(module),
        }
    }

    pub(crate) fn recursions(&self) -> &Recursions {
        self.recursions.get_or_init(|| Recursions::new(self.module))
    }

    pub(crate) fn of(&self, function: GlobalId, call: InstId) -> Position {
        self.calls(function).get(&call).copied().unwrap_or(Position::Inner)
    }

    /// The calls in a function that LLVM may make the back edge of a loop, in no particular order.
    pub(crate) fn looping_calls(&self, function: GlobalId) -> impl Iterator<Item = InstId> {
        let calls = self.recursions().contains(function).then(|| self.calls(function).keys().copied());
        calls
            .into_iter()
            .flatten()
            .filter(move |&call| self.recurs(function, &self.module.bodies[function][call]))
    }

    /// Whether an instruction of `function` is a direct call that may lead back to it.
    pub(crate) fn recurs(&self, function: GlobalId, inst: &Inst) -> bool {
        let context = &self.module.context;
        inst.named_callee(context)
            .is_some_and(|it| self.recursions().leads_back(function, context.aliasee(it)))
    }

    fn calls(&self, function: GlobalId) -> &AHashMap<InstId, Position> {
        self.calls.get(function, || self.find_calls(function))
    }

    /// Goes backwards from each exit, as far as nothing needs the frame.
    fn find_calls(&self, function: GlobalId) -> AHashMap<InstId, Position> {
        let (body, cfg) = (&self.module.bodies[function], &self.shapes.structure(self.module, function).cfg);
        // How many more successors must lead to an exit. Most branches may yet fold, so one is enough.
        let (mut missing, mut pending) = (body.block_table(1), Vec::new());
        for &block in body.blocks() {
            if matches!(body[body.terminator(block)].op, Op::Ret | Op::Unreachable) {
                pending.push(block);
            } else if self.branches_on_recursion(function, block) {
                missing[block] = cfg.successors(block).len();
            }
        }
        let loads = body.insts().filter(|(_, inst)| matches!(inst.op, Op::Load(_)));
        let loaded = loads.filter_map(|(_, load)| self.internal_variable(body, load.operands[0])).collect();
        let mut calls = AHashMap::new();
        'blocks: while let Some(block) = pending.pop() {
            for (index, &id) in body[block].insts.iter().enumerate().rev() {
                if body[id].as_call().is_some() && !self.lends_slot(body, &body[id]) {
                    let is_tail = is_only_returned(body, block, index);
                    calls.insert(id, if is_tail { Position::Tail } else { Position::Last });
                }
                if self.needs_frame(function, &body[id], &loaded) {
                    continue 'blocks;
                }
            }
            for &predecessor in cfg.predecessors(block) {
                pending.extend((missing[predecessor] == 1).then_some(predecessor));
                missing[predecessor] = missing[predecessor].saturating_sub(1);
            }
        }
        calls
    }

    /// Whether an instruction keeps the calls before it out of tail position.
    /// `loaded` are the internal variables that the function reads.
    fn needs_frame(&self, function: GlobalId, inst: &Inst, loaded: &AHashSet<GlobalId>) -> bool {
        let (context, body) = (&self.module.context, &self.module.bodies[function]);
        match inst.op {
            _ if inst.flags.contains(Flags::VOLATILE) => true,
            Op::Store(_) => match self.internal_variable(body, inst.operands[1]) {
                // LLVM deletes the store if nothing reads the variable.
                Some(variable) => loaded.contains(&variable),
                None => !is_in_slot(body, inst.operands[1]),
            },
            Op::Fence(_) | Op::CmpXchg { .. } | Op::AtomicRmw { .. } => true,
            Op::Call(_) => match inst.named_callee(context) {
                Some(callee) if context.name_of(callee).starts_with(b"llvm.") => false,
                // Any other helper may come to nothing once it is inlined.
                Some(callee) if !context[callee].is_declaration() => self.recurs(function, inst),
                _ => Effects::of(context, inst).memory == Touch::Write,
            },
            _ => false,
        }
    }

    fn internal_variable(&self, body: &Body, pointer: Value) -> Option<GlobalId> {
        let (context, mut found) = (&self.module.context, None);
        for_each_global(context, base_of(body, pointer).as_const()?, |global| found = Some(global));
        found.filter(|&global| context[global].linkage.is_local())
    }

    /// Whether a block branches on the result of a recursive or indirect call, as `a && b` does.
    fn branches_on_recursion(&self, function: GlobalId, block: BlockId) -> bool {
        let body = &self.module.bodies[function];
        let branch = &body[body.terminator(block)];
        let source = |inst: &&Inst| {
            let is_computed = matches!(inst.op, Op::Pure(_) | Op::CondBr);
            Some(&body[inst.operands.first().filter(|_| is_computed)?.as_inst()?])
        };
        let mut sources =
            std::iter::successors(Some(branch), source).skip(1).take(limits::STEPS_TO_A_RETURN.count());
        sources.any(|it| {
            it.as_call().is_some() && (it.operands[0].as_const().is_none() || self.recurs(function, it))
        })
    }

    /// Whether a call is passed a slot of its caller that will stay in memory.
    fn lends_slot(&self, body: &Body, call: &Inst) -> bool {
        let (context, Some(details)) = (&self.module.context, call.as_call()) else { return false };
        let is_pinned = |position: usize| match call.named_callee(context) {
            Some(callee) if self.module.bodies.contains_key(callee) => {
                self.pinned.get(callee, || self.find_pinned(callee)).get(position) == Some(&true)
            }
            // A target that is only passed in may become known.
            _ => !matches!(call.operands[0], Value::Param(_)),
        };
        call.args().iter().zip(&details.arg_attrs).enumerate().any(|(position, (&arg, &attrs))| {
            is_in_slot(body, arg) && !context.attributes.has(attrs, AttrKind::ByVal) && is_pinned(position)
        })
    }

    /// A slot goes if its callee is inlined, or only loads from it at fixed offsets.
    fn find_pinned(&self, function: GlobalId) -> Vec<bool> {
        let (context, body) = (&self.module.context, &self.module.bodies[function]);
        let stays_a_call = context.has_attr(function, AttrKind::NoInline)
            || globals_called_by(context, function, body).any(|callee| callee == function);
        let uses = &self.shapes.structure(self.module, function).uses;
        let is_fixed_read = |user: &Inst| match user.op {
            Op::Load(_) | Op::Pure(Operator::Cast(_)) => true,
            Op::Pure(Operator::GetElementPtr { .. }) => {
                user.operands[1..].iter().all(|it| it.as_const().is_some())
            }
            _ => false,
        };
        let is_pinned =
            |position| uses.of(Value::Param(position)).iter().any(|it| !is_fixed_read(&body[it.user]));
        (0..body.params().len() as u32).map(|position| stays_a_call && is_pinned(position)).collect()
    }
}

fn is_in_slot(body: &Body, pointer: Value) -> bool {
    base_of(body, pointer).as_inst().is_some_and(|base| matches!(body[base].op, Op::Alloca { .. }))
}
