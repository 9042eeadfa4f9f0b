//! `string.h`. A search reads no further than its answer.

use super::call::{Call, Reply, after, found, int, pointer, size};
use super::{Row, fixed};
use crate::interp::bytes::Overlap;
use crate::interp::{Placement, Pointer, Step, Val};

const WHOLE: u64 = u64::MAX;

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("memcpy", 3, |c| pointer(copy(c, Overlap::Forbidden)?)),
    fixed("mempcpy", 3, |c| pointer(after(copy(c, Overlap::Forbidden)?, c.size(2)?))),
    fixed("memmove", 3, |c| pointer(copy(c, Overlap::Allowed)?)),
    fixed("memset", 3, |c| fill(c, c.pointer(0)?, c.byte(1)?, c.size(2)?).and(pointer(c.pointer(0)?))),
    fixed("bzero", 2, |c| fill(c, c.pointer(0)?, 0, c.size(1)?).map(|()| None)),
    fixed("memcmp bcmp", 3, |c| compare(c, c.size(2)?, Text::Bytes)),
    fixed("strcmp strcoll", 2, |c| compare(c, WHOLE, Text::String)),
    fixed("strncmp", 3, |c| compare(c, c.size(2)?, Text::String)),
    fixed("strcasecmp", 2, |c| compare(c, WHOLE, Text::Caseless)),
    fixed("strncasecmp", 3, |c| compare(c, c.size(2)?, Text::Caseless)),
    fixed("strlen", 1, |c| size(c.string(0)?.len() as u64)),
    fixed("strnlen", 2, |c| size(c.read_string(c.pointer(0)?, c.size(1)?)?.len() as u64)),
    fixed("strcpy", 2, |c| copy_string(c, c.pointer(0)?, WHOLE).and(pointer(c.pointer(0)?))),
    fixed("stpcpy", 2, |c| pointer(copy_string(c, c.pointer(0)?, WHOLE)?)),
    fixed("strncpy", 3, strncpy),
    fixed("strcat", 2, |c| append(c, WHOLE)),
    fixed("strncat", 3, |c| append(c, c.size(2)?)),
    fixed("memchr", 3, memchr),
    fixed("strchr index", 2, |c| first_of(c, &[c.byte(1)?])),
    fixed("strpbrk", 2, |c| c.string(1).and_then(|set| first_of(c, &set))),
    fixed("strrchr rindex", 2, strrchr),
    fixed("strstr", 2, strstr),
    fixed("strspn", 2, |c| c.string(1).and_then(|set| size(span(c, c.pointer(0)?, &set, true)?))),
    fixed("strcspn", 2, |c| c.string(1).and_then(|set| size(span(c, c.pointer(0)?, &set, false)?))),
    fixed("strtok", 2, strtok),
    fixed("strtok_r", 3, strtok_r),
];

#[derive(Clone, Copy, PartialEq)]
enum Text {
    Bytes,
    String,
    Caseless,
}

fn copy(call: &mut Call<'_, '_>, overlap: Overlap) -> Step<Pointer> {
    let (to, from, len) = (call.pointer(0)?, call.pointer(1)?, call.size(2)?);
    call.machine.copy(to, from, len, overlap).map(|()| to)
}

fn fill(call: &mut Call<'_, '_>, to: Pointer, byte: u8, len: u64) -> Step<()> {
    call.machine.fill(to, &Val::int(8, byte.into()), len)
}

fn compare(call: &mut Call<'_, '_>, max: u64, text: Text) -> Reply {
    let (left, right) = (call.pointer(0)?, call.pointer(1)?);
    for offset in 0..max {
        let pair = [call.read_byte(left, offset)?, call.read_byte(right, offset)?];
        let [a, b] = if text == Text::Caseless { pair.map(|byte| byte.to_ascii_lowercase()) } else { pair };
        if a != b || (a == 0 && text != Text::Bytes) {
            // Only the sign is specified.
            let distance = i32::from(a) - i32::from(b);
            return int(if call.machine.memory.placement() == Placement::Upwards {
                distance
            } else {
                distance * 2
            });
        }
    }
    int(0)
}

/// Copies the second argument without its terminator, and returns how long that is.
fn copy_characters(call: &mut Call<'_, '_>, to: Pointer, max: u64) -> Step<u64> {
    let from = call.pointer(1)?;
    let len = call.read_string(from, max)?.len() as u64;
    call.machine.memory.copy(to, from, len, Overlap::Forbidden)?;
    Ok(len)
}

/// Returns the address of the terminator.
fn copy_string(call: &mut Call<'_, '_>, to: Pointer, max: u64) -> Step<Pointer> {
    let len = copy_characters(call, to, max)?;
    call.write_string(after(to, len), b"")
}

fn strncpy(call: &mut Call<'_, '_>) -> Reply {
    let (to, max) = (call.pointer(0)?, call.size(2)?);
    let len = copy_characters(call, to, max)?;
    fill(call, after(to, len), 0, max - len)?;
    pointer(to)
}

fn append(call: &mut Call<'_, '_>, max: u64) -> Reply {
    let (to, len) = (call.pointer(0)?, call.string(0)?.len());
    copy_string(call, after(to, len as u64), max)?;
    pointer(to)
}

fn memchr(call: &mut Call<'_, '_>) -> Reply {
    let (base, wanted) = (call.pointer(0)?, call.byte(1)?);
    for offset in 0..call.size(2)? {
        if call.read_byte(base, offset)? == wanted {
            return found(base, Some(offset));
        }
    }
    found(base, None)
}

/// How many bytes at the start of a string are all inside the set, or all outside it.
fn span(call: &mut Call<'_, '_>, base: Pointer, set: &[u8], inside: bool) -> Step<u64> {
    let mut members = [false; 256];
    set.iter().for_each(|&byte| members[usize::from(byte)] = true);
    let mut len = 0;
    while matches!(call.read_byte(base, len)?, byte @ 1.. if members[usize::from(byte)] == inside) {
        len += 1;
    }
    Ok(len)
}

fn first_of(call: &mut Call<'_, '_>, set: &[u8]) -> Reply {
    let base = call.pointer(0)?;
    let offset = span(call, base, set, false)?;
    found(base, set.contains(&call.read_byte(base, offset)?).then_some(offset))
}

fn strrchr(call: &mut Call<'_, '_>) -> Reply {
    let mut text = call.string(0)?;
    text.push(0);
    found(call.pointer(0)?, memchr::memrchr(call.byte(1)?, &text).map(|offset| offset as u64))
}

fn strstr(call: &mut Call<'_, '_>) -> Reply {
    let offset = memchr::memmem::find(&call.string(0)?, &call.string(1)?);
    found(call.pointer(0)?, offset.map(|offset| offset as u64))
}

/// Returns the token or null, and where to go on.
fn split_token(call: &mut Call<'_, '_>, text: Pointer) -> Step<(Pointer, Pointer)> {
    let delimiters = call.string(1)?;
    let token = after(text, span(call, text, &delimiters, true)?);
    let len = span(call, token, &delimiters, false)?;
    let mut rest = after(token, len);
    if call.read_byte(rest, 0)? != 0 {
        rest = after(call.write_string(rest, b"")?, 1);
    }
    Ok((if len == 0 { Pointer::NULL } else { token }, rest))
}

fn strtok(call: &mut Call<'_, '_>) -> Reply {
    let text = Some(call.pointer(0)?).filter(|text| !text.is_null()).or(call.machine.libc.next_token);
    let text = text.ok_or_else(|| call.undefined("is given null on its first call"))?;
    let (token, rest) = split_token(call, text)?;
    call.machine.libc.next_token = Some(rest);
    pointer(token)
}

fn strtok_r(call: &mut Call<'_, '_>) -> Reply {
    let (mut text, saved) = (call.pointer(0)?, call.pointer(2)?);
    if text.is_null() {
        text = call.machine.memory.load_pointer(saved)?.pointer()?;
    }
    let (token, rest) = split_token(call, text)?;
    call.write_pointer(saved, rest)?;
    pointer(token)
}
