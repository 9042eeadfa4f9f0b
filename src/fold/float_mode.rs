//! Which floating-point results are certain in a function.

use super::scalar::float::{self, Class, Rounded};
use crate::ir::{AttrKind, Const, ConstKind, Context, Flags, Float, FloatFormat, GlobalId, Type};

/// The floating-point environment that a function declares. The default is LLVM's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct FloatMode {
    strict: bool,
    /// Denormals of type `float` may be read or written as zero.
    flushes_single: bool,
    flushes_others: bool,
}

/// What a floating-point operation does with its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// Changes at most the sign bit, so NaNs and denormals keep their bits.
    MovesBits,
    Computes,
}

impl FloatMode {
    pub(crate) fn of(context: &Context, function: GlobalId) -> Self {
        let flushes = |kind: AttrKind| {
            context.attributes.text(context[function].attrs, kind).is_some_and(|text| {
                let modes = context.symbols.get(text).strip_prefix(kind.keyword().as_bytes());
                !modes.is_some_and(|modes| {
                    let mut words = modes.split(|byte| !byte.is_ascii_alphanumeric());
                    words.all(|word| matches!(word, b"" | b"ieee" | b"float"))
                })
            })
        };
        let flushes_others = flushes(AttrKind::DenormalFpMath) || flushes(AttrKind::DenormalFpEnv);
        Self {
            strict: context.has_attr(function, AttrKind::StrictFp),
            flushes_single: flushes_others || flushes(AttrKind::DenormalFpMathF32),
            flushes_others,
        }
    }

    fn flushes(self, format: FloatFormat) -> bool {
        if format == FloatFormat::Single { self.flushes_single } else { self.flushes_others }
    }

    /// Folds an operation on floats with `compute`, if its operands are certain to be read as written.
    pub(super) fn with_operands(
        self,
        context: &Context,
        action: Action,
        flags: Flags,
        result: Type,
        operands: &[Float],
        compute: impl FnOnce() -> Option<Const>,
    ) -> Option<Const> {
        if self.strict {
            return None;
        }
        for &operand in operands {
            match float::classify(operand)? {
                Class::Denormal if action == Action::Computes && self.flushes(operand.format) => return None,
                class if float::is_ruled_out(flags, class) => return Some(context.poison(result)),
                _ => {}
            }
        }
        compute()
    }

    /// The result as a constant, if it is the only one that the mode and the flags allow.
    pub(super) fn accept(
        self,
        context: &Context,
        action: Action,
        flags: Flags,
        Rounded { value, exact, tiny }: Rounded,
    ) -> Option<Const> {
        let may_be_rewritten = flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN);
        if tiny && self.flushes(value.format) || !exact && may_be_rewritten {
            return None;
        }
        match float::classify(value)? {
            class if float::is_ruled_out(flags, class) => {
                Some(context.poison(context.constants.ty(context.float(value))))
            }
            class if class.is_nan() && action == Action::Computes => None,
            // An infinity may take its sign from a zero divisor.
            Class::Zero | Class::Infinite if flags.contains(Flags::NSZ) => None,
            _ => Some(context.float(value)),
        }
    }
}

pub(super) fn as_float(context: &Context, constant: Const) -> Option<Float> {
    if let ConstKind::Float(float) = *context.constants.kind(constant) { Some(float) } else { None }
}
