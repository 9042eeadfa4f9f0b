//! What the formats of `printf` and `scanf` share.

use super::call::Call;
use crate::interp::{Pointer, Step, Stop};

pub(super) struct Format<'f> {
    text: &'f [u8],
    position: usize,
    conversion_start: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Length {
    Char,
    Short,
    #[default]
    Default,
    Long,
    /// Also `long double`: glibc does not tell `ll` from `L`.
    LongLong,
}

impl<'f> Format<'f> {
    pub(super) fn new(text: &'f [u8]) -> Self {
        Self { text, position: 0, conversion_start: 0 }
    }

    pub(super) fn take(&mut self) -> Option<u8> {
        let byte = *self.text.get(self.position)?;
        self.position += 1;
        Some(byte)
    }

    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.position) == Some(&byte);
        self.position += usize::from(is_next);
        is_next
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'f [u8] {
        let rest = &self.text[self.position..];
        let len = rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.position += len;
        &rest[..len]
    }

    pub(super) fn begin_conversion(&mut self) -> bool {
        self.conversion_start = self.position;
        self.eat(b'%')
    }

    /// Zero if there are no digits, and `None` on overflow.
    pub(super) fn number(&mut self) -> Option<i32> {
        let mut digits = self.take_while(|byte| byte.is_ascii_digit()).iter();
        digits.try_fold(0_i32, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()))
    }

    pub(super) fn length(&mut self) -> Length {
        const LENGTHS: [(&[u8], Length); 9] = [
            (b"hh", Length::Char),
            (b"h", Length::Short),
            (b"ll", Length::LongLong),
            (b"L", Length::LongLong),
            (b"q", Length::LongLong),
            (b"l", Length::Long),
            (b"j", Length::Long),
            (b"z", Length::Long),
            (b"t", Length::Long),
        ];
        let found = LENGTHS.into_iter().find(|(name, _)| self.text[self.position..].starts_with(name));
        let (name, length) = found.unwrap_or_default();
        self.position += name.len();
        length
    }

    pub(super) fn unsupported(&self, call: &Call<'_, '_>) -> Stop {
        call.unsupported(format_args!("with the conversion `{}`", self.conversion()))
    }

    pub(super) fn unfinished(&self, call: &Call<'_, '_>) -> Stop {
        call.undefined(format_args!("has a format that ends inside the conversion `{}`", self.conversion()))
    }

    fn conversion(&self) -> impl std::fmt::Display {
        self.text[self.conversion_start..self.position].escape_ascii()
    }
}

impl Length {
    pub(super) fn integer_bits(self) -> u32 {
        match self {
            Self::Char => 8,
            Self::Short => 16,
            Self::Default => 32,
            Self::Long | Self::LongLong => 64,
        }
    }

    pub(super) fn store_integer(self, call: &mut Call<'_, '_>, at: Pointer, value: u64) -> Step<()> {
        call.write_bytes(at, &value.to_le_bytes()[..self.integer_bits() as usize / 8])
    }
}
