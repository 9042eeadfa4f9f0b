//! Gives each root of a web a value for each field. A new box is filled in a stack slot, which LLVM then promotes.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;

use super::web::{ALIGNMENT, Allocation, Field, Member, Web};
use crate::analysis::{Initially, Use};
use crate::ir::{
    Access, Align, AttrKind, Attrs, Body, CallKind, CastOp, Context, Flags, FunctionType, GlobalId, Inst,
    InstId, Int, IntPredicate, LocalName, Module, Op, Operator, Param, StructBody, Type, TypeKind, Value,
};
use crate::passes::shrink::survey::Survey;
use crate::passes::shrink::trim::{ABOUT_THE_RESULT, forget_values, redirect_record, set_prototype};

type Values = SmallVec<[Value; 2]>;

/// How the prototype of one function changes.
#[derive(Debug, Default)]
struct Change<'a> {
    /// The fields of these come after the old parameters, in this order.
    params: BTreeMap<u32, &'a Web>,
    result: Option<&'a Web>,
}

pub(super) fn run(module: &mut Module, survey: &Survey, webs: &[Web]) {
    let (mut changes, mut members) =
        (BTreeMap::<GlobalId, Change<'_>>::new(), BTreeMap::<GlobalId, Vec<_>>::new());
    for web in webs {
        for (function, position) in web.parameters() {
            changes.entry(function).or_default().params.insert(position, web);
        }
        for &function in &web.results {
            changes.entry(function).or_default().result = Some(web);
        }
        for member in &web.members {
            members.entry(member.root.function).or_default().push((web, member));
        }
    }
    for (&function, change) in &changes {
        let context = &mut module.context;
        let header = context[function].as_function().expect("only functions change");
        let attrs = change.param_attrs(context, &header.param_attrs).collect();
        set_prototype(context, function, change.function_type(context, context[function].value_type));
        let header = context.global_mut(function).as_function_mut().expect("only functions change");
        header.param_attrs = attrs;
        header.result_attrs = if change.result.is_some() { Attrs::NONE } else { header.result_attrs };
        for record in &survey.records[function] {
            redirect_record(
                context,
                module.bodies[record.function].inst_mut(record.inst),
                function,
                function,
            );
        }
        for edited in survey.calls[function].iter().map(|call| call.function).chain([function]) {
            members.entry(edited).or_default();
        }
    }
    for (function, members) in members {
        let (values, passed, before, after, replaced, dead) = Default::default();
        let (context, body) = (&module.context, &mut module.bodies[function]);
        Editor { context, body, values, passed, before, after, replaced, dead }.run(
            &members,
            changes.get(&function),
            &changes,
        );
    }
}

fn tuple(context: &Context, web: &Web) -> Type {
    context.types.intern(TypeKind::Struct(StructBody {
        fields: web.fields.iter().map(|field| field.ty).collect(),
        packed: false,
    }))
}

impl Change<'_> {
    fn new_params(&self) -> impl Iterator<Item = Type> {
        self.params.values().flat_map(|web| &web.fields).map(|field| field.ty)
    }

    fn function_type(&self, context: &Context, old: Type) -> Type {
        let old = context.types.function(old).expect("functions and calls have function types");
        let result = self.result.map_or(old.result, |web| tuple(context, web));
        let params = old.params.iter().copied().chain(self.new_params()).collect();
        context.types.intern(TypeKind::Function(FunctionType { result, params, variadic: false }))
    }

    fn param_attrs(&self, context: &Context, old: &[Attrs]) -> impl Iterator<Item = Attrs> {
        let outdated: &[_] = if self.result.is_some() { &[AttrKind::Returned] } else { &[] };
        let kept = move |(position, &attrs)| match self.params.contains_key(&position) {
            true => Attrs::NONE,
            false => context.attributes.without(attrs, outdated),
        };
        (0..).zip(old).map(kept).chain(self.new_params().map(|_| Attrs::NONE))
    }
}

struct Editor<'a> {
    context: &'a Context,
    body: &'a mut Body,
    /// The fields of each root that is no allocation.
    values: AHashMap<Value, Values>,
    /// The fields that each exit passes on, by its instruction and operand.
    passed: AHashMap<(InstId, u32), Values>,
    before: AHashMap<InstId, Vec<InstId>>,
    after: AHashMap<InstId, Vec<InstId>>,
    replaced: AHashMap<Value, Value>,
    dead: AHashSet<InstId>,
}

/// Where a new instruction goes.
#[derive(Clone, Copy)]
enum Spot {
    Before(InstId),
    After(InstId),
}

impl Editor<'_> {
    fn run(
        mut self,
        members: &[(&Web, &Member)],
        own: Option<&Change<'_>>,
        changes: &BTreeMap<GlobalId, Change<'_>>,
    ) {
        let context = self.context;
        let calls = self.body.insts().filter_map(|(id, inst)| Some((id, inst.named_callee(context)?)));
        let calls = Vec::from_iter(calls.filter(|(_, callee)| changes.contains_key(callee)));
        let returns =
            Vec::from_iter(self.body.insts().filter(|(_, inst)| inst.op == Op::Ret).map(|(id, _)| id));
        for (&position, web) in own.iter().flat_map(|change| &change.params) {
            let params = web
                .fields
                .iter()
                .map(|field| self.body.add_param(Param { ty: field.ty, name: LocalName::None }));
            self.values.insert(Value::Param(position), params.collect());
        }
        for &(web, member) in members {
            match member.allocation {
                Some(allocation) => self.fill_in_slot(web, member, allocation),
                None => self.split(web, member),
            }
            self.dead.extend(&member.frees);
            for &test in &member.null_tests {
                let is_inequality = self.body[test].op == Op::Pure(Operator::ICmp(IntPredicate::Ne));
                self.replace(test, Value::Const(is_inequality.into()));
            }
        }
        for &(web, member) in members {
            self.merge_fields(web, member);
        }
        for (call, callee) in calls {
            self.change_call(call, callee, &changes[&callee]);
        }
        if let Some(web) = own.and_then(|change| change.result) {
            returns.into_iter().for_each(|ret| self.return_fields(web, ret));
        }
        self.finish(members);
    }

    fn add(&mut self, spot: Spot, op: Op, ty: Type, operands: &[Value]) -> Value {
        let (Spot::Before(anchor) | Spot::After(anchor)) = spot;
        let id = self
            .body
            .create_inst(Inst { location: self.body[anchor].location, ..Inst::new(op, ty, operands) });
        let lists = if let Spot::Before(_) = spot { &mut self.before } else { &mut self.after };
        lists.entry(anchor).or_default().push(id);
        Value::Inst(id)
    }

    fn cast(&mut self, spot: Spot, value: Value, ty: Type) -> Value {
        if self.body.type_of(self.context, value) == ty {
            value
        } else {
            self.add(spot, Op::Pure(Operator::Cast(CastOp::BitCast)), ty, &[value])
        }
    }

    fn index(&self, position: usize) -> Value {
        Value::Const(self.context.int(Int::from_u64(32, position as u64)))
    }

    fn replace(&mut self, inst: InstId, value: Value) {
        self.replaced.insert(Value::Inst(inst), value);
        self.dead.insert(inst);
    }

    /// Sends the accesses of a new box to a slot, and loads its fields from there wherever it goes on.
    fn fill_in_slot(&mut self, web: &Web, member: &Member, allocation: Allocation) {
        let (context, call) = (self.context, member.root.value.as_inst().expect("an allocation is a call"));
        let read =
            web.fields.iter().chain(member.loads.iter().map(|(_, field)| field)).map(|field| field.extent);
        let len = read
            .chain(member.writes.iter().map(|&(_, extent)| extent))
            .map(|extent| extent.end)
            .max()
            .unwrap_or(0);
        let allocated = context.types.intern(TypeKind::Array { len, element: Type::I8 });
        let start = Spot::Before(self.body[self.body.entry()].insts[0]);
        let slot = self.add(
            start,
            Op::Alloca { allocated, align: Align::from_bytes(ALIGNMENT) },
            context.pointer_to(allocated, 0),
            &[],
        );
        let [bytes, pointer] =
            [context.pointer_to(Type::I8, 0), self.body[call].ty].map(|ty| self.cast(start, slot, ty));
        self.replaced.insert(member.root.value, pointer);
        self.dead.extend((allocation != Allocation::Kept).then_some(call));
        if allocation == Allocation::Removable(Initially::Zero) {
            self.add(
                Spot::Before(call),
                Op::Store(Access::default()),
                Type::VOID,
                &[Value::Const(context.zero(allocated)), slot],
            );
        }
        for &(write, _) in &member.writes {
            // A tail call promises to leave its caller's slots alone.
            if let Some(copy) = self.body.inst_mut(write).as_call_mut() {
                (copy.kind, copy.arg_attrs[0]) = (CallKind::Plain(None), Attrs::NONE);
            }
        }
        let mut loaded: AHashMap<InstId, Values> = AHashMap::new();
        for &Use { user, position } in &member.exits {
            let from = self.body[user]
                .is_phi()
                .then(|| self.body[user].operands[position as usize + 1].as_block())
                .flatten();
            let anchor = from.map_or(user, |from| self.body.terminator(from));
            let fields = loaded
                .entry(anchor)
                .or_insert_with(|| web.fields.iter().map(|&field| self.load(anchor, bytes, field)).collect());
            self.passed.insert((user, position), fields.clone());
        }
    }

    fn load(&mut self, anchor: InstId, bytes: Value, field: Field) -> Value {
        let (context, spot) = (self.context, Spot::Before(anchor));
        let step = Op::Pure(Operator::GetElementPtr { source: Type::I8 });
        let address = self.add(
            spot,
            step,
            context.pointer_to(Type::I8, 0),
            &[bytes, self.index(field.extent.start as usize)],
        );
        let address = self.cast(spot, address, context.pointer_to(field.ty, 0));
        self.add(
            spot,
            Op::Load(Access { align: Align::from_bytes(1), ..Access::default() }),
            field.ty,
            &[address],
        )
    }

    /// Makes the values of a root, and has its loads use them. The merges among them get their operands later.
    fn split(&mut self, web: &Web, member: &Member) {
        if let Value::Inst(root) = member.root.value {
            let op = self.body[root].op.clone();
            let fields = web.fields.iter().enumerate().map(|(position, field)| match op {
                Op::Call(_) => self.add(
                    Spot::After(root),
                    Op::Pure(Operator::ExtractValue),
                    field.ty,
                    &[Value::Inst(root), self.index(position)],
                ),
                _ => self.add(Spot::After(root), op.clone(), field.ty, &[]),
            });
            let fields = fields.collect();
            self.values.insert(member.root.value, fields);
            self.dead.extend(self.body[root].as_call().is_none().then_some(root));
        }
        let fields = self.values[&member.root.value].clone();
        for &(load, field) in &member.loads {
            let position = web.field_for(self.context, field).expect("a web has a field for each load");
            let value = self.cast(Spot::Before(load), fields[position], field.ty);
            self.replace(load, value);
        }
        self.passed.extend(member.exits.iter().map(|exit| ((exit.user, exit.position), fields.clone())));
        self.dead.extend(&member.derived);
    }

    /// An operand that is no exit is undefined.
    fn fields_at(&self, web: &Web, user: InstId, position: u32) -> Values {
        let undefined =
            || web.fields.iter().map(|field| Value::Const(self.context.undef(field.ty))).collect();
        self.passed.get(&(user, position)).cloned().unwrap_or_else(undefined)
    }

    fn merge_fields(&mut self, web: &Web, member: &Member) {
        let Some(root) = member.root.value.as_inst().filter(|&root| self.body[root].as_call().is_none())
        else {
            return;
        };
        for (field, merge) in self.values[&member.root.value].clone().into_iter().enumerate() {
            let operands = (0..).zip(&self.body[root].operands).map(|(position, &operand)| {
                let is_box = if self.body[root].is_phi() { position % 2 == 0 } else { position > 0 };
                if is_box { self.fields_at(web, root, position)[field] } else { operand }
            });
            self.body.inst_mut(merge.as_inst().expect("a merge is an instruction")).operands =
                operands.collect();
        }
    }

    fn change_call(&mut self, id: InstId, callee: GlobalId, change: &Change<'_>) {
        let context = self.context;
        for (&position, web) in &change.params {
            let (fields, old) =
                (self.fields_at(web, id, position + 1), self.body[id].args()[position as usize]);
            let unused = Value::Const(context.undef(self.body.type_of(context, old)));
            let operands = &mut self.body.inst_mut(id).operands;
            operands[position as usize + 1] = unused;
            operands.extend(fields);
        }
        let inst = self.body.inst_mut(id);
        inst.operands[0] = Value::Const(context[callee].address);
        if let Some(web) = change.result {
            (inst.ty, inst.flags) = (tuple(context, web), Flags::empty());
            inst.attachments = context.without_attachments(inst.attachments, &ABOUT_THE_RESULT);
        }
        let call = inst.as_call_mut().expect("only calls have callees");
        call.function_type = change.function_type(context, call.function_type);
        call.arg_attrs = change.param_attrs(context, &call.arg_attrs).collect();
        call.result_attrs = if change.result.is_some() { Attrs::NONE } else { call.result_attrs };
    }

    fn return_fields(&mut self, web: &Web, ret: InstId) {
        let ty = tuple(self.context, web);
        // A call whose result is returned stays in tail position.
        let mut result = self.body[ret].operands[0];
        if result.as_inst().is_none_or(|call| self.body[call].ty != ty) {
            result = Value::Const(self.context.undef(ty));
            for (position, field) in self.fields_at(web, ret, 0).into_iter().enumerate() {
                result = self.add(
                    Spot::Before(ret),
                    Op::Pure(Operator::InsertValue),
                    ty,
                    &[result, field, self.index(position)],
                );
            }
        }
        self.body.inst_mut(ret).operands[0] = result;
    }

    fn finish(self, members: &[(&Web, &Member)]) {
        let Self { context, body, mut before, mut after, replaced, dead, .. } = self;
        body.replace_operands(|value| replaced.get(&value).copied());
        let roots: AHashSet<_> = members.iter().map(|(_, member)| member.root.value).collect();
        for record in Vec::from_iter(body.insts().filter(|(_, inst)| inst.is_debug()).map(|(id, _)| id)) {
            forget_values(context, body, record, |value| {
                roots.contains(&value) || value.as_inst().is_some_and(|it| dead.contains(&it))
            });
        }
        for block in body.blocks().to_vec() {
            let old = std::mem::take(&mut body.block_mut(block).insts);
            let around = |id| {
                before
                    .remove(&id)
                    .into_iter()
                    .flatten()
                    .chain([id])
                    .chain(after.remove(&id).into_iter().flatten())
            };
            body.block_mut(block).insts = old.into_iter().flat_map(around).collect();
        }
        body.retain_insts(|id, _| !dead.contains(&id));
    }
}
