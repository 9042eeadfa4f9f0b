//! Plain input and output on the three standard streams. Output is not buffered.

use super::call::{Call, EOF, Errno, Reply, after, int, pointer, size, variable_holding};
use super::{Row, fixed};
use crate::interp::memory::{Fill, Region};
use crate::interp::{Machine, Pointer, Step};

/// `sizeof(FILE)`. Left zero it is an empty buffer, so inlined code calls `__uflow` and `__overflow`.
const FILE_SIZE: u64 = 216;

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("puts", 1, puts),
    fixed("putchar putchar_unlocked", 1, |c| put_byte(c, Stream::Output, c.byte(0)?)),
    fixed("fputc putc _IO_putc fputc_unlocked putc_unlocked", 2, |c| put_byte(c, stream(c, 1)?, c.byte(0)?)),
    fixed("__overflow", 2, |c| put_byte(c, stream(c, 0)?, c.byte(1)?)),
    fixed("fputs fputs_unlocked", 2, fputs),
    fixed("fwrite fwrite_unlocked", 4, fwrite),
    fixed("write", 3, write),
    fixed("fflush fflush_unlocked", 1, fflush),
    fixed("setvbuf", 4, |c| stream(c, 0).and(int(0))),
    fixed("setbuf", 2, |c| stream(c, 0).map(|_| None)),
    fixed("flockfile funlockfile", 1, |c| stream(c, 0).map(|_| None)),
    fixed("fileno", 1, |c| int(stream(c, 0)? as i32)),
    fixed("getchar getchar_unlocked", 0, get_byte),
    fixed("fgetc getc _IO_getc fgetc_unlocked getc_unlocked __uflow", 1, |c| {
        require_input(c, 0)?;
        get_byte(c)
    }),
    fixed("ungetc", 2, ungetc),
    fixed("fgets fgets_unlocked", 3, fgets),
    fixed("fread fread_unlocked", 4, fread),
    fixed("read", 3, read),
    fixed("feof", 1, |c| int(stream(c, 0)? == Stream::Input && c.machine.libc.streams.at_end)),
    // A stream that fails ends the run.
    fixed("ferror", 1, |c| stream(c, 0).and(int(0))),
    fixed("clearerr", 1, |c| {
        c.machine.libc.streams.at_end &= stream(c, 0)? != Stream::Input;
        Ok(None)
    }),
];

/// Numbered as file descriptors.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Input,
    Output,
    Error,
}

const STREAMS: [(Stream, &[u8]); 3] =
    [(Stream::Input, b"stdin"), (Stream::Output, b"stdout"), (Stream::Error, b"stderr")];

#[derive(Default)]
pub(super) struct Streams {
    opened: [Option<Opened>; 3],
    /// From `ungetc`; the last is read first.
    pushed_back: Vec<u8>,
    at_end: bool,
}

#[derive(Clone, Copy)]
struct Opened {
    file: Pointer,
    variable: Pointer,
}

pub(super) fn variable(machine: &mut Machine<'_>, name: &[u8]) -> Step<Option<Pointer>> {
    let Some(index) = STREAMS.iter().position(|&(_, known)| known == name) else { return Ok(None) };
    if machine.libc.streams.opened[index].is_none() {
        let file = machine.memory.allocate(Region::Static, FILE_SIZE, 8, Fill::Zero)?;
        let variable = variable_holding(machine, file)?;
        machine.libc.streams.opened[index] = Some(Opened { file, variable });
    }
    Ok(machine.libc.streams.opened[index].map(|opened| opened.variable))
}

/// The stream that a `FILE *` argument names.
pub(super) fn stream(call: &Call<'_, '_>, position: usize) -> Step<Stream> {
    let address = call.pointer(position)?.address();
    let mut opened = call.machine.libc.streams.opened.iter();
    let index = opened.position(|opened| opened.is_some_and(|opened| opened.file.address() == address));
    index.map(|index| STREAMS[index].0).ok_or_else(|| call.unsupported("on anything but a standard stream"))
}

pub(super) fn require_input(call: &Call<'_, '_>, position: usize) -> Step<()> {
    match stream(call, position)? {
        Stream::Input => Ok(()),
        Stream::Output | Stream::Error => Err(call.unsupported("on an output stream")),
    }
}

pub(super) fn put(call: &mut Call<'_, '_>, stream: Stream, bytes: &[u8]) -> Step<()> {
    call.machine.burn(bytes.len() as u64)?;
    match stream {
        Stream::Input => Err(call.unsupported("on standard input")),
        Stream::Output => call.machine.write_output(bytes),
        Stream::Error => call.machine.write_error(bytes),
    }
}

fn put_byte(call: &mut Call<'_, '_>, stream: Stream, byte: u8) -> Reply {
    put(call, stream, &[byte])?;
    int(byte)
}

fn puts(call: &mut Call<'_, '_>) -> Reply {
    let mut line = call.string(0)?;
    line.push(b'\n');
    put(call, Stream::Output, &line)?;
    int(i32::try_from(line.len()).unwrap_or(i32::MAX))
}

fn fputs(call: &mut Call<'_, '_>) -> Reply {
    let text = call.string(0)?;
    put(call, stream(call, 1)?, &text)?;
    int(1)
}

fn put_memory(call: &mut Call<'_, '_>, stream: Stream, from: Pointer, len: u64) -> Step<()> {
    let bytes = if len == 0 { Vec::new() } else { call.machine.memory.read_bytes(from, len)? };
    put(call, stream, &bytes)
}

fn fwrite(call: &mut Call<'_, '_>) -> Reply {
    let (item, count) = (call.size(1)?, call.size(2)?);
    put_memory(call, stream(call, 3)?, call.pointer(0)?, item.saturating_mul(count))?;
    size(if item == 0 { 0 } else { count })
}

fn write(call: &mut Call<'_, '_>) -> Reply {
    let stream = match call.int(0)? {
        1 => Stream::Output,
        2 => Stream::Error,
        other => return other_descriptor(call, other),
    };
    put_memory(call, stream, call.pointer(1)?, call.size(2)?)?;
    size(call.size(2)?)
}

fn other_descriptor(call: &mut Call<'_, '_>, descriptor: i32) -> Reply {
    if descriptor >= 0 {
        return Err(call.unsupported(format_args!("on file descriptor {descriptor}")));
    }
    call.set_errno(Errno::BadStream)?;
    size(u64::MAX)
}

fn fflush(call: &mut Call<'_, '_>) -> Reply {
    if !call.pointer(0)?.is_null() {
        stream(call, 0)?;
    }
    call.machine.output.flush()?;
    int(0)
}

/// The next byte of standard input, which stays there.
pub(super) fn peek(call: &mut Call<'_, '_>) -> Step<Option<u8>> {
    let streams = &call.machine.libc.streams;
    if !streams.pushed_back.is_empty() || streams.at_end {
        return Ok(streams.pushed_back.last().copied());
    }
    let byte = call.machine.input()?.fill_buf()?.first().copied();
    call.machine.libc.streams.at_end = byte.is_none();
    Ok(byte)
}

pub(super) fn take(call: &mut Call<'_, '_>) -> Step<Option<u8>> {
    call.machine.spend(1)?;
    let byte = peek(call)?;
    if byte.is_some() && call.machine.libc.streams.pushed_back.pop().is_none() {
        call.machine.input()?.consume(1);
    }
    Ok(byte)
}

fn get_byte(call: &mut Call<'_, '_>) -> Reply {
    int(take(call)?.map_or(EOF, i32::from))
}

fn ungetc(call: &mut Call<'_, '_>) -> Reply {
    require_input(call, 1)?;
    if call.int(0)? == EOF {
        return int(EOF);
    }
    let byte = call.byte(0)?;
    call.machine.libc.streams.pushed_back.push(byte);
    call.machine.libc.streams.at_end = false;
    int(byte)
}

/// Reads up to `max` bytes, and nothing past a `last`. Returns how many.
fn read_into(call: &mut Call<'_, '_>, to: Pointer, max: u64, last: Option<u8>) -> Step<u64> {
    for len in 0..max {
        let Some(byte) = take(call)? else { return Ok(len) };
        call.write_bytes(after(to, len), &[byte])?;
        if Some(byte) == last {
            return Ok(len + 1);
        }
    }
    Ok(max)
}

fn fgets(call: &mut Call<'_, '_>) -> Reply {
    require_input(call, 2)?;
    let to = call.pointer(0)?;
    let Ok(max) = u64::try_from(i64::from(call.int(1)?) - 1) else { return pointer(Pointer::NULL) };
    let len = read_into(call, to, max, Some(b'\n'))?;
    if len == 0 && max > 0 {
        return pointer(Pointer::NULL);
    }
    call.write_string(after(to, len), b"")?;
    pointer(to)
}

fn fread(call: &mut Call<'_, '_>) -> Reply {
    require_input(call, 3)?;
    let (item, count) = (call.size(1)?, call.size(2)?);
    let len = read_into(call, call.pointer(0)?, item.saturating_mul(count), None)?;
    size(len.checked_div(item).unwrap_or(0))
}

/// Like the system call, this waits for no more than the first byte.
fn read(call: &mut Call<'_, '_>) -> Reply {
    let (descriptor, to, max) = (call.int(0)?, call.pointer(1)?, call.size(2)?);
    if descriptor != 0 {
        return other_descriptor(call, descriptor);
    }
    if max == 0 {
        return size(0);
    }
    let input = call.machine.input()?;
    let ready = input.fill_buf()?;
    let bytes = ready[..max.min(ready.len() as u64) as usize].to_vec();
    input.consume(bytes.len());
    call.write_bytes(to, &bytes)?;
    size(bytes.len() as u64)
}
