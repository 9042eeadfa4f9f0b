//! Runs instructions. Calls push frames, so the program's depth never becomes ours.

use smallvec::SmallVec;

use super::machine::Frame;
use super::memory::{Fill, Region};
use super::operate::{Operation, int_binary, int_compare};
use super::{Machine, Pointer, Step, Stop, Val};
use crate::ir::{Access, Align, BlockId, Flags, Inst, InstId, IntOp, IntPredicate, Op, Symbol, Type, Value};

pub(super) type Values = SmallVec<[Val; 4]>;

impl<'a> Machine<'a> {
    /// Runs until the newest frame returns, and gives its result.
    pub(super) fn finish_frame(&mut self) -> Step<Option<Val>> {
        let depth = self.frames.len();
        loop {
            let frame = self.frame_mut();
            let (&id, rest) = frame.rest.split_first().expect("a block ends with a terminator");
            (frame.current, frame.rest) = (id, rest);
            let inst = &frame.body[id];
            if inst.is_debug() {
                continue;
            }
            self.spend(1)?;
            if !matches!(inst.op, Op::Ret) {
                self.execute(id, inst)?;
                continue;
            }
            let result = inst.operands.first().map(|&result| self.operand(result)).transpose()?;
            let (result, declared) = self.leave(result)?;
            if self.frames.len() < depth {
                return Ok(result);
            }
            self.resume_after_call(result, declared)?;
        }
    }

    pub(super) fn operands(&mut self, operands: &[Value]) -> Step<Values> {
        let mut values = Values::new();
        for &operand in operands {
            values.push(self.operand(operand)?);
        }
        Ok(values)
    }

    fn execute(&mut self, id: InstId, inst: &'a Inst) -> Step<()> {
        let Frame { unit, body, .. } = *self.frame();
        let operands = &inst.operands[..];
        let result = match inst.op {
            Op::Pure(operator) => {
                let (first, values) =
                    (body.type_of(self.context(unit), operands[0]), self.operands(operands)?);
                self.operate(
                    Operation { unit, operator, flags: inst.flags, first, result: inst.ty },
                    &values,
                )?
            }
            Op::Alloca { allocated, align } => self.alloca(allocated, align, operands.first())?,
            Op::Load(access) => self.load(operands[0], access, inst.ty)?,
            Op::Store(access) => {
                let value = self.operand(operands[0])?;
                return self.store(operands[1], access, operands[0], &value);
            }
            Op::CmpXchg { access, .. } => self.compare_and_exchange(operands, access)?,
            Op::AtomicRmw { access, operation } => self.read_modify_write(inst, access, operation)?,
            Op::VaArg => {
                let (list, shape) = (self.operand(operands[0])?.pointer()?, self.shape(unit, inst.ty)?);
                self.take_variadic(list, &shape)?
            }
            Op::Call(ref call) => return self.call(inst, call),
            Op::Fence(_) => return Ok(()),
            Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr => {
                let target = self.branch_target(inst)?;
                return self.jump(target);
            }
            Op::Unreachable => return Err(Stop::undefined("`unreachable` is reached")),
            Op::Phi | Op::Debug(_) | Op::Ret => unreachable!("these are run with their jump or their frame"),
            Op::LandingPad
            | Op::CatchPad
            | Op::CleanupPad
            | Op::Resume
            | Op::CatchSwitch { .. }
            | Op::CatchRet
            | Op::CleanupRet => {
                return Err(Stop::unsupported("exceptions"));
            }
        };
        self.set(id, result)
    }

    fn branch_target(&mut self, inst: &Inst) -> Step<BlockId> {
        let block = |position: usize| inst.operands[position].as_block().expect("a branch names its targets");
        if matches!(inst.op, Op::Br) {
            return Ok(block(0));
        }
        let Frame { unit, function, .. } = *self.frame();
        match (&inst.op, self.operand(inst.operands[0])?) {
            (Op::CondBr, Val::Int(condition)) => Ok(block(if condition.is_zero() { 2 } else { 1 })),
            (Op::Switch, Val::Int(condition)) => {
                let constants = &self.context(unit).constants;
                self.burn(inst.operands.len() as u64 / 4)?;
                for (case, target) in inst.pairs().skip(1) {
                    let is_taken = match case.as_const().and_then(|case| constants.as_int(case)) {
                        Some(literal) => *literal == condition,
                        None => matches!(self.operand(case)?, Val::Int(value) if value == condition),
                    };
                    if is_taken {
                        return Ok(target);
                    }
                }
                Ok(block(1))
            }
            (Op::IndirectBr, Val::Pointer(address)) => match self.memory.label_at(address) {
                Some((owner, target))
                    if owner == function && inst.successors().any(|listed| listed == target) =>
                {
                    Ok(target)
                }
                _ => Err(Stop::undefined("`indirectbr` is given an address that it does not list")),
            },
            (_, condition) => Err(condition.misused_as("the condition of a branch")),
        }
    }

    /// Enters a block. Its phis read all at once.
    pub(super) fn jump(&mut self, target: BlockId) -> Step<()> {
        let Frame { body, block: from, .. } = *self.frame();
        let mut values = Values::new();
        for (_, phi) in body.phis(target) {
            let (value, _) =
                phi.pairs().find(|&(_, block)| block == from).expect("a phi has an entry for each edge");
            values.push(self.operand(value)?);
        }
        let (phis, rest) = body[target].insts.split_at(values.len());
        self.spend(phis.len() as u64)?;
        phis.iter().zip(values).try_for_each(|(&phi, value)| self.set(phi, value))?;
        let frame = self.frame_mut();
        (frame.block, frame.rest) = (target, rest);
        Ok(())
    }

    fn alloca(&mut self, allocated: Type, align: Option<Align>, count: Option<&Value>) -> Step<Val> {
        let shape = self.shape(self.frame().unit, allocated)?;
        let count = count.map_or(Ok(1), |&count| self.operand(count)?.unsigned())?;
        self.push_slot(shape.size.saturating_mul(count), align.map_or(1, Align::bytes).max(shape.align))
            .map(Val::Pointer)
    }

    /// An object that lasts until the newest frame returns.
    pub(super) fn push_slot(&mut self, size: u64, align: u64) -> Step<Pointer> {
        let slot = self.memory.allocate(Region::Stack, size, align, Fill::Undef)?;
        self.stack_slots.push(slot.origin);
        Ok(slot)
    }

    /// Only a stated alignment is checked: front ends that state none often have none.
    #[inline]
    fn address_for(&mut self, pointer: Value, access: Access) -> Step<Pointer> {
        let pointer = self.operand(pointer)?.pointer()?;
        match access.align.map(Align::bytes) {
            Some(align) if pointer.address & (align - 1) != 0 && self.memory.locate(pointer).is_some() => {
                Err(Stop::undefined(format!("the address is not aligned to {align} bytes")))
            }
            _ => Ok(pointer),
        }
    }

    fn load(&mut self, pointer: Value, access: Access, ty: Type) -> Step<Val> {
        let (pointer, shape) = (self.address_for(pointer, access)?, self.shape(self.frame().unit, ty)?);
        let value = self.memory.load(pointer, &shape)?;
        self.spend(shape.extra_work()).map(|()| value)
    }

    /// Stores `value`, which has the type of `like`.
    fn store(&mut self, pointer: Value, access: Access, like: Value, value: &Val) -> Step<()> {
        let (pointer, shape) = (self.address_for(pointer, access)?, self.shape_of(like)?);
        self.memory.store(pointer, &shape, value)?;
        self.spend(shape.extra_work())
    }

    fn type_of(&self, operand: Value) -> Type {
        self.frame().body.type_of(self.context(self.frame().unit), operand)
    }

    fn compare_and_exchange(&mut self, operands: &[Value], access: Access) -> Step<Val> {
        let old = self.load(operands[0], access, self.type_of(operands[1]))?;
        let is_expected = int_compare(IntPredicate::Eq, Flags::empty(), &old, &self.operand(operands[1])?);
        if is_expected.unsigned()? == 1 {
            let new = self.operand(operands[2])?;
            self.store(operands[0], access, operands[2], &new)?;
        }
        Ok(Val::Aggregate([old, is_expected].into()))
    }

    fn read_modify_write(&mut self, inst: &Inst, access: Access, operation: Symbol) -> Step<Val> {
        let (old, given) = (self.load(inst.operands[0], access, inst.ty)?, self.operand(inst.operands[1])?);
        let pick = |predicate| match int_compare(predicate, Flags::empty(), &old, &given).unsigned()? {
            0 => Ok(given.clone()),
            _ => Ok(old.clone()),
        };
        let word = self.context(self.frame().unit).symbols.get(operation);
        let new: Step<Val> = match (word, IntOp::from_keyword(word)) {
            (b"xchg", _) => Ok(given.clone()),
            (_, Some(op)) if !matches!(old, Val::Aggregate(_)) => {
                int_binary(op, Flags::empty(), &old, &given)
            }
            (b"max", _) => pick(IntPredicate::Sgt),
            (b"min", _) => pick(IntPredicate::Slt),
            (b"umax", _) => pick(IntPredicate::Ugt),
            (b"umin", _) => pick(IntPredicate::Ult),
            _ => Err(Stop::unsupported(format!("`atomicrmw {}` on this type", word.escape_ascii()))),
        };
        self.store(inst.operands[0], access, inst.operands[1], &new?).map(|()| old)
    }
}
