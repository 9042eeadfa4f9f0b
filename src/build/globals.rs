//! Declaring functions and global variables, and giving the variables their values.

use std::panic::Location;

use super::error::{Built, Caller, check_name, require};
use super::module::State;
use super::{BuildErrorKind, Function, Global, ModuleBuilder, Type, Value};
use crate::ir::{self, Attrs, Const, ConstKind, GlobalId, GlobalKind, Linkage, Name, UnnamedAddr};
use crate::text::spell_name;

/// Globals. Each has a name of its own, which is given without `@` and may hold anything but NUL.
///
/// One that is never defined comes from another module, and must be `external` or `extern_weak`.
impl ModuleBuilder {
    /// Declares a function, which can be called at once and [defined](Self::define) at any time.
    #[track_caller]
    pub fn declare_function(&self, name: &str, ty: Type, linkage: Linkage) -> Function {
        let caller = Location::caller();
        self.attempt(|state| {
            let ty = state.ty(ty)?;
            let function = ir::Function::plain(vec![Attrs::NONE; state.signature(ty)?.params.len()].into());
            let (id, address) = state.declare(name, ty, linkage, GlobalKind::Function(function), caller)?;
            Ok(Function { id, address })
        })
    }

    /// Declares a global variable that the program may write. [`Self::initialize`] defines it.
    #[track_caller]
    pub fn declare_global(&self, name: &str, ty: Type, linkage: Linkage) -> Global {
        let caller = Location::caller();
        self.attempt(|state| {
            state.declare(name, state.sized(ty, "a global")?, linkage, variable(false), caller).map(global)
        })
    }

    /// Declares a global that is never written, so that loads from it fold. [`Self::initialize`] defines it.
    #[track_caller]
    pub fn declare_constant(&self, name: &str, ty: Type, linkage: Linkage) -> Global {
        let caller = Location::caller();
        self.attempt(|state| {
            state.declare(name, state.sized(ty, "a global")?, linkage, variable(true), caller).map(global)
        })
    }

    /// Defines a global, with a constant of its type.
    #[track_caller]
    pub fn initialize(&self, global: Global, value: Value) {
        self.attempt(|state| {
            state.check_owner(global.address.owner, "global")?;
            state.initialize(global.id, state.constant(value)?)
        })
    }

    /// Defines a private constant that holds `text` and then a NUL.
    #[track_caller]
    pub fn c_string(&self, name: &str, text: impl AsRef<[u8]>) -> Global {
        let (caller, bytes) = (Location::caller(), [text.as_ref(), b"\0"].concat());
        self.attempt(|state| {
            let value = state.bytes(&bytes)?;
            let ty = state.context().constants.ty(value);
            let (id, address) = state.declare(name, ty, Linkage::Private, variable(true), caller)?;
            state.module.context.global_mut(id).unnamed_addr = Some(UnnamedAddr::Global);
            state.initialize(id, value)?;
            Ok(Global { id, address })
        })
    }
}

fn global((id, address): (GlobalId, Value)) -> Global {
    Global { id, address }
}

fn variable(constant: bool) -> GlobalKind {
    let properties = Box::default();
    GlobalKind::Variable(ir::Variable {
        constant,
        externally_initialized: false,
        initializer: None,
        properties,
    })
}

impl State {
    fn declare(
        &mut self,
        name: &str,
        value_type: ir::Type,
        linkage: Linkage,
        kind: GlobalKind,
        caller: Caller,
    ) -> Built<(GlobalId, Value)> {
        check_name(name, "a global")?;
        if let Some(other) = self.context().global_named(name.as_bytes()) {
            let cause = format!("the name {} is already taken", self.name(other));
            return Err(BuildErrorKind::DuplicateName.because(cause));
        }
        let context = &mut self.module.context;
        let spelling = context.symbols.intern(&spell_name(b'@', name.as_bytes()));
        let name = Name::Text(context.symbols.intern(name.as_bytes()));
        let id = context.add_global(|constants, id| ir::Global {
            name,
            address: constants.intern(ir::Type::PTR, ConstKind::Global(id)),
            linkage,
            ..ir::Global::plain(spelling, value_type, kind)
        });
        self.globals.push((id, caller));
        Ok((id, Value::constant(self.owner, context[id].address)))
    }

    fn initialize(&mut self, id: GlobalId, value: Const) -> Built {
        let (context, global) = (self.context(), &self.context()[id]);
        require!(global.is_declaration(), DefinedTwice, "{} already has an initializer", self.name(id));
        let (wanted, given) = (global.value_type, context.constants.ty(value));
        require!(
            given == wanted,
            InvalidConstant,
            "{} has type {}, but its initializer is {}",
            self.name(id),
            self.show(wanted),
            self.show(given)
        );
        require!(
            global.linkage != Linkage::Common || value == context.zero(wanted),
            InvalidLinkage,
            "{} has `common` linkage, so its initializer must be `zero`",
            self.name(id)
        );
        if let GlobalKind::Variable(variable) = &mut self.module.context.global_mut(id).kind {
            variable.initializer = Some(value);
        }
        Ok(())
    }
}
