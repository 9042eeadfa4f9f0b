//! Reads a module without going through text, for a compiler that has a back end of its own.
//!
//! Start at [`Module::view`]. A [`Global`], [`Function`], [`Variable`], [`Parameter`], [`Block`],
//! [`Instruction`], [`Constant`] or [`Type`] is a small handle that borrows the module. Handles can key a
//! map, and those of different functions or modules are never equal. Their hashes differ between runs.
//!
//! ```
//! use fnspec::view::{ConstantKind, InstructionKind, Value};
//! use fnspec::{Module, Options};
//!
//! let mut module = Module::parse(
//!     "define i32 @answer() {
//!        %product = mul i32 6, 7
//!        ret i32 %product
//!      }",
//! )?;
//! module.optimize(&Options::default())?;
//!
//! let mut assembly = String::new();
//! for function in module.view()?.functions() {
//!     for instruction in function.blocks().flat_map(|block| block.instructions()) {
//!         match instruction.kind() {
//!             InstructionKind::Return(Some(Value::Constant(result))) => match result.kind() {
//!                 ConstantKind::Int(number) => assembly += &format!("mov eax, {number}\nret\n"),
//!                 _ => return Err(format!("cannot load `{result}`").into()),
//!             },
//!             _ => return Err(format!("cannot compile `{instruction}`").into()),
//!         }
//!     }
//! }
//! assert_eq!(assembly, "mov eax, 42\nret\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - Debug records, metadata, `inrange`, the selection kinds of comdats and the target triple are left out.
//! - Every pointer is opaque, also where the text has `i8*`.
//! - Names are bytes, without sigil, quotes or escapes. What has only a number has no name.
//! - A handle displays as LLVM writes it, for messages. Numbers are those of the input, and a value that a
//!   pass made is `%<unnamed>`, so the text does not identify it.

/// Makes `Debug` show what `Display` does, in place of the whole module behind the handle.
macro_rules! debug_as_display {
    ($($handle:ident),*) => {$(
        impl std::fmt::Debug for $handle<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, concat!(stringify!($handle), "({})"), self)
            }
        }
    )*};
}

mod attribute;
mod call;
mod constant;
mod function;
mod global;
mod instruction;
mod operation;
mod types;

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};

use itertools::Itertools;

pub use self::attribute::{Attribute, Attributes};
pub use self::call::Call;
pub use self::constant::{Constant, ConstantKind, Integer};
pub use self::function::{Block, Function, Parameter, Value};
pub use self::global::{Global, GlobalKind, Variable};
pub use self::instruction::{Access, Instruction, InstructionKind};
pub use self::operation::{Flag, Operation};
pub use self::types::{Type, TypeKind};
use crate::ir::{ByteOrder, Context, Module, Symbol};
pub use crate::ir::{DllStorage, FloatFormat, Ordering, Tail, UnnamedAddr, Visibility};
use crate::text::InputError;

impl Module {
    /// Opens the module for reading: see [`view`](crate::view).
    ///
    /// It is verified first, unless it has passed before, so a reader can rely on types and dominance.
    ///
    /// ```
    /// let module = fnspec::Module::parse("declare i32 @abs(i32)")?;
    /// let abs = module.view()?.function("abs").expect("it is declared");
    /// assert_eq!(abs.ty().to_string(), "i32 (i32)");
    /// # Ok::<(), fnspec::InputError>(())
    /// ```
    pub fn view(&self) -> Result<View<'_>, InputError> {
        self.verify_once().map(|()| View(self))
    }
}

/// A valid module, open for reading.
#[derive(Clone, Copy)]
pub struct View<'m>(
    // Behind `dyn`, or Clippy would see the module's locks and warn every user who keys a map by a handle.
    &'m (dyn Borrow<Module> + Sync),
);

impl<'m> View<'m> {
    /// The globals in program order, then the intrinsics that are called without a declaration.
    pub fn globals(self) -> impl Iterator<Item = Global<'m>> {
        let context = self.context();
        let mut written = context.global_set();
        for id in self.module().globals() {
            written.insert(id);
        }
        let implied = context.global_ids().filter(|&id| !written.contains(id));
        let implied = implied.sorted_by_key(|&id| context.name_of(id));
        self.module().globals().chain(implied).map(move |id| Global { view: self, id })
    }

    /// The functions among [`Self::globals`], declarations included.
    pub fn functions(self) -> impl Iterator<Item = Function<'m>> {
        self.globals().filter_map(Global::as_function)
    }

    /// The variables among [`Self::globals`], declarations included.
    pub fn variables(self) -> impl Iterator<Item = Variable<'m>> {
        self.globals().filter_map(Global::as_variable)
    }

    /// The global of this name, without its `@`.
    pub fn global(self, name: impl AsRef<[u8]>) -> Option<Global<'m>> {
        Some(Global { view: self, id: self.context().global_named(name.as_ref())? })
    }

    /// The function of this name, without its `@`.
    pub fn function(self, name: impl AsRef<[u8]>) -> Option<Function<'m>> {
        self.global(name)?.as_function()
    }

    /// The lines of `module asm`.
    pub fn assembly(self) -> &'m [u8] {
        &self.context().module_asm
    }

    /// The byte order, if the [layout is known](Type::size).
    pub fn is_big_endian(self) -> Option<bool> {
        Some(self.context().layout.byte_order()? == ByteOrder::Big)
    }

    /// The width in bits at which `getelementptr` computes, if the [layout is known](Type::size).
    pub fn index_width(self, address_space: u32) -> Option<u32> {
        self.context().layout.index_width(address_space)
    }

    fn module(self) -> &'m Module {
        (*self.0).borrow()
    }

    fn context(self) -> &'m Context {
        &self.module().context
    }

    fn bytes(self, symbol: Symbol) -> &'m [u8] {
        self.context().symbols.get(symbol)
    }
}

/// By identity. Every handle holds a view, which keeps the ids of different modules apart.
impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.module(), other.module())
    }
}

impl Eq for View<'_> {}

impl Hash for View<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.module(), state);
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.globals()).finish()
    }
}
