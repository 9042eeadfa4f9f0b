//! Gives each global an address, on first use, and finds the definition behind each name.
//!
//! A name means a definition in some module, else a host function, else the C library's.

use std::rc::Rc;

use super::calls::Callee;
use super::intrinsics::Builtin;
use super::machine::UnitId;
use super::memory::{Fill, Permission, Region};
use super::{Machine, Pointer, Step, Stop, libc};
use crate::ir::{ConstKind, GlobalId, GlobalKind, Linkage};

impl Machine<'_> {
    /// The definition that the linker would pick for a visible name: the first of the strongest.
    pub(super) fn definition(&self, name: &[u8]) -> Option<(UnitId, GlobalId)> {
        let candidates = (0..self.units.len()).map(UnitId).filter_map(|unit| {
            let context = self.context(unit);
            let id = context.global_named(name).filter(|&id| !context[id].is_declaration())?;
            let weakness = match context[id].linkage {
                Linkage::Private | Linkage::Internal => return None,
                Linkage::External | Linkage::Appending => 0,
                Linkage::AvailableExternally => 2,
                _ => 1,
            };
            Some((weakness, unit, id))
        });
        candidates.min_by_key(|&(weakness, ..)| weakness).map(|(_, unit, id)| (unit, id))
    }

    /// Leaves a new variable's contents to [`Self::initialize_globals`], so that chains need no recursion.
    pub(super) fn address(&mut self, unit: UnitId, id: GlobalId) -> Step<Pointer> {
        if let Some(&pointer) = self.units[unit.0].addresses.get(&id) {
            return Ok(pointer);
        }
        let context = self.context(unit);
        let name = context.name_of(id);
        let is_own = context[id].linkage.is_local() || name.is_empty() && !context[id].is_declaration();
        let pointer = match if is_own { Some((unit, id)) } else { self.definition(name) } {
            Some(definition) if definition == (unit, id) => self.define(unit, id)?,
            Some((unit, id)) => self.address(unit, id)?,
            None => self.import(unit, id)?,
        };
        self.units[unit.0].addresses.insert(id, pointer);
        Ok(pointer)
    }

    fn define(&mut self, unit: UnitId, id: GlobalId) -> Step<Pointer> {
        let context = self.context(unit);
        let (global, name) = (&context[id], Rc::from(context.display_name(id)));
        match global.kind {
            GlobalKind::Function(_) => self.allocate_function(name, Callee::Defined(unit, id)),
            GlobalKind::Variable(ref variable) => {
                let shape = self.shape(unit, global.value_type)?;
                let region = Region::Global { name, visible: !global.linkage.is_local() };
                let align = global.align.map_or(shape.align, |align| align.bytes());
                let is_undef = variable
                    .initializer
                    .is_some_and(|value| *context.constants.kind(value) == ConstKind::Undef);
                if is_undef && !variable.constant {
                    return self.memory.allocate(region, shape.size, align, Fill::Undef);
                }
                let pointer = self.memory.allocate(region, shape.size, align, Fill::Zero)?;
                self.uninitialized.push((unit, id, pointer));
                Ok(pointer)
            }
            GlobalKind::Alias { target } => self.nested(|machine| machine.evaluate(unit, target))?.pointer(),
            GlobalKind::IFunc { .. } => Err(Stop::unsupported("an ifunc")),
        }
    }

    fn allocate_function(&mut self, name: Rc<str>, callee: Callee) -> Step<Pointer> {
        self.memory.allocate(Region::Function { name, callee }, 0, 1, Fill::Zero)
    }

    fn import(&mut self, unit: UnitId, id: GlobalId) -> Step<Pointer> {
        let context = self.context(unit);
        let (name, shown) = (context.name_of(id), Rc::from(context.display_name(id)));
        if let Some(&pointer) = self.outside.get(name) {
            return Ok(pointer);
        }
        let is_function = context[id].as_function().is_some();
        let host = || self.hosts.iter().rposition(|(host, _)| host.as_bytes() == name).map(Callee::Host);
        let callee = host()
            .or_else(|| Builtin::from_name(name).map(Callee::Builtin))
            .or_else(|| libc::find(name).map(Callee::Libc));
        let variable = if is_function { None } else { libc::variable(self, name)? };
        let pointer = match (callee.filter(|_| is_function), variable) {
            (Some(callee), _) => self.allocate_function(shown, callee)?,
            (_, Some(variable)) => variable,
            _ if context[id].linkage == Linkage::ExternWeak => return Ok(Pointer::NULL),
            _ if is_function => self.allocate_function(shown, Callee::Missing)?,
            _ => self.memory.allocate(Region::Missing(shown), 0, 1, Fill::Zero)?,
        };
        self.outside.insert(name, pointer);
        Ok(pointer)
    }

    pub(super) fn initialize_globals(&mut self) -> Step<()> {
        while let Some((unit, id, pointer)) = self.uninitialized.pop() {
            let global = &self.context(unit)[id];
            let variable = global.as_variable().expect("only variables have contents");
            let shape = self.shape(unit, global.value_type)?;
            self.write_initializer(
                unit,
                pointer,
                &shape,
                variable.initializer.expect("the variable is defined"),
            )?;
            if variable.constant {
                self.memory.permit(pointer, Permission::Read);
            }
        }
        Ok(())
    }
}
