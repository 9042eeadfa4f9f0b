//! The `scanf` family.

use super::call::{Call, EOF, Reply, Rest, after, int};
use super::ctype::is_space;
use super::format::{Format, Length};
use super::source::Signedness::{self, Signed, Unsigned};
use super::source::{Origin, Scanned, Source};
use super::stdio::require_input;
use super::{Row, fixed, variadic};
use crate::interp::variadic::VarArg;
use crate::interp::{Pointer, Step};
use crate::ir::FloatFormat;

pub(super) const FUNCTIONS: &[Row] = &[
    variadic("scanf __isoc99_scanf __isoc23_scanf", 1, |c| scan(c, Origin::Input, 0, Rest::From(1))),
    variadic("fscanf __isoc99_fscanf __isoc23_fscanf", 2, |c| scan(c, file(c)?, 1, Rest::From(2))),
    variadic("sscanf __isoc99_sscanf __isoc23_sscanf", 2, |c| scan(c, string(c)?, 1, Rest::From(2))),
    fixed("vscanf __isoc99_vscanf __isoc23_vscanf", 2, |c| scan(c, Origin::Input, 0, c.list(1)?)),
    fixed("vfscanf __isoc99_vfscanf __isoc23_vfscanf", 3, |c| scan(c, file(c)?, 1, c.list(2)?)),
    fixed("vsscanf __isoc99_vsscanf __isoc23_vsscanf", 3, |c| scan(c, string(c)?, 1, c.list(2)?)),
];

fn file(call: &Call<'_, '_>) -> Step<Origin> {
    require_input(call, 0).map(|()| Origin::Input)
}

fn string(call: &Call<'_, '_>) -> Step<Origin> {
    call.pointer(0).map(Origin::String)
}

/// What came of one directive.
#[derive(PartialEq)]
enum Progress {
    Matched,
    Assigned,
    Mismatch,
    EndOfInput,
}

enum Conversion {
    Integer(u32, Signedness),
    Float(FloatFormat),
    /// Bytes from a set.
    Text {
        set: Box<[bool; 256]>,
        is_terminated: bool,
    },
}

fn scan(call: &mut Call<'_, '_>, origin: Origin, format_position: usize, mut rest: Rest) -> Reply {
    let text = call.string(format_position)?;
    let mut format = Format::new(&text);
    let mut source = Source::new(call, origin);
    let mut assigned = 0;
    loop {
        let progress = if format.begin_conversion() {
            convert(&mut source, &mut format, &mut rest)?
        } else {
            match format.take() {
                None => return int(assigned),
                Some(byte) if is_space(byte) => source.skip_space().map(|()| Progress::Matched)?,
                Some(byte) => literal(&mut source, byte)?,
            }
        };
        match progress {
            Progress::Matched => {}
            Progress::Assigned => assigned += 1,
            Progress::EndOfInput if assigned == 0 => return int(EOF),
            Progress::EndOfInput | Progress::Mismatch => return int(assigned),
        }
    }
}

fn literal(source: &mut Source<'_, '_, '_>, wanted: u8) -> Step<Progress> {
    if source.peek()?.is_none() {
        return Ok(Progress::EndOfInput);
    }
    Ok(source.take_if(|byte| byte == wanted)?.map_or(Progress::Mismatch, |_| Progress::Matched))
}

fn convert(source: &mut Source<'_, '_, '_>, format: &mut Format<'_>, rest: &mut Rest) -> Step<Progress> {
    let is_suppressed = format.eat(b'*');
    let width = format.number().ok_or_else(|| format.unsupported(source.call))?;
    let length = format.length();
    let letter = format.take().ok_or_else(|| format.unfinished(source.call))?;
    if !b"c[n".contains(&letter) {
        source.skip_space()?;
    }
    if letter == b'%' {
        return literal(source, b'%');
    }
    let mut next_target = |call: &mut Call<'_, '_>| {
        (!is_suppressed).then(|| call.next(rest, VarArg::Pointer)?.pointer()).transpose()
    };
    if letter == b'n' {
        if let Some(target) = next_target(source.call)? {
            length.store_integer(source.call, target, source.position)?;
        }
        return Ok(Progress::Matched);
    }
    let conversion = conversion(source.call, format, letter, length)?;
    let target = next_target(source.call)?;
    if source.peek()?.is_none() {
        return Ok(Progress::EndOfInput);
    }
    if width > 0 || letter == b'c' {
        source.limit = source.position + width.max(1) as u64;
    }
    let is_match = read(source, conversion, length, target)?;
    source.limit = u64::MAX;
    Ok(match (is_match, target) {
        (false, _) => Progress::Mismatch,
        (true, None) => Progress::Matched,
        (true, Some(_)) => Progress::Assigned,
    })
}

fn conversion(call: &Call<'_, '_>, format: &mut Format<'_>, letter: u8, length: Length) -> Step<Conversion> {
    let set = |has: fn(u8) -> bool| Box::new(std::array::from_fn(|byte| has(byte as u8)));
    let is_float = b"aefg".contains(&letter.to_ascii_lowercase());
    Ok(match (letter, length) {
        (b'd', _) => Conversion::Integer(10, Signed),
        (b'i', _) => Conversion::Integer(0, Signed),
        (b'u', _) => Conversion::Integer(10, Unsigned),
        (b'o', _) => Conversion::Integer(8, Unsigned),
        (b'x' | b'X', _) => Conversion::Integer(16, Unsigned),
        (_, Length::Default) if is_float => Conversion::Float(FloatFormat::Single),
        (_, Length::Long) if is_float => Conversion::Float(FloatFormat::Double),
        (_, Length::LongLong) if is_float => Conversion::Float(FloatFormat::X87),
        (b'c', Length::Default) => Conversion::Text { set: set(|_| true), is_terminated: false },
        (b's', Length::Default) => Conversion::Text { set: set(|byte| !is_space(byte)), is_terminated: true },
        (b'[', Length::Default) => {
            let set = scan_set(format).ok_or_else(|| format.unfinished(call))?;
            Conversion::Text { set, is_terminated: true }
        }
        _ => return Err(format.unsupported(call)),
    })
}

/// Reads what follows a `[`.
fn scan_set(format: &mut Format<'_>) -> Option<Box<[bool; 256]>> {
    let is_negated = format.eat(b'^');
    let mut members = vec![format.take()?];
    members.extend(format.take_while(|byte| byte != b']'));
    format.take()?;
    let mut set = Box::new([is_negated; 256]);
    for (index, &member) in members.iter().enumerate() {
        let (first, last) = match members.get(index.wrapping_sub(1)..index + 2) {
            Some(&[first, b'-', last]) if first <= last => (first, last),
            _ => (member, member),
        };
        set[first.into()..=last.into()].fill(!is_negated);
    }
    Some(set)
}

/// Says whether the input matched.
fn read(
    source: &mut Source<'_, '_, '_>,
    conversion: Conversion,
    length: Length,
    to: Option<Pointer>,
) -> Step<bool> {
    match conversion {
        Conversion::Integer(base, signedness) => {
            let scanned = source.integer(base, signedness)?;
            let Some(value) = whole(scanned, source)? else { return Ok(false) };
            to.map_or(Ok(()), |to| length.store_integer(source.call, to, value))?;
        }
        Conversion::Float(format) => {
            let scanned = source.float(format)?;
            let Some(value) = whole(scanned, source)? else { return Ok(false) };
            let bytes = &value.bits.to_le_bytes()[..format.width() as usize / 8];
            to.map_or(Ok(()), |to| source.call.write_bytes(to, bytes))?;
        }
        Conversion::Text { set, is_terminated } => {
            let mut len = 0;
            while let Some(byte) = source.take_if(|byte| set[usize::from(byte)])? {
                to.map_or(Ok(()), |to| source.call.write_bytes(after(to, len), &[byte]))?;
                len += 1;
            }
            if len == 0 {
                return Ok(false);
            }
            if let Some(to) = to.filter(|_| is_terminated) {
                source.call.write_string(after(to, len), b"")?;
            }
        }
    }
    Ok(true)
}

/// On the start of a longer number, such as `1e` or `0x`, glibc departs from C in ways of its own.
fn whole<T>(scanned: Option<Scanned<T>>, source: &Source<'_, '_, '_>) -> Step<Option<T>> {
    match scanned {
        Some(Scanned { end, .. }) if end < source.position => {
            Err(source.call.unsupported("of an unfinished number"))
        }
        _ => Ok(scanned.map(|scanned| scanned.value)),
    }
}
