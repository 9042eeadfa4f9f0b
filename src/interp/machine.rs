//! The state of a run, and the services that the C library and host functions use.

use std::io::{BufRead, Write};
use std::rc::Rc;

use ahash::AHashMap;

use super::bytes::Overlap;
use super::host::{Event, Host};
use super::memory::Permission;
use super::shape::{Shape, Shapes};
use super::{Ending, Limits, Memory, Origin, Place, Pointer, Step, Val, libc};
use crate::ir::{BlockId, Body, Const, Context, GlobalId, InstId, Module, Type, Value};
use crate::support::Slot;
use crate::text;

/// How many bytes of bulk work cost as much as an instruction.
const BYTES_PER_STEP: u64 = 16;

/// Which of the linked modules. The one that is run comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct UnitId(pub(super) usize);

/// A module, and what has been worked out about it so far.
#[derive(Debug)]
pub(super) struct Unit<'a> {
    pub(super) module: &'a Module,
    pub(super) shapes: Shapes<'a>,
    pub(super) constants: AHashMap<Const, Val>,
    pub(super) addresses: AHashMap<GlobalId, Pointer>,
    pub(super) blocks: AHashMap<(GlobalId, BlockId), Pointer>,
}

#[derive(Debug)]
pub(super) struct Frame<'a> {
    pub(super) unit: UnitId,
    pub(super) function: GlobalId,
    pub(super) body: &'a Body,
    pub(super) block: BlockId,
    /// The instruction that is running, and those after it in the block.
    pub(super) current: InstId,
    pub(super) rest: &'a [InstId],
    /// Where its results start among the registers. Its parameters follow them.
    pub(super) first_register: usize,
    /// Where its stack slots start.
    pub(super) first_slot: usize,
    /// What its registers count for against the limit on memory.
    pub(super) room: u64,
    /// The arguments beyond its parameters, laid out as on the stack.
    pub(super) variadic: Option<Pointer>,
}

pub(super) struct Machine<'a> {
    pub(super) memory: Memory,
    pub(super) libc: libc::State,
    pub(super) units: Vec<Unit<'a>>,
    pub(super) hosts: Vec<(&'a str, &'a Host<'a>)>,
    /// The addresses of the symbols that no module defines.
    pub(super) outside: AHashMap<&'a [u8], Pointer>,
    /// Globals that have an address but not yet their contents.
    pub(super) uninitialized: Vec<(UnitId, GlobalId, Pointer)>,
    pub(super) frames: Vec<Frame<'a>>,
    pub(super) registers: Vec<Val>,
    pub(super) stack_slots: Vec<Origin>,
    /// Run from the last, when the program ends.
    pub(super) exit_handlers: Vec<(Pointer, Vec<Val>)>,
    /// How many library functions are calling back into the program.
    pub(super) callbacks: u32,
    pub(super) limits: Limits,
    pub(super) fuel: u64,
    /// The calls to host functions, if they are recorded.
    pub(super) events: Option<Vec<Event>>,
    /// The objects that host functions have seen, numbered in that order.
    pub(super) shown: AHashMap<Origin, usize>,
    /// Whether the run picked one of several results that LLVM allows.
    pub(super) made_choice: bool,
    pub(super) written: u64,
    /// Whether what is written stays in memory, and so counts against its limit.
    pub(super) keeps_output: bool,
    pub(super) input: &'a mut dyn BufRead,
    pub(super) output: &'a mut dyn Write,
    pub(super) error: &'a mut dyn Write,
}

impl<'a> Machine<'a> {
    #[inline]
    pub(super) fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    #[inline]
    pub(super) fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    #[inline]
    pub(super) fn context(&self, unit: UnitId) -> &'a Context {
        &self.units[unit.0].module.context
    }

    #[inline]
    pub(super) fn shape(&mut self, unit: UnitId, ty: Type) -> Step<Rc<Shape>> {
        self.units[unit.0].shapes.get(ty)
    }

    /// The shape of an operand of the running instruction.
    pub(super) fn shape_of(&mut self, operand: Value) -> Step<Rc<Shape>> {
        let Frame { unit, body, .. } = *self.frame();
        self.shape(unit, body.type_of(self.context(unit), operand))
    }

    /// The value of an operand of the running instruction.
    #[inline]
    pub(super) fn operand(&mut self, operand: Value) -> Step<Val> {
        let frame = self.frame();
        let register = match operand {
            Value::Inst(inst) => inst.slot(),
            Value::Param(position) => frame.body.inst_slots() + position as usize,
            Value::Const(constant) => return self.constant(frame.unit, constant),
            Value::Block(_) => return Err(super::Stop::unsupported("a label as a value")),
        };
        Ok(self.registers[frame.first_register + register].clone())
    }

    #[inline]
    pub(super) fn set(&mut self, inst: InstId, value: Val) -> Step<()> {
        let register = self.frame().first_register + inst.slot();
        // A register keeps its shape, so it is paid for once.
        if matches!(value, Val::Aggregate(_)) && !matches!(self.registers[register], Val::Aggregate(_)) {
            let room = value.footprint();
            self.memory.take_room(room)?;
            self.frame_mut().room += room;
        }
        self.registers[register] = value;
        Ok(())
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: u64) -> Step<()> {
        let left = self.fuel.checked_sub(steps);
        self.fuel = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| Ending::OutOfFuel.into())
    }

    /// Pays for bulk work on this many bytes.
    pub(super) fn burn(&mut self, bytes: u64) -> Step<()> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Copies memory, after paying for it. A length out of bounds is reported as that, not as out of fuel.
    pub(super) fn copy(&mut self, to: Pointer, from: Pointer, len: u64, overlap: Overlap) -> Step<()> {
        self.memory.check(to, len, Permission::Write)?;
        self.burn(len)?;
        self.memory.copy(to, from, len, overlap)
    }

    /// Like [`Self::copy`], from one byte.
    pub(super) fn fill(&mut self, to: Pointer, byte: &Val, len: u64) -> Step<()> {
        self.memory.check(to, len, Permission::Write)?;
        self.burn(len)?;
        self.memory.fill(to, byte, len)
    }

    fn count_output(&mut self, bytes: &[u8]) -> Step<()> {
        // A kept byte is an eighth the size of one in the program's memory.
        self.memory.take_room(if self.keeps_output { bytes.len().div_ceil(4) as u64 } else { 0 })
    }

    pub(super) fn write_output(&mut self, bytes: &[u8]) -> Step<()> {
        self.count_output(bytes)?;
        self.written += bytes.len() as u64;
        Ok(self.output.write_all(bytes)?)
    }

    pub(super) fn write_error(&mut self, bytes: &[u8]) -> Step<()> {
        self.count_output(bytes)?;
        self.output.flush()?;
        Ok(self.error.write_all(bytes)?)
    }

    /// Flushes the output first, so that a prompt shows.
    pub(super) fn input(&mut self) -> Step<&mut dyn BufRead> {
        self.output.flush()?;
        Ok(self.input)
    }

    pub(super) fn at_exit(&mut self, handler: Pointer, args: Vec<Val>) -> Step<()> {
        self.exit_handlers.push((handler, args));
        self.memory.take_room(4 * Val::ROOM)
    }

    /// The running instructions, innermost first.
    pub(super) fn stack(&self) -> Vec<Place> {
        // A runaway recursion has the same few places many times over.
        let mut places = AHashMap::new();
        let place = |frame: &Frame<'_>| {
            let (context, inst) = (self.context(frame.unit), &frame.body[frame.current]);
            let before = context.source.get(..inst.offset as usize).filter(|before| !before.is_empty());
            Place {
                function: context.display_name(frame.function),
                instruction: text::inst_text(context, frame.body, frame.current),
                line: before.map(|before| memchr::memchr_iter(b'\n', before).count() + 1),
                module: frame.unit.0,
            }
        };
        let frames = self.frames.iter().rev();
        frames
            .map(|frame| {
                places
                    .entry((frame.unit.0, frame.function, frame.current))
                    .or_insert_with(|| place(frame))
                    .clone()
            })
            .collect()
    }
}
