//! Functions that an embedder supplies, and the record of what they saw.

use std::fmt;

use super::machine::UnitId;
use super::memory::{Fill, Region};
use super::{Datum, Ending, Machine, Pointer, Step, Stop, Val};
use crate::ir::Type;

pub(super) type Host<'a> = dyn Fn(&mut HostCall<'_, '_>) -> Result<Option<Datum>, HostError> + 'a;

/// A call to a host function: its arguments, and the program's memory and output.
pub struct HostCall<'call, 'run> {
    machine: &'call mut Machine<'run>,
    args: Vec<Datum>,
}

impl fmt::Debug for HostCall<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostCall").field("args", &self.args).finish_non_exhaustive()
    }
}

/// Ends a run from within a host function.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct HostError(Ending);

impl HostError {
    /// The run ends with [`Ending::HostFailed`].
    pub fn new(message: impl Into<String>) -> Self {
        Self(Ending::HostFailed(message.into()))
    }

    /// The program exits with this status.
    pub fn exit(status: i32) -> Self {
        Self(Ending::Exited(status))
    }
}

fn lift<T>(step: Step<T>) -> Result<T, HostError> {
    step.map_err(|stop| HostError(*stop.0))
}

/// One call to a host function.
#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) function: String,
    /// How many bytes of output came before it.
    pub(crate) after_output: u64,
    /// Its arguments, then what it read. It can depend on no other memory.
    pub(crate) sights: Vec<Sight>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Sight {
    /// A scalar that points at no object.
    Value(Val),
    /// The object, by its name if it is a function and else by when hosts first saw it, and an offset.
    Place(String, u64),
    Bytes(Vec<u8>),
}

impl HostCall<'_, '_> {
    /// The arguments.
    pub fn args(&self) -> &[Datum] {
        &self.args
    }

    /// Reads bytes. Those that are not initialized may be anything.
    pub fn read(&mut self, pointer: Pointer, len: u64) -> Result<Vec<u8>, HostError> {
        let bytes = lift(self.machine.burn(len).and_then(|()| self.machine.memory.read_bytes(pointer, len)))?;
        lift(self.machine.note_bytes(&bytes)).map(|()| bytes)
    }

    /// Reads the bytes before the next zero.
    pub fn read_string(&mut self, pointer: Pointer) -> Result<Vec<u8>, HostError> {
        let bytes = lift(self.machine.memory.read_string(pointer, u64::MAX))?;
        lift(self.machine.note_bytes(&bytes)).map(|()| bytes)
    }

    /// Reads a pointer that is stored in memory.
    pub fn read_pointer(&mut self, pointer: Pointer) -> Result<Pointer, HostError> {
        let value = lift(self.machine.memory.load_pointer(pointer))?;
        lift(self.machine.note(&value).and_then(|()| value.pointer()))
    }

    /// Writes bytes.
    pub fn write(&mut self, pointer: Pointer, bytes: &[u8]) -> Result<(), HostError> {
        lift(self.machine.memory.write_bytes(pointer, bytes))
    }

    /// Stores the pointer `value` at `pointer`.
    pub fn write_pointer(&mut self, pointer: Pointer, value: Pointer) -> Result<(), HostError> {
        lift(self.machine.memory.store_scalar(pointer, &Val::Pointer(value)))
    }

    /// A new heap object of zeros, as from `calloc`.
    pub fn allocate(&mut self, size: u64) -> Result<Pointer, HostError> {
        lift(self.machine.memory.allocate(Region::Heap, size, 16, Fill::Zero))
    }

    /// Writes to the program's standard output.
    pub fn print(&mut self, bytes: &[u8]) -> Result<(), HostError> {
        lift(self.machine.write_output(bytes))
    }
}

impl Machine<'_> {
    /// `result` is the type that the call expects. A callback has none, and takes a C `int`.
    pub(super) fn call_host(
        &mut self,
        position: usize,
        args: &[Val],
        result: Option<(UnitId, Type)>,
    ) -> Step<Option<Val>> {
        let (name, host) = self.hosts[position];
        if let Some(events) = &mut self.events {
            events.push(Event { function: name.to_owned(), after_output: self.written, sights: Vec::new() });
            self.memory.take_room(16)?;
        }
        args.iter().try_for_each(|arg| self.note(arg))?;
        let returned = host(&mut HostCall { args: args.iter().map(Datum::from).collect(), machine: self })
            .map_err(|error| error.0)?;
        let (unit, ty) = result.unwrap_or((UnitId(0), Type::I32));
        let Some(returned) = returned.filter(|_| ty != Type::VOID) else { return Ok(None) };
        let unfit = || {
            Stop::from(Ending::HostFailed(format!(
                "`{name}` returned {returned}, which does not fit the call's type"
            )))
        };
        self.shape(unit, ty)?.accept(&returned).map(Some).ok_or_else(unfit)
    }

    fn note(&mut self, value: &Val) -> Step<()> {
        let place = match value {
            _ if self.events.is_none() => return Ok(()),
            Val::Aggregate(members) => return members.iter().try_for_each(|member| self.note(member)),
            &Val::Pointer(pointer) => {
                self.memory.locate(pointer).map(|place| (place, self.memory.region_at(pointer)))
            }
            _ => None,
        };
        let sight = match place {
            Some((_, Some(Region::Function { name, .. }))) => Sight::Place(format!("@{name}"), 0),
            Some(((origin, offset), _)) => {
                let next = self.shown.len() + 1;
                Sight::Place(format!("object {}", self.shown.entry(origin).or_insert(next)), offset)
            }
            None => Sight::Value(value.clone()),
        };
        self.record(sight, 0)
    }

    fn note_bytes(&mut self, bytes: &[u8]) -> Step<()> {
        self.record(Sight::Bytes(bytes.to_vec()), bytes.len() as u64)
    }

    fn record(&mut self, sight: Sight, size: u64) -> Step<()> {
        let Some(event) = self.events.as_mut().and_then(|events| events.last_mut()) else { return Ok(()) };
        event.sights.push(sight);
        self.memory.take_room(16 + size / 4)
    }
}
