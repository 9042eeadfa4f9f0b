//! The intrinsics.

use smallvec::SmallVec;

use super::bytes::Overlap;
use super::memory::Permission;
use super::operate::{int_binary, int_result, lanewise, on_floats, rounded, taint};
use super::shape::{Kind, Shape};
use super::undef::Partial;
use super::{Ending, Machine, Placement, Pointer, Step, Stop, Val, libc};
use crate::fold::scalar::{FloatIntrinsic, IntIntrinsic, Intrinsic, Sign, float, int};
use crate::ir::{Flags, Float, FloatFormat, FloatOp, Inst, Int, IntOp, Type};

#[derive(Debug, Clone, Copy)]
pub(super) enum Builtin {
    Pure(Intrinsic),
    /// The C function of the same name, for `float` and for `double`.
    Math(libc::Function, libc::Function),
    Reduce(Reduction),
    /// `fptosi.sat` and `fptoui.sat`.
    Saturate(Sign),
    Copy(Overlap),
    Fill,
    Lifetime(Permission),
    StackSave,
    StackRestore,
    VaStart,
    VaCopy,
    Assume,
    Trap,
    LoadRelative,
    PointerMask,
    /// Gives its first argument.
    Identity,
    /// `is.constant`, which may always say no.
    IsConstant,
    /// `objectsize`, which may always say that it does not know.
    ObjectSize,
    Nothing,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Reduction {
    Int(IntOp),
    /// From a start value, in order.
    Float(FloatOp),
    Pick(Intrinsic),
}

impl Builtin {
    pub(super) fn from_name(name: &[u8]) -> Option<Self> {
        if let Some(pure) = Intrinsic::from_name(name) {
            return Some(Self::Pure(pure));
        }
        let name = str::from_utf8(name.strip_prefix(b"llvm.")?).ok()?;
        let words: SmallVec<[&str; 6]> = name.split('.').collect();
        Some(match words[..] {
            ["memcpy" | "memmove" | "memset", "element", ..] => return None,
            ["memcpy", ..] => Self::Copy(Overlap::Forbidden),
            ["memmove", ..] => Self::Copy(Overlap::Allowed),
            ["memset", ..] => Self::Fill,
            ["lifetime", "start", ..] => Self::Lifetime(Permission::Write),
            ["lifetime", "end", ..] => Self::Lifetime(Permission::Nothing),
            ["stacksave", ..] => Self::StackSave,
            ["stackrestore", ..] => Self::StackRestore,
            ["va_start", ..] => Self::VaStart,
            ["va_copy", ..] => Self::VaCopy,
            ["load", "relative", ..] => Self::LoadRelative,
            ["ptrmask", ..] => Self::PointerMask,
            ["assume"] => Self::Assume,
            ["trap" | "ubsantrap" | "debugtrap"] => Self::Trap,
            ["fptosi", "sat", ..] => Self::Saturate(Sign::Signed),
            ["fptoui", "sat", ..] => Self::Saturate(Sign::Unsigned),
            ["is", "constant", ..] => Self::IsConstant,
            ["objectsize", ..] => Self::ObjectSize,
            ["threadlocal", "address", ..] | ["launder" | "strip", "invariant", "group", ..] => {
                Self::Identity
            }
            ["ssa", "copy", ..] | ["annotation", ..] | ["ptr", "annotation", ..] => Self::Identity,
            ["va_end" | "dbg" | "prefetch" | "donothing" | "sideeffect" | "invariant" | "gcroot", ..] => {
                Self::Nothing
            }
            ["experimental", "noalias", ..] | ["var", "annotation", ..] | ["fake", "use"] => Self::Nothing,
            ["vector", "reduce", operation, ..] => Self::Reduce(Reduction::from_name(operation)?),
            [
                math @ ("sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh"
                | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" | "ldexp"),
                ..,
            ] => Self::Math(libc::find(format!("{math}f").as_bytes())?, libc::find(math.as_bytes())?),
            _ => return None,
        })
    }
}

impl Reduction {
    fn from_name(name: &str) -> Option<Self> {
        let pick = |name: &str| Intrinsic::from_name(format!("llvm.{name}").as_bytes()).map(Self::Pick);
        match name {
            "add" | "mul" | "and" | "or" | "xor" => IntOp::from_keyword(name.as_bytes()).map(Self::Int),
            "fadd" | "fmul" => FloatOp::from_keyword(name.as_bytes()).map(Self::Float),
            "smin" | "smax" | "umin" | "umax" => pick(name),
            "fmin" | "fmax" => pick(&format!("{}num", &name[1..])),
            "fminimum" | "fmaximum" => pick(&name[1..]),
            _ => None,
        }
    }
}

fn ill_typed() -> Stop {
    Stop::undefined("an intrinsic is called with the wrong types")
}

impl Machine<'_> {
    pub(super) fn call_builtin(&mut self, builtin: Builtin, inst: &Inst, args: &[Val]) -> Step<Option<Val>> {
        if inst.ty != Type::VOID {
            let shape = self.shape(self.frame().unit, inst.ty)?;
            self.spend(shape.extra_work())?;
            self.note_fast_math(inst.flags);
            let result = self.compute(builtin, inst.flags, &shape, args)?;
            // The verifier does not know the types of intrinsics, and every register must hold its own.
            return if has_shape(&result, &shape) { Ok(Some(result)) } else { Err(ill_typed()) };
        }
        match (builtin, args) {
            (Builtin::Copy(_) | Builtin::Fill, [_, _, len, ..]) if len.unsigned()? == 0 => {}
            (Builtin::Copy(overlap), [to, from, len, ..]) => {
                self.copy(to.pointer()?, from.pointer()?, len.unsigned()?, overlap)?;
            }
            (Builtin::Fill, [to, byte, len, ..]) => {
                self.fill(to.pointer()?, byte, len.unsigned()?)?;
            }
            (Builtin::Lifetime(permission), [.., Val::Pointer(slot)]) => {
                self.memory.mark_lifetime(*slot, permission)
            }
            (Builtin::StackRestore, [saved]) => {
                self.pop_slots((saved.pointer()?.address as usize).max(self.frame().first_slot))
            }
            (Builtin::VaStart, [list]) => self.start_variadic(list.pointer()?)?,
            (Builtin::VaCopy, [to, from]) => self.copy_variadic(to.pointer()?, from.pointer()?)?,
            (Builtin::Assume, [condition]) if condition.unsigned()? == 0 => {
                return Err(Stop::undefined("an assumption is false"));
            }
            (Builtin::Trap, _) => return Err(Ending::Aborted.into()),
            (Builtin::Assume | Builtin::Lifetime(_) | Builtin::Nothing, _) => {}
            _ => return Err(ill_typed()),
        }
        Ok(None)
    }

    fn compute(&mut self, builtin: Builtin, flags: Flags, result: &Shape, args: &[Val]) -> Step<Val> {
        let width = result.lane().width();
        match (builtin, args) {
            (Builtin::Identity | Builtin::Pure(Intrinsic::Expect), [value, ..]) => Ok(value.clone()),
            (Builtin::Pure(Intrinsic::Overflowing(op, sign)), [_, _]) => {
                let field = |field: usize| {
                    lanewise(args, |lane| overflowing(op, sign, lane).map(|pair| pair[field].clone()))
                };
                Ok(Val::Aggregate([field(0)?, field(1)?].into()))
            }
            _ if width == 0 => Err(ill_typed()),
            (Builtin::Pure(intrinsic), _) => lanewise(args, |lane| self.pure(intrinsic, flags, width, lane)),
            (Builtin::Math(single, double), _) => lanewise(args, |lane| {
                let function = match result.lane().kind {
                    Kind::Float(FloatFormat::Single) => single,
                    Kind::Float(FloatFormat::Double) => double,
                    _ => return Err(Stop::unsupported("mathematics on this kind of float")),
                };
                taint(lane, width)
                    .map_or_else(|| libc::call_without_errno(self, function, lane)?.ok_or_else(ill_typed), Ok)
            }),
            (Builtin::Reduce(reduction), [.., vector]) => {
                let mut lanes = args[..args.len() - 1].iter().chain(vector.members()).cloned();
                let first = lanes.next().filter(|first| has_shape(first, result)).ok_or_else(ill_typed)?;
                lanes.try_fold(first, |sum, lane| match reduction {
                    _ if !has_shape(&lane, result) => Err(ill_typed()),
                    Reduction::Int(op) => int_binary(op, Flags::empty(), &sum, &lane),
                    Reduction::Float(op) => {
                        on_floats(flags, &[sum, lane], width, |x| rounded(float::binary(op, x[0], x[1])))
                    }
                    Reduction::Pick(intrinsic) => self.pure(intrinsic, flags, width, &[sum, lane]),
                })
            }
            (Builtin::Saturate(sign), [_]) => {
                lanewise(args, |lane| on_floats(Flags::empty(), lane, width, |x| saturate(x[0], sign, width)))
            }
            (Builtin::StackSave, _) => Ok(Val::Pointer(Pointer::from_address(self.stack_slots.len() as u64))),
            (Builtin::LoadRelative, [table, offset]) => {
                let (table, entry) = (table.pointer()?, self.shape(self.frame().unit, Type::I32)?);
                let distance = self.memory.load(table.offset(offset.signed()?), &entry)?.signed()?;
                Ok(Val::Pointer(Pointer::from_address(table.offset(distance).address)))
            }
            (Builtin::PointerMask, [_, _]) => lanewise(args, |lane| match taint(lane, width) {
                Some(tainted) => Ok(tainted),
                None => {
                    let pointer = lane[0].pointer()?;
                    Ok(Val::Pointer(Pointer { address: pointer.address & lane[1].unsigned()?, ..pointer }))
                }
            }),
            (Builtin::IsConstant, _) => {
                self.made_choice = true;
                Ok(Val::bool(false))
            }
            (Builtin::ObjectSize, [_, wants_least, ..]) => {
                self.made_choice = true;
                Ok(Val::Int(Int::from_i64(width, wants_least.unsigned()? as i64 - 1)))
            }
            (Builtin::Nothing, _) => result.undef(),
            _ => Err(ill_typed()),
        }
    }

    fn pure(&mut self, intrinsic: Intrinsic, flags: Flags, width: u32, args: &[Val]) -> Step<Val> {
        if let (
            Intrinsic::Int(moved @ (IntIntrinsic::SwapBytes | IntIntrinsic::ReverseBits)),
            [Val::Undef(partial)],
        ) = (intrinsic, args)
            && let [Some(Ok(bits)), Some(Ok(unknown))] =
                [&partial.bits, &partial.unknown].map(|part| int::intrinsic(moved, &[part]))
        {
            return Ok(Val::partly(&bits, unknown));
        }
        if let Some(tainted) = taint(args, width) {
            return Ok(tainted);
        }
        match (intrinsic, args) {
            (Intrinsic::Int(intrinsic), _) => {
                let ints = args.iter().map(|arg| if let Val::Int(int) = arg { Some(int) } else { None });
                int_result(
                    ints.collect::<Option<SmallVec<[_; 3]>>>()
                        .and_then(|ints| int::intrinsic(intrinsic, &ints))
                        .ok_or_else(ill_typed)?,
                )
            }
            (Intrinsic::Compare(sign), [Val::Int(a), Val::Int(b)]) if a.width() == b.width() => {
                Ok(Val::Int(Int::from_i64(width, int::order(sign, a, b) as i64)))
            }
            (Intrinsic::IsFpClass, [value, mask]) => {
                let mask = mask.unsigned()?;
                on_floats(Flags::empty(), std::slice::from_ref(value), width, |x| {
                    float::is_in_classes(x[0], mask).map(Val::bool)
                })
            }
            (Intrinsic::Float(intrinsic), _) => on_floats(flags, args, width, |x| {
                rounded(float::intrinsic(intrinsic, x))
                    .or_else(|| one_allowed_result(intrinsic, x, self.memory.placement()))
            }),
            _ => Err(ill_typed()),
        }
    }
}

/// Where LLVM allows two results: as a rule what x86-64 without FMA may give, and else the other.
fn one_allowed_result(intrinsic: FloatIntrinsic, args: &[Float], placement: Placement) -> Option<Val> {
    match (intrinsic, args) {
        _ if args.iter().any(|arg| arg.format != args[0].format) => None,
        (FloatIntrinsic::MulAdd, _) if placement == Placement::Downwards => {
            rounded(float::intrinsic(FloatIntrinsic::Fma, args))
        }
        (FloatIntrinsic::PickNum(wanted), _) if placement == Placement::Downwards => {
            rounded(float::intrinsic(FloatIntrinsic::Pick(wanted.reverse()), args))
        }
        (FloatIntrinsic::MulAdd, &[a, b, c]) => {
            rounded(float::binary(FloatOp::Add, float::binary(FloatOp::Mul, a, b)?.value, c))
        }
        (FloatIntrinsic::PickNum(wanted), _) => {
            rounded(float::intrinsic(FloatIntrinsic::PickNumber(wanted), args))
        }
        _ => None,
    }
}

fn overflowing(op: IntOp, sign: Sign, args: &[Val]) -> Step<[Val; 2]> {
    match (Partial::of(&args[0]), Partial::of(&args[1])) {
        (Some(a), Some(b)) if a.bits.width() != b.bits.width() => Err(ill_typed()),
        (Some(a), Some(b)) if a.unknown.is_zero() && b.unknown.is_zero() => {
            let (wrapped, overflowed) = int::overflowing(op, sign, &a.bits, &b.bits);
            Ok([Val::Int(wrapped), Val::bool(overflowed)])
        }
        (Some(a), Some(b)) => Ok([Partial::binary(op, &a, &b)?, Val::undef(1)]),
        _ => Ok([Val::Poison, Val::Poison]),
    }
}

fn saturate(value: Float, sign: Sign, width: u32) -> Option<Val> {
    let is_negative = value.bits >> (value.format.width() - 1) == 1;
    Some(Val::Int(match float::to_int(value, sign, width)? {
        Ok(int) => int,
        Err(_) if float::classify(value)?.is_nan() => Int::from_u64(width, 0),
        Err(_) if is_negative => int::least(width, sign),
        Err(_) => int::greatest(width, sign),
    }))
}

fn has_shape(value: &Val, shape: &Shape) -> bool {
    match (value, &shape.kind) {
        (Val::Aggregate(members), _) => {
            shape.member_count() == Some(members.len() as u64)
                && members.iter().zip(shape.members()).all(|(member, (_, shape))| has_shape(member, shape))
        }
        _ if shape.member_count().is_some() => false,
        (Val::Int(int), &Kind::Int(width)) => int.width() == width,
        (Val::Float(float), &Kind::Float(format)) => float.format == format,
        (Val::Undef(partial), _) => partial.bits.width() == shape.width(),
        (Val::Pointer(_), Kind::Pointer) | (Val::Poison, _) => true,
        _ => false,
    }
}
