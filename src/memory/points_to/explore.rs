//! Finds the instructions and initializers that a node's pointers go to or come from.

use super::graph::{Edge, Extent, Flow, Key, Object, Pointer, plus};
use super::program::Mention;
use crate::ir::{Body, ConstKind, Context, GlobalId, Inst, Op, TypeKind, Value};
use crate::memory::Site;

impl<'a> Flow<'a> {
    pub(super) fn context(&self) -> &'a Context {
        &self.program.module.context
    }

    pub(super) fn body(&self, function: GlobalId) -> &'a Body {
        &self.program.module.bodies[function]
    }

    pub(super) fn inst(&self, site: Site) -> &'a Inst {
        &self.body(site.function)[site.inst]
    }

    /// Finds all that a node's pointers go to.
    pub(super) fn follow(&mut self, key: Key) {
        let program = self.program;
        match key {
            Key::Local(function, value) => {
                let uses = program.uses(function).of(value);
                if self.spend(uses.len()) {
                    for used in uses {
                        self.visit(Site { function, inst: used.user });
                    }
                }
            }
            Key::Address(global) => {
                // Step by step, since each function that names the global lends some more.
                for &mention in program.mentions(global) {
                    if !self.spend(1) {
                        return;
                    }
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
                if self.allocates(site) {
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
                if !self.spend(body.blocks().len()) {
                    return;
                }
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
        if !self.spend(body.params().len()) {
            return;
        }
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
            let code = self.written(object, Extent::ALL);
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
                        let starts = (0..)
                            .map(|index| plus(start, self.offsets.bytes(self.offsets.member(ty, index))));
                        pending.extend(members.iter().copied().zip(starts));
                    }
                }
                _ => {
                    let (value, cell) =
                        (self.constant(constant), self.written(object, Extent { start, len: self.len(ty) }));
                    self.copy(value, cell, Some(0));
                }
            }
        }
    }
}
