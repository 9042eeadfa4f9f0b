//! The module under construction, and the first misuse of it.

use std::cell::RefCell;
use std::panic::Location;

use ahash::AHashMap;
use slotmap::SecondaryMap;

use super::error::{Built, Caller, require};
use super::handles::{Owner, Placeholder};
use super::locations::Sources;
use super::types::Extent;
use super::{BuildError, BuildErrorKind, Type, Value};
use crate::ir::{self, Const, Context, DataLayout, GlobalId, Item, Linkage, Module, PointerStyle, Span};
use crate::text::type_text;
use crate::verify::piecemeal;

/// Makes the types, constants and globals of one module. See the [module's example](super).
///
/// Its methods take `&self`, so it stays usable while functions are being defined.
#[derive(Debug)]
pub struct ModuleBuilder(pub(super) RefCell<State>);

#[derive(Debug)]
pub(super) struct State {
    pub(super) owner: Owner,
    pub(super) module: Module,
    /// In the order of declaration.
    pub(super) globals: Vec<(GlobalId, Caller)>,
    /// The functions whose builders have not finished.
    pub(super) under_way: SecondaryMap<GlobalId, Caller>,
    /// Of each type that has parts.
    pub(super) extents: AHashMap<ir::Type, Extent>,
    pub(super) sources: Sources,
    /// How many strings have been given a name.
    pub(super) strings: u64,
    pub(super) error: Option<BuildError>,
}

impl Default for ModuleBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl ModuleBuilder {
    /// Starts a module for no particular target. Nothing that depends on the data layout will fold.
    pub fn new() -> Self {
        Self(RefCell::new(State {
            owner: Owner::fresh(),
            module: Module::default(),
            globals: Vec::new(),
            under_way: SecondaryMap::new(),
            extents: AHashMap::new(),
            sources: Sources::default(),
            strings: 0,
            error: None,
        }))
    }

    /// Starts a module with a target triple, a data layout, or both.
    ///
    /// The triple of a common 64-bit target implies its layout.
    ///
    /// ```
    /// let module = fnspec::build::ModuleBuilder::for_target(Some("x86_64-pc-linux-gnu"), None);
    /// assert_eq!(module.finish()?.to_string(), "target triple = \"x86_64-pc-linux-gnu\"\n");
    /// # Ok::<(), fnspec::build::BuildError>(())
    /// ```
    #[track_caller]
    pub fn for_target(triple: Option<&str>, data_layout: Option<&str>) -> Self {
        let builder = Self::new();
        builder
            .attempt(|state| state.set_target(triple.unwrap_or_default(), data_layout.unwrap_or_default()));
        builder
    }

    /// Goes on with a module that was parsed, linked or built. [`Self::function`] and [`Self::global`] find what it has.
    ///
    /// It must be valid, and have opaque pointers in address space 0.
    #[track_caller]
    pub fn extend(module: Module) -> Self {
        let builder = Self::new();
        builder.attempt(|state| {
            module.verify_once().map_err(|error| BuildErrorKind::InvalidModule.because(error.to_string()))?;
            require!(
                module.context.pointer_style == PointerStyle::Opaque,
                InvalidModule,
                "the module has typed pointers"
            );
            check_address_spaces(&module.context.layout)?;
            state.module = module;
            Ok(())
        });
        builder
    }

    /// Returns the module, which is valid, or else the first misuse of any of its builders.
    pub fn finish(self) -> Result<Module, BuildError> {
        let mut state = self.0.into_inner();
        if let Some(error) = state.error {
            return Err(error);
        }
        // A function that came with the module may have been started too.
        let started = state.under_way.iter().map(|(id, &started)| (id, started));
        for (id, declared) in state.globals.iter().copied().chain(started) {
            state
                .check_complete(id)
                .map_err(|misuse| misuse.into_error(state.function_name(id), declared))?;
        }
        let module = &mut state.module;
        state.globals.sort_by_key(|&(id, _)| module.context[id].as_function().is_some());
        module.items.extend(state.globals.iter().map(|&(id, _)| Item::Global { id, lead: Span::default() }));
        if !state.globals.is_empty() {
            module.globals_changed = true;
            push_text(module, "\n");
        }
        Ok(state.module)
    }

    #[track_caller]
    pub(super) fn attempt<T: Placeholder>(&self, step: impl FnOnce(&mut State) -> Built<T>) -> T {
        self.attempt_in(None, step)
    }

    /// Takes a step unless an earlier one failed. A misuse is kept, and blamed on `function`.
    #[track_caller]
    pub(super) fn attempt_in<T: Placeholder>(
        &self,
        function: Option<super::Function>,
        step: impl FnOnce(&mut State) -> Built<T>,
    ) -> T {
        let state = &mut *self.0.borrow_mut();
        if state.error.is_none() {
            match step(state) {
                Ok(made) => return made,
                Err(misuse) => {
                    let own = function.filter(|function| function.address.owner == state.owner);
                    let name = own.and_then(|function| state.function_name(function.id));
                    state.error = Some(misuse.into_error(name, Location::caller()));
                }
            }
        }
        T::placeholder()
    }
}

fn check_address_spaces(layout: &DataLayout) -> Built {
    let spaces = [layout.program_address_space, layout.alloca_address_space, layout.globals_address_space];
    require!(spaces == [0; 3], InvalidTarget, "the builder puts everything in address space 0");
    Ok(())
}

/// The printer copies such text from the module's source.
pub(super) fn push_text(module: &mut Module, text: &str) {
    let source = &mut module.context.source;
    let start = source.len() as u32;
    source.extend_from_slice(text.as_bytes());
    module.items.push(Item::Text(Span { start, end: source.len() as u32 }));
}

impl State {
    pub(super) fn context(&self) -> &Context {
        &self.module.context
    }

    pub(super) fn check_owner(&self, owner: Owner, what: &str) -> Built {
        require!(owner == self.owner, OtherModule, "this {what} belongs to another module builder");
        Ok(())
    }

    pub(super) fn ty(&self, ty: Type) -> Built<ir::Type> {
        if ty.owner != Owner::NONE {
            self.check_owner(ty.owner, "type")?;
        }
        Ok(ty.id)
    }

    pub(super) fn constant(&self, value: Value) -> Built<Const> {
        let cause = "a constant is needed here, not a parameter or the result of an instruction";
        let constant = value.id.as_const().ok_or_else(|| BuildErrorKind::InvalidConstant.because(cause))?;
        self.check_owner(value.owner, "constant")?;
        if let Some(global) = self.context().constants.as_global(constant) {
            let name = || self.name(global);
            require!(!self.is_intrinsic(global), InvalidOperand, "the intrinsic {} has no address", name());
        }
        Ok(constant)
    }

    pub(super) fn is_intrinsic(&self, global: GlobalId) -> bool {
        self.context()[global].as_function().is_some() && self.context().name_of(global).starts_with(b"llvm.")
    }

    /// A type, quoted for a message.
    pub(super) fn show(&self, ty: ir::Type) -> String {
        format!("`{}`", type_text(self.context(), ty))
    }

    /// A global's name, quoted for a message.
    pub(super) fn name(&self, global: GlobalId) -> String {
        format!("`@{}`", self.context().display_name(global).escape_debug())
    }

    fn function_name(&self, global: GlobalId) -> Option<String> {
        self.context()[global].as_function().map(|_| self.context().display_name(global))
    }

    fn set_target(&mut self, triple: &str, data_layout: &str) -> Built {
        for (keyword, text) in [("datalayout", data_layout), ("triple", triple)] {
            let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:+".contains(&byte));
            require!(is_plain, InvalidTarget, "{text:?} holds a character that no `target {keyword}` has");
            if !text.is_empty() {
                push_text(&mut self.module, &format!("target {keyword} = \"{text}\"\n"));
            }
        }
        let layout = DataLayout::new(data_layout.as_bytes(), triple.as_bytes())
            .map_err(|error| BuildErrorKind::InvalidTarget.because(format!("in the data layout, {error}")))?;
        check_address_spaces(&layout)?;
        self.module.context.layout = layout;
        Ok(())
    }

    fn check_complete(&self, id: GlobalId) -> Built {
        if let Some(&started) = self.under_way.get(id) {
            let cause = "its `FunctionBuilder` was dropped without `finish`";
            return Err(BuildErrorKind::NeverDefined.because(cause).at(started));
        }
        let global = &self.context()[id];
        require!(
            !global.is_declaration() || matches!(global.linkage, Linkage::External | Linkage::ExternWeak),
            NeverDefined,
            "{} has `{}` linkage, so this module must define it",
            self.name(id),
            global.linkage
        );
        piecemeal::header(self.context(), id, self.module.bodies.get(id))
            .map_err(|message| BuildErrorKind::InvalidLinkage.because(message))
    }
}
