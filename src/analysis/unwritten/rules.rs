//! What instructions and constants do with the pointers in their operands.
//!
//! Values of any type may hold pointers. An aggregate holds those of all its members.

use smallvec::SmallVec;

use super::graph::{Edge, Flow, Key, NodeId, Object, Offset, Pointer, Span, plus};
use super::program::{Mention, Site};
use super::{named, nested};
use crate::analysis::{Builtin, fits_callee};
use crate::fold;
use crate::ir::{
    Body, CastOp, Const, ConstKind, Context, GlobalId, Inst, IntOp, Op, Operator, Type, TypeKind, Value,
};

/// Any other allocator may keep the address of what it returns.
const ALLOCATORS: [&[u8]; 3] = [b"malloc", b"calloc", b"aligned_alloc"];

/// How many casts and constant steps are looked through to recognize a virtual call.
const MAX_STEPS: usize = 8;

/// A call whose callee comes from a table that one of its arguments points to.
struct VirtualCall {
    receiver: usize,
    /// Where the table's address is, from the receiver.
    table: Offset,
    /// Where the callee is in the table.
    method: Offset,
    /// The sizes of the two loads.
    lens: [u64; 2],
}

/// Exploring.
impl<'a> Flow<'a> {
    fn context(&self) -> &'a Context {
        &self.program.module.context
    }

    fn body(&self, function: GlobalId) -> &'a Body {
        &self.program.module.bodies[function]
    }

    fn inst(&self, site: Site) -> &'a Inst {
        &self.body(site.function)[site.inst]
    }

    /// Finds all that a node's pointers go to.
    pub(super) fn follow(&mut self, key: Key) {
        let program = self.program;
        match key {
            Key::Local(function, value) => {
                program
                    .uses(function)
                    .of(value)
                    .iter()
                    .for_each(|it| self.visit(Site { function, inst: it.user }));
            }
            Key::Address(global) => {
                self.spend(program.mentions(global).len());
                for &mention in program.mentions(global) {
                    match mention {
                        Mention::Inst(site) => self.visit(site),
                        Mention::Definition(holder)
                            if self.context()[holder].as_variable().is_some()
                                && !program.is_exposed(holder) =>
                        {
                            self.track_global(holder);
                        }
                        Mention::Definition(_) => self.escape(Object::Global(global)),
                    }
                }
            }
            Key::Returned(function) => self.find_callers(function),
            Key::Constant(_) | Key::Read(..) | Key::Written(..) => {}
        }
    }

    /// Finds all that a node's pointers come from.
    pub(super) fn trace(&mut self, key: Key) {
        match key {
            Key::Local(function, Value::Inst(inst)) => {
                let site = Site { function, inst };
                if self.allocates(self.inst(site)) {
                    let origin = self.node(key);
                    self.track(Object::Allocated(site), origin);
                }
                self.visit(site);
            }
            Key::Local(function, _) => self.find_callers(function),
            Key::Address(global) if self.program.is_exposed(global) => {
                let node = self.node(key);
                self.add(node, Pointer::UNKNOWN);
            }
            Key::Address(global) => self.track_global(global),
            Key::Returned(function) => {
                let body = self.body(function);
                self.spend(body.blocks().len());
                for inst in body.blocks().iter().map(|&block| body.terminator(block)) {
                    if matches!(body[inst].op, Op::Ret) {
                        self.visit(Site { function, inst });
                    }
                }
            }
            Key::Constant(_) | Key::Read(..) | Key::Written(..) => {}
        }
    }

    fn find_callers(&mut self, function: GlobalId) {
        match self.program.is_exposed(function) || !self.program.is_transparent(function) {
            true => self.call_from_outside(function),
            false => self.track_global(function),
        }
    }

    pub(super) fn call_from_outside(&mut self, function: GlobalId) {
        let Some(body) = self.program.module.bodies.get(function) else { return };
        self.spend(body.params().len());
        for position in 0..body.params().len() as u32 {
            let param = self.node(Key::Local(function, Value::Param(position)));
            self.add(param, Pointer::UNKNOWN);
        }
        let returned = self.node(Key::Returned(function));
        self.edge(returned, Edge::Escape);
    }

    /// Needs a global that is not exposed.
    pub(super) fn track_global(&mut self, global: GlobalId) {
        let (context, object, origin) =
            (self.context(), Object::Global(global), self.node(Key::Address(global)));
        if !self.track(object, origin) {
            return;
        }
        let Some(variable) = context[global].as_variable() else {
            // The bytes at a function's address are not modelled.
            let code = self.written(object, Span::ALL);
            return self.add(code, Pointer::UNKNOWN);
        };
        let mut pending = Vec::from_iter(variable.initializer.map(|whole| (whole, Some(0))));
        while let Some((constant, start)) = pending.pop() {
            let ty = context.constants.ty(constant);
            match context.constants.kind(constant) {
                ConstKind::Null | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {}
                ConstKind::Aggregate(members)
                    if !matches!(context.types.kind(ty), TypeKind::Vector { .. }) =>
                {
                    if self.spend(members.len()) {
                        let starts = (0..).map(|index| plus(start, self.member_offset(ty, index)));
                        pending.extend(members.iter().copied().zip(starts));
                    }
                }
                _ => {
                    let (value, cell) =
                        (self.constant(constant), self.written(object, Span { start, len: self.len(ty) }));
                    self.copy(value, cell, Some(0));
                }
            }
        }
    }
}

/// Sizes and constants.
impl Flow<'_> {
    fn len(&self, ty: Type) -> u64 {
        self.layout.store_size(&self.context().types, ty).unwrap_or(u64::MAX)
    }

    fn member_offset(&self, outer: Type, index: u64) -> Offset {
        let types = &self.context().types;
        let offset = match *types.kind(outer) {
            TypeKind::Array { element, .. } => self.layout.size(types, element)?.checked_mul(index)?,
            _ => self.layout.field_offset(types, outer, index)?,
        };
        offset.try_into().ok()
    }

    fn distance(&self, source: Type, indices: impl Iterator<Item = Option<Const>>) -> Offset {
        let context = self.context();
        let indices =
            indices.map(|index| context.constants.as_int(index?)).collect::<Option<SmallVec<[_; 4]>>>()?;
        fold::distance(&context.types, self.layout, source, &indices)
    }

    fn value(&mut self, function: GlobalId, value: Value) -> NodeId {
        match value {
            Value::Const(constant) => self.constant(constant),
            _ => self.node(Key::Local(function, value)),
        }
    }

    fn constant(&mut self, whole: Const) -> NodeId {
        let (context, (node, is_new)) = (self.context(), self.find_or_add(Key::Constant(whole)));
        let mut pending = Vec::from_iter(is_new.then_some((whole, Some(0))));
        while let Some((constant, shift)) = pending.pop() {
            match context.constants.kind(constant) {
                &ConstKind::Global(global) => {
                    let address = self.node(Key::Address(global));
                    self.copy(address, node, shift);
                }
                ConstKind::Null | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison
                    if shift == Some(0) => {}
                ConstKind::Int(int) if int.is_zero() && shift == Some(0) => {}
                ConstKind::Aggregate(members) if self.spend(members.len()) => {
                    pending.extend(members.iter().map(|&member| (member, shift)));
                }
                ConstKind::Expr(expr) if keeps_pointer(expr.operator) => {
                    pending.push((expr.operands[0], shift))
                }
                ConstKind::Expr(expr) if matches!(expr.operator, Operator::GetElementPtr { .. }) => {
                    let Operator::GetElementPtr { source } = expr.operator else { continue };
                    let indices = &expr.operands[1..];
                    let distance = self.distance(source, indices.iter().copied().map(Some));
                    pending.push((expr.operands[0], plus(shift, distance)));
                    indices.iter().for_each(|&index| self.escape_all_in(index));
                }
                _ => {
                    self.escape_all_in(constant);
                    self.add(node, Pointer::UNKNOWN);
                }
            }
        }
        node
    }

    fn escape_all_in(&mut self, constant: Const) {
        let context = self.context();
        for global in nested(context, constant).filter_map(|part| named(context, part)) {
            let address = self.node(Key::Address(global));
            self.edge(address, Edge::Escape);
        }
    }
}

fn keeps_pointer(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr) | Operator::Freeze
    )
}

/// Instructions.
impl Flow<'_> {
    /// Adds the edges of an instruction.
    pub(super) fn connect(&mut self, site: Site) {
        let (context, inst) = (self.context(), self.inst(site));
        let operands = &inst.operands[..];
        match inst.op {
            Op::Debug(_) => {}
            Op::Pure(Operator::ICmp(_)) => self.give_unknown(site),
            Op::Pure(operator) if keeps_pointer(operator) => self.derive(site, operands, Some(0)),
            Op::Phi => self.derive(site, operands, Some(0)),
            Op::Pure(Operator::Select) => {
                self.leak(site, &operands[..1]);
                self.derive(site, &operands[1..], Some(0));
            }
            Op::Pure(Operator::ExtractValue) => self.derive(site, &operands[..1], Some(0)),
            Op::Pure(Operator::InsertValue) => self.derive(site, &operands[..2], Some(0)),
            Op::Pure(Operator::GetElementPtr { source }) => {
                let distance = self.distance(source, operands[1..].iter().map(|index| index.as_const()));
                self.derive(site, &operands[..1], distance);
                self.leak(site, &operands[1..]);
                if operands[0].as_const().is_some_and(|base| *context.constants.kind(base) == ConstKind::Null)
                {
                    self.give_unknown(site);
                }
            }
            // Tags, and steps within an object.
            Op::Pure(Operator::Int(IntOp::Add | IntOp::Sub | IntOp::And | IntOp::Or))
                if operands[1]
                    .as_const()
                    .is_some_and(|number| context.constants.as_int(number).is_some()) =>
            {
                self.derive(site, &operands[..1], None);
                self.give_unknown(site);
            }
            Op::Alloca { .. } => self.leak(site, operands),
            Op::Load(_) if inst.is_plain_access() => {
                let (pointer, result) = (self.value(site.function, operands[0]), self.result(site));
                self.load(pointer, result, Some(0), self.len(inst.ty));
            }
            Op::Store(_) if inst.is_plain_access() => {
                let len = self.len(self.body(site.function).type_of(context, operands[0]));
                let (value, pointer) =
                    (self.value(site.function, operands[0]), self.value(site.function, operands[1]));
                self.store(value, pointer, len);
            }
            Op::Ret => {
                let returned = self.node(Key::Returned(site.function));
                for &operand in operands {
                    let value = self.value(site.function, operand);
                    self.copy(value, returned, Some(0));
                }
            }
            Op::Call(_) => self.connect_call(site),
            _ => self.give_up(site),
        }
    }

    fn result(&mut self, site: Site) -> NodeId {
        self.node(Key::Local(site.function, Value::Inst(site.inst)))
    }

    fn derive(&mut self, site: Site, operands: &[Value], shift: Offset) {
        let result = self.result(site);
        for &operand in operands.iter().filter(|operand| operand.as_block().is_none()) {
            let value = self.value(site.function, operand);
            self.copy(value, result, shift);
        }
    }

    fn leak(&mut self, site: Site, operands: &[Value]) {
        let constants = &self.context().constants;
        let is_number = |operand: &Value| operand.as_const().is_some_and(|it| constants.as_int(it).is_some());
        for &operand in operands.iter().filter(|it| it.as_block().is_none() && !is_number(it)) {
            let value = self.value(site.function, operand);
            self.edge(value, Edge::Escape);
        }
    }

    fn give_unknown(&mut self, site: Site) {
        let result = self.result(site);
        self.add(result, Pointer::UNKNOWN);
    }

    fn give_up(&mut self, site: Site) {
        self.leak(site, &self.inst(site).operands);
        self.give_unknown(site);
    }

    fn load(&mut self, pointer: NodeId, to: NodeId, shift: Offset, len: u64) {
        self.edge(pointer, Edge::Load { to, shift, len });
        self.depend(to, pointer);
    }

    fn store(&mut self, value: NodeId, pointer: NodeId, len: u64) {
        self.edge(pointer, Edge::Store { value, len });
        self.edge(value, Edge::Demand(pointer));
    }
}

/// Calls.
impl Flow<'_> {
    fn allocates(&self, inst: &Inst) -> bool {
        let context = self.context();
        let is_of_library =
            |callee| context[callee].is_declaration() && ALLOCATORS.contains(&context.name_of(callee));
        matches!(inst.op, Op::Alloca { .. })
            || matches!(self.program.builtins.of(context, inst), Some(Builtin::Allocate(_)))
                && inst.named_callee(context).is_some_and(is_of_library)
    }

    fn connect_call(&mut self, site: Site) {
        let (context, inst, function) = (self.context(), self.inst(site), site.function);
        if self.allocates(inst) {
            return self.leak(site, &inst.operands);
        }
        let args = inst.args();
        // Bundles.
        self.leak(site, &inst.operands[1 + args.len()..]);
        let is_plain =
            args.get(3).is_none_or(|&volatile| volatile == Value::Const(Const::FALSE)) && args.len() <= 4;
        let len =
            || args[2].as_const().and_then(|len| context.constants.as_int(len)?.to_u64()).unwrap_or(u64::MAX);
        match self.program.builtins.of(context, inst) {
            // To free a global is undefined, so that is no write.
            Some(Builtin::LifetimeMarker | Builtin::Inspect | Builtin::Free) => self.give_unknown(site),
            Some(builtin @ (Builtin::Copy | Builtin::Fill)) if is_plain => {
                let (to, second) = (self.value(function, args[0]), self.value(function, args[1]));
                let mut bytes = second;
                if builtin == Builtin::Copy {
                    bytes = self.anonymous_node();
                    self.load(second, bytes, Some(0), len());
                }
                self.store(bytes, to, len());
                self.leak(site, &args[2..]);
                self.derive(site, &args[..1], Some(0));
            }
            _ => {
                if let Some(callee) = inst.named_callee(context) {
                    return self.bind(site, Pointer { object: Object::Global(callee), offset: Some(0) });
                }
                let (callee, result) = (self.value(function, inst.operands[0]), self.result(site));
                self.edge(callee, Edge::Call(site));
                self.depend(result, callee);
                for &arg in args {
                    let arg = self.value(function, arg);
                    self.edge(arg, Edge::Demand(callee));
                }
                if let Some(call) = self.virtual_call(site) {
                    let receiver = self.value(function, args[call.receiver]);
                    self.edge(receiver, Edge::Dispatch(site));
                }
            }
        }
    }

    /// The function that `target` is, if its body says what the call does.
    fn known_callee(&self, call: Site, target: Pointer) -> Option<GlobalId> {
        let Pointer { object: Object::Global(callee), offset: Some(0) } = target else { return None };
        (fits_callee(self.context(), self.inst(call), callee) && self.program.is_transparent(callee))
            .then_some(callee)
    }

    /// Connects a call with one of its targets.
    pub(super) fn bind(&mut self, call: Site, target: Pointer) {
        let Some(callee) = self.known_callee(call, target) else { return self.give_up(call) };
        let args = self.inst(call).args();
        let (named, variadic) = args.split_at(self.body(callee).params().len());
        let receiver = self.virtual_call(call).map(|call| call.receiver);
        for (position, &arg) in named.iter().enumerate() {
            let param = self.node(Key::Local(callee, Value::Param(position as u32)));
            let arg = self.value(call.function, arg);
            match receiver == Some(position) {
                true => self.depend(param, arg),
                false => self.copy(arg, param, Some(0)),
            }
        }
        self.leak(call, variadic);
        let (returned, result) = (self.node(Key::Returned(callee)), self.result(call));
        self.copy(returned, result, Some(0));
    }

    /// A receiver goes only to the methods of its own tables. Otherwise each class's methods would seem
    /// to use the fields of its siblings, where the same offset means something else.
    pub(super) fn dispatch(&mut self, site: Site, receiver: Pointer) {
        let call = self.virtual_call(site).expect("only a virtual call dispatches");
        let methods = match receiver.object {
            Object::Unknown => self.value(site.function, self.inst(site).operands[0]),
            _ => {
                let [object, tables, methods] = [(); 3].map(|()| self.anonymous_node());
                self.add(object, receiver);
                self.load(object, tables, call.table, call.lens[0]);
                self.load(tables, methods, call.method, call.lens[1]);
                self.demand(methods);
                methods
            }
        };
        self.edge(methods, Edge::Receive { call: site, receiver });
    }

    /// Any other method is a target of the call as a whole too, and there makes every argument escape.
    pub(super) fn receive(&mut self, site: Site, receiver: Pointer, method: Pointer) {
        let position = self.virtual_call(site).expect("only a virtual call dispatches").receiver;
        if let Some(callee) =
            self.known_callee(site, method).filter(|&it| position < self.body(it).params().len())
        {
            let param = self.node(Key::Local(callee, Value::Param(position as u32)));
            self.add(param, receiver);
        }
    }

    fn virtual_call(&self, site: Site) -> Option<VirtualCall> {
        let (body, inst) = (self.body(site.function), self.inst(site));
        let loaded_from = |value: Value| {
            let load = Some(&body[value.as_inst()?])
                .filter(|it| matches!(it.op, Op::Load(_)) && it.is_plain_access())?;
            Some((self.base_of(body, load.operands[0]), self.len(load.ty)))
        };
        let (callee, 0) = self.base_of(body, inst.operands[0]) else { return None };
        let ((table, method), method_len) = loaded_from(callee)?;
        let ((object, field), table_len) = loaded_from(table)?;
        let bases = inst.args().iter().map(|&arg| self.base_of(body, arg));
        let (receiver, (_, offset)) = bases.enumerate().find(|&(_, (base, _))| base == object)?;
        Some(VirtualCall {
            receiver,
            table: Some(field - offset),
            method: Some(method),
            lens: [table_len, method_len],
        })
    }

    /// The value that casts and constant steps start from, and how far they go.
    fn base_of(&self, body: &Body, value: Value) -> (Value, i64) {
        let step_back = |&(value, offset): &(Value, i64)| {
            let inst = &body[value.as_inst()?];
            let distance = match inst.op {
                Op::Pure(Operator::Cast(CastOp::BitCast)) => Some(0),
                Op::Pure(Operator::GetElementPtr { source }) => {
                    self.distance(source, inst.operands[1..].iter().map(|index| index.as_const()))
                }
                _ => None,
            };
            plus(Some(offset), distance).map(|offset| (inst.operands[0], offset))
        };
        std::iter::successors(Some((value, 0)), step_back).take(MAX_STEPS).last().unwrap_or((value, 0))
    }
}
