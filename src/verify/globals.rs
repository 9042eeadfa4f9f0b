//! The rules for functions, variables, aliases and ifuncs, outside any body.

use super::{Check, Checker, is_well_founded, require};
use crate::ir::{Body, Const, ConstKind, Function, GlobalId, GlobalKind, Linkage, TypeKind, Variable};

impl Checker<'_> {
    pub(super) fn global(&mut self, id: GlobalId, body: Option<&Body>) -> Check {
        let global = &self.context[id];
        for constant in global.constants() {
            self.constant(constant)?;
        }
        let is_allowed = match global.linkage {
            Linkage::External => true,
            Linkage::ExternWeak => global.is_declaration() || matches!(global.kind, GlobalKind::IFunc { .. }),
            _ if global.is_declaration() => false,
            Linkage::Common | Linkage::Appending => global.as_function().is_none(),
            _ => true,
        };
        let role = if global.is_declaration() { "declaration" } else { "definition" };
        require!(
            is_allowed,
            "the {role} of {} cannot have `{}` linkage",
            self.name(id),
            global.linkage.keyword()
        );
        match &global.kind {
            GlobalKind::Function(function) => self.header(id, function, body),
            GlobalKind::Variable(variable) => self.variable(id, variable),
            &GlobalKind::Alias { target } | &GlobalKind::IFunc { resolver: target } => self.alias(id, target),
        }
    }

    fn header(&self, id: GlobalId, function: &Function, body: Option<&Body>) -> Check {
        let Some(signature) = self.context.types.function(self.context[id].value_type) else {
            return Err(format!("the function {} lacks a function type", self.name(id)));
        };
        require!(
            function.defined == body.is_some(),
            "{} must have a body exactly if it is defined",
            self.name(id)
        );
        let count = signature.params.len();
        let params_fit = body.map(Body::params).is_none_or(|params| {
            params.len() == count
                && params.iter().zip(&signature.params).all(|(param, &ty)| self.same(param.ty, ty))
        });
        require!(
            params_fit && function.param_attrs.len() == count,
            "the parameters of {} do not match its type",
            self.name(id)
        );
        Ok(())
    }

    fn variable(&self, id: GlobalId, variable: &Variable) -> Check {
        let global = &self.context[id];
        let (ty, kind) = (global.value_type, self.context.types.kind(global.value_type));
        require!(
            !matches!(kind, TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Function(_)),
            "the variable {} cannot have type {}",
            self.name(id),
            self.show(ty)
        );
        if let Some(actual) = variable.initializer.map(|initializer| self.context.constants.ty(initializer)) {
            require!(
                self.same(actual, ty),
                "{} has type {}, but its initializer is {}",
                self.name(id),
                self.show(ty),
                self.show(actual)
            );
        }
        require!(
            global.linkage != Linkage::Appending || matches!(kind, TypeKind::Array { .. }),
            "{} has `appending` linkage, so it must be an array",
            self.name(id)
        );
        require!(
            global.linkage != Linkage::Common || !variable.constant,
            "{} has `common` linkage, so it cannot be constant",
            self.name(id)
        );
        Ok(())
    }

    fn alias(&mut self, id: GlobalId, target: Const) -> Check {
        let context = self.context;
        let ty = context.constants.ty(target);
        require!(
            context.types.is_pointer(ty),
            "{} must stand for a pointer, not {}",
            self.name(id),
            self.show(ty)
        );
        let is_grounded = is_well_founded(target, &mut self.grounded_constants, |constant| {
            Some(match *context.constants.kind(constant) {
                ConstKind::Global(next) if context.contains_global(next) => match &context[next].kind {
                    GlobalKind::Alias { target } => std::slice::from_ref(target),
                    _ => &[],
                },
                _ => context.constants.parts(constant),
            })
        });
        require!(is_grounded, "{} leads into a cycle of aliases", self.name(id));
        Ok(())
    }
}
