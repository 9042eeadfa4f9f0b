//! One call of a library function: its arguments, its result and `errno`.

use std::fmt::Display;

use crate::interp::memory::{Fill, Region};
use crate::interp::variadic::VarArg;
use crate::interp::{Machine, Pointer, Step, Stop, Val};

pub(super) type Reply = Step<Option<Val>>;

pub(super) const EOF: i32 = -1;

pub(super) struct Call<'c, 'm> {
    pub(super) machine: &'c mut Machine<'m>,
    pub(super) name: &'static str,
    /// At least as many as the function's row asks for.
    pub(super) args: &'c [Val],
}

#[derive(Clone, Copy)]
pub(super) enum Errno {
    BadStream = 9,
    NoMemory = 12,
    Invalid = 22,
    Domain = 33,
    Range = 34,
}

/// Where the arguments for a format come from.
pub(super) enum Rest {
    /// The call's own, from this position on.
    From(usize),
    /// A `va_list`.
    List(Pointer),
}

/// Integers are taken at any width, since toy compilers declare the library loosely.
impl Call<'_, '_> {
    pub(super) fn int(&self, position: usize) -> Step<i32> {
        Ok(self.long(position)? as i32)
    }

    pub(super) fn long(&self, position: usize) -> Step<i64> {
        self.args[position].signed()
    }

    pub(super) fn size(&self, position: usize) -> Step<u64> {
        self.args[position].unsigned()
    }

    pub(super) fn byte(&self, position: usize) -> Step<u8> {
        Ok(self.size(position)? as u8)
    }

    pub(super) fn pointer(&self, position: usize) -> Step<Pointer> {
        self.args[position].pointer()
    }

    pub(super) fn list(&self, position: usize) -> Step<Rest> {
        self.pointer(position).map(Rest::List)
    }

    pub(super) fn string(&mut self, position: usize) -> Step<Vec<u8>> {
        self.read_string(self.pointer(position)?, u64::MAX)
    }

    pub(super) fn next(&mut self, rest: &mut Rest, kind: VarArg) -> Step<Val> {
        match rest {
            Rest::List(list) => self.machine.next_variadic(*list, kind),
            Rest::From(position) => {
                let value = self.args.get(*position).cloned();
                *position += 1;
                value.ok_or_else(|| self.undefined("has too few arguments for its format"))
            }
        }
    }

    /// Without the terminator, which need not be there if `max` bytes come first.
    pub(super) fn read_string(&mut self, at: Pointer, max: u64) -> Step<Vec<u8>> {
        let text = self.machine.memory.read_string(at, max)?;
        self.machine.burn(text.len() as u64)?;
        Ok(text)
    }

    pub(super) fn read_byte(&mut self, base: Pointer, offset: u64) -> Step<u8> {
        self.machine.spend(1)?;
        self.machine.memory.read_byte(after(base, offset))
    }

    pub(super) fn write_bytes(&mut self, at: Pointer, bytes: &[u8]) -> Step<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.machine.burn(bytes.len() as u64)?;
        self.machine.memory.write_bytes(at, bytes)
    }

    /// Adds the terminator, and returns its address.
    pub(super) fn write_string(&mut self, at: Pointer, text: &[u8]) -> Step<Pointer> {
        let end = after(at, text.len() as u64);
        self.write_bytes(at, text)?;
        self.write_bytes(end, &[0])?;
        Ok(end)
    }

    pub(super) fn write_pointer(&mut self, at: Pointer, value: Pointer) -> Step<()> {
        self.machine.memory.store_scalar(at, &Val::Pointer(value))
    }

    pub(super) fn errno(&mut self) -> Step<Pointer> {
        if let Some(errno) = self.machine.libc.errno {
            return Ok(errno);
        }
        let errno = self.machine.memory.allocate(Region::Static, 4, 4, Fill::Zero)?;
        self.machine.libc.errno = Some(errno);
        Ok(errno)
    }

    pub(super) fn set_errno(&mut self, code: Errno) -> Step<()> {
        if self.machine.libc.keeps_errno {
            return Ok(());
        }
        let errno = self.errno()?;
        self.write_bytes(errno, &(code as i32).to_le_bytes())
    }

    pub(super) fn undefined(&self, what: impl Display) -> Stop {
        Stop::undefined(format!("`{}` {what}", self.name))
    }

    pub(super) fn unsupported(&self, what: impl Display) -> Stop {
        Stop::unsupported(format!("`{}` {what}", self.name))
    }
}

/// A new variable of the library that holds `target`.
pub(super) fn variable_holding(machine: &mut Machine<'_>, target: Pointer) -> Step<Pointer> {
    let variable = machine.memory.allocate(Region::Static, 8, 8, Fill::Zero)?;
    machine.memory.store_scalar(variable, &Val::Pointer(target))?;
    Ok(variable)
}

pub(super) fn after(base: Pointer, bytes: u64) -> Pointer {
    base.offset(bytes as i64)
}

pub(super) fn int(value: impl Into<i32>) -> Reply {
    Ok(Some(Val::int(32, u64::from(value.into() as u32))))
}

pub(super) fn size(value: u64) -> Reply {
    Ok(Some(Val::int(64, value)))
}

pub(super) fn pointer(value: Pointer) -> Reply {
    Ok(Some(Val::Pointer(value)))
}

pub(super) fn found(base: Pointer, offset: Option<u64>) -> Reply {
    pointer(offset.map_or(Pointer::NULL, |offset| after(base, offset)))
}
