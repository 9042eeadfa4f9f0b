//! Finds all that the pointer to a new object flows to, and all else that flows there.

use ahash::AHashSet;
use itertools::Itertools;

use crate::analysis::{Builtin, Builtins, Initially, References, Shapes, Use, Uses};
use crate::cost::limits;
use crate::fold;
use crate::ir::{
    Align, AttrKind, Body, CastOp, Const, Context, GlobalId, Inst, InstId, IntOp, IntPredicate, Module, Op,
    Operator, Type, TypeKind, Value,
};
use crate::memory::{Offsets, removable_size};
use crate::passes::shrink::restrictions::is_transparent;
use crate::passes::shrink::survey::Survey;
use crate::solver::is_copied_or_pinned;

/// What `malloc` gives, and so the most that an access to a box is likely to claim.
pub(super) const ALIGNMENT: u64 = 16;

/// The low bits of an address that may hold a tag, since any allocator may clear them.
const TAG_BITS: i64 = 7;

/// A parameter, a merge or a call that gives the start of a box, or that with the web's tag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Root {
    pub(super) function: GlobalId,
    pub(super) value: Value,
}

/// Bytes from the start of a box.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Extent {
    pub(super) start: u64,
    pub(super) end: u64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Field {
    pub(super) extent: Extent,
    pub(super) ty: Type,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Allocation {
    /// LLVM itself would remove the call, and take it to succeed.
    Removable(Initially),
    /// Only its result is known to be new.
    Kept,
}

/// What one function does with a root.
#[derive(Debug)]
pub(super) struct Member {
    pub(super) root: Root,
    pub(super) allocation: Option<Allocation>,
    /// The casts and steps that follow from it.
    pub(super) derived: Vec<InstId>,
    pub(super) loads: Vec<(InstId, Field)>,
    pub(super) writes: Vec<(InstId, Extent)>,
    /// Where it is passed, returned or merged.
    pub(super) exits: Vec<Use>,
    pub(super) frees: Vec<InstId>,
    pub(super) null_tests: Vec<InstId>,
    /// Whether its low bits are set, cleared or flipped.
    edits_tag: bool,
}

#[derive(Debug, Default)]
pub(super) struct Web {
    pub(super) members: Vec<Member>,
    /// The functions that return a box.
    pub(super) results: Vec<GlobalId>,
    /// What is loaded from a box once it has left the function that makes it.
    pub(super) fields: Vec<Field>,
    /// How far from the start of its box a value is when it is passed, returned or merged.
    tag: Option<i64>,
}

impl Web {
    pub(super) fn parameters(&self) -> impl Iterator<Item = (GlobalId, u32)> {
        self.members.iter().filter_map(|member| match member.root {
            Root { function, value: Value::Param(position) } => Some((function, position)),
            _ => None,
        })
    }

    /// LLVM sees to a box that stays in one function.
    pub(super) fn crosses_a_call(&self) -> bool {
        !self.results.is_empty() || self.parameters().next().is_some()
    }

    /// The position of the field that serves a load. Numbers of one size share a field.
    pub(super) fn field_for(&self, context: &Context, load: Field) -> Option<usize> {
        let is_pointer = |ty| context.types.is_pointer(ty);
        self.fields
            .iter()
            .position(|field| field.extent == load.extent && is_pointer(field.ty) == is_pointer(load.ty))
    }
}

pub(super) struct Finder<'a> {
    module: &'a Module,
    references: &'a References,
    survey: &'a Survey,
    builtins: &'a Builtins,
    shapes: Shapes,
    offsets: Offsets<'a>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(
        module: &'a Module,
        references: &'a References,
        survey: &'a Survey,
        builtins: &'a Builtins,
    ) -> Self {
        Self {
            module,
            references,
            survey,
            builtins,
            shapes: Shapes::new(module),
            offsets: Offsets::new(&module.context),
        }
    }

    fn uses(&self, function: GlobalId) -> &Uses {
        &self.shapes.structure(self.module, function).uses
    }

    /// `None` if the web cannot be unboxed. No root is entered twice: one that is in `seen` belongs to an earlier web.
    pub(super) fn grow(&self, seed: Root, seen: &mut AHashSet<Root>) -> Option<Web> {
        let (context, mut web) = (&self.module.context, Web::default());
        let (mut own, mut pending) = (AHashSet::new(), vec![seed]);
        while let Some(root) = pending.pop() {
            if !own.insert(root) || root.value.as_const().is_some_and(|it| self.is_undefined(it)) {
                continue;
            }
            (seen.insert(root) && self.follows_its_cfg(root.function)).then_some(())?;
            let is_new = self.is_allocation(root);
            let start = if is_new { 0 } else { *web.tag.get_or_insert(0) };
            let mut member = self.follow(root, start, &mut web.tag)?;
            self.add_sources(&mut member, &mut web, &mut pending)?;
            (is_new == member.allocation.is_some() || *web.tag.get_or_insert(0) == 0).then_some(())?;
            for &exit in &member.exits {
                self.add_target(root.function, exit, &mut web, &mut pending)?;
            }
            web.members.push(member);
        }
        let loads =
            web.members.iter().filter(|member| member.allocation.is_none()).flat_map(|member| &member.loads);
        // Where a field is also read as a float, it is mostly an integer.
        for (_, load) in loads.copied().sorted_by_key(|(_, load)| context.types.int_width(load.ty).is_none())
        {
            if web.field_for(context, load).is_none() {
                web.fields.push(load);
            }
        }
        let most = if web.results.is_empty() { limits::UNBOXED_FIELDS } else { limits::RETURNED_FIELDS };
        let is_removable = web.members.iter().all(|member| member.allocation != Some(Allocation::Kept));
        let callee =
            |Root { function, value }| self.module.bodies[function][value.as_inst()?].named_callee(context);
        // A constructor cannot both stand for an allocator and return fields.
        let loses_allocator = |member: &Member| {
            member.allocation.is_some() && callee(member.root).is_some_and(|it| web.results.contains(&it))
        };
        let is_sound = |member: &Member| {
            (is_removable || (member.frees.is_empty() && member.null_tests.is_empty() && !member.edits_tag))
                && !loses_allocator(member)
                && self.is_filled_first(member, &web.fields)
        };
        (web.fields.len() <= most.count() && web.members.iter().all(is_sound)).then_some(web)
    }

    /// False if the function may not be edited, or control may come back along edges that its CFG does not show.
    fn follows_its_cfg(&self, function: GlobalId) -> bool {
        let (context, body) = (&self.module.context, &self.module.bodies[function]);
        let mut calls = self.shapes.landmarks(self.module, function).calls.iter();
        is_transparent(context, self.references, function)
            && !context.has_attr(function, AttrKind::NullPointerIsValid)
            && calls.all(|call| self.builtins.of(context, &body[call.inst]) != Some(Builtin::ReturnsTwice))
    }

    fn is_undefined(&self, constant: Const) -> bool {
        let (context, ty) = (&self.module.context, self.module.context.constants.ty(constant));
        constant == context.undef(ty) || constant == context.poison(ty)
    }

    fn is_allocation(&self, Root { function, value }: Root) -> bool {
        value
            .as_inst()
            .is_some_and(|it| self.allocation(function, &self.module.bodies[function][it]).is_some())
    }

    /// Sorts the uses of a root that is at `start` in its box. `None` if one may keep or compare its address.
    fn follow(&self, root: Root, start: i64, tag: &mut Option<i64>) -> Option<Member> {
        let (context, body) = (&self.module.context, &self.module.bodies[root.function]);
        let (derived, loads, writes, exits, frees, null_tests) = Default::default();
        let mut member = Member {
            root,
            allocation: None,
            derived,
            loads,
            writes,
            exits,
            frees,
            null_tests,
            edits_tag: false,
        };
        let mut pending = vec![(root.value.as_const().is_none().then_some(root.value)?, start)];
        while let Some((value, offset)) = pending.pop() {
            let extent = |length: Option<i64>| {
                let start = u64::try_from(offset).ok()?;
                Some(Extent { start, end: start + u64::try_from(length?).ok()? })
                    .filter(|it| it.end <= limits::UNBOXED_BYTES.get())
            };
            let size = |ty| self.offsets.bytes(self.offsets.size_of(ty));
            for &used in self.uses(root.function).of(value) {
                let (id, inst) = (used.user, &body[used.user]);
                let is_plain = |align: Option<Align>| {
                    inst.is_plain_access() && align.is_none_or(|it| it.bytes() <= ALIGNMENT)
                };
                match (&inst.op, used.position, self.builtins.of_call_in(context, root.function, inst)) {
                    (Op::Pure(_), 0, _) if let Some(moved) = self.step(body, inst, offset) => {
                        member.derived.push(id);
                        member.edits_tag |=
                            matches!(inst.op, Op::Pure(Operator::Int(IntOp::And | IntOp::Or | IntOp::Xor)));
                        pending.push((Value::Inst(id), moved));
                    }
                    (Op::Load(access), ..) if is_plain(access.align) && is_scalar(context, inst.ty) => {
                        member.loads.push((id, Field { extent: extent(size(inst.ty))?, ty: inst.ty }));
                    }
                    (Op::Store(access), 1, _) if is_plain(access.align) => {
                        member.writes.push((id, extent(size(body.type_of(context, inst.operands[0])))?));
                    }
                    (_, 1, Some(Builtin::Copy | Builtin::Fill))
                        if inst.ty == Type::VOID && is_simple_call(inst) =>
                    {
                        (inst.args().last() == Some(&Value::Const(Const::FALSE))).then_some(())?;
                        member.writes.push((
                            id,
                            extent(self.offsets.bytes(self.offsets.length(inst.args()[2].as_const()?)))?,
                        ));
                    }
                    (_, 1, Some(Builtin::Free)) if offset == 0 && is_simple_call(inst) => {
                        member.frees.push(id)
                    }
                    (Op::Pure(Operator::ICmp(IntPredicate::Eq | IntPredicate::Ne)), 0, _) if offset == 0 => {
                        inst.operands[1]
                            .as_const()
                            .filter(|&it| it == context.zero(context.constants.ty(it)))?;
                        member.null_tests.push(id);
                    }
                    (Op::Phi | Op::Ret, ..) | (Op::Pure(Operator::Select) | Op::Call(_), 1.., _) => {
                        ((0..=TAG_BITS).contains(&offset) && *tag.get_or_insert(offset) == offset)
                            .then_some(())?;
                        member.exits.push(used)
                    }
                    _ => return None,
                }
            }
        }
        Some(member)
    }

    /// Where an instruction leads in the box of its first operand, if that is at `offset`.
    fn step(&self, body: &Body, inst: &Inst, offset: i64) -> Option<i64> {
        let context = &self.module.context;
        let is_address = |ty| {
            context.types.address_space(ty) == Some(0)
                || context
                    .types
                    .int_width(ty)
                    .is_some_and(|width| Some(width) == fold::integer_width(context, Type::PTR))
        };
        (is_address(inst.ty) && is_address(body.type_of(context, *inst.operands.first()?))).then_some(())?;
        match inst.op {
            Op::Pure(Operator::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr)) => Some(offset),
            Op::Pure(Operator::GetElementPtr { source }) => {
                let indices = inst.operands[1..].iter().map(|index| index.as_const());
                offset.checked_add(self.offsets.bytes(self.offsets.step(source, indices))?)
            }
            Op::Pure(Operator::Int(op)) => {
                let by = i64::from(
                    i32::try_from(context.constants.as_int(inst.operands[1].as_const()?)?.to_i64()?).ok()?,
                );
                match op {
                    IntOp::Add => offset.checked_add(by),
                    IntOp::Sub => offset.checked_sub(by),
                    IntOp::Or if by & !TAG_BITS == 0 => Some(offset | by),
                    IntOp::Xor if by & !TAG_BITS == 0 => Some(offset ^ by),
                    IntOp::And if by | TAG_BITS == -1 => Some(offset & by),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The root of a value that must be the start of a box, but for a tag. Any other fails once it is followed.
    fn root_of(&self, function: GlobalId, mut value: Value) -> Root {
        let body = &self.module.bodies[function];
        for _ in 0..limits::ADDRESS_CHAIN.get() {
            match value.as_inst().map(|inst| &body[inst]).filter(|inst| matches!(inst.op, Op::Pure(_))) {
                Some(inst) if self.step(body, inst, 0).is_some() => value = inst.operands[0],
                _ => break,
            }
        }
        Root { function, value }
    }

    fn add_sources(&self, member: &mut Member, web: &mut Web, pending: &mut Vec<Root>) -> Option<()> {
        let Root { function, value } = member.root;
        let (context, body) = (&self.module.context, &self.module.bodies[function]);
        match (value, value.as_inst().map(|inst| &body[inst])) {
            (Value::Param(position), _) => {
                let attrs = context[function].as_function()?.param_attrs[position as usize];
                (self.is_changeable(function) && !is_copied_or_pinned(context, attrs)).then_some(())?;
                for call in &self.survey.calls[function] {
                    let arg = self.module.bodies[call.function][call.inst].args()[position as usize];
                    pending.push(self.root_of(call.function, arg));
                }
            }
            (_, Some(phi)) if phi.is_phi() => {
                pending.extend(phi.pairs().map(|(value, _)| self.root_of(function, value)))
            }
            (_, Some(select)) if select.op == Op::Pure(Operator::Select) => {
                pending.extend(select.operands[1..].iter().map(|&value| self.root_of(function, value)));
            }
            (_, Some(call)) if is_simple_call(call) => match call.named_callee(context)? {
                callee if member.writes.is_empty() && self.is_changeable(callee) => {
                    self.add_result(callee, web, pending)?
                }
                _ => member.allocation = Some(self.allocation(function, call)?),
            },
            _ => return None,
        }
        (member.writes.is_empty() || member.allocation.is_some()).then_some(())
    }

    fn allocation(&self, function: GlobalId, call: &Inst) -> Option<Allocation> {
        let context = &self.module.context;
        self.builtins
            .allocation_in(context, function, call)
            .filter(|_| context.types.address_space(call.ty) == Some(0))?;
        let removable = removable_size(context, self.builtins, &self.offsets, function, call);
        Some(removable.map_or(Allocation::Kept, |(initially, _)| Allocation::Removable(initially)))
    }

    fn add_target(
        &self,
        function: GlobalId,
        exit: Use,
        web: &mut Web,
        pending: &mut Vec<Root>,
    ) -> Option<()> {
        let (context, user) = (&self.module.context, &self.module.bodies[function][exit.user]);
        match user.op {
            Op::Ret => return self.add_result(function, web, pending),
            Op::Call(_) => {
                let callee = user.named_callee(context).filter(|&callee| self.is_changeable(callee))?;
                pending.push(Root { function: callee, value: Value::Param(exit.position - 1) });
            }
            _ => pending.push(Root { function, value: Value::Inst(exit.user) }),
        }
        Some(())
    }

    fn add_result(&self, function: GlobalId, web: &mut Web, pending: &mut Vec<Root>) -> Option<()> {
        if !web.results.contains(&function) {
            self.is_changeable(function).then_some(())?;
            web.results.push(function);
            let (body, returns) =
                (&self.module.bodies[function], &self.shapes.landmarks(self.module, function).returns);
            pending.extend(returns.iter().map(|&(_, ret)| self.root_of(function, body[ret].operands[0])));
            pending.extend(
                self.survey.calls[function]
                    .iter()
                    .map(|call| Root { function: call.function, value: Value::Inst(call.inst) }),
            );
        }
        Some(())
    }

    fn is_changeable(&self, function: GlobalId) -> bool {
        let mut calls = self.survey.calls[function].iter();
        self.survey.trimmable.contains(function)
            && calls.all(|call| is_simple_call(&self.module.bodies[call.function][call.inst]))
    }

    /// Whether each write comes before the pointer goes on. What a kept allocator leaves in the box must not be read.
    fn is_filled_first(&self, member: &Member, fields: &[Field]) -> bool {
        let (Some(allocation), Value::Inst(call)) = (member.allocation, member.root.value) else {
            return true;
        };
        let (body, structure) = (
            &self.module.bodies[member.root.function],
            self.shapes.structure(self.module, member.root.function),
        );
        // The instructions from the allocation on, along the one way to its last write.
        let (home, mut order) = (structure.uses.block_of(call), Vec::new());
        let blocks = member.writes.iter().map(|&(write, _)| structure.uses.block_of(write));
        let mut way = vec![blocks.max_by_key(|&block| structure.positions[block]).unwrap_or(home)];
        while way[way.len() - 1] != home {
            let &[before] = structure.cfg.predecessors(way[way.len() - 1]) else { return false };
            if allocation == Allocation::Kept || way.len() > limits::ADDRESS_CHAIN.count() {
                return false;
            }
            way.push(before);
        }
        order.extend(
            way.iter().rev().flat_map(|&block| &body[block].insts).copied().skip_while(|&inst| inst != call),
        );
        let place = |inst: InstId| order.iter().position(|&it| it == inst);
        let Some(writes) = member
            .writes
            .iter()
            .map(|&(write, extent)| Some((place(write)?, extent)))
            .collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        let last = writes.iter().map(|&(place, _)| place).max();
        let is_written = |field: Field, before: Option<usize>| {
            let earlier = writes.iter().filter(|&&(place, _)| before.is_none_or(|before| place < before));
            (field.extent.start..field.extent.end)
                .all(|byte| earlier.clone().any(|(_, it)| (it.start..it.end).contains(&byte)))
        };
        member.exits.iter().all(|exit| place(exit.user).is_none_or(|place| Some(place) > last))
            && (allocation != Allocation::Kept
                || (fields.iter().all(|&field| is_written(field, None))
                    && member.loads.iter().all(|&(load, field)| is_written(field, place(load)))))
    }
}

fn is_simple_call(inst: &Inst) -> bool {
    inst.as_call().is_some_and(|call| !inst.is_terminator() && call.bundles.is_empty() && !call.is_musttail())
}

/// Whether a value can be passed in a register, and has no bits of padding.
fn is_scalar(context: &Context, ty: Type) -> bool {
    use crate::ir::FloatFormat::{Double, Single};
    matches!(
        context.types.kind(ty),
        TypeKind::Int(8 | 16 | 32 | 64)
            | TypeKind::Float(Single | Double)
            | TypeKind::Pointer { address_space: 0, .. }
    )
}
