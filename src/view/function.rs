//! Functions, their parameters and blocks, and operands.

use std::borrow::Cow;
use std::fmt;

use super::{Attributes, Constant, Global, Instruction, Type, View};
use crate::ir::{self, Align, BlockId, Body, LocalName};
use crate::text::lexer::unescape;
use crate::text::value_text;

/// A function, defined or declared. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(super) Global<'m>);

impl<'m> Function<'m> {
    /// Its linkage, alignment, section and whatever else every global has.
    pub fn global(self) -> Global<'m> {
        self.0
    }

    /// `None` if it has only a number.
    pub fn name(self) -> Option<&'m [u8]> {
        self.0.name()
    }

    /// Its function type.
    pub fn ty(self) -> Type<'m> {
        self.0.value_type()
    }

    /// The fixed parameters, in order.
    pub fn parameters(self) -> impl ExactSizeIterator<Item = Parameter<'m>> {
        (0..self.signature().params.len() as u32).map(move |position| Parameter { function: self, position })
    }

    /// The blocks in program order, from the entry. A declaration has none.
    ///
    /// A block may come before the one that defines a value that it uses, and may be unreachable.
    pub fn blocks(self) -> impl ExactSizeIterator<Item = Block<'m>> + DoubleEndedIterator {
        let blocks = self.view().module().bodies.get(self.0.id).map_or(&[][..], Body::blocks);
        blocks.iter().map(move |&id| Block { function: self, id })
    }

    /// The calling convention, such as `fastcc` or `cc 10`. `None` is that of C.
    pub fn convention(self) -> Option<&'m [u8]> {
        self.header().convention.map(|text| self.view().bytes(text))
    }

    /// The attributes of the function itself.
    pub fn attributes(self) -> Attributes<'m> {
        Attributes { view: self.view(), id: self.0.data().attrs }
    }

    /// The attributes of its result, such as `zeroext`.
    pub fn result_attributes(self) -> Attributes<'m> {
        Attributes { view: self.view(), id: self.header().result_attrs }
    }

    /// The bytes of `prefalign`.
    pub fn preferred_align(self) -> Option<u64> {
        self.header().preferred_align.map(Align::bytes)
    }

    /// The name of its strategy for garbage collection.
    pub fn gc(self) -> Option<&'m [u8]> {
        self.header().gc.map(|name| self.view().bytes(name))
    }

    /// Data that lies just before the function's address.
    pub fn prefix(self) -> Option<Constant<'m>> {
        self.header().prefix.map(|id| self.0.constant(id))
    }

    /// Data that lies at the function's address, before its code.
    pub fn prologue(self) -> Option<Constant<'m>> {
        self.header().prologue.map(|id| self.0.constant(id))
    }

    /// The routine that unwinding calls for its frames.
    pub fn personality(self) -> Option<Constant<'m>> {
        self.header().personality.map(|id| self.0.constant(id))
    }

    pub(super) fn view(self) -> View<'m> {
        self.0.view
    }

    /// Only for a defined function.
    pub(super) fn body(self) -> &'m Body {
        &self.view().module().bodies[self.0.id]
    }

    pub(super) fn value(self, value: ir::Value) -> Value<'m> {
        match value {
            ir::Value::Inst(id) => Value::Instruction(Instruction { function: self, id }),
            ir::Value::Param(position) => Value::Parameter(Parameter { function: self, position }),
            ir::Value::Const(id) => Value::Constant(self.0.constant(id)),
            ir::Value::Block(id) => Value::Block(Block { function: self, id }),
        }
    }

    pub(super) fn values(self, values: &[ir::Value]) -> Vec<Value<'m>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub(super) fn local_name(self, name: LocalName) -> Option<Cow<'m, [u8]>> {
        let LocalName::Text(spelling) = name else { return None };
        Some(match self.body().spelling(spelling) {
            [b'"', quoted @ .., b'"'] => unescape(quoted),
            bare => bare.into(),
        })
    }

    fn local_text(self, value: ir::Value) -> String {
        value_text(self.view().context(), self.body(), value)
    }

    fn header(self) -> &'m ir::Function {
        self.0.data().as_function().expect("the handle is made only for a function")
    }

    fn signature(self) -> &'m ir::FunctionType {
        self.view()
            .context()
            .types
            .function(self.0.data().value_type)
            .expect("a function has a function type")
    }
}

/// A parameter of a function. It displays as its name, or in a declaration as its position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Parameter<'m> {
    function: Function<'m>,
    position: u32,
}

impl<'m> Parameter<'m> {
    /// The function that it belongs to.
    pub fn function(self) -> Function<'m> {
        self.function
    }

    /// From 0.
    pub fn position(self) -> usize {
        self.position as usize
    }

    /// `None` if it has only a number, and in a declaration.
    pub fn name(self) -> Option<Cow<'m, [u8]>> {
        let body = (!self.function.0.is_declaration()).then(|| self.function.body())?;
        self.function.local_name(body.params()[self.position()].name)
    }

    /// Its type.
    pub fn ty(self) -> Type<'m> {
        Type::new(self.function.view(), self.function.signature().params[self.position()])
    }

    /// Its attributes. Some, such as `byval`, change how it is passed.
    pub fn attributes(self) -> Attributes<'m> {
        Attributes { view: self.function.view(), id: self.function.header().param_attrs[self.position()] }
    }
}

/// A basic block. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m> {
    pub(super) function: Function<'m>,
    pub(super) id: BlockId,
}

impl<'m> Block<'m> {
    /// The function that it belongs to.
    pub fn function(self) -> Function<'m> {
        self.function
    }

    /// `None` if it has only a number.
    pub fn name(self) -> Option<Cow<'m, [u8]>> {
        self.function.local_name(self.function.body()[self.id].name)
    }

    /// In program order: phis first, and one terminator last. Debug records are skipped.
    pub fn instructions(self) -> impl DoubleEndedIterator<Item = Instruction<'m>> {
        let insts = self.function.body().insts_in(self.id).filter(|(_, inst)| !inst.is_debug());
        insts.map(move |(id, _)| Instruction { function: self.function, id })
    }

    /// The last instruction.
    pub fn terminator(self) -> Instruction<'m> {
        Instruction { function: self.function, id: self.function.body().terminator(self.id) }
    }

    /// The targets of the terminator: one for each edge, so a block may repeat.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> {
        self.function.body().successors(self.id).map(move |id| Self { id, ..self })
    }

    /// Whether a `blockaddress` names it.
    pub fn is_address_taken(self) -> bool {
        self.function.body()[self.id].address_taken
    }
}

/// An operand. It displays without its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value<'m> {
    /// The result of an instruction.
    Instruction(Instruction<'m>),
    /// A parameter of the function.
    Parameter(Parameter<'m>),
    /// A constant, such as a number or the address of a global.
    Constant(Constant<'m>),
    /// A block, as a target or as the source of a phi's value.
    Block(Block<'m>),
}

impl<'m> Value<'m> {
    /// Its type.
    pub fn ty(self) -> Type<'m> {
        match self {
            Self::Instruction(instruction) => instruction.ty(),
            Self::Parameter(parameter) => parameter.ty(),
            Self::Constant(constant) => constant.ty(),
            Self::Block(block) => Type::new(block.function.view(), ir::Type::LABEL),
        }
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Parameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.function.0.is_declaration() {
            f.pad(&format!("%{}", self.position))
        } else {
            f.pad(&self.function.local_text(ir::Value::Param(self.position)))
        }
    }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.function.local_text(ir::Value::Block(self.id)))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Instruction(Instruction { function, id }) => {
                f.pad(&function.local_text(ir::Value::Inst(id)))
            }
            Self::Parameter(parameter) => parameter.fmt(f),
            Self::Constant(constant) => constant.fmt(f),
            Self::Block(block) => block.fmt(f),
        }
    }
}

debug_as_display!(Function, Parameter, Block);
