//! Calls and returns.

use std::rc::Rc;

use super::bytes::Overlap;
use super::execute::Values;
use super::intrinsics::Builtin;
use super::machine::{Frame, UnitId};
use super::memory::Region;
use super::shape::{Kind, Shape};
use super::undef::Partial;
use super::{Ending, Machine, Pointer, Step, Stop, Val, libc};
use crate::fold::scalar::{Sign, int};
use crate::ir::{AttrKind, Attrs, Call, CallKind, ConstKind, GlobalId, Inst, Int, Type};

/// How deeply library functions may call back into the program, or aliases lead to aliases.
const DEEPEST_NESTING: u32 = 16;

#[derive(Debug, Clone, Copy)]
pub(super) enum Callee {
    Defined(UnitId, GlobalId),
    /// The position among the host functions.
    Host(usize),
    Libc(libc::Function),
    Builtin(Builtin),
    Missing,
}

/// A type, with the module that it belongs to.
type Declared = (UnitId, Type);

impl<'a> Machine<'a> {
    pub(super) fn callee_at(&self, pointer: Pointer) -> Step<Callee> {
        match self.memory.region_at(pointer) {
            Some(Region::Function { name, callee: Callee::Missing }) if name.starts_with("llvm.") => {
                Err(Stop::unsupported(format!("the intrinsic `@{}`", name.escape_debug())))
            }
            Some(Region::Function { name, callee: Callee::Missing }) => {
                Err(Ending::Missing(name.to_string()).into())
            }
            Some(&Region::Function { callee, .. }) => Ok(callee),
            _ if pointer.is_null() => Err(Stop::undefined("a call through a null pointer")),
            _ => Err(Stop::undefined("a call through a pointer that is not to a function")),
        }
    }

    pub(super) fn call(&mut self, inst: &'a Inst, call: &'a Call) -> Step<()> {
        let unit = self.frame().unit;
        let context = self.context(unit);
        // An empty statement with no result only keeps the compiler from moving code.
        if let Some(ConstKind::InlineAsm(asm)) =
            inst.operands[0].as_const().map(|callee| context.constants.kind(callee))
            && context.symbols.get(asm.code).is_empty()
            && inst.ty == Type::VOID
        {
            return self.complete_call(inst, call, None);
        }
        let target = self.operand(inst.operands[0])?.pointer()?;
        let callee = self.callee_at(target)?;
        let mut args = self.operands(inst.args())?;
        for (arg, &attrs) in args.iter_mut().zip(&call.arg_attrs) {
            self.keep_promises(unit, attrs, arg, "an argument")?;
        }
        let result = match callee {
            Callee::Defined(home, function) => return self.call_defined(inst, call, home, function, args),
            Callee::Builtin(builtin) => self.call_builtin(builtin, inst, &args)?,
            Callee::Host(position) => self.call_host(position, &args, Some((unit, inst.ty)))?,
            Callee::Libc(function) => {
                let result = libc::call(self, function, &args)?;
                self.library_result(result, inst.ty)?
            }
            Callee::Missing => unreachable!("a missing function is never a callee"),
        };
        self.complete_call(inst, call, result)
    }

    /// The library is often declared loosely, so its results bend to the call's type.
    fn library_result(&mut self, result: Option<Val>, ty: Type) -> Step<Option<Val>> {
        if ty == Type::VOID {
            return Ok(None);
        }
        let shape = self.shape(self.frame().unit, ty)?;
        match (result, &shape.kind) {
            (Some(Val::Int(int)), &Kind::Int(width)) => {
                Ok(Some(Val::Int(int::resize(&int, Sign::Signed, width))))
            }
            (result, _) => self.conform(result, &shape).map(Some),
        }
    }

    /// What a register of one type holds when it is read as another, as on x86-64.
    fn conform(&mut self, value: Option<Val>, to: &Shape) -> Step<Val> {
        let Some(value) = value else { return to.undef() };
        let is_integral = matches!(to.kind, Kind::Int(_) | Kind::Pointer);
        match (&value, &to.kind, Partial::of(&value)) {
            (Val::Poison, ..) => to.poison(),
            (Val::Pointer(_), Kind::Pointer, _) => Ok(value),
            (Val::Float(float), Kind::Float(format), _) if float.format == *format => Ok(value),
            (Val::Undef(_), Kind::Float(_), _) => to.undef(),
            (Val::Int(_) | Val::Pointer(_) | Val::Undef(_), _, Some(Partial { bits, unknown }))
                if is_integral =>
            {
                if let Val::Pointer(pointer) = value {
                    self.memory.expose(pointer.origin);
                }
                // The bits beyond a narrower value hold anything.
                let unknown = unknown.unsigned()
                    | Int::from_i64(to.width(), -1).unsigned() >> bits.width() << bits.width();
                Ok(
                    match Val::partly(
                        &int::resize(&bits, Sign::Unsigned, to.width()),
                        Int::from_big(to.width(), &unknown),
                    ) {
                        Val::Int(bits) => to.with_bits(bits),
                        undefined => undefined,
                    },
                )
            }
            (Val::Aggregate(members), ..) if to.member_count() == Some(members.len() as u64) => {
                let members = members
                    .iter()
                    .zip(to.members())
                    .map(|(member, (_, shape))| self.conform(Some(member.clone()), shape));
                members.collect::<Step<_>>().map(Val::Aggregate)
            }
            _ => Err(Stop::unsupported("a call whose type does not fit its callee's")),
        }
    }

    /// Applies `nonnull` and `noundef` to an argument or a result.
    #[inline]
    fn keep_promises(&self, unit: UnitId, attrs: Attrs, value: &mut Val, what: &str) -> Step<()> {
        if attrs == Attrs::NONE {
            return Ok(());
        }
        let attributes = &self.context(unit).attributes;
        if matches!(value, Val::Pointer(pointer) if pointer.is_null())
            && attributes.has(attrs, AttrKind::NonNull)
        {
            *value = Val::Poison;
        }
        if !value.is_defined() && attributes.has(attrs, AttrKind::NoUndef) {
            return Err(Stop::undefined(format!("{what} that is `noundef` is undefined or poison")));
        }
        Ok(())
    }

    fn call_defined(
        &mut self,
        inst: &'a Inst,
        call: &'a Call,
        home: UnitId,
        function: GlobalId,
        mut args: Values,
    ) -> Step<()> {
        let (unit, context) = (self.frame().unit, self.context(home));
        let callee_type = context[function].value_type;
        let signature = context.types.function(callee_type).expect("a function has a function type");
        // Only a direct call can take `byval` from its callee.
        let params = &context[function].as_function().expect("a callee is a function").param_attrs;
        let disagree = |(&arg, &param): (&Attrs, &Attrs)| {
            self.context(unit).attributes.has(arg, AttrKind::ByVal)
                != context.attributes.has(param, AttrKind::ByVal)
        };
        if inst.operands[0].as_const().is_none() && call.arg_attrs.iter().zip(params).any(disagree) {
            return Err(Stop::undefined("an indirect call and its callee disagree on `byval`"));
        }
        let first_slot = self.stack_slots.len();
        let variadic = signature
            .variadic
            .then(|| self.lay_out_variadic(inst, call, &args, signature.params.len()))
            .transpose()?;
        let is_exact = unit == home && context.types.same(call.function_type, callee_type);
        args.truncate(signature.params.len());
        if !is_exact {
            args = self.conform_args(home, function, args)?;
        }
        // A chain of `musttail` calls must take no more room than one, so the caller goes first.
        let copies =
            call.arg_attrs.iter().any(|&attrs| self.context(unit).attributes.has(attrs, AttrKind::ByVal));
        if call.is_musttail() && is_exact && variadic.is_none() && !copies {
            self.pop_frame();
        }
        self.enter(home, function, args, first_slot.min(self.stack_slots.len()), variadic)
    }

    fn conform_args(&mut self, home: UnitId, function: GlobalId, args: Values) -> Step<Values> {
        let mut args = args.into_iter();
        let params = self.units[home.0].module.bodies[function].params();
        params
            .iter()
            .map(|param| self.shape(home, param.ty).and_then(|shape| self.conform(args.next(), &shape)))
            .collect()
    }

    /// Pushes a frame that owns the stack slots from `first_slot` on.
    fn enter(
        &mut self,
        unit: UnitId,
        function: GlobalId,
        mut args: Values,
        first_slot: usize,
        variadic: Option<Pointer>,
    ) -> Step<()> {
        let module = self.units[unit.0].module;
        let (body, header) = (
            &module.bodies[function],
            module.context[function].as_function().expect("a callee is a function"),
        );
        if self.frames.len() >= self.limits.call_depth as usize {
            return Err(Ending::TooDeep.into());
        }
        for (arg, &attrs) in args.iter_mut().zip(&header.param_attrs) {
            self.keep_promises(unit, attrs, arg, "a parameter")?;
            if let Some(shape) = self.by_value(unit, attrs)? {
                // The copy may be more aligned than its type.
                let copy = self.push_slot(shape.size, shape.align.max(64))?;
                self.copy(copy, arg.pointer()?, shape.size, Overlap::Forbidden)?;
                *arg = Val::Pointer(copy);
            }
        }
        let first_register = self.registers.len();
        let room = (body.inst_slots() as u64 + 4) * Val::ROOM + args.iter().map(Val::footprint).sum::<u64>();
        self.memory.take_room(room)?;
        self.registers.resize(first_register + body.inst_slots(), Val::Poison);
        self.registers.extend(args);
        let (block, rest) = (body.entry(), &body[body.entry()].insts[..]);
        self.frames.push(Frame {
            unit,
            function,
            body,
            block,
            current: rest[0],
            rest,
            first_register,
            first_slot,
            room,
            variadic,
        });
        Ok(())
    }

    /// The shape of what a `byval` pointer stands for.
    pub(super) fn by_value(&mut self, unit: UnitId, attrs: Attrs) -> Step<Option<Rc<Shape>>> {
        self.context(unit)
            .attributes
            .type_argument(attrs, AttrKind::ByVal)
            .map(|ty| self.shape(unit, ty))
            .transpose()
    }

    pub(super) fn pop_frame(&mut self) {
        let frame = self.frames.pop().expect("a function is running");
        self.memory.give_room(frame.room);
        self.registers.truncate(frame.first_register);
        self.pop_slots(frame.first_slot);
    }

    pub(super) fn pop_slots(&mut self, first: usize) {
        self.stack_slots
            .drain(first.min(self.stack_slots.len())..)
            .for_each(|slot| self.memory.release(slot));
    }

    /// Returns from the newest frame.
    pub(super) fn leave(&mut self, mut result: Option<Val>) -> Step<(Option<Val>, Declared)> {
        let Frame { unit, function, .. } = *self.frame();
        let context = self.context(unit);
        if let (Some(result), Some(header)) = (&mut result, context[function].as_function()) {
            self.keep_promises(unit, header.result_attrs, result, "a result")?;
        }
        self.pop_frame();
        let signature =
            context.types.function(context[function].value_type).expect("a function has a function type");
        Ok((result, (unit, signature.result)))
    }

    /// Gives the call that is running the result of a frame that has just returned.
    pub(super) fn resume_after_call(&mut self, mut result: Option<Val>, declared: Declared) -> Step<()> {
        let Frame { unit, body, current, .. } = *self.frame();
        let inst = &body[current];
        if inst.ty != Type::VOID && declared != (unit, inst.ty) {
            let shape = self.shape(unit, inst.ty)?;
            result = Some(self.conform(result, &shape)?);
        }
        self.complete_call(inst, inst.as_call().expect("a frame returns to a call"), result)
    }

    fn complete_call(&mut self, inst: &Inst, call: &Call, result: Option<Val>) -> Step<()> {
        let Frame { unit, current, .. } = *self.frame();
        if inst.ty != Type::VOID {
            let mut result = result.map_or_else(|| self.shape(unit, inst.ty)?.undef(), Ok)?;
            self.keep_promises(unit, call.result_attrs, &mut result, "a result")?;
            self.set(current, result)?;
        }
        match call.kind {
            CallKind::Plain(_) => Ok(()),
            CallKind::Invoke | CallKind::CallBr => {
                self.jump(inst.successors().next().expect("the call has a next block"))
            }
        }
    }

    /// Calls a function from outside the program's own code, and runs it to its end.
    pub(super) fn call_back(&mut self, function: Pointer, args: Vec<Val>) -> Step<Option<Val>> {
        self.nested(|machine| match machine.callee_at(function)? {
            Callee::Defined(unit, function) => {
                let args = machine.conform_args(unit, function, args.into())?;
                machine.enter(unit, function, args, machine.stack_slots.len(), None)?;
                machine.finish_frame()
            }
            Callee::Host(position) => machine.call_host(position, &args, None),
            Callee::Libc(function) => libc::call(machine, function, &args),
            Callee::Builtin(_) | Callee::Missing => {
                Err(Stop::undefined("an intrinsic is called through a pointer"))
            }
        })
    }

    /// Bounds the recursion that does use our own stack.
    pub(super) fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if self.callbacks == DEEPEST_NESTING {
            return Err(Stop::unsupported(format!(
                "callbacks or aliases nested more than {DEEPEST_NESTING} deep"
            )));
        }
        self.callbacks += 1;
        let result = run(self);
        self.callbacks -= 1;
        result
    }
}
