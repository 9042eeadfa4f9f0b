//! What the emitters of values and of records share.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Dialect {
    pub data_layout: bool,
    pub typed_pointers: bool,
}

pub const DATA_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// Writes an instruction that has no result.
macro_rules! effect {
    ($emitter:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $emitter.line(&line)
    }};
}

/// Writes an instruction, and gives the name of its result.
macro_rules! value {
    ($emitter:expr, $($format:tt)*) => {{
        let (line, name) = (format!($($format)*), $emitter.fresh("%v"));
        $emitter.line(&format!("{name} = {line}"));
        name
    }};
}

pub(crate) use {effect, value};
