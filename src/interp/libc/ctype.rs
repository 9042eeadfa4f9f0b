//! `ctype.h`, and the tables that glibc's macros read.

use std::ops::RangeInclusive;

use super::call::{Call, EOF, Reply, after, int, pointer, variable_holding};
use super::{Row, fixed};
use crate::interp::memory::{Fill, Region};
use crate::interp::{Pointer, Step};

/// What the tables cover: `EOF`, and a `char` of either sign.
const DOMAIN: RangeInclusive<i32> = -128..=255;

type Test = fn(&u8) -> bool;

/// In the order of their bits, which glibc keeps big-endian.
const CLASSES: [(&str, Test); 12] = [
    ("isupper", u8::is_ascii_uppercase),
    ("islower", u8::is_ascii_lowercase),
    ("isalpha", u8::is_ascii_alphabetic),
    ("isdigit", u8::is_ascii_digit),
    ("isxdigit", u8::is_ascii_hexdigit),
    ("isspace", |&byte| is_space(byte)),
    ("isprint", |byte| matches!(byte, b' '..=b'~')),
    ("isgraph", u8::is_ascii_graphic),
    ("isblank", |byte| matches!(byte, b' ' | b'\t')),
    ("iscntrl", u8::is_ascii_control),
    ("ispunct", u8::is_ascii_punctuation),
    ("isalnum", u8::is_ascii_alphanumeric),
];

pub(super) const FUNCTIONS: &[Row] = &[
    fixed("isupper islower isalpha isdigit isxdigit isspace", 1, classify),
    fixed("isprint isgraph isblank iscntrl ispunct isalnum", 1, classify),
    fixed("isascii", 1, |c| int((0..128).contains(&c.int(0)?))),
    fixed("toupper", 1, |c| int(convert(c.int(0)?, u8::to_ascii_uppercase))),
    fixed("tolower", 1, |c| int(convert(c.int(0)?, u8::to_ascii_lowercase))),
    fixed("__ctype_b_loc", 0, |c| table(c, |tables| &mut tables.classes, |code| classes(code).to_le_bytes())),
    fixed("__ctype_toupper_loc", 0, |c| {
        table(c, |tables| &mut tables.upper, |code| convert(code, u8::to_ascii_uppercase).to_le_bytes())
    }),
    fixed("__ctype_tolower_loc", 0, |c| {
        table(c, |tables| &mut tables.lower, |code| convert(code, u8::to_ascii_lowercase).to_le_bytes())
    }),
];

/// The variables that point into the tables.
#[derive(Default)]
pub(super) struct Tables {
    classes: Option<Pointer>,
    upper: Option<Pointer>,
    lower: Option<Pointer>,
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn class_bit(index: usize) -> u16 {
    (1_u16 << index).swap_bytes()
}

fn classes(code: i32) -> u16 {
    (0..CLASSES.len()).filter(|&index| CLASSES[index].1(&(code as u8))).map(class_bit).sum()
}

fn classify(call: &mut Call<'_, '_>) -> Reply {
    let code = call.int(0)?;
    if !DOMAIN.contains(&code) {
        return Err(call.undefined(format_args!("is given {code}, which is no character")));
    }
    let index = CLASSES.iter().position(|&(name, _)| name == call.name).expect("each name has a class");
    int(classes(code) & class_bit(index))
}

fn convert(code: i32, change: fn(&u8) -> u8) -> i32 {
    if code != EOF && DOMAIN.contains(&code) { change(&(code as u8)).into() } else { code }
}

fn table<const SIZE: usize>(
    call: &mut Call<'_, '_>,
    slot: fn(&mut Tables) -> &mut Option<Pointer>,
    entry: fn(i32) -> [u8; SIZE],
) -> Reply {
    if let Some(variable) = *slot(&mut call.machine.libc.tables) {
        return pointer(variable);
    }
    let table = allocate(call, &DOMAIN.flat_map(entry).collect::<Vec<u8>>())?;
    let variable = variable_holding(call.machine, after(table, 128 * SIZE as u64))?;
    *slot(&mut call.machine.libc.tables) = Some(variable);
    pointer(variable)
}

fn allocate(call: &mut Call<'_, '_>, bytes: &[u8]) -> Step<Pointer> {
    let table = call.machine.memory.allocate(Region::Static, bytes.len() as u64, 4, Fill::Zero)?;
    call.write_bytes(table, bytes)?;
    Ok(table)
}
