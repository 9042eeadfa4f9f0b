//! Constants.

use std::fmt;

use super::operation::list_flags;
use super::{Block, Flag, FloatFormat, Function, Global, Operation, Type, Value, View};
use crate::ir::{Const, ConstKind, GlobalId, Int, LocalName, Name};
use crate::text::constant_text;

/// A constant. Two of one module are equal when they are written alike. It displays without its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constant<'m> {
    pub(super) view: View<'m>,
    pub(super) id: Const,
}

/// What a [`Constant`] is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConstantKind<'m> {
    /// Of an integer or byte type.
    Int(Integer<'m>),
    /// A float, as the bits that a `bitcast` to an integer gives.
    Float(FloatFormat, u128),
    /// The null pointer.
    Null,
    /// `zeroinitializer`, of a type that is not an integer, float or pointer.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The address of a global.
    Global(Global<'m>),
    /// The members of a struct, array or vector.
    Aggregate(Vec<Constant<'m>>),
    /// An array of `i8` that is written as a string, with any final zero.
    Bytes(&'m [u8]),
    /// A vector with this in every lane.
    Splat(Constant<'m>),
    /// A constant expression. Passes make them too, such as for the address of a global's field.
    #[non_exhaustive]
    Expression {
        /// Every operand is a constant.
        operation: Operation<'m>,
        /// Such as `inbounds`.
        flags: Vec<Flag>,
    },
    /// `blockaddress`.
    BlockAddress(Block<'m>),
    /// The callee of a call to inline assembly.
    #[non_exhaustive]
    InlineAssembly {
        /// The template.
        code: &'m [u8],
        /// The constraints, separated by commas.
        constraints: &'m [u8],
        /// The words before the template, such as `sideeffect`, as written.
        qualifiers: &'m [u8],
    },
    /// `dso_local_equivalent`, `no_cfi`, `ptrauth`, the token `none`, or an argument of type `metadata`.
    #[non_exhaustive]
    Other {
        /// One of those words.
        keyword: &'static str,
        /// In the order of the text. Metadata has none, but the constant displays it.
        operands: Vec<Constant<'m>>,
    },
}

impl<'m> Constant<'m> {
    /// Its type.
    pub fn ty(self) -> Type<'m> {
        Type::new(self.view, self.view.context().constants.ty(self.id))
    }

    /// What the constant is.
    pub fn kind(self) -> ConstantKind<'m> {
        let view = self.view;
        let one = |id| Self { view, id };
        let all = |ids: &[Const]| ids.iter().copied().map(one).collect();
        let other = |keyword, ids: &[Const]| ConstantKind::Other { keyword, operands: all(ids) };
        match *view.context().constants.kind(self.id) {
            ConstKind::Int(ref int) => ConstantKind::Int(Integer(int)),
            ConstKind::Float(float) => ConstantKind::Float(float.format, float.bits),
            ConstKind::Null => ConstantKind::Null,
            ConstKind::Zero => ConstantKind::Zero,
            ConstKind::Undef => ConstantKind::Undef,
            ConstKind::Poison => ConstantKind::Poison,
            ConstKind::Global(id) => ConstantKind::Global(Global { view, id }),
            ConstKind::Aggregate(ref members) => ConstantKind::Aggregate(all(members)),
            ConstKind::Bytes(ref bytes) => ConstantKind::Bytes(bytes),
            ConstKind::Splat(element) => ConstantKind::Splat(one(element)),
            ConstKind::Expr(ref expr) => {
                let operands: Vec<_> = expr.operands.iter().map(|&id| Value::Constant(one(id))).collect();
                let operation = Operation::new(view, expr.operator, &operands);
                ConstantKind::Expression { operation, flags: list_flags(expr.flags) }
            }
            ConstKind::BlockAddress { function, block } => {
                ConstantKind::BlockAddress(addressed_block(view, function, block))
            }
            ConstKind::InlineAsm(ref asm) => ConstantKind::InlineAssembly {
                code: view.bytes(asm.code),
                constraints: view.bytes(asm.constraints),
                qualifiers: view.bytes(asm.qualifiers),
            },
            ConstKind::DsoLocalEquivalent(id) => other("dso_local_equivalent", &[view.context()[id].address]),
            ConstKind::NoCfi(id) => other("no_cfi", &[view.context()[id].address]),
            ConstKind::PtrAuth(ref parts) => other("ptrauth", parts),
            ConstKind::NoToken => other("none", &[]),
            ConstKind::Metadata(_) => other("metadata", &[]),
        }
    }

    /// The number, if the kind is [`ConstantKind::Int`].
    pub fn as_integer(self) -> Option<Integer<'m>> {
        self.view.context().constants.as_int(self.id).map(Integer)
    }
}

fn addressed_block(view: View<'_>, id: GlobalId, wanted: Name) -> Block<'_> {
    let function = Function(Global { view, id });
    let found = function.blocks().filter(|block| block.is_address_taken()).find(|block| match wanted {
        Name::Text(name) => block.name().as_deref() == Some(view.bytes(name)),
        Name::Number(number) => function.body()[block.id].name == LocalName::Number(number),
    });
    found.expect("a block whose address is taken stays, under its name")
}

/// The bits of an integer of any width. It has no sign, but displays as signed, so the `i1` true is -1.
///
/// ```
/// let module = fnspec::Module::parse("@wide = constant i65 -2")?;
/// let variable = module.view()?.variables().next().unwrap();
/// let number = variable.initializer().unwrap().as_integer().unwrap();
/// assert_eq!((number.to_i64(), number.to_u64()), (Some(-2), None));
/// assert_eq!(number.to_words(), [u64::MAX - 1, 1]);
/// # Ok::<(), fnspec::InputError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Integer<'m>(&'m Int);

impl Integer<'_> {
    /// In bits.
    pub fn width(self) -> u32 {
        self.0.width()
    }

    /// The bits read as unsigned, if that fits.
    pub fn to_u64(self) -> Option<u64> {
        self.0.to_u64()
    }

    /// The bits read as signed, if that fits.
    pub fn to_i64(self) -> Option<i64> {
        self.0.to_i64()
    }

    /// All the bits, lowest word first. Those of the last word beyond the width are zero.
    pub fn to_words(self) -> Vec<u64> {
        let mut words: Vec<u64> = self.0.unsigned().iter_u64_digits().collect();
        words.resize(self.width().div_ceil(64) as usize, 0);
        words
    }
}

impl fmt::Display for Constant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&constant_text(self.view.context(), self.id))
    }
}

impl fmt::Display for Integer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

debug_as_display!(Constant, Integer);
