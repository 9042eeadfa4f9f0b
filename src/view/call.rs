//! What `call`, `invoke` and `callbr` have in common.

use std::fmt;

use super::{Attributes, Function, Global, Instruction, Tail, Type, Value};
use crate::ir::{self, Attrs, CallKind};

/// The call that a `call`, `invoke` or `callbr` makes. Its attributes are its own, without the callee's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call<'m>(pub(super) Instruction<'m>);

impl<'m> Call<'m> {
    /// The address that is called, or inline assembly.
    pub fn callee(self) -> Value<'m> {
        self.0.function.value(self.0.data().operands[0])
    }

    /// The callee, if it is a function that is named without a cast or an alias.
    pub fn function(self) -> Option<Function<'m>> {
        let view = self.0.function.view();
        Global { view, id: self.0.data().named_callee(view.context())? }.as_function()
    }

    /// The function type as the call sees it, which may differ from the callee's.
    pub fn function_type(self) -> Type<'m> {
        Type::new(self.0.function.view(), self.data().function_type)
    }

    /// In order, variadic ones included. A value that is passed as `metadata` keeps its own type.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'m>> + DoubleEndedIterator {
        self.0.data().args().iter().map(move |&argument| self.0.function.value(argument))
    }

    /// One list for each argument. Some attributes, such as `byval`, change how it is passed.
    pub fn argument_attributes(self) -> impl ExactSizeIterator<Item = Attributes<'m>> + DoubleEndedIterator {
        self.data().arg_attrs.iter().map(move |&id| self.list(id))
    }

    /// The attributes of the call itself.
    pub fn attributes(self) -> Attributes<'m> {
        self.list(self.data().attrs)
    }

    /// The attributes of its result.
    pub fn result_attributes(self) -> Attributes<'m> {
        self.list(self.data().result_attrs)
    }

    /// The calling convention, such as `fastcc` or `cc 10`. `None` is that of C.
    pub fn convention(self) -> Option<&'m [u8]> {
        self.data().convention.map(|text| self.0.function.view().bytes(text))
    }

    /// The word before `call`, if there is one.
    pub fn tail(self) -> Option<Tail> {
        if let CallKind::Plain(tail) = self.data().kind { tail } else { None }
    }

    /// Whether a `musttail` call passes on the caller's variadic arguments.
    pub fn forwards_variadic_arguments(self) -> bool {
        self.data().forwards_varargs
    }

    /// The tag and the operands of each operand bundle.
    pub fn bundles(self) -> impl Iterator<Item = (&'m [u8], Vec<Value<'m>>)> {
        let (function, inst) = (self.0.function, self.0.data());
        let written = inst.bundles(function.view().context()).written;
        written.into_iter().map(move |(tag, own)| (function.view().bytes(tag), function.values(own)))
    }

    fn list(self, id: Attrs) -> Attributes<'m> {
        Attributes { view: self.0.function.view(), id }
    }

    fn data(self) -> &'m ir::Call {
        self.0.data().as_call().expect("the handle is made only for a call")
    }
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

debug_as_display!(Call);
