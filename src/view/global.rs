//! What all globals have in common, and variables.

use std::fmt;

use super::{Attributes, Constant, DllStorage, Function, Type, UnnamedAddr, View, Visibility};
use crate::ir::{self, Align, GlobalId, Linkage, Name, Preemption};

/// A function, variable, alias or ifunc. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global<'m> {
    pub(super) view: View<'m>,
    pub(super) id: GlobalId,
}

/// What a [`Global`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum GlobalKind<'m> {
    /// A function, defined or declared.
    Function(Function<'m>),
    /// A variable, defined or declared.
    Variable(Variable<'m>),
    /// Another name for this address.
    Alias(Constant<'m>),
    /// A function whose address this resolver gives when the program is loaded.
    IFunc(Constant<'m>),
}

impl<'m> Global<'m> {
    /// What the global is.
    pub fn kind(self) -> GlobalKind<'m> {
        match self.data().kind {
            ir::GlobalKind::Function(_) => GlobalKind::Function(Function(self)),
            ir::GlobalKind::Variable(_) => GlobalKind::Variable(Variable(self)),
            ir::GlobalKind::Alias { target } => GlobalKind::Alias(self.constant(target)),
            ir::GlobalKind::IFunc { resolver } => GlobalKind::IFunc(self.constant(resolver)),
        }
    }

    /// `None` if it has only a number.
    pub fn name(self) -> Option<&'m [u8]> {
        if let Name::Text(name) = self.data().name { Some(self.view.bytes(name)) } else { None }
    }

    /// The constant that stands for the global. Its type has the address space.
    pub fn address(self) -> Constant<'m> {
        self.constant(self.data().address)
    }

    /// The type of what is at the address.
    pub fn value_type(self) -> Type<'m> {
        Type::new(self.view, self.data().value_type)
    }

    /// Whether another module has to define it.
    pub fn is_declaration(self) -> bool {
        self.data().is_declaration()
    }

    /// Who can name it.
    pub fn linkage(self) -> Linkage {
        self.data().linkage
    }

    /// Whether it shows outside a shared library.
    pub fn visibility(self) -> Visibility {
        self.data().visibility.unwrap_or(Visibility::Default)
    }

    /// Whether it is `dso_local`, as written or as its linkage or visibility implies.
    pub fn is_dso_local(self) -> bool {
        self.data().preemption == Some(Preemption::Local)
            || self.linkage().is_local()
            || self.visibility() != Visibility::Default && self.linkage() != Linkage::ExternWeak
    }

    /// Whether it crosses the border of a DLL.
    pub fn dll_storage(self) -> Option<DllStorage> {
        self.data().dll_storage
    }

    /// Where its address need not differ from that of others.
    pub fn unnamed_addr(self) -> Option<UnnamedAddr> {
        self.data().unnamed_addr
    }

    /// If each thread has its own: `thread_local` with any model, as written.
    pub fn thread_local(self) -> Option<&'m [u8]> {
        self.data().thread_local.map(|text| self.view.bytes(text))
    }

    /// The name of its section, if one is written.
    pub fn section(self) -> Option<&'m [u8]> {
        self.data().section.map(|name| self.view.bytes(name))
    }

    /// The name of its partition, if one is written.
    pub fn partition(self) -> Option<&'m [u8]> {
        self.data().partition.map(|name| self.view.bytes(name))
    }

    /// The name of its comdat, if it is in one.
    pub fn comdat(self) -> Option<&'m [u8]> {
        self.data().comdat.map(|name| self.view.bytes(name))
    }

    /// In bytes, if one is written.
    pub fn align(self) -> Option<u64> {
        self.data().align.map(Align::bytes)
    }

    pub(super) fn as_function(self) -> Option<Function<'m>> {
        self.data().as_function().map(|_| Function(self))
    }

    pub(super) fn as_variable(self) -> Option<Variable<'m>> {
        self.data().as_variable().map(|_| Variable(self))
    }

    pub(super) fn data(self) -> &'m ir::Global {
        &self.view.context()[self.id]
    }

    pub(super) fn constant(self, id: ir::Const) -> Constant<'m> {
        Constant { view: self.view, id }
    }
}

/// A global variable or constant. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable<'m>(Global<'m>);

impl<'m> Variable<'m> {
    /// Its linkage, alignment, section and whatever else every global has.
    pub fn global(self) -> Global<'m> {
        self.0
    }

    /// `None` if it has only a number.
    pub fn name(self) -> Option<&'m [u8]> {
        self.0.name()
    }

    /// The type of what it holds.
    pub fn ty(self) -> Type<'m> {
        self.0.value_type()
    }

    /// `None` for a declaration.
    pub fn initializer(self) -> Option<Constant<'m>> {
        self.data().initializer.map(|id| self.0.constant(id))
    }

    /// Whether it is written `constant`, not `global`.
    pub fn is_constant(self) -> bool {
        self.data().constant
    }

    /// Whether something outside may change it before the program starts.
    pub fn is_externally_initialized(self) -> bool {
        self.data().externally_initialized
    }

    /// The attributes at the end of its line.
    pub fn attributes(self) -> Attributes<'m> {
        Attributes { view: self.0.view, id: self.0.data().attrs }
    }

    /// The properties that have no method, such as `code_model "large"`, each as written.
    pub fn other_properties(self) -> impl Iterator<Item = &'m [u8]> {
        self.data().properties.iter().map(move |&text| self.0.view.bytes(text))
    }

    fn data(self) -> &'m ir::Variable {
        self.0.data().as_variable().expect("the handle is made only for a variable")
    }
}

impl fmt::Display for Global<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address().fmt(f)
    }
}

impl fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

debug_as_display!(Global, Variable);
