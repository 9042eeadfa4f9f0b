//! The `printf` family. Text goes out as it is made, so a huge width costs fuel and no memory.

use super::call::{Call, Reply, Rest, after, int};
use super::float_text::{self, Notation, Number};
use super::format::{Format, Length};
use super::stdio::{self, Stream, stream};
use super::{Row, fixed, variadic};
use crate::interp::variadic::VarArg;
use crate::interp::{Pointer, Step, Val};
use crate::ir::FloatFormat;

const STDOUT: Sink = Sink::Stream(Stream::Output);

pub(super) const FUNCTIONS: &[Row] = &[
    variadic("printf", 1, |c| print(c, STDOUT, 0, Rest::From(1))),
    variadic("fprintf", 2, |c| print(c, Sink::Stream(stream(c, 0)?), 1, Rest::From(2))),
    variadic("sprintf", 2, |c| print(c, Sink::Buffer(c.pointer(0)?, u64::MAX), 1, Rest::From(2))),
    variadic("snprintf", 3, |c| print(c, Sink::Buffer(c.pointer(0)?, c.size(1)?), 2, Rest::From(3))),
    fixed("vprintf", 2, |c| print(c, STDOUT, 0, c.list(1)?)),
    fixed("vfprintf", 3, |c| print(c, Sink::Stream(stream(c, 0)?), 1, c.list(2)?)),
    fixed("vsprintf", 3, |c| print(c, Sink::Buffer(c.pointer(0)?, u64::MAX), 1, c.list(2)?)),
    fixed("vsnprintf", 4, |c| print(c, Sink::Buffer(c.pointer(0)?, c.size(1)?), 2, c.list(3)?)),
    // What `_FORTIFY_SOURCE` makes of them.
    variadic("__printf_chk", 2, |c| print(c, STDOUT, 1, Rest::From(2))),
    variadic("__fprintf_chk", 3, |c| print(c, Sink::Stream(stream(c, 0)?), 2, Rest::From(3))),
    variadic("__sprintf_chk", 4, |c| print(c, Sink::Buffer(c.pointer(0)?, u64::MAX), 3, Rest::From(4))),
    variadic("__snprintf_chk", 5, |c| print(c, Sink::Buffer(c.pointer(0)?, c.size(1)?), 4, Rest::From(5))),
];

#[derive(Clone, Copy)]
enum Sink {
    Stream(Stream),
    /// With its capacity, which counts the terminator.
    Buffer(Pointer, u64),
}

#[derive(Default)]
struct Spec {
    is_left_aligned: bool,
    pads_with_zeros: bool,
    is_alternate: bool,
    positive_sign: &'static str,
    width: u64,
    precision: Option<u64>,
    length: Length,
    letter: u8,
}

/// The text of one conversion, in order, before it is padded to its width.
#[derive(Default)]
struct Field<'t> {
    prefix: &'t str,
    leading_zeros: u64,
    text: &'t [u8],
    trailing_zeros: u64,
    exponent: &'t str,
    may_pad_with_zeros: bool,
}

struct Printer<'p, 'c, 'm> {
    call: &'p mut Call<'c, 'm>,
    rest: Rest,
    sink: Sink,
    written: u64,
}

fn print(call: &mut Call<'_, '_>, sink: Sink, format_position: usize, rest: Rest) -> Reply {
    let text = call.string(format_position)?;
    let mut format = Format::new(&text);
    let mut printer = Printer { call, rest, sink, written: 0 };
    loop {
        printer.put(format.take_while(|byte| byte != b'%'))?;
        if !format.begin_conversion() {
            break;
        }
        let spec = printer.read_spec(&mut format)?;
        printer.convert(&spec, &format)?;
    }
    let written = printer.written;
    if let Sink::Buffer(buffer, capacity @ 1..) = sink {
        call.write_string(after(buffer, written.min(capacity - 1)), b"")?;
    }
    int(written as i32)
}

impl Printer<'_, '_, '_> {
    fn read_spec(&mut self, format: &mut Format<'_>) -> Step<Spec> {
        // The "C" locale has no separator for `'` to insert.
        let flags = format.take_while(|byte| b"-0#+ '".contains(&byte));
        let has = |flag| flags.contains(&flag);
        let width = self.read_amount(format)?;
        let precision = if format.eat(b'.') { u64::try_from(self.read_amount(format)?).ok() } else { None };
        Ok(Spec {
            is_left_aligned: has(b'-') || width < 0,
            pads_with_zeros: has(b'0'),
            is_alternate: has(b'#'),
            positive_sign: [(b'+', "+"), (b' ', " ")]
                .iter()
                .find(|sign| has(sign.0))
                .map_or("", |sign| sign.1),
            width: width.unsigned_abs(),
            precision,
            length: format.length(),
            letter: format.take().ok_or_else(|| format.unfinished(self.call))?,
        })
    }

    fn read_amount(&mut self, format: &mut Format<'_>) -> Step<i64> {
        if format.eat(b'*') {
            return Ok((self.next_integer(32)? as i32).into());
        }
        format.number().map(i64::from).ok_or_else(|| format.unsupported(self.call))
    }

    fn convert(&mut self, spec: &Spec, format: &Format<'_>) -> Step<()> {
        let is_plain = spec.length == Length::Default;
        match spec.letter {
            b'%' => self.put(b"%"),
            b'd' | b'i' => {
                let unused = 64 - spec.length.integer_bits();
                let value = (self.next_integer(spec.length.integer_bits())? << unused) as i64 >> unused;
                let sign = if value < 0 { "-" } else { spec.positive_sign };
                self.integer(spec, sign, value.unsigned_abs().to_string())
            }
            b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => self.unsigned(spec),
            b'c' if is_plain => {
                let byte = self.next_integer(8)? as u8;
                self.field(spec, Field { text: &[byte], ..Field::default() })
            }
            b's' if is_plain => self.string(spec),
            b'p' => self.pointer(spec),
            b'n' => {
                let count = self.call.next(&mut self.rest, VarArg::Pointer)?.pointer()?;
                spec.length.store_integer(self.call, count, self.written)
            }
            b'f' | b'F' => self.float(spec, Notation::Fixed),
            b'e' | b'E' => self.float(spec, Notation::Scientific),
            b'g' | b'G' => self.float(spec, Notation::General),
            b'a' | b'A' => self.float(spec, Notation::Hexadecimal),
            _ => Err(format.unsupported(self.call)),
        }
    }

    /// The low `bits` of the next argument. A narrower one is taken if it is a truth value, or if
    /// both ways to extend it agree.
    fn next_integer(&mut self, bits: u32) -> Step<u64> {
        let argument =
            match self.call.next(&mut self.rest, if bits == 64 { VarArg::Long } else { VarArg::Int })? {
                Val::Pointer(pointer) => Val::int(64, pointer.address()),
                other => other,
            };
        let value = argument.unsigned()?;
        let width = u64::BITS - value.leading_zeros();
        if argument.signed()? < 0 && (2..bits).contains(&width) {
            return Err(self.call.undefined(format_args!("reads {bits} bits of a negative i{width}")));
        }
        Ok(value & (u64::MAX >> (64 - bits)))
    }

    fn unsigned(&mut self, spec: &Spec) -> Step<()> {
        let value = self.next_integer(spec.length.integer_bits())?;
        let (prefix, digits) = match spec.letter {
            b'o' => ("", format!("{value:o}")),
            b'x' => ("0x", format!("{value:x}")),
            b'X' => ("0X", format!("{value:X}")),
            b'b' => ("0b", format!("{value:b}")),
            b'B' => ("0B", format!("{value:b}")),
            _ => ("", value.to_string()),
        };
        self.integer(spec, if spec.is_alternate && value != 0 { prefix } else { "" }, digits)
    }

    fn integer(&mut self, spec: &Spec, prefix: &str, digits: String) -> Step<()> {
        let text = digits.trim_start_matches('0').as_bytes();
        let needed_zeros = u64::from(spec.is_alternate && spec.letter == b'o');
        let leading_zeros = spec.precision.unwrap_or(1).saturating_sub(text.len() as u64).max(needed_zeros);
        let may_pad_with_zeros = spec.precision.is_none();
        self.field(spec, Field { prefix, leading_zeros, text, may_pad_with_zeros, ..Field::default() })
    }

    fn string(&mut self, spec: &Spec) -> Step<()> {
        let string = self.call.next(&mut self.rest, VarArg::Pointer)?.pointer()?;
        let max = spec.precision.unwrap_or(u64::MAX);
        let text = match string.is_null() {
            true if max < 6 => Vec::new(),
            true => b"(null)".to_vec(),
            false => self.call.read_string(string, max)?,
        };
        self.field(spec, Field { text: &text, ..Field::default() })
    }

    fn pointer(&mut self, spec: &Spec) -> Step<()> {
        let address = self.next_integer(64)?;
        if address == 0 {
            return self.field(spec, Field { text: b"(nil)", ..Field::default() });
        }
        self.integer(spec, &format!("{}0x", spec.positive_sign), format!("{address:x}"))
    }

    fn float(&mut self, spec: &Spec, notation: Notation) -> Step<()> {
        let (kind, format) = match spec.length {
            Length::LongLong => (VarArg::LongDouble, FloatFormat::X87),
            _ => (VarArg::Double, FloatFormat::Double),
        };
        let value = self.call.next(&mut self.rest, kind)?.float()?;
        if value.format != format {
            return Err(self.call.undefined(format_args!(
                "is given a {} for a {}",
                value.format.keyword(),
                format.keyword()
            )));
        }
        let number = Number::of(value);
        self.call.machine.burn(number.cost())?;
        let mut shown = float_text::show(&number, notation, spec.precision, spec.is_alternate);
        let sign = if number.is_negative { "-" } else { spec.positive_sign };
        let mut prefix = [sign, shown.prefix].concat();
        if spec.letter.is_ascii_uppercase() {
            for text in [&mut prefix, &mut shown.digits, &mut shown.exponent] {
                text.make_ascii_uppercase();
            }
        }
        let field = Field {
            prefix: &prefix,
            leading_zeros: 0,
            text: shown.digits.as_bytes(),
            trailing_zeros: shown.zeros,
            exponent: &shown.exponent,
            may_pad_with_zeros: number.is_finite(),
        };
        self.field(spec, field)
    }

    fn field(&mut self, spec: &Spec, field: Field<'_>) -> Step<()> {
        let text_len = field.prefix.len() + field.text.len() + field.exponent.len();
        let padding = spec.width.saturating_sub(text_len as u64 + field.leading_zeros + field.trailing_zeros);
        let (left, middle, right) = if spec.is_left_aligned {
            (0, 0, padding)
        } else if spec.pads_with_zeros && field.may_pad_with_zeros {
            (0, padding, 0)
        } else {
            (padding, 0, 0)
        };
        self.repeat(b' ', left)?;
        self.put(field.prefix.as_bytes())?;
        self.repeat(b'0', middle + field.leading_zeros)?;
        self.put(field.text)?;
        self.repeat(b'0', field.trailing_zeros)?;
        self.put(field.exponent.as_bytes())?;
        self.repeat(b' ', right)
    }

    fn repeat(&mut self, byte: u8, mut count: u64) -> Step<()> {
        while count > 0 {
            let chunk = count.min(256);
            self.put(&[byte; 256][..chunk as usize])?;
            count -= chunk;
        }
        Ok(())
    }

    fn put(&mut self, bytes: &[u8]) -> Step<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (start, len) = (self.written, bytes.len() as u64);
        self.written += len;
        if i32::try_from(self.written).is_err() {
            return Err(self.call.unsupported("of more than INT_MAX bytes"));
        }
        match self.sink {
            Sink::Stream(stream) => stdio::put(self.call, stream, bytes),
            Sink::Buffer(buffer, capacity) => {
                let kept = capacity.saturating_sub(start + 1).min(len);
                self.call.machine.burn(len - kept)?;
                self.call.write_bytes(after(buffer, start), &bytes[..kept as usize])
            }
        }
    }
}
