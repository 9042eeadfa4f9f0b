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
        self.define_string(Some(name), text.as_ref())
    }

    /// The address of a C string that needs no name.
    #[track_caller]
    pub fn string(&self, text: impl AsRef<[u8]>) -> Value {
        self.define_string(None, text.as_ref()).address
    }

    /// Aligns a global to a power of two, which leaves the low bits of its address free for a tag.
    #[track_caller]
    pub fn set_alignment(&self, global: Global, bytes: u32) {
        self.attempt(|state| {
            state.check_owner(global.address.owner, "global")?;
            let align = ir::Align::from_bytes(bytes.into());
            require!(
                align.is_some(),
                InvalidAttribute,
                "an alignment must be a power of two, which {bytes} is not"
            );
            state.module.context.global_mut(global.id).align = align;
            Ok(())
        })
    }

    /// The function of this name, if there is one.
    pub fn function(&self, name: &str) -> Option<Function> {
        self.find(name, |it| it.as_function().is_some()).map(|(id, address)| Function { id, address })
    }

    /// The variable or constant of this name, if there is one.
    pub fn global(&self, name: &str) -> Option<Global> {
        self.find(name, |it| it.as_variable().is_some()).map(global)
    }

    /// The type that a function was declared with.
    #[track_caller]
    pub fn type_of_function(&self, function: Function) -> Type {
        self.attempt(|state| {
            state.check_owner(function.address.owner, "function")?;
            Ok(Type::new(state.owner, state.context()[function.id].value_type))
        })
    }

    fn find(&self, name: &str, is_wanted: impl Fn(&ir::Global) -> bool) -> Option<(GlobalId, Value)> {
        let state = self.0.borrow();
        let id =
            state.context().global_named(name.as_bytes()).filter(|&id| is_wanted(&state.context()[id]))?;
        Some((id, Value::constant(state.owner, state.context()[id].address)))
    }

    #[track_caller]
    fn define_string(&self, name: Option<&str>, text: &[u8]) -> Global {
        let (caller, bytes) = (Location::caller(), [text, b"\0"].concat());
        self.attempt(|state| {
            let name = &name.map_or_else(|| state.free_string_name(), str::to_owned);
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
    fn free_string_name(&mut self) -> String {
        loop {
            self.strings += 1;
            let name = format!(".string.{}", self.strings);
            if self.context().global_named(name.as_bytes()).is_none() {
                return name;
            }
        }
    }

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
