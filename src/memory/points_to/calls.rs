//! What calls do with pointers: builtins, known bodies, and virtual calls.

use super::graph::{Allocators, Edge, Flow, Key, Object, Pointer, Shift};
use crate::analysis::{Builtin, Lending, fits_callee, fits_leading_arguments};
use crate::ir::{AttrKind, Const, GlobalId, Op, Value};
use crate::memory::address::Address;
use crate::memory::{Offset, Site};

/// A call whose callee comes from a table that one of its arguments points to.
struct VirtualCall {
    receiver: usize,
    /// Where the table's address is, from the receiver.
    table: Shift,
    /// Where the callee is in the table.
    method: Shift,
    /// The sizes of the two loads.
    lens: [u64; 2],
}

impl Flow<'_> {
    pub(super) fn allocates(&self, site: Site) -> bool {
        let inst = self.inst(site);
        let builtin = self.program.builtins.of_library(self.context(), site.function, inst);
        let is_declared_allocator = || {
            inst.named_callee(self.context()).is_some_and(|callee| self.context()[callee].is_declaration())
                && self.program.builtins.promises_allocation(self.context(), site.function, inst)
        };
        matches!(inst.op, Op::Alloca { .. })
            || matches!(builtin, Some(Builtin::Allocate(_)))
            || (self.allocators == Allocators::Declared && is_declared_allocator())
    }

    pub(super) fn connect_call(&mut self, site: Site) {
        let (context, inst, function) = (self.context(), self.inst(site), site.function);
        if self.allocates(site) {
            return self.leak(site, &inst.operands);
        }
        let args = inst.args();
        // Bundles.
        self.leak(site, &inst.operands[1 + args.len()..]);
        let is_plain =
            args.get(3).is_none_or(|&volatile| volatile == Value::Const(Const::FALSE)) && args.len() <= 4;
        let len =
            || args[2].as_const().and_then(|len| context.constants.as_int(len)?.to_u64()).unwrap_or(u64::MAX);
        match self.program.builtins.of_call_in(context, function, inst) {
            // To free a global is undefined, so that is no write.
            Some(Builtin::LifetimeMarker | Builtin::Inspect | Builtin::Free) => self.give_unknown(site),
            // A collector only moves objects.
            Some(Builtin::Root) if self.allocators == Allocators::Declared => {}
            Some(builtin @ (Builtin::Copy | Builtin::Fill)) if is_plain => {
                let (to, mut bytes) = (self.address(site, args[0]), self.value(function, args[1]));
                if builtin == Builtin::Copy {
                    let from = self.address(site, args[1]);
                    bytes = self.anonymous_node();
                    self.load(from, bytes, Some(0), len());
                }
                self.store(site, bytes, to, len());
                self.leak(site, &args[2..]);
                self.derive(site, &args[..1], Some(0));
            }
            _ => {
                if let Some(callee) = inst.named_callee(context) {
                    return self.bind(site, Pointer { object: Object::Global(callee), offset: Some(0) });
                }
                let (callee, result) = (self.address(site, inst.operands[0]), self.result(site));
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
        // A copy of several fields blurs the offset, and no call may enter a function anywhere but at its start.
        let Pointer { object: Object::Global(callee), offset: Some(0) | None } = target else { return None };
        let (context, inst) = (self.context(), self.inst(call));
        // One allocation site may stand for closures of every arity.
        ((fits_callee(context, inst, callee) || fits_leading_arguments(context, inst, callee))
            && self.program.is_transparent(callee))
        .then_some(callee)
    }

    /// Connects a call with one of its targets.
    pub(super) fn bind(&mut self, call: Site, target: Pointer) {
        let Some(callee) = self.known_callee(call, target) else { return self.call_unknown(call) };
        let args = self.inst(call).args();
        let (named, rest) = args.split_at(self.body(callee).params().len().min(args.len()));
        for position in named.len()..self.body(callee).params().len() {
            let param = self.node(Key::Local(callee, Value::Param(position as u32)));
            self.add(param, Pointer::UNKNOWN);
        }
        let receiver = self.virtual_call(call).map(|call| call.receiver);
        for (position, &arg) in named.iter().enumerate() {
            let param = self.node(Key::Local(callee, Value::Param(position as u32)));
            let arg = self.value(call.function, arg);
            if self.is_writable(call, callee, position) {
                self.edge(arg, Edge::Rewrite);
            }
            match receiver == Some(position) {
                true => self.depend(param, arg),
                false => self.copy(arg, param, Some(0)),
            }
        }
        if self.context().types.function(self.context()[callee].value_type).is_some_and(|ty| ty.variadic) {
            self.leak(call, rest);
        }
        let (returned, result) = (self.node(Key::Returned(callee)), self.result(call));
        self.copy(returned, result, Some(0));
    }

    /// Every argument escapes, unless the call promises only to read it. What it points to escapes even then.
    fn call_unknown(&mut self, call: Site) {
        let (context, inst) = (self.context(), self.inst(call));
        self.leak(call, &inst.operands[..1]);
        for (position, &arg) in inst.args().iter().enumerate() {
            if Lending::of(context, inst, inst.named_callee(context), position) == Lending::ForReading {
                let (pointer, contents) = (self.value(call.function, arg), self.anonymous_node());
                self.load(pointer, contents, None, u64::MAX);
                self.edge(contents, Edge::Escape);
            } else {
                self.leak(call, &[arg]);
            }
        }
        self.give_unknown(call);
    }

    /// LLVM may add a store through such an argument, so it must not point to a constant.
    fn is_writable(&self, call: Site, callee: GlobalId, position: usize) -> bool {
        let context = self.context();
        let passed = self.inst(call).as_call().map(|call| call.arg_attrs[position]);
        let declared = context[callee].as_function().map(|header| header.param_attrs[position]);
        passed.into_iter().chain(declared).any(|attrs| context.attributes.has(attrs, AttrKind::Writable))
    }

    /// A receiver goes only to the methods of its own tables. Otherwise each class's methods would seem
    /// to use the fields of its siblings, where the same offset means something else.
    pub(super) fn dispatch(&mut self, site: Site, receiver: Pointer) {
        let call = self.virtual_call(site).expect("only a virtual call dispatches");
        let methods = match receiver.object {
            Object::Unknown | Object::Shadow(_) => self.value(site.function, self.inst(site).operands[0]),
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
        let (body, inst, offsets) = (self.body(site.function), self.inst(site), self.offsets);
        let address = |value: Value| Address::exact(offsets, body, value);
        let loaded_from = |value: Value| {
            let load = Some(&body[value.as_inst()?])
                .filter(|load| matches!(load.op, Op::Load(_)) && load.is_plain_access())?;
            Some((address(load.operands[0]), self.len(load.ty)))
        };
        let callee = Some(address(inst.operands[0])).filter(|callee| callee.offset == Offset::ZERO)?;
        let (method, method_len) = loaded_from(callee.base)?;
        let (table, table_len) = loaded_from(method.base)?;
        let mut args = inst.args().iter().map(|&arg| address(arg)).enumerate();
        let (receiver, object) = args.find(|(_, arg)| arg.base == table.base)?;
        Some(VirtualCall {
            receiver,
            table: offsets.bytes(offsets.subtract(table.offset, object.offset)),
            method: offsets.bytes(method.offset),
            lens: [table_len, method_len],
        })
    }
}
