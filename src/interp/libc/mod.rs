//! The part of the C library that small programs use.

use super::{Machine, Pointer, Step, Val};

#[derive(Debug, Clone, Copy)]
pub(super) enum Function {
    PutChar,
}

#[derive(Debug, Default)]
pub(super) struct State;

pub(super) fn find(name: &[u8]) -> Option<Function> {
    (name == b"putchar").then_some(Function::PutChar)
}

pub(super) fn call(
    machine: &mut Machine<'_>,
    Function::PutChar: Function,
    args: &[Val],
) -> Step<Option<Val>> {
    let byte = args.first().unwrap_or(&Val::Poison).unsigned()? as u8;
    machine.write_output(&[byte])?;
    Ok(Some(Val::int(32, byte.into())))
}

pub(super) fn variable(_: &mut Machine<'_>, _: &[u8]) -> Step<Option<Pointer>> {
    Ok(None)
}
